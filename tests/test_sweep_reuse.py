"""A sweep reuses a cell only when it is whole and would come out the same."""

import contextlib
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest

import ns3sched
from dask_clusters import loopback_cluster
from ns3sched.bridge.native import find_simulator
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.experiments.sweep import provenance
from ns3sched.experiments.sweep.cluster import Cluster
from ns3sched.experiments.sweep.file import load_sweep
from ns3sched.experiments.sweep.plan import plan_cells
from ns3sched.experiments.sweep.run import run_sweep

STORED = Path(__file__).with_name("stored")
BUSY = 'scenarios = ["downlink-busy"]\nseeds = 1\nepisodes = 2\nset = { packets = 50 }\n'
EDF = BUSY + 'baselines = ["edf"]\n'
PPO = 'agents = [{ agent = "ppo", steps = 64, settings = { worlds = 2 } }]\n'
RECORDED = 'scenarios = ["downlink.toml"]\nbaselines = ["edf"]\nseeds = 1\nepisodes = 2\n'


@pytest.fixture(scope="module")
def scheduler():
    with loopback_cluster(1) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def cluster(scheduler):
    with Cluster(scheduler) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def in_a_folder_without_plots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ns3sched.experiments.sweep.run.plot_miss_rates", lambda *_: None)
    for name in ("downlink.toml", "traffic.csv", "rates.csv"):
        shutil.copy(STORED / "2" / name, tmp_path)


def sweep_of(text):
    Path("sweep.toml").write_text(text)
    return load_sweep("sweep.toml")


def play(text, cluster):
    result = run_sweep(sweep_of(text), "out", cluster, progress=False)
    result.raise_failures()
    return result


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


POLICY = """
import json, pathlib
import helper

waits = json.loads(pathlib.Path("params.json").read_text()) or helper.WAITS

def act(observations, masks):
    return masks[:, 1] * (0 if waits else 1)
"""


def test_a_python_policy_follows_its_data_and_its_helpers_on_a_worker_that_lives_on(tmp_path):
    Path("=pol.py").write_text(POLICY)
    text = BUSY + 'baselines = []\npolicies = ["=pol.py:act"]'
    rates = []
    with Cluster(workers=1) as cluster:
        for data, helper in [("false", "False"), ("true", "False"), ("false", "not False")]:
            Path("params.json").write_text(data)
            Path("helper.py").write_text(f"WAITS = {helper}")
            rates.append(play(text, cluster).results["miss_rate"][0])
    first = ns3sched.evaluate(
        "downlink-busy", lambda _, masks: masks[:, 1] * 1, episodes=2, overrides={"packets": 50}
    )
    assert rates == [first["miss_rate"][0], 1, 1]
    assert pl.read_csv("out/earlier/1/results.csv")["miss_rate"][0] == rates[0] < 1
    for table in Path("out").rglob("*.csv"):
        assert set(pl.read_csv(table)["policy"]) == {"'=pol.py:act"}
    assert not any(os.fsencode(tmp_path) in content for content in contents("out").values())


def test_another_simulator_or_library_behind_the_same_script_plays_again(cluster, monkeypatch, capsys):
    build = shutil.copytree(find_simulator().parent, "build")
    Path("wrapper").write_text(f'#!/bin/sh\n{Path(build).resolve()}/ns3sched "$@"\n')
    Path("wrapper").chmod(0o755)
    monkeypatch.setenv("NS3SCHED_SIMULATOR", "wrapper")
    assert [play(EDF, cluster).played for _ in range(2)] == [1, 0]
    for changed in (Path(build, "ns3sched"), *Path(build).glob("lib/libns3*-core*.so")):
        with changed.open("ab") as file:
            file.write(b"\0")
        assert play(EDF, cluster).played == 1
        assert "seed 0): simulator." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "baseline", "training", "scoring"),
    [
        ("new_module.py", True, True, True),
        ("numpy", True, True, True),
        ("agents/registry.py", False, True, True),
        ("torch", False, True, True),
        ("experiments/statistics.py", True, False, True),
        ("experiments/sweep/plots.py", False, False, False),
    ],
)
def test_a_change_of_code_reaches_only_what_it_can_affect(monkeypatch, change, baseline, training, scoring):
    def keys():
        return [part for cell in plan_cells(sweep_of(EDF + PPO)) for part in cell.key.split("-")]

    before, version = keys(), provenance.metadata.version
    if change.endswith(".py"):
        files = dict(provenance._package_files("ns3sched")) | {change: Path("traffic.csv")}
        monkeypatch.setattr(provenance, "_package_files", lambda _: files.items())
    monkeypatch.setattr(provenance.metadata, "version", lambda name: "0" if name == change else version(name))
    assert [old != new for old, new in zip(before, keys(), strict=True)] == [baseline, training, scoring]


def test_a_worker_that_imported_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setitem(provenance._IMPORTED, "shared code", "older")
    with pytest.raises(ns3sched.SimulatorError, match="started before a change to its shared code"):
        play(EDF, cluster)
    assert not any(Path("out/cells").iterdir())


def test_any_damaged_file_is_set_aside_and_the_table_comes_out_the_same(cluster):
    first = play(RECORDED, cluster)
    cell, table = first.folder.cell_path(first.cells[0]), Path("out/results.csv").read_bytes()
    for count, file in enumerate(sorted(cell.iterdir()), start=1):
        damaged = file.read_bytes().replace(b"0", b"1")
        file.write_bytes(damaged)
        assert play(RECORDED, cluster).played == 1
        assert Path("out/results.csv").read_bytes() == table
        assert Path(f"out/damaged/{count}", cell.name, file.name).read_bytes() == damaged
    assert count == 4

    Path("out/sweep.json").unlink()
    next(Path("out/recordings").iterdir()).write_text("damaged")
    assert play(RECORDED, cluster).played == 0
    assert ns3sched.load_scenario(cell / "scenario.toml").fingerprint() == first.cells[0].point.fingerprint
    assert Path("out/earlier/1/results.csv").read_bytes() == table

    Path("out/summary.csv").write_text(Path("out/summary.csv").read_text().replace("0.", "0.0"))
    assert main(["sweep", "out"]) == 2


def test_trainings_share_their_recordings_and_outlive_a_change_of_the_scoring(cluster, monkeypatch):
    first = play(RECORDED + PPO, cluster)
    monkeypatch.setattr("ns3sched.experiments.sweep.worker.train", None)
    second = play(RECORDED.replace("episodes = 2", "episodes = 3") + PPO, cluster)
    seconds = [
        [each.folder.record(cell)["training_cpu_seconds"] for cell in each.cells] for each in (first, second)
    ]
    assert seconds[0] == seconds[1]

    recordings = list(Path("out/recordings").iterdir())
    copies = [
        file
        for file in Path("out").rglob("*")
        if file.is_file() and file.read_bytes() in map(Path.read_bytes, recordings)
    ]
    assert len({file.stat().st_ino for file in copies}) == len(recordings) == 2

    shutil.copytree(second.folder.cell_path(second.cells[-1]) / "training", "kept")
    shutil.rmtree("out")
    direct = ns3sched.evaluate("downlink.toml", "kept", episodes=3)
    assert direct["on_time"][0] == second.results["on_time"][-1]


@pytest.mark.parametrize("agent", [PPO, f'policies = ["{STORED}/1/downlink-cppo"]\n'], ids=["new", "stored"])
def test_scoring_an_agent_on_its_training_records_is_refused_before_any_cell(agent):
    text = f'scenarios = ["{STORED}/1/downlink.toml"]\nbaselines = []\nseeds = 1\n{agent}'
    with pytest.raises(UserError, match=r"scored on the records of users\.1\.trace that it trains on"):
        play(text, None)
    assert not Path("out").exists()
    assert len(plan_cells(sweep_of(text + 'pool = "train"'))) == 1


def test_results_hold_no_formula_and_no_absolute_path(cluster, tmp_path):
    scenario = Path("downlink.toml").rename("@mine.toml").resolve()
    shutil.copy("traffic.csv", "-other.csv")
    grid = f'[grid]\n"users.1.trace" = ["{tmp_path}/traffic.csv", "-other.csv"]'
    play(RECORDED.replace("downlink.toml", str(scenario)) + grid, cluster)
    assert pl.read_csv("out/summary.csv").select("scenario", "users.1.trace").rows() == [
        ("'@mine.toml", "traffic.csv"),
        ("'@mine.toml", "'-other.csv"),
    ]
    assert not any(os.fsencode(tmp_path) in content for content in contents("out").values())


@pytest.mark.parametrize("number", ["1", "2"])
def test_a_stored_sweep_shows_its_table_and_loses_nothing_when_started_again(
    number, scheduler, capsys, monkeypatch
):
    monkeypatch.setenv("NS_GLOBAL_VALUE", "")  # So that even the very code that made the sample differs.

    def results(*arguments):
        assert main(["sweep", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    with contextlib.chdir(shutil.copytree(STORED / number, "stored")):
        before, (stored,) = contents("sweep"), pl.read_csv("sweep/summary.csv").to_dicts()
        assert results("sweep")["results"] == [stored]
        assert contents("sweep") == before
        for cell in Path("sweep/cells").iterdir():
            assert ns3sched.load_scenario(cell / "scenario.toml").recordings

        again = results("sweep.toml", "--out", "sweep", "--scheduler", scheduler)
        assert (again["played"], again["results"][0]["on_time"]) == (stored["seeds"], stored["on_time"])
        assert results("sweep/earlier/1")["results"] == [stored]
        assert before.items() <= (contents("sweep") | contents("sweep/earlier/1")).items()
