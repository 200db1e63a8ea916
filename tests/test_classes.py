"""Traffic classes: their names, weights and targets reach rewards, observations, results and traces."""

import csv
import json
from contextlib import closing

import gymnasium
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ns3sched
from ns3sched import UserError
from ns3sched.analysis.report import analyze
from ns3sched.cli import main
from ns3sched.experiments.classes import meets
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if
from playing import open_worlds, steady_user, totals

# Every 10 ms both users get a packet of 3 ms that is due in 4, so only one of them can make it.
RIVALS = {
    "model": "downlink",
    "packets": 8,
    "users": [
        steady_user(10, 3000, 4, name="video"),
        steady_user(10, 3000, 4, name="control", weight=2.5, target=0.75),
    ],
}
WEIGHTED = {"users.2.weight": 7.5, "users.2.target": 0.6, "users.1.weight": 0.25, "load": 1.5, "packets": 300}


def test_tables_of_one_name_are_one_class_and_a_table_without_is_its_own():
    user = steady_user(10, 100, 5)
    users = [user | {"name": "a", "count": 2}, user, user | {"name": "a", "weight": 3, "target": 0.9}, user]
    with open_worlds({"model": "downlink", "users": users}) as worlds:
        classes = [tuple(vars(each).values()) for each in worlds.layout.classes]
    assert classes == [("a", 3, 0.9, (0, 1, 3)), ("users.1", 1, None, (2,)), ("users.3", 1, None, (4,))]


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ({"users.0.name": "control", "users.0.weight": 2}, "users.1.weight: is 2.5, but an earlier table"),
        ({"users.0.target": 99.9}, "users.0.target: must be a number from"),
        ({"users.0.target": 1}, "users.0.target"),
        ({"users.0.weight": 0}, "users.0.weight"),
        ({"users.0.name": ""}, "users.0.name"),
        ({"users.0.name": "two\nlines"}, "users.0.name"),
    ],
)
def test_a_bad_class_is_refused_by_its_key(overrides, complaint):
    with pytest.raises(UserError, match=complaint):
        open_worlds(RIVALS, 1, overrides)


def test_a_step_worked_out_on_paper():
    with gymnasium.make("ns3sched/Downlink-v0", scenario=RIVALS) as env:
        layout, (observation, _) = env.unwrapped.layout, env.reset(seed=0)
        shown = [layout.field(observation, name)[:2].tolist() for name in ("class", "weight", "target")]
        assert shown == [[0, 1], [1, 2.5], [0, 0.75]]
        env.step(1)
        # Control's packet is hopeless now: it expires in a slot, or else is late.
        _, reward, _, _, info = env.step(0)
    assert (reward, info["misses_by_class"].tolist()) == (-2.5, [0, 1])
    assert info["counterfactual_rewards"][:2].tolist() == [-2.5, -2.5]


def test_names_alone_leave_the_observation_as_it_was():
    with open_worlds("downlink-mixed") as named, open_worlds("downlink-busy") as plain:
        assert [each.name for each in named.layout.classes] == ["voice", "video", "control"]
        assert named.layout.row_fields == plain.layout.row_fields


def test_a_long_send_shows_the_periodic_packets_that_it_would_block():
    # Control comes every 4 ms and can wait 1.9. At 5 ms a send of 5 ms would block the packet of 8 ms.
    control = steady_user(4, 100, 2, weight=3)
    for size, blocked in ((4000, 0), (5000, 3), (9000, 6)):
        users = [steady_user(5, size, 50), control]
        with gymnasium.make("ns3sched/Downlink-v0", scenario={"model": "downlink", "users": users}) as env:
            env.reset(seed=0)
            assert env.unwrapped.layout.field(env.step(1)[0], "blocked")[0] == blocked


@given(st.integers(0, 2**32), st.sampled_from([None, [0.5, 4, 1]]))
def test_rewards_are_the_weighted_misses_and_counterfactuals_bound_them(seed, weights):
    rng = np.random.default_rng(seed)
    with closing(ns3sched.make_sb3_env("downlink-mixed", 4, seed=seed, overrides=WEIGHTED)) as env:
        env.worlds.weights = weights
        env.reset()
        for _ in range(40):
            actions = rng.integers(4, size=4)
            _, rewards, _, infos = env.step(actions)
            misses = np.array([info["misses_by_class"] for info in infos])
            np.testing.assert_allclose(rewards, -misses @ (weights or [1, 0.25, 7.5]))
            # They leave out only the packets that arrive later.
            assert (env.batch.counterfactual_rewards[range(4), actions] >= rewards).all()


def test_counterfactual_rewards_weigh_each_packet_that_would_expire():
    users = [steady_user(50, 100, 1, weight=2), steady_user(50, 100, 3, weight=5), steady_user(50, 4000, 9)]
    with gymnasium.make("ns3sched/Downlink-v0", scenario={"model": "downlink", "users": users}) as env:
        env.reset(seed=0)
        assert env.step(0)[4]["counterfactual_rewards"][:4].tolist() == [-2, 0, -2, -7]


def test_the_best_policy_is_that_of_least_cost_and_each_class_has_its_figures(tmp_path):
    edf, priority = ns3sched.evaluate(
        RIVALS, ["edf", "priority"], episodes=1, csv=tmp_path / "a.csv"
    ).to_dicts()
    assert (edf["miss_rate"], edf["cost"], edf["best"]) == (0.5, 1.25, False)
    assert (priority["miss_rate"], priority["cost"], priority["best"]) == (0.5, 0.5, True)
    keys = ("name", "offered", "miss_rate", "target", "target_met", "satisfied_users")
    assert [[each[key] for key in keys] for each in edf["classes"] + priority["classes"]] == [
        ["video", 4, 0, None, None, None],
        ["control", 4, 1, 0.75, False, 0],
        ["video", 4, 1, None, None, None],
        ["control", 4, 0, 0.75, True, 1],
    ]
    rows = list(csv.DictReader((tmp_path / "a.csv").open()))
    assert [(row["missed:control"], row["reward"]) for row in rows] == [("4", "-10.0"), ("0", "-4.0")]


def test_a_target_is_met_at_exactly_its_share():
    assert meets(1 / 1000, 0.999)
    assert meets(1 / 10, 0.9)
    assert not meets(1 / 999, 0.999)


def test_run_prints_each_class_and_calls_a_tie_a_tie(capsys):
    command = ["run", "downlink-mixed", "--episodes=3", "--policy=edf", "--policy=priority"]
    assert main([*command, "--set=users.2.target=0.999"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [line[5] for line in lines if line[:1] == ["priority"]] == ["tie"]
    assert [line[-3:-1] for line in lines if line[:1] == ["control"]] == [["0.1", "NO"]] * 2
    assert main([*command, "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["results"][0]["classes"]) == 3


def test_a_trace_names_each_packets_class_and_gives_the_same_figures(tmp_path):
    (run,) = ns3sched.evaluate(
        "downlink-mixed", "pf", episodes=6, overrides=WEIGHTED, trace=tmp_path
    ).to_dicts()
    packets = pl.read_parquet(tmp_path / "packets.parquet").with_columns(hit=pl.col("outcome") == "on_time")
    users = packets.filter(pl.col("class") == "control").group_by("episode", "link").agg(pl.col("hit").mean())
    assert sorted(set(users["link"])) == [6, 7, 8]
    assert 0 < run["classes"][2]["satisfied_users"] == (users["hit"] >= 0.6).mean() < 1
    (analyzed,) = analyze(tmp_path)["results"]
    assert analyzed["cost"] == run["cost"]
    for ours, theirs in zip(analyzed["classes"], run["classes"], strict=True):
        assert {key: ours[key] for key in theirs} == theirs
        assert sum(ours["causes"].values()) == ours["missed"]
    with open_worlds("downlink-mixed", 1, WEIGHTED) as worlds:
        assert -totals(worlds, "pf", 6)["reward"].sum() / run["offered"] == pytest.approx(run["cost"])


def test_whatif_gives_the_cost_of_each_alternative(tmp_path, capsys):
    ns3sched.evaluate(RIVALS, "edf", episodes=1, trace=tmp_path)
    found = what_if(open_trace(tmp_path), "edf", 0, 1)
    (saving,) = [each for each in found.alternatives if each.delivered]
    assert found.packet["class"] == "control"
    assert (saving.change_in_misses, saving.change_in_cost) == (0, -1.5)
    assert saving.change_by_class == {"video": 1, "control": -1}
    assert main(["whatif", str(tmp_path), "--policy=edf", "--episode=0", "--packet=1"]) == 0
    assert "video +1, control -1" in capsys.readouterr().out
