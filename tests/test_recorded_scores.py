"""Scores on recordings: no agent is tested on what it has seen, and repeats count once."""

import json
import math
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import ns3sched
from ns3sched import UserError, load_scenario
from ns3sched.analysis.report import analyze
from ns3sched.cli import main
from ns3sched.experiments.recordings import distinct_episodes, shared_recordings
from playing import open_worlds, steady_user, trace

STORED = Path(__file__).parent / "stored/1"
LINK = {"good_mbps": 1, "bad_mbps": 1, "p_good_to_bad": 0, "p_bad_to_good": 1}


@pytest.fixture
def recorded(tmp_path):
    """Ten records, each known by its size."""

    def scenario(file="call.csv", first_size=100, **keys):
        (tmp_path / file).write_text("t,s\n" + "".join(f"{i},{first_size + 10 * i}\n" for i in range(10)))
        source = {"file": str(tmp_path / file), "time": "t", "time_unit": "ms", "size": "s"}
        user = {"trace": source, "deadline_ms": 3, **LINK, **keys}
        return load_scenario({"model": "downlink", "packets": 30, "users": [user]})

    return scenario


def test_overlap_is_that_of_the_records_which_the_simulator_plays(recorded):
    scenarios = [recorded(held_out=share) for share in (0, 0.01, 0.25, 0.3, 0.35, 0.99)]
    scenarios += [recorded(), recorded(trace_start="first"), recorded("copy.csv"), recorded("other.csv", 101)]

    def sizes(worlds, pool):
        tables = [
            table for batch in worlds.play("edf", 0, pool, episodes=1, trace=True) for table in batch.trace
        ]
        return {size for name, columns in tables if name == "packets" for size in columns["size_bytes"]}

    played = []
    for scenario in scenarios:
        with open_worlds(scenario) as worlds:
            played.append({pool: sizes(worlds, pool) for pool in ("train", "test")})
    for trained_on, met in zip(scenarios, played, strict=True):
        for scored_on, tested in zip(scenarios, played, strict=True):
            for pool in met:
                expected = ["users.0.trace"] if met[pool] & tested["test"] else []
                assert shared_recordings(trained_on, scored_on, pool) == expected


@pytest.mark.parametrize("spelling", ["{}", "ns3::TrainedScheduler[Folder={}]"])
def test_a_first_format_folder_has_seen_all_of_its_recording(capsys, spelling):
    folder = STORED / "downlink-cppo"
    run = ["run", str(folder / "scenario.toml"), "--policy", spelling.format(folder), "--episodes", "1"]
    for more in ([], ["--set", "users.1.held_out=0.5"]):
        assert main([*run, *more]) == 2
        assert "(users.1.trace) that the test pool plays too" in capsys.readouterr().err
    assert main([*run, "--pool", "train", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["pool"] == "train"
    assert printed.err.startswith("users.1.trace: users.1.trace.csv, 4 records")


@pytest.mark.parametrize("kind", ["ours", "stock"])
def test_a_model_in_memory_is_scored_only_on_records_that_it_has_not_met(recorded, kind):
    from stable_baselines3 import PPO

    from ns3sched.agents import CPPO

    with closing(ns3sched.make_sb3_env(recorded(), 2)) as env:
        model = CPPO(env, seed=0) if kind == "ours" else PPO("MlpPolicy", env, n_steps=32, n_epochs=1)
        model.learn(64)
    for scenario, pool in ((recorded(), "test"), (recorded(held_out=0), "train")):
        assert ns3sched.evaluate(scenario, model, episodes=1, pool=pool)["offered"][0] == 30
    with pytest.raises(UserError, match=r"records of call\.csv .* --pool train"):
        ns3sched.evaluate(recorded(held_out=0.6), model)


def test_distinct_episodes_are_those_that_the_simulator_plays(recorded):
    for scenario in (
        recorded(),
        recorded(held_out=0.3, count=2),
        recorded(trace_start="first"),
        {"model": "downlink", "packets": 30, "users": [steady_user(1, 100, 1, count=2)]},
    ):
        with open_worlds(scenario) as worlds:
            packets = trace(worlds, "edf", episodes=100)["packets"]
            order = np.lexsort((packets["packet"], packets["episode"]))
            episodes = np.unique(packets["size_bytes"][order].reshape(100, -1), axis=0)
            assert distinct_episodes(worlds.scenario, "test") == len(episodes)
    for scenario in (
        recorded(trace_start="first", p_good_to_bad=1e-9),
        recorded(trace_start="first", deadline_ms={"uniform": [2, 3]}),
        "downlink-busy",
        "streams-busy",
    ):
        with open_worlds(scenario) as worlds:
            assert distinct_episodes(worlds.scenario, "test") == math.inf


@pytest.mark.parametrize("size_bytes", [100, 2000])
def test_identical_episodes_have_the_interval_of_one_and_run_says_so(tmp_path, capsys, size_bytes):
    (tmp_path / "link.csv").write_text("t,r\n0,8\n30,1\n40,8\n")
    (tmp_path / "fixed.toml").write_text(
        f'model = "downlink"\npackets = 100\n[[users]]\ngap_ms = 4\nsize_bytes = {size_bytes}\n'
        'deadline_ms = 5\ntrace_start = "first"\nphase = "aligned"\n'
        'rate_trace = { file = "link.csv", time = "t", time_unit = "ms", rate = "r", rate_unit = "mbps" }'
    )
    one, many = (ns3sched.evaluate(tmp_path / "fixed.toml", ["edf", "fifo"], episodes=n) for n in (1, 100))
    assert (many["miss_rate"][0] > 0) == (size_bytes == 2000)
    assert many["observations"].to_list() == [1, 1]
    for interval in ("miss_rate_ci95", "difference_from_best_ci95"):
        np.testing.assert_allclose(many[interval].to_list(), one[interval].to_list())
    assert main(["run", str(tmp_path / "fixed.toml"), "--policy", "edf"]) == 0
    assert "100 test episodes of 100 packets, seed 0 (they repeat, and count as 1)" in capsys.readouterr().out


def test_analyze_gives_the_intervals_of_run_where_a_few_episodes_repeat(recorded, tmp_path):
    options = {"episodes": 20, "overrides": {"packets": 4}, "trace": tmp_path / "trace"}
    (run,) = ns3sched.evaluate(recorded(), "edf", **options).to_dicts()
    (analyzed,) = analyze(tmp_path / "trace")["results"]
    assert run["observations"] == 5
    assert analyzed["classes"][0]["miss_rate_ci95"] == run.pop("classes")[0]["miss_rate_ci95"]
    assert {key: analyzed[key] for key in run} == run


def test_random_episodes_without_a_miss_all_count():
    user = steady_user(4, 100, 5, p_good_to_bad=1e-6, p_bad_to_good=0.5)
    (result,) = ns3sched.evaluate({"model": "downlink", "packets": 20, "users": [user]}, "edf").to_dicts()
    assert (result["miss_rate"], result["observations"]) == (0, 100)
