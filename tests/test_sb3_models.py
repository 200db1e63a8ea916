"""``evaluate`` shows a stock model what its own environment would, or refuses it."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import SubprocVecEnv, VecCheckNan, VecFrameStack, VecNormalize

import ns3sched
from ns3sched import UserError

SCENARIO = ns3sched.load_scenario("downlink-busy", {"packets": 60, "visible_packets": 3})
BRIEFLY = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}
EPISODES = 5


@pytest.fixture(autouse=True)
def one_thread():
    """Torch's threads spin while they wait for each other, which is slow on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def make_env():
    return ns3sched.make_sb3_env(SCENARIO, pool="test")


def make_single():
    return gymnasium.make("ns3sched/Downlink-v0", scenario=SCENARIO)


def on_time(policy):
    table = ns3sched.evaluate(SCENARIO, policy, episodes=EPISODES, worlds=2, per_episode=True)
    return table["on_time"].to_list()


def on_time_in_its_own_environment(model):
    env, counts = model.env, []
    env.seed(0)
    observation, state, ended = env.reset(), None, np.ones(1, bool)
    while len(counts) < EPISODES:
        action, state = model.predict(observation, state, ended, deterministic=True)
        observation, _, ended, infos = env.step(action)
        counts += [infos[0]["outcomes"]["on_time"]] if ended[0] else []
    return counts


@pytest.mark.parametrize(
    "wrap",
    [
        VecNormalize,
        lambda env: VecFrameStack(env, 3),
        lambda env: VecCheckNan(VecFrameStack(VecNormalize(env), 2)),
        lambda env: VecNormalize(VecFrameStack(env, 2)),
    ],
)
def test_normalized_and_stacked_observations_are_made_again(wrap):
    with closing(wrap(make_env())) as env:
        model = PPO("MlpPolicy", env, **BRIEFLY).learn(32)
        if normalizer := model.get_vec_normalize_env():
            normalizer.training = False
        assert on_time(model) == on_time_in_its_own_environment(model)


def test_a_recurrent_model_keeps_its_state_through_each_episode():
    with closing(make_env()) as env:
        model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8}, **BRIEFLY)
        forgetful = on_time(lambda observations, _: model.predict(observations, deterministic=True)[0])
        assert on_time(model) == on_time_in_its_own_environment(model) != forgetful


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_zip_file_needs_its_statistics(tmp_path, algorithm):
    options = BRIEFLY if algorithm is PPO else {"buffer_size": 100, "seed": 0}
    with closing(make_env()) as env:
        plain = algorithm("MlpPolicy", env, **options).learn(32)
        plain.save(tmp_path / "plain")
        assert on_time(algorithm.load(tmp_path / "plain")) == on_time(plain)

        model = algorithm("MlpPolicy", VecNormalize(env), **options).learn(32)
        model.save(tmp_path / "model")
        model.env.save(tmp_path / "statistics")
        for wrong in [None, VecNormalize(env)] + [env] * (algorithm is PPO):
            with pytest.raises(UserError, match="lacks the statistics"):
                on_time(algorithm.load(tmp_path / "model", wrong))
        loaded = algorithm.load(tmp_path / "model", VecNormalize.load(tmp_path / "statistics", env))
        assert on_time(loaded) == on_time(model)


def test_other_wrappers_are_refused_unless_they_are_known_to_be_harmless():
    def doubled():
        env = make_single()
        return gymnasium.wrappers.TransformObservation(env, lambda seen: 2 * seen, env.observation_space)

    for env in (SubprocVecEnv([doubled], "fork"), doubled()):
        with closing(env), pytest.raises(UserError, match=r"under the wrapper \w*Observation"):
            on_time(PPO("MlpPolicy", env))
    with gymnasium.wrappers.ClipReward(make_single(), -1, 0) as env:
        model = PPO("MlpPolicy", env, seed=0)
    assert on_time(model) == on_time(
        lambda observations, _: model.predict(observations, deterministic=True)[0]
    )
