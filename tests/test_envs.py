"""The environments' contracts, and that a seed means the same episodes everywhere."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import ns3sched
from playing import miss_rates, open_worlds, totals, trace

MODELS = [("ns3sched/Downlink-v0", "downlink-busy"), ("ns3sched/Streams-v0", "streams-busy")]
SHORT = {"packets": 6}


def last_allowed(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)


def play_single(env, **reset):
    observation, info = env.reset(**reset)
    steps, terminated = [], False
    while not terminated:
        assert np.array_equal(info["action_mask"], env.unwrapped.action_masks())
        seen = observation.tobytes()
        observation, reward, terminated, truncated, info = env.step(last_allowed(info["action_mask"]))
        assert not truncated
        steps.append((seen, reward, info["counterfactual_rewards"].tobytes(), info["elapsed_slots"]))
    return steps


def play_gymnasium_vector(envs, world):
    observations, infos = envs.reset(seed=7)
    for _ in range(2):
        steps, terminated = [], np.zeros(envs.num_envs, bool)
        while not terminated[world]:
            seen = observations[world].tobytes()
            observations, rewards, terminated, _, infos = envs.step(last_allowed(infos["action_mask"]))
            steps.append(
                (
                    seen,
                    rewards[world],
                    infos["counterfactual_rewards"][world].tobytes(),
                    infos["elapsed_slots"][world],
                )
            )
        yield steps
        observations, rewards, terminated, _, infos = envs.step(last_allowed(envs.action_masks()))
        assert (rewards[world], terminated[world]) == (0, False)


def play_sb3_vector(envs, world):
    envs.seed(7)
    observations = envs.reset()
    for _ in range(2):
        steps, dones = [], np.zeros(envs.num_envs, bool)
        while not dones[world]:
            seen = observations[world].tobytes()
            observations, rewards, dones, infos = envs.step(last_allowed(envs.action_masks()))
            info = infos[world]
            steps.append(
                (seen, rewards[world], info["counterfactual_rewards"].tobytes(), info["elapsed_slots"])
            )
        assert (info["episode"]["l"], info["episode"]["r"]) == (len(steps), sum(step[1] for step in steps))
        assert not info["terminal_observation"].any()
        yield steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "scenario"), MODELS)
def test_both_libraries_checkers_pass(name, scenario):
    from stable_baselines3.common import env_checker

    with gymnasium.make(name, scenario=scenario) as env:
        check_env(env.unwrapped)
        env_checker.check_env(env.unwrapped)


@pytest.mark.parametrize(("name", "scenario"), MODELS)
@pytest.mark.parametrize(("count", "world"), [(1, 0), (256, 200)])
def test_every_interface_plays_the_same_episodes(name, scenario, count, world):
    with gymnasium.make(name, scenario=scenario, overrides=SHORT) as env:
        expected = [play_single(env, seed=7, options={"episode": world + turn * count}) for turn in range(2)]
    envs = gymnasium.make_vec(name, num_envs=count, scenario=scenario, overrides=SHORT)
    assert envs.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.NEXT_STEP
    assert list(play_gymnasium_vector(envs, world)) == expected
    envs.close()
    envs = ns3sched.make_sb3_env(scenario, n_envs=count, overrides=SHORT)
    assert list(play_sb3_vector(envs, world)) == expected
    envs.close()


def test_a_plain_reset_begins_the_next_episode_and_no_seed_draws_one():
    first, second = (gymnasium.make("ns3sched/Downlink-v0", overrides=SHORT) for _ in range(2))
    with first, second:
        assert play_single(first) != play_single(second)
        first.reset(seed=3)
        assert play_single(first) == play_single(second, seed=3, options={"episode": 1})
        assert play_single(first, options={"episode": 2}) == play_single(second)


def test_environments_draw_on_the_train_pool_and_evaluate_on_the_test_pool():
    def policy(observations, masks):
        return last_allowed(masks)

    scenario = ns3sched.load_scenario("downlink-busy", {"packets": 300})
    scored = ns3sched.evaluate(scenario, [policy], episodes=1, seed=5, per_episode=True)
    outcomes = {}
    for pool, options in {"train": {}, "test": {"pool": "test"}}.items():
        with gymnasium.make("ns3sched/Downlink-v0", scenario=scenario, **options) as env:
            outcomes[pool] = 300 + sum(step[1] for step in play_single(env, seed=5))
    assert outcomes["train"] != outcomes["test"] == scored["on_time"][0]


@pytest.mark.parametrize("scenario", ["downlink-busy", "streams-busy"])
def test_every_policy_meets_the_same_packets_and_channels(scenario):
    with open_worlds(scenario, 1, {"packets": 200}) as worlds:
        policies = [*worlds.layout.baselines, lambda observations, masks: last_allowed(masks)]
        first, *others = (trace(worlds, policy, first_episode=9) for policy in policies)
    for tables in others:
        for name in ("packet", "arrival_ns", "deadline_ns", "size_bytes"):
            assert np.array_equal(tables["packets"][name], first["packets"][name])
        rows = min(len(tables["channel"]["slot"]), len(first["channel"]["slot"]))
        for name, values in tables["channel"].items():
            assert np.array_equal(values[:rows], first["channel"][name][:rows])


@pytest.mark.parametrize("policy", ["random", "edf"])
def test_results_do_not_depend_on_worlds_or_processes(policy):
    results = []
    for count, processes in [(1, 1), (256, 1), (7, 3)]:
        with open_worlds("downlink-busy", count, {"packets": 50}, processes=processes) as worlds:
            results.append(totals(worlds, policy, 300))
    assert results[0]["episode"].tolist() == list(range(300))
    assert all(np.array_equal(rows, results[0]) for rows in results)


def test_seeds_pools_and_neighbouring_episodes_are_unrelated():
    draws = [(0, "test"), (1, "test"), (2, "test"), (1, "train"), (2**48 + 1, "test"), (2**64 - 1, "test")]
    with open_worlds("downlink-busy", 1, {"packets": 60}) as worlds:
        rates = [miss_rates(totals(worlds, "fifo", 1500, seed, pool)) for seed, pool in draws]
    correlations = np.corrcoef([*rates, np.roll(rates[0], 1)])
    assert np.abs(correlations - np.eye(len(correlations))).max() < 4 / np.sqrt(1500)


def test_the_other_models_scenario_is_refused():
    with pytest.raises(ns3sched.UserError, match="Streams-v0"):
        gymnasium.make("ns3sched/Downlink-v0", scenario="streams-busy")


def test_stock_ppo_learns_with_no_wrapper():
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    # Few places keep the search short; with all 40 the same happens within 100,000 steps.
    scenario = ns3sched.load_scenario("downlink-busy", {"visible_packets": 4, "packets": 200})
    with gymnasium.make("ns3sched/Downlink-v0", scenario=scenario) as env:
        model = PPO("MlpPolicy", env, seed=0).learn(10_240)
    table = ns3sched.evaluate(scenario, [model, "random"], episodes=20)
    assert table["miss_rate"][0] < table["miss_rate"][1]  # and the random baseline has the mask
