"""What an agent's own worlds get beyond the scenario, its checks, and its verdict."""

import csv
import json
import zlib
from contextlib import closing

import numpy as np
import polars as pl
import pytest
import torch as th
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

import ns3sched
from ns3sched.agents import CPPO
from ns3sched.agents.features import of_actions
from ns3sched.agents.lessons import plan_lessons
from ns3sched.agents.registry import settings_class
from ns3sched.agents.training import train
from ns3sched.bridge.worlds import Worlds
from ns3sched.cli import main
from ns3sched.errors import SimulatorError
from ns3sched.experiments.played import trial
from ns3sched.experiments.tuning import best_tuned, ranked_baselines
from ns3sched.models.downlink.packet_networks import ShortlistNetwork
from ns3sched.native_policy import NativeNetwork
from ns3sched.scenario import load_scenario
from ns3sched.training.curve import read_curve

QUIET = {"plot": False, "progress": False}
# One user's link is dead for long spells, and its packets then fill all the rows that a plain agent sees.
BLOCKED = {
    "model": "downlink",
    "packets": 1500,
    "users": [
        {"count": 2, "rate_pps": 400, "size_bytes": 500, "deadline_ms": 300, "buffer_packets": 200}
        | {"bad_mbps": 0, "p_good_to_bad": 0.002, "p_bad_to_good": 0.004}
    ],
}


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize(
    ("name", "rule"), [("downlink-busy", "last-chance"), ("streams-busy", "max-weight"), ("cell-xr", "pf")]
)
def test_following_the_advice_is_playing_the_rule(name, rule):
    with Worlds(load_scenario(name, {"packets": 60}), 3) as worlds:
        expected = trial(worlds, rule, 1, 3).rows
        worlds.advise, on_time = True, {}
        batch = worlds.start(1, "train", episodes=3, advisers=[rule])
        while batch.active.any():
            batch = worlds.step(batch.actions)
            on_time |= dict(batch.finished[["episode", "on_time"]].tolist())
    assert [on_time[episode] for episode in range(3)] == expected["on_time"].tolist()


def test_each_episode_has_one_of_the_advisers():
    rules = ["fifo", "last-chance"]
    with Worlds(load_scenario("downlink-busy", {"packets": 200}), 12) as worlds:
        expected = np.array([trial(worlds, each, 1, 12).rows["on_time"] for each in rules])
        worlds.advise, on_time = True, np.zeros(12)
        batch = worlds.start(1, "train", episodes=12, advisers=rules)
        while batch.active.any():
            batch = worlds.step(batch.actions)
            on_time[batch.finished["episode"]] = batch.finished["on_time"]
    followed = expected == on_time
    assert followed.any(axis=0).all() and not followed.all(axis=1).any()


def test_advice_to_make_a_grant_that_an_agent_cannot_is_one_that_it_can():
    with Worlds(load_scenario("cell-xr", {"packets": 100}), 4) as worlds:
        worlds.advise, batch = True, worlds.start(0, "train", autoreset=True, advisers=["airtime-slack"])
        offsets = set()
        for _ in range(200):
            grants = (batch.actions > 0) & (batch.actions % 6 > 0)
            assert batch.masks[np.arange(4), batch.actions][grants].all()
            offsets |= set((batch.actions[grants] - 1) % 6)
            batch = worlds.step(batch.actions)
    assert len(offsets) >= 3


def test_a_worlds_load_is_the_scenarios_key():
    with Worlds(load_scenario("downlink-busy", {"packets": 200}), 2) as worlds:
        varied = trial(worlds, "edf", 0, 4, load=2).rows
    with Worlds(load_scenario("downlink-busy", {"packets": 200, "load": 2})) as worlds:
        assert np.array_equal(trial(worlds, "edf", 0, 4).rows, varied)


def test_a_head_start_moves_only_the_first_episode_on():
    with Worlds(load_scenario("downlink-busy", {"packets": 100}), 3, processes=2) as worlds:
        batch = worlds.start(0, "train", autoreset=True, advisers=["edf"], head_starts=[0, 50, 1000])
        progress = worlds.layout.field(batch.observations, "progress")
        assert progress.tolist() == pytest.approx([0.02, 0.52, 0.02], abs=0.03)
        batch = worlds.step([0, 0, 0], next_episode=np.arange(3))
        assert worlds.layout.field(batch.observations, "progress").max() < 0.05


@pytest.mark.parametrize(
    ("count", "network", "weights", "draws", "message"),
    [
        (1, "shortlist", 7, 5, "all of a network's weights"),
        (2, "places", 900, 5, "in a lone world"),
        (1, "places", 900, 70_000, "malformed"),
        (1, "mlp", 900, 5, "no built-in network 'mlp'"),
    ],
)
def test_a_malformed_exploration_is_refused(count, network, weights, draws, message):
    with Worlds(load_scenario("downlink-paper"), count) as worlds:
        worlds.start(0, "train", autoreset=True)
        with pytest.raises(SimulatorError, match=message):
            worlds.explore(network, 8, bytes(4 * weights), [0.5] * draws)


def test_an_exploration_by_a_network_without_opinions_picks_by_its_draws():
    with Worlds(load_scenario("downlink-paper")) as worlds:
        worlds.start(0, "train", autoreset=True)
        weights = bytes(4 * (81 * 8 + 9 * 8 + 9 * 20))
        assert worlds.explore("places", 8, weights, [0, 0.07, 0.51, 0.999]).actions[1:].tolist() == [
            1,
            2,
            11,
            20,
        ]


def test_an_agent_sees_past_the_visible_packets_of_a_dead_link():
    agent = CPPO(BLOCKED, seed=0, settings={"worlds": 32, "n_steps": 8, "batch_size": 128, "anchor": 1})
    with closing(agent.env):
        agent.learn(30_000)
    assert agent.layout.rows == 400

    def blind(observations, masks):
        return agent.predict(observations, action_masks=masks)[0]

    ours, rule, from_python = ns3sched.evaluate(BLOCKED, [agent, "edf", blind], episodes=8)["miss_rate"]
    assert ours < 1.1 * rule < from_python


def test_a_rule_of_no_long_sends_is_heard_although_long_packets_fill_the_front_of_the_queue():
    user = {"count": 100, "rate_pps": 10, "size_bytes": {"uniform": [100, 3000]}, "deadline_ms": 400}
    crowd = {"model": "downlink", "packets": 3000, "users": [user | {"good_mbps": 8, "bad_mbps": 8}]}
    with Worlds(load_scenario(crowd), 32, wide=True) as worlds:
        worlds.advise = True
        batch = worlds.start(0, "train", advisers=["priority[MaxAirtimeSlots=1]"], head_starts=[1000] * 32)
        network = ShortlistNetwork(worlds.layout, 8)
    features = network.encode(batch)
    airtimes = np.ceil(worlds.layout.field(batch.observations, "airtime"))
    sends, exact = batch.actions > 0, features.for_agent(batch.actions)
    advice = network.advice(features, batch)
    assert (exact[sends] < 0).sum() > 8 and (advice >= 0).all()
    assert np.array_equal(advice[exact >= 0], exact[exact >= 0])
    places = features.for_simulator(advice) - 1
    assert (of_actions(airtimes, places)[sends] == 1).all()
    feasible = worlds.layout.field(batch.observations, "feasible") > 0
    assert np.array_equal(places[exact < 0], (feasible & (airtimes == 1)).argmax(axis=1)[exact < 0])


def test_a_long_queue_is_played_alike_in_cpp_and_python_and_replays(tmp_path):
    scenario = load_scenario(BLOCKED, {"packets": 600, "users.0.p_bad_to_good": 0.002})
    agent = CPPO(scenario, seed=0, settings={"worlds": 2})
    agent.env.close()
    th.nn.init.normal_(agent.network.send_head.weight)
    agent.network.wait_head.bias.data.fill_(-50)
    agent.save(tmp_path / "agent")
    with Worlds(scenario, 4, wide=True) as worlds:
        in_python = trial(worlds, agent.policy_for(worlds.layout), 0, 4).rows["on_time"]
    options = {"episodes": 4, "pool": "train", "per_episode": True, "trace": tmp_path / "trace"}
    assert (
        ns3sched.evaluate(scenario, {"agent": tmp_path / "agent"}, **options)["on_time"].to_list()
        == in_python.tolist()
    )
    far = (
        pl.read_parquet(tmp_path / "trace/decisions.parquet").filter(pl.col("action") > 64).row(0, named=True)
    )
    assert (
        main(
            [
                "whatif",
                str(tmp_path / "trace"),
                "--policy=agent",
                f"--episode={far['episode']}",
                f"--packet={far['packet']}",
                "--replays=4",
            ]
        )
        == 0
    )


@pytest.mark.parametrize(("network", "crc"), [("shortlist", 2266691471), ("shortlist-classes", 1100812733)])
def test_a_shortlists_inputs_stay_what_stored_weights_were_trained_on(network, crc):
    with Worlds(load_scenario("downlink-mixed", {"load": 12}), 4, wide=True) as worlds:
        batch = worlds.start(0, "train", advisers=["edf"], head_starts=[0, 100, 200, 300])
        encoded = NativeNetwork(worlds.layout, network, 8).encode(batch.headers, batch.rows, batch.row_counts)
    assert encoded.counts.max() <= 12 < batch.row_counts.max()
    assert zlib.crc32(b"".join(each.tobytes() for each in encoded)) == crc


def test_an_agents_own_environment_is_the_plain_scenario_for_whoever_else_resets_it():
    agent = CPPO("downlink-paper", seed=0, overrides={"packets": 100}, settings={"worlds": 16})
    with closing(agent.env):
        agent.learn(20_000, lambda *_: False)
        assert max(agent.lessons["loads"]) > 1 and agent.advice_share() > 0
        with closing(ns3sched.make_sb3_env(agent.scheduling_env.scenario, 16, seed=0)) as plain:
            plain.first_episode = 16
            assert np.array_equal(agent.env.reset(), plain.reset())
        assert agent.advice_share() == 0
        assert agent.learn(20_000, lambda *_: False).advice_share() > 0


def lessons_for(scenario, steps=1_000_000, **settings):
    agent = CPPO(scenario, seed=1, settings={"worlds": 16} | settings)
    with closing(agent.env):
        options = {"processes": 1}
        return plan_lessons(agent.scheduling_env.worlds, agent.settings, steps, 1, options)


def test_extra_load_stops_short_of_a_long_queues_overload():
    users = {"rate_pps": 970, "size_bytes": 500, "deadline_ms": 50, "buffer_packets": 100, "p_good_to_bad": 0}
    loads = lessons_for({"model": "downlink", "packets": 4000, "users": [users]}, imitation=0.0)["loads"]
    assert 1.02 < max(loads) < 1.08


def test_the_adviser_is_tuned_where_misses_are_rare():
    slow = {"good_mbps": 8, "bad_mbps": 4, "p_good_to_bad": 0.0015, "p_bad_to_good": 0.002}
    sizes = {"lognormal": {"mean": 7800, "sigma": 0.6, "high": 31_000}}
    users = [
        {"count": 50, "rate_pps": 0.93, "size_bytes": sizes, "deadline_ms": 360, **slow},
        {"count": 40, "gap_ms": 120, "size_bytes": 650, "deadline_ms": 580, **slow},
    ]
    lessons = lessons_for({"model": "downlink", "packets": 3000, "users": users})
    assert "loads" in lessons and "[" in lessons["advisers"][0]


def test_a_rule_that_tuning_does_not_better_advises_alone():
    assert lessons_for("downlink-paper", steps=500_000)["advisers"] == ["edf"]


def test_the_adviser_may_have_two_attributes_changed():
    link = {"good_mbps": 8, "bad_mbps": 1, "p_good_to_bad": 0.012, "p_bad_to_good": 0.018}
    traffic = {"rate_pps": 250, "size_bytes": {"uniform": [600, 3400]}, "deadline_ms": 1500}
    users = [link | traffic | {"buffer_packets": 100}]
    with Worlds(load_scenario({"model": "downlink", "packets": 4000, "users": users})) as worlds:
        best, *_ = best_tuned(worlds, 0, 1, 1)
        assert trial(worlds, best, 1, 2).missed < 0.6 * trial(worlds, "good-only", 1, 2).missed


def test_the_adviser_is_tuned_where_misses_are_common_too():
    lessons, scenario = lessons_for("downlink-mixed", steps=500_000), load_scenario("downlink-mixed")
    with Worlds(scenario) as worlds:
        untuned, *_ = ranked_baselines(worlds, worlds.layout.baselines, 9, 32_000)
        (advised,) = ranked_baselines(worlds, [lessons["advisers"][0]], 9, 32_000)
    assert "loads" not in lessons and lessons["advisers"][1:] == [untuned.policy]
    assert advised.missed < 0.9 * untuned.missed


def crowded_cell(deadline_ms=150, **second):
    kind = {"count": 4, "rate_pps": 55, "size_bytes": 4700, "deadline_ms": deadline_ms, "snr_db": 17}
    return {"model": "cell", "blocks": 25, "packets": 400, "users": [kind, kind | second]}


@pytest.mark.parametrize("rare_misses", [False, True])
def test_a_cells_adviser_is_tuned(rare_misses):
    fading = {
        "count": 8,
        "rate_pps": 900,
        "size_bytes": 170,
        "deadline_ms": 60,
        "doppler_hz": 2,
        "snr_db": 18,
    }
    scenario = crowded_cell() | ({"packets": 1000, "users": [fading]} if rare_misses else {})
    lessons = lessons_for(scenario, steps=200_000)
    with Worlds(load_scenario(scenario)) as worlds:
        advised, plain = (
            trial(worlds, each, 9, 100).missed for each in (lessons["advisers"][0], "airtime-slack")
        )
    assert ("loads" in lessons) == rare_misses
    assert advised < 0.85 * plain


def test_a_policy_that_copies_a_rule_that_never_waits_still_tries_waiting():
    sizes = {"worlds": 64, "n_steps": 8, "batch_size": 128}
    agent = CPPO("downlink-paper", seed=0, settings=sizes | {"anchor": 1.0})
    with closing(agent.env):
        features = agent.learn(30_000).player.features()
        chances = agent.explore(features)[1][features.allowed[:, 1:].any(axis=1), 0]
    assert agent.lessons["advisers"] == ["edf"]
    assert 1e-4 < np.median(chances) < 0.02


@pytest.mark.parametrize(
    ("scenario", "priced"),
    [
        (crowded_cell(), True),
        (crowded_cell(20), False),
        (crowded_cell() | {"load": 0.3}, False),
        (crowded_cell(name="heavy", weight=5), False),
        (crowded_cell(name="strict", target=0.9), False),
    ],
    ids=["long", "short", "light", "weighted", "target"],
)
def test_long_queues_of_equal_packets_get_a_price_and_a_short_horizon(scenario, priced):
    agent = CPPO(scenario, seed=0, settings={"worlds": 64, "imitation": 0.0})
    stop = ConvertCallback(lambda *_: False)
    with closing(agent.env):
        agent.learn(20_000, stop)
        discounts = agent.play(np.zeros(64, int), stop)[0].discounts
    assert ("queue_price" in agent.lessons) == priced
    assert np.median(discounts) == pytest.approx(0.96 if priced else agent.gamma)


def advised_rewards(worlds, price):
    worlds.advise, steps = True, []
    batch = worlds.start(0, "train", episodes=1, advisers=["edf"], queue_price=price)
    queued = worlds.layout.field(batch.observations, "queued")[0]
    while batch.active.any():
        steps.append((batch := worlds.step(batch.actions)).rewards[0])
    return np.array(steps), queued


def test_the_queues_price_pays_for_grants_and_changes_an_episodes_total_by_a_constant():
    with Worlds(load_scenario(crowded_cell(), {"packets": 60})) as worlds:
        (priced, queued), (plain, _) = advised_rewards(worlds, 0.5), advised_rewards(worlds, 0)
        assert priced.sum() == pytest.approx(plain.sum() + 0.5 * queued, abs=1e-3)
        assert plain.max() == 0
        assert np.mean(priced > 0) > 0.5

        worlds.start(0, "train", autoreset=True, queue_price=0.5)
        worlds.next_episodes(counterfactuals=False)
        assert all(worlds.step([1]).rewards[0] <= 0 for _ in range(10))


def test_a_downlinks_queue_is_priced_by_its_packets_weights():
    kind = {"rate_pps": 400, "size_bytes": 500, "deadline_ms": 200, "p_good_to_bad": 0}
    users = [kind | {"name": "light"}, kind | {"name": "heavy", "weight": 5}]
    with Worlds(load_scenario({"model": "downlink", "packets": 50, "users": users})) as worlds:
        paid = advised_rewards(worlds, 0.5)[0] - advised_rewards(worlds, 0)[0]
    assert paid.max() == 2.5 and 0.5 in paid


def test_the_price_of_work_changes_an_episodes_total_by_a_constant():
    def total(price):
        agent = CPPO(BLOCKED, seed=0, overrides={"packets": 300}, settings={"worlds": 1, "work_price": price})
        with closing(agent.env):
            agent.env.reset()
            first, steps = agent.network.backlog(agent.player.features())[0], []
            while not (steps and steps[-1].discounts[0] == 0):
                steps.append(agent.player.step(np.array([len(steps) % 3 // 2]), 0.99))
        rewards = np.concatenate([step.rewards for step in steps])
        return rewards.sum() - price * first, rewards

    (priced, with_price), (plain, without) = total(1.0), total(0.0)
    assert priced == pytest.approx(plain, abs=1e-2)
    assert abs(with_price - without).max() > 0.05


@pytest.mark.parametrize(("deadline_ms", "price", "anchor"), [(500, 0, 0), (2000, 1, 0), (8000, 1, 0.02)])
def test_streams_with_long_queues_get_a_price_of_work(deadline_ms, price, anchor):
    with Worlds(load_scenario("streams-busy", {"deadline_ms": deadline_ms})) as worlds:
        cppo, ddqn = (settings_class(n).from_preset(n, "tuned", worlds.layout) for n in ("cppo", "ddqn-per"))
    assert (cppo.work_price, ddqn.work_price, cppo.anchor) == (price, price, anchor)


def test_routing_to_the_longer_of_two_streams_costs_at_once():
    def paid_for(queues):
        overrides = {"deadline_ms": 4000, "load": 2}
        agent = CPPO("streams-busy", seed=0, overrides=overrides, settings={"worlds": 1})
        splits = len(agent.layout.constants["split_rates"])
        with closing(agent.env):
            agent.env.reset()
            paid = 0
            for queue in queues:
                arrivals = agent.player.features().allowed[:, -1]
                paid += agent.player.step(arrivals * queue * splits + splits // 2, 1).rewards[0]
            return paid

    # No deadline has passed yet, so these are the price alone.
    assert paid_for([0] * 200) < 2 * paid_for([0, 1] * 100) < 0


def test_fewer_visible_packets_than_the_default_bind_our_agents_too():
    with Worlds(load_scenario(BLOCKED, {"visible_packets": 10}), wide=True) as worlds:
        assert worlds.layout.rows == 10


def test_a_mask_that_forbids_the_whole_shortlist_is_obeyed():
    with closing(ns3sched.make_sb3_env(BLOCKED, 1, seed=0)) as env:
        observation = env.reset()
        while env.batch.row_counts[0] < 40 or not env.batch.masks[0, 30:].any():
            observation = env.step(np.array([0]))[0]
        agent = CPPO(env, seed=0)
        listed = agent.network.features_of(observation).choices[0]
        (other, *_) = sorted(set(np.flatnonzero(env.batch.masks[0])) - set(listed))
        assert agent.predict(observation[0], action_masks=np.arange(65) == other)[0] == other


def test_the_curve_of_long_episodes_does_not_swing_and_counts_the_plain_scenario_alone(tmp_path):
    # Every episode begins with empty buffers, and then overflows them for most of its length.
    overload = {"packets": 1200, "load": 3, "users.0.buffer_packets": 60, "users.0.deadline_ms": 5000}

    def swing(name, **settings):
        settings |= {"worlds": 32, "learning_rate": 0, "checks": 0}
        train(
            "downlink-busy",
            "cppo",
            tmp_path / name,
            steps=40_000,
            overrides=overload,
            settings=settings,
            **QUIET,
        )
        return read_curve(tmp_path / name)["miss_rate"].std()

    assert swing("staggered") < 0.5 * swing("in step", stagger=False)
    assert {int(row["episode"]) for row in rows(tmp_path / "staggered/episodes.csv")} & set(range(32)) <= {
        world for world in range(32) if np.random.default_rng(0).permutation(32)[world] == 0
    }


def test_rare_misses_raise_the_load_of_every_other_world():
    def loads(load):
        agent = CPPO(
            "streams-busy", seed=0, overrides={"load": load, "packets": 200}, settings={"worlds": 64}
        )
        with closing(agent.env):
            return np.array(agent.learn(20_000, lambda *_: False).lessons.get("loads", [1, 1]))

    light = loads(0.7)
    assert (light[::2] == 1).all() and (light[1::2] > 1).all() and light.max() <= 2
    assert (loads(2) == 1).all()


class Sabotage(BaseCallback):
    """Makes the agent wait for ever in the last part of its training."""

    def _on_step(self):
        if self.model.budget_left() < 0.3:
            self.model.network.wait_head.bias.data.fill_(100)
        return True


def test_the_best_policy_is_kept_also_across_a_resumption(tmp_path):
    result = train("downlink-busy", "cppo", tmp_path, steps=60_000, callback=Sabotage(), **QUIET)
    checks = {int(row["step"]): float(row["miss_rate"]) for row in rows(tmp_path / "checks.csv")}
    assert checks[result.steps] == 1 and checks[result.kept_step] < 0.05
    resumed = train(
        "downlink-busy", "cppo", tmp_path, steps=66_000, resume=True, callback=Sabotage(), **QUIET
    )
    assert resumed.kept_step == result.kept_step
    assert ns3sched.evaluate("downlink-busy", tmp_path, episodes=4)["miss_rate"][0] < 0.05


def test_checks_change_nothing_that_is_learnt(tmp_path):
    class Last(BaseCallback):
        def _on_step(self):
            self.weights = self.model.network.packed.weights.clone()
            return True

    checked, unchecked = Last(), Last()
    train("downlink-busy", "cppo", tmp_path / "a", steps=40_000, callback=checked, **QUIET)
    train(
        "downlink-busy",
        "cppo",
        tmp_path / "b",
        steps=40_000,
        callback=unchecked,
        settings={"checks": 0},
        **QUIET,
    )
    assert len(rows(tmp_path / "a/checks.csv")) > 4 and not rows(tmp_path / "b/checks.csv")
    assert th.equal(checked.weights, unchecked.weights)


@pytest.mark.parametrize(
    ("scenario", "steps", "verdict", "words"),
    [("downlink-busy", 64, "worse", "It LOSES to"), ("downlink-mixed", 300_000, "better", "It beats")],
)
def test_train_ends_by_saying_how_it_stands(tmp_path, capsys, scenario, steps, verdict, words):
    assert main(["train", scenario, "--agent=cppo", f"--steps={steps}", f"--out={tmp_path}"]) == 0
    manifest = json.loads((tmp_path / "training.json").read_text())
    standing = manifest["standing"]
    assert f"{words} the best baseline, {standing['baseline']}:" in capsys.readouterr().out
    low, high = standing["cost_difference_ci95"]
    assert standing["verdict"] == verdict
    assert low < standing["cost"] - standing["baseline_cost"] < high
    assert manifest["baselines"][standing["baseline"]] < 1.2 * min(manifest["baselines"].values())
