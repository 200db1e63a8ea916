"""Our agents in a Stable-Baselines3 user's hands: wrappers, masks, set_env, keywords and tracing."""

from contextlib import closing

import numpy as np
import pytest
import torch as th
from stable_baselines3.common.callbacks import BaseCallback, EvalCallback
from stable_baselines3.common.vec_env import VecEnvWrapper, VecFrameStack, VecMonitor, VecNormalize

import ns3sched
from ns3sched.agents import CPPO, DDQNPER, PPO
from ns3sched.errors import UserError

pytestmark = pytest.mark.filterwarnings("ignore:The environment is already wrapped")
SMALL = {CPPO: {"n_steps": 8, "batch_size": 16}, DDQNPER: {"learning_starts": 16, "batch_size": 16}}
families = pytest.mark.parametrize("kind", SMALL)


@pytest.fixture(scope="module")
def env():
    with closing(ns3sched.make_sb3_env("downlink-busy", 4, overrides={"packets": 30, "load": 3})) as env:
        yield env


def made(kind, env, **options):
    return kind(env, seed=0, settings=SMALL[kind], **options)


def weights(agent):
    return agent.policy.parameters_to_vector().tolist()


class Wrapper(VecEnvWrapper):
    def __init__(self, venv, before=lambda actions: actions, after=lambda *results: None):
        super().__init__(venv)
        self.before, self.after = before, after

    def reset(self):
        return self.venv.reset()

    def step_async(self, actions):
        self.venv.step_async(self.before(actions))

    def step_wait(self):
        results = self.venv.step_wait()
        self.after(*results)
        return results


class Seen(BaseCallback):
    def _on_training_start(self):
        self.steps = []

    def _on_step(self):
        self.steps.append(dict(self.locals))
        return True


@families
def test_watching_changes_nothing_and_shows_the_usual_names(kind, env):
    seen = Seen()
    alone = weights(made(kind, env).learn(64))
    assert weights(made(kind, VecMonitor(env)).learn(64)) == alone == weights(made(kind, env).learn(64, seen))
    last = seen.steps[-1]
    assert np.array_equal(last["new_obs"], env.batch.observations)
    assert np.array_equal(last["infos"][2]["action_mask"], env.batch.masks[2])
    assert len(last["actions"]) == len(last["rewards"]) == len(last["dones"]) == 4


@pytest.mark.parametrize(
    "wrap",
    [
        VecNormalize,
        lambda env: VecFrameStack(env, 2),
        lambda env: Wrapper(env, after=lambda observations, *_: observations.__imul__(2)),
        lambda env: Wrapper(env, before=lambda actions: actions.__imul__(0)),
        lambda env: Wrapper(env, after=lambda *_: env.step(env.sent_actions)),
    ],
    ids=["normalize", "stack", "observations in place", "actions in place", "repeat"],
)
def test_a_wrapper_that_changes_observations_or_actions_is_refused(env, wrap):
    with pytest.raises(UserError, match="which a wrapper here changes"):
        made(CPPO, wrap(env)).learn(32)


def test_a_wrappers_rewards_are_learned_as_they_are(env):
    seen = Seen()
    agent = made(CPPO, Wrapper(env, after=lambda _, rewards, *__: rewards.__isub__(7))).learn(32, seen)
    assert np.array_equal(agent.rollout_buffer.rewards, [step["rewards"] for step in seen.steps])
    assert made(DDQNPER, VecNormalize(env, norm_obs=False)).learn(32).num_timesteps == 32


def never_the_first_packet(masks):
    return masks & (np.arange(masks.shape[1]) != 1)


class MaskByMethod(Wrapper):
    def action_masks(self):
        return never_the_first_packet(self.venv.action_masks())


class MaskByEnvMethod(Wrapper):
    def env_method(self, name, *arguments, **keywords):
        return list(never_the_first_packet(self.venv.env_method(name, *arguments, **keywords)))


@families
@pytest.mark.parametrize("wrapper", [MaskByMethod, MaskByEnvMethod])
def test_a_wrappers_mask_is_obeyed_in_training(kind, wrapper, env):
    seen = Seen()
    made(kind, VecMonitor(wrapper(env))).learn(96, seen)
    actions = {int(action) for step in seen.steps for action in step["actions"]}
    assert 1 not in actions
    assert {0, 2} <= actions


@pytest.mark.parametrize(("kind", "preset"), [(CPPO, "tuned"), (CPPO, "paper"), (DDQNPER, "tuned")])
def test_a_callers_mask_is_obeyed(kind, preset, env):
    agent = made(kind, env, preset=preset).learn(32)
    observations, last = env.batch.observations, [np.flatnonzero(mask)[-1] for mask in env.batch.masks]
    for only in ([0] * 4, last):
        masks = np.eye(env.layout.actions, dtype=bool)[only]
        choice = env.batch.masks.sum(axis=1) > 1
        assert choice.any()
        for actions in (
            agent.predict(observations, action_masks=masks)[0],
            agent.predict(observations, action_masks=masks, deterministic=False)[0],
            agent.policy_for(env.layout)(observations, masks),
        ):
            assert np.array_equal(actions[choice], np.array(only)[choice])
    with pytest.raises(UserError, match="forbids every action"):
        agent.predict(observations, action_masks=np.zeros_like(masks))


@families
def test_after_set_env_it_is_as_if_loaded_on_that_environment(kind, env, tmp_path):
    agent = made(kind, env).learn(64)
    agent.save(tmp_path)
    with closing(ns3sched.make_sb3_env("downlink-mixed", 4)) as other:
        expected = weights(kind.load(tmp_path, other).learn(64, reset_num_timesteps=False))
        agent.set_env(other)
        assert weights(agent.learn(64, reset_num_timesteps=False)) == expected
        assert agent.describe()["scenario"]["name"] == "downlink-mixed"
    for scenario, worlds, message in (("downlink-busy", 2, "needs 4 worlds"), ("streams-busy", 4, "not fit")):
        with (
            closing(ns3sched.make_sb3_env(scenario, worlds)) as unfit,
            pytest.raises(UserError, match=message),
        ):
            agent.set_env(unfit)


def test_a_callback_may_not_play_the_training_environment(env):
    with pytest.raises(UserError, match="an environment of its own"):
        made(CPPO, env).learn(32, EvalCallback(env, n_eval_episodes=1, eval_freq=1, verbose=0))


@families
def test_export_raises_instead_of_recording_a_constant(kind, env):
    agent, observations = made(kind, env), th.tensor(env.reset())
    network, array = agent.network, observations.numpy()
    assert agent.policy(observations).tolist() == agent.predict(array)[0].tolist()
    for traced in (
        agent.policy,
        lambda _: th.tensor(agent.predict(array)[0]),
        lambda _: network.assess(network.features_of(array))[0],
        lambda _: network(network.encode(env.batch))[0],
    ):
        module = type("Module", (th.nn.Module,), {"forward": lambda _, given, call=traced: call(given)})()
        with pytest.raises(UserError, match="cannot be compiled or exported"):
            th.export.export(module, (observations,))


def test_stock_keywords_work_or_say_what_to_do(env, tmp_path):
    agent = CPPO(env, learning_rate=0.25, gamma=0.5, device="auto")
    assert (agent.lr_schedule(1), agent.gamma) == (0.25, 0.5)
    agent.save(tmp_path / "m.zip")
    loaded = CPPO.load(tmp_path / "m.zip", env, device="cpu", settings={"ent_coef": 0.5})
    assert (weights(loaded), loaded.gamma, loaded.ent_coef) == (weights(agent), 0.5, 0.5)
    other = CPPO(env)
    other.set_parameters(agent.get_parameters())
    assert weights(other) == weights(agent)
    for mistake, message in (
        (lambda: CPPO("MlpPolicy", env), "takes no policy"),
        (lambda: CPPO(env, policy_kwargs={"net_arch": [8]}), "settings network and width"),
        (lambda: CPPO.load(tmp_path / "m.zip", env, device="cuda"), "runs on the CPU"),
        (lambda: CPPO("downlink-busy", target_kl=0.1), "unknown setting 'target_kl'"),
        (lambda: CPPO(env, timeout=5), "give that to make_sb3_env"),
        (lambda: agent.learn(1, use_masking=False), "use_masking"),
    ):
        with pytest.raises(UserError, match=message):
            mistake()


@pytest.mark.parametrize(("kind", "reads_them"), [(CPPO, True), (PPO, False), (DDQNPER, False)])
def test_only_agents_that_read_counterfactual_rewards_ask_for_them(kind, reads_them):
    agent = kind("downlink-busy", worlds=2, **({} if kind is DDQNPER else {"n_steps": 2}))
    with closing(agent.env):
        agent.learn(1)
    assert bool(agent.scheduling_env.batch.counterfactual_rewards.size) == reads_them
