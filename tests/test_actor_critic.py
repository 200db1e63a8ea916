"""cppo, ca2c, ppo and a2c as Stable-Baselines3 algorithms, against live simulators."""

import copy
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import torch as th
from stable_baselines3.common.callbacks import CheckpointCallback, EvalCallback
from stable_baselines3.common.vec_env import VecMonitor
from torch.nn.functional import logsigmoid

import ns3sched
from ns3sched.agents import A2C, CA2C, CPPO, PPO
from ns3sched.agents.actor_critic.algorithm import sample
from ns3sched.agents.actor_critic.objective import DOUBT, Objective
from ns3sched.agents.actor_critic.odds import Odds
from ns3sched.agents.actor_critic.rollout import Minibatch
from ns3sched.agents.features import Features
from ns3sched.agents.optimizer import Optimizer
from ns3sched.agents.packed import Packed
from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario

SMALL = {"worlds": 4, "n_steps": 16}
PLAIN_A2C = {"ent_coef": 0, "normalize_advantage": False, "normalize_values": False}


def trained(agent_class, scenario="downlink-paper", preset="paper", steps=128, **settings):
    agent = agent_class(scenario, preset=preset, seed=1, settings=SMALL | settings)
    with closing(agent.env):
        return agent.learn(steps)


def same_weights(first, second):
    return np.array_equal(first.policy.parameters_to_vector(), second.policy.parameters_to_vector())


@pytest.mark.parametrize("preset", ["paper", "tuned"])
@pytest.mark.parametrize(("counterfactual", "plain"), [(CPPO, PPO), (CA2C, A2C)])
def test_with_its_term_off_a_counterfactual_agent_is_the_plain_one(counterfactual, plain, preset):
    options = {"scenario": "downlink-busy", "preset": preset}
    reference = trained(plain, **options)
    assert same_weights(trained(counterfactual, counterfactual="none", **options), reference)
    assert not same_weights(trained(counterfactual, **options), reference)


def test_the_paper_preset_is_table_one():
    agent = CPPO("downlink-paper", preset="paper")
    agent.env.close()
    assert (agent.n_envs, agent.n_steps, agent.batch_size, agent.n_epochs) == (1, 2048, 64, 10)
    assert (agent.gamma, agent.lr_schedule(1), agent.lr_schedule(0)) == (0.99, 0.001, 0.001)
    assert agent.policy.optimizer.kind == "adam"
    shapes = [tuple(tensor.shape) for name, tensor in agent.network.named_parameters() if "weight" in name]
    assert shapes == [(64, 80), (64, 64), (20, 64), (64, 80), (64, 64), (1, 64)]


def paired_log_probs(scores):
    """Waiting against the best other action, and then a softmax of the others."""
    lead = scores[:, :1] - scores[:, 1:].max(dim=1, keepdim=True).values
    return th.cat((logsigmoid(lead), logsigmoid(-lead) + scores[:, 1:].log_softmax(dim=1)), dim=1)


@pytest.mark.parametrize("packets", [0, 1, 2, 12])
def test_waiting_has_the_best_score_just_where_it_is_drawn_more_often_than_not(packets):
    scores = np.random.default_rng(0).normal(0, 0.3, (500, 1 + packets)).astype("f4")
    waits = Odds(scores, paired=True).probabilities()[:, 0] > 0.5
    assert waits.any() and np.array_equal(waits, scores.argmax(axis=1) == 0)


def test_an_a2c_update_follows_the_plain_policy_gradient():
    agent = trained(A2C, "downlink-busy", "tuned", learning_rate=0, max_grad_norm=0, **PLAIN_A2C)
    buffer, network = agent.rollout_buffer, agent.network
    scores, values = network(buffer.features)
    log_probs = paired_log_probs(scores)[np.arange(len(scores)), buffer.actions.ravel()]
    actor_loss = -(th.tensor(buffer.advantages.ravel()) * log_probs).mean()
    loss = actor_loss + 4 * (th.tensor(buffer.returns.ravel()) - values).square().mean()
    expected = th.cat([each.ravel() for each in th.autograd.grad(loss, network.packed.parameters)])
    th.testing.assert_close(network.packed.gradient, expected, atol=1e-4, rtol=1e-3)


def test_the_objectives_slopes_are_those_of_ppos_loss_with_entropy_and_advice():
    th.manual_seed(0)
    scores, old = th.randn(64, 5, requires_grad=True), th.randn(64) / 4 - 1.6
    actions, advice, advantages, rewards = (
        th.randint(5, (64,)),
        th.randint(-1, 5, (64,)),
        th.randn(64),
        th.randn(64, 5),
    )
    features = Features(np.zeros((64, 1)), np.ones((64, 5), bool), np.zeros(64))
    arrays = (each.numpy() for each in (actions, old, advantages, th.zeros(64), rewards, advice))
    objective = Objective(Minibatch(features, *arrays), scores.detach().numpy(), np.zeros(64), 0.2)

    policy = th.distributions.Categorical(logits=scores)
    ratios = (policy.log_prob(actions) - old).exp()
    surrogate = th.min(advantages * ratios, advantages * ratios.clamp(0.8, 1.2))
    heeded = (1 - DOUBT) * policy.log_prob(advice.clamp(min=0)) + DOUBT * policy.logits[:, 1:].mean(dim=1)
    gain = (
        surrogate
        + 0.1 * policy.entropy()
        + (policy.probs * rewards).sum(dim=1)
        + 0.3 * heeded * (advice >= 0)
        + 0.3 * 0.2 * policy.logits[:, 0]
    )
    (expected,) = th.autograd.grad(-gain.mean(), scores)
    assert 0.2 < objective.figures()["clip_fraction"] < 0.9
    th.testing.assert_close(
        th.from_numpy(objective.score_slopes(0.1, 0.3, 0.2)), expected, atol=1e-6, rtol=1e-4
    )


@pytest.mark.parametrize(
    ("scenario", "preset", "overrides"),
    [
        ("downlink-paper", "paper", {"packets": 20}),
        ("streams-busy", "tuned", {"packets": 5}),
    ],
)
def test_a_lone_world_learns_alike_whether_the_simulator_or_python_draws_its_actions(
    scenario, preset, overrides
):
    def rollout(callback):
        agent = CPPO(
            scenario, preset=preset, seed=1, overrides=overrides, settings={"worlds": 1, "n_steps": 100}
        )
        with closing(agent.env):
            agent.learn(200, callback)
            assert agent.player.explores_alone == (callback is None)
            assert agent.env.action_masks().shape == (1, agent.layout.actions)
        return agent.rollout_buffer

    at_once, watched = rollout(None), rollout(lambda *_: True)
    assert np.array_equal(at_once.actions, watched.actions)
    np.testing.assert_allclose(at_once.advantages, watched.advantages, atol=1e-3)


def test_the_all_actions_term_adds_no_bias():
    """Over the policy's actions, what comes off the advantage and what the loss adds have one gradient."""
    plain = {
        "learning_rate": 0,
        "ent_coef": 0,
        "vf_coef": 0,
        "max_grad_norm": 0,
        "normalize_advantage": False,
    }
    agent = trained(CA2C, "downlink-busy", "tuned", **plain)
    rollout, head = agent.rollout_buffer, agent.network.send_head
    rollout.advantages[:], rollout.weight = 0, 1.0
    agent.train()
    log_probs = paired_log_probs(agent.network(rollout.features)[0])
    probabilities = log_probs.detach().exp()
    rewards = th.from_numpy(rollout.action_rewards[:, : log_probs.shape[1]])
    centred = rewards - (probabilities * rewards).sum(dim=1, keepdim=True)
    (taken_off,) = th.autograd.grad((probabilities * centred * log_probs).sum(dim=1).mean(), head.weight)
    assert taken_off.abs().max() > 1e-3
    th.testing.assert_close(
        -th.from_numpy(agent.network.packed.slopes["send_head.weight"]), taken_off, atol=1e-6, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("kind", "stock"),
    [("adam", partial(th.optim.Adam, eps=1e-5)), ("rmsprop", partial(th.optim.RMSprop, eps=1e-5))],
)
def test_the_optimizer_takes_torchs_steps(kind, stock):
    ours = th.nn.Linear(3, 2)
    theirs, inputs = copy.deepcopy(ours), th.arange(12.0).view(4, 3)
    ours.packed = Packed(ours)
    optimizer, reference = Optimizer(ours, kind, 1e-5), stock(theirs.parameters(), lr=0.1)
    for _ in range(5):
        outputs = ours(inputs)
        ours.packed.differentiate((outputs,), (2 * outputs.detach().numpy(),))
        optimizer.descend(0.1, max_grad_norm=0.5)
        reference.zero_grad()
        theirs(inputs).square().sum().backward()
        th.nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        reference.step()
    th.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_actions_are_sampled_at_their_probabilities():
    np.random.seed(0)
    shares = np.bincount(sample(np.tile(np.float32([0, 0.2, 0, 0.8, 0]), (20_000, 1))), minlength=5) / 20_000
    assert shares[[0, 2, 4]].tolist() == [0, 0, 0]
    assert shares[1] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("overrides", "baseline"),
    [({}, "channel-edf"), ({"load": 3, "late_packets": "send", "reward": "on-time"}, "edf")],
    ids=["busy", "overload"],
)
def test_tuned_cppo_learns_and_serves_more_users_untrained(overrides, baseline):
    scenario = load_scenario("downlink-busy", overrides)
    agent = trained(CPPO, scenario, "tuned", steps=80_000, worlds=256, n_steps=8, batch_size=512)
    more_users = {"users.0.count": 16, "load": overrides.get("load", 1) / 4, "packets": 300}
    table = ns3sched.evaluate(scenario, [agent, baseline], episodes=32, overrides=more_users, progress=False)
    ours, theirs = table["miss_rate"]
    assert ours < 0.9 * theirs


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_stock_callbacks_and_wrappers_work_and_save_no_pickles(tmp_path):
    scenario = load_scenario("streams-busy", {"packets": 5})
    with (
        closing(ns3sched.make_sb3_env(scenario, 4)) as env,
        closing(ns3sched.make_sb3_env(scenario, 2, pool="test")) as held_out,
    ):
        assert CPPO(env).settings.n_steps == 32 * 512 // 4
        agent = CPPO(VecMonitor(env), seed=0, settings={"n_steps": 32})
        scoring = EvalCallback(
            VecMonitor(held_out), n_eval_episodes=2, eval_freq=16, best_model_save_path=tmp_path
        )
        agent.learn(128, [scoring, CheckpointCallback(16, tmp_path)])
        assert -5 <= scoring.best_mean_reward <= 0
        agent.save(tmp_path / "best_model")
        loaded = CPPO.load(tmp_path / "best_model", env)
        assert same_weights(loaded, agent)
        assert loaded.num_timesteps == 128
        assert loaded.predict(env.batch.observations[0])[0] == agent.predict(env.batch.observations)[0][0]
        explored, _ = agent.predict(env.batch.observations, deterministic=False)
        assert env.batch.masks[np.arange(4), explored].all()
    assert (tmp_path / "rl_model_64_steps/checkpoint.safetensors").is_file()
    assert {path.suffix for path in tmp_path.glob("*/*")} == {".json", ".toml", ".safetensors"}
    with pytest.raises(UserError, match="holds cppo, not ppo"):
        PPO.load(tmp_path / "best_model")
    with pytest.raises(UserError, match="not empty"):
        agent.save(tmp_path)
