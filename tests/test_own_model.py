"""A model that is built outside the product's sources gets all that the bundled ones have."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import ns3sched
from ns3sched.agents.training import train
from ns3sched.analysis.report import analyze
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if
from playing import open_worlds, totals

SCENARIO = Path(__file__).parents[1] / "examples/erasure-model/erasure.toml"


@pytest.fixture(autouse=True)
def own_simulator(built, monkeypatch):
    monkeypatch.setenv("NS3SCHED_SIMULATOR", str(built / "projects/erasure-model/erasure"))


def test_many_worlds_play_a_python_policy_as_one_plays_the_baseline():
    with open_worlds(SCENARIO) as one, open_worlds(SCENARIO, 6, processes=2) as many:
        assert one.layout.baselines == ("random", "most-reliable")
        in_python = totals(many, lambda _, masks: masks.argmax(axis=1), 8)
        np.testing.assert_array_equal(in_python, totals(one, "most-reliable", 8))


def test_its_trace_is_analyzed_and_replayed(tmp_path):
    table = ns3sched.evaluate(SCENARIO, episodes=3, trace=tmp_path)
    results = analyze(tmp_path)["results"]
    assert [sum(each["causes"].values()) for each in results] == table["expired"].to_list()
    found = what_if(open_trace(tmp_path), "most-reliable", 1, 200)
    assert found.decisions > 0
    assert all(each.action != each.taken_action for each in found.alternatives)


def test_a_stock_agent_learns_and_is_scored():
    with closing(ns3sched.make_sb3_env(SCENARIO, 8, seed=0)) as env:
        model = MaskablePPO("MlpPolicy", env, n_steps=16, seed=0).learn(128)
    assert ns3sched.evaluate(SCENARIO, model, episodes=2)["offered"].to_list() == [1000]


def test_our_agent_beats_its_baselines(tmp_path):
    train(SCENARIO, "ppo", tmp_path, steps=150_000, progress=False, plot=False)
    table = ns3sched.evaluate(SCENARIO, [tmp_path, "random", "most-reliable"], episodes=40)
    assert table["best"].to_list() == [True, False, False]
