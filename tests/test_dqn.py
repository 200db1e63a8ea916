"""The Q-learning agents on real simulators, against targets and schedules worked out on paper."""

from contextlib import closing

import numpy as np
import pytest
import torch as th
from stable_baselines3.common.callbacks import StopTrainingOnMaxEpisodes

import ns3sched
from ns3sched.agents.dqn.algorithm import DDQN, DDQNPER, DQN, LOSSES
from ns3sched.agents.dqn.replay import Transitions
from ns3sched.agents.training import train
from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario
from ns3sched.training.checkpoint import Checkpoint
from ns3sched.training.folder import TrainingFolder

SMALL = {"worlds": 4, "learning_starts": 40, "batch_size": 16}


@pytest.fixture(scope="module")
def streams():
    with closing(ns3sched.make_sb3_env("streams-paper", 2)) as env:
        yield env


def same_tensors(first, second):
    return first.keys() == second.keys() and all(th.equal(first[name], second[name]) for name in first)


def with_known_q_values(env, **settings):
    """An agent whose network says 1, 5, 2, 0, ... everywhere and its target 7, 3, 4, 0, ...; and a batch."""
    agent = DDQN(env, preset="paper", seed=0, settings=settings)
    for network, q_values in ((agent.network, [1.0, 5, 2]), (agent.target, [7.0, 3, 4])):
        network.layers[-1].weight.data.zero_()
        network.layers[-1].bias.data[:3] = th.tensor(q_values)
    features = agent.network.features_of(env.reset())
    returns, discounts, weights = np.array([[-1, -2], [0.9, 0], [0.5, 2]], np.float32)
    return agent, Transitions(np.arange(2), features, np.array([0, 2]), returns, discounts, features, weights)


@pytest.mark.parametrize(("double", "expected"), [(True, -1 + 0.9 * 3), (False, -1 + 0.9 * 7)])
def test_the_target_values_the_action_that_the_right_network_chose(streams, double, expected):
    agent, batch = with_known_q_values(streams, double=double)
    assert agent.targets(batch).tolist() == pytest.approx([expected, -2])


@pytest.mark.parametrize("double", [True, False])
def test_the_target_ignores_actions_that_are_not_allowed(streams, double):
    agent, batch = with_known_q_values(streams, double=double)
    batch.after.allowed[0, :2] = False
    assert agent.targets(batch)[0].item() == pytest.approx(-1 + 0.9 * 4)


def test_advantage_learning_lowers_only_the_targets_of_worse_actions(streams):
    agent, batch = with_known_q_values(streams, action_gap=0.5)
    # The first action is the target network's best. The second falls 3 short, of which 1 counts.
    assert agent.targets(batch).tolist() == pytest.approx([1.7, -2 - 0.5 * 1])
    agent.target.layers[-1].bias[2] = 6.75
    assert agent.targets(batch).tolist() == pytest.approx([1.7, -2 - 0.5 * 0.25])


def test_dueling_centres_the_allowed_scores_on_the_value(streams):
    agent, batch = with_known_q_values(streams, dueling=True)
    agent.network.value_head.weight.data.zero_()
    agent.network.value_head.bias.data.fill_(10)
    batch.before.allowed[:, 2:] = False
    q_values = agent.q_values(batch.before, *agent.network.evaluate(batch.before))[0]
    assert q_values[:2].tolist() == [8, 12]
    assert q_values[2:].max() < -1e8


@pytest.mark.parametrize(
    ("loss", "value", "gradient"),
    [
        ("squared", (0.5 * 0.7**2 + 2 * 4**2) / 2, [-0.5 * 0.7, 0, 2 * 4]),
        ("huber", (0.5 * 0.7**2 / 2 + 2 * 3.5) / 2, [-0.5 * 0.7 / 2, 0, 2 / 2]),
    ],
)
def test_importance_weights_scale_each_errors_gradient(streams, loss, value, gradient):
    agent, batch = with_known_q_values(streams, loss=loss)
    errors = agent.differentiate(batch)
    assert errors.tolist() == pytest.approx([1.7 - 1, -2 - 2])
    assert np.mean(LOSSES[loss].value(errors) * batch.weights) == pytest.approx(value)
    assert agent.network.packed.slopes["layers.10.bias"][:3].tolist() == pytest.approx(gradient)


def test_a_dueling_update_follows_torchs_gradient(streams):
    agent = DDQN(streams, seed=0, settings=SMALL).learn(100)
    batch, network = agent.memory.sample(16, np.random.default_rng(0)), agent.network
    agent.differentiate(batch)
    scores, values = network(batch.before)
    allowed = th.from_numpy(batch.before.allowed)
    q_values = values + scores[range(16), batch.actions] - (scores * allowed).sum(dim=1) / allowed.sum(dim=1)
    loss = (q_values - th.from_numpy(agent.targets(batch))).square().mean()
    expected = th.cat([each.ravel() for each in th.autograd.grad(loss, network.packed.parameters)])
    assert expected.abs().max() > 1e-3
    th.testing.assert_close(network.packed.gradient, expected, atol=1e-5, rtol=1e-3)


def test_polyak_moves_the_target_part_of_the_way(streams):
    agent, _ = with_known_q_values(streams, tau=0.25)
    agent.move_target()
    assert agent.target.layers[-1].bias[:3].tolist() == [5.5, 3.5, 3.5]


def test_the_paper_presets_are_sharmas(streams):
    plain, prioritized = DDQN(streams, preset="paper"), DDQNPER(streams, preset="paper")
    sizes = [(layer.in_features, layer.out_features) for layer in plain.network.layers]
    assert [sizes[0][0], *(size[1] for size in sizes)] == [5, 26, 26, 24, 24, 22, 22, 20, 20, 18, 18, 16]
    assert (plain.lr_schedule(0.5), prioritized.lr_schedule(0.5)) == (9e-6, 8e-6)
    assert (plain.settings.priority, prioritized.settings.priority) == ("uniform", "rank")
    # 0.9999^10,000 is 1/e, and there is an update in two rounds.
    epsilons = [plain.settings.epsilon(rounds, 0.5) for rounds in (0, 20_000, 200_000)]
    assert epsilons == pytest.approx([1, 0.36786, 0.0001], rel=1e-4)
    assert plain.network.features_of(streams.reset()).allowed.all()


def test_each_world_flips_its_own_coin_and_explores_allowed_actions_evenly(streams):
    agent = DQN(streams, seed=0)
    streams.reset()
    while streams.action_masks()[0].all():
        streams.step(np.zeros(2, np.int64))
    observations = streams.batch.observations[:1].repeat(8000, axis=0)
    agent.exploration_rate = 0.4
    expected = np.repeat([0.4 / 8, 0], 8)
    expected[agent.predict(observations[0])[0]] += 0.6
    actions = agent.predict(observations, deterministic=False)[0]
    assert actions.max() < 8
    assert np.bincount(actions, minlength=16) / 8000 == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("scenario", ["downlink-busy", "streams-busy"])
def test_an_episodes_transitions_hold_its_misses_and_its_time(scenario):
    settings = {"worlds": 1, "learning_starts": 10**6, "return_steps": 1, "gamma": 0.999}
    agent = DDQN(load_scenario(scenario, {"packets": 20, "load": 3}), seed=0, settings=settings)
    with closing(agent.env):
        agent.learn(1)
        outlook = agent.memory.sample(1, np.random.default_rng(0)).before.outlook[0]
        slots = list(agent.scheduling_env.batch.elapsed_slots)
        while not len(agent.scheduling_env.batch.finished):
            agent.learn(1, reset_num_timesteps=False)
            slots += list(agent.scheduling_env.batch.elapsed_slots)
        (episode,) = agent.scheduling_env.batch.finished
    sample = agent.memory.sample(20_000, np.random.default_rng(0))
    steps = np.unique(sample.places, return_index=True)[1]
    assert len(steps) == episode["decisions"]
    assert sample.returns[steps].sum() + outlook == episode["on_time"] - 20 < 0
    assert sample.discounts[steps] == pytest.approx([*0.999 ** np.array(slots[:-1]), 0])


def test_learning_goes_on_from_where_a_callback_stopped_it():
    agent = DDQNPER(load_scenario("downlink-busy", {"packets": 20}), seed=0, settings=SMALL)
    with closing(agent.env):
        agent.learn(10**6, StopTrainingOnMaxEpisodes(1))
        observations = agent.scheduling_env.batch.observations
        agent.learn(4, reset_num_timesteps=False)
    sample = agent.memory.sample(20_000, np.random.default_rng(0))
    latest = [np.flatnonzero(sample.places == place)[0] for place in np.unique(sample.places)[-4:]]
    assert (sample.before.summary[latest] == agent.network.features_of(observations).summary).all()


@pytest.mark.parametrize(
    ("scenario", "agent", "preset", "priority"),
    [
        ("downlink-busy", "ddqn-per", "tuned", "proportional"),
        ("streams-paper", "ddqn-per", "paper", "rank"),
        ("downlink-paper", "dqn", "paper", "uniform"),
    ],
)
def test_a_seed_gives_the_same_weights_also_after_resuming(tmp_path, scenario, agent, preset, priority):
    def run(name, seed, steps):
        options = {"preset": preset, "settings": SMALL | {"priority": priority}, "progress": False}
        train(scenario, agent, tmp_path / name, seed=seed, steps=steps, resume=True, plot=False, **options)
        return Checkpoint.read(TrainingFolder(tmp_path / name), 2)

    first, again, other = run("first", 1, 128), run("again", 1, 128), run("other", 2, 128)
    assert same_tensors(first.network, again.network)
    assert not same_tensors(first.network, other.network)
    resumed = run("first", 1, 256)
    assert same_tensors(resumed.network, run("again", 1, 256).network)
    assert resumed.training["updates"] == 2 * first.training["updates"] > 0


def test_a_checkpoint_brings_back_the_target_network_and_the_optimizer(tmp_path, streams):
    agent = DDQNPER(streams, seed=0, settings=SMALL).learn(100)
    agent.save(tmp_path / "run")
    loaded = DDQNPER.load(tmp_path / "run", streams)
    assert not same_tensors(agent.network.state_dict(), agent.target.state_dict())
    assert same_tensors(loaded.policy.state_dict(), agent.policy.state_dict())
    assert same_tensors(loaded.checkpoint().training, agent.checkpoint().training)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_divergence_is_an_error_that_names_the_setting(streams):
    agent = DDQNPER(streams, preset="paper", seed=0, settings=SMALL)
    agent.network.layers[0].weight.data.fill_(th.inf)
    with pytest.raises(UserError, match=r"diverged.*learning_rate"):
        agent.learn(100)


def test_a_short_run_beats_channel_edf():
    agent = DDQNPER("downlink-busy", seed=0, settings={"worlds": 128, "batch_size": 256})
    with closing(agent.env):
        agent.learn(50_000)
    learned, rule = ns3sched.evaluate("downlink-busy", [agent, "channel-edf"], episodes=16)["miss_rate"]
    assert learned < 0.7 * rule
