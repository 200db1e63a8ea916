"""What users stored in format 1 still opens, whole. The samples in stored/ are never regenerated."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import ns3sched
from ns3sched.analysis.report import analyze
from ns3sched.cli import main
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if

MODELS = ["downlink", "streams"]


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("stored") / "1", tmp_path / "1"))


def recorded_packets(folder):
    return pl.read_parquet(f"{folder}/packets.parquet").sort("policy", "episode", "packet")


@pytest.mark.parametrize("model", MODELS)
def test_scenarios_and_agents_still_play_the_recorded_episodes(model):
    policies = ["random", "spt", f"{model}-cppo", f"{model}-ddqn-per"]
    ns3sched.evaluate(f"{model}.toml", policies, episodes=2, trace="again")
    recorded = recorded_packets(f"{model}-trace")
    assert recorded_packets("again").select(recorded.columns).equals(recorded)


@pytest.mark.parametrize("model", MODELS)
def test_a_trace_can_be_analyzed_and_replayed(model):
    recorded = recorded_packets(f"{model}-trace").filter(policy="spt")
    assert analyze(f"{model}-trace")["results"][1]["on_time"] == (recorded["outcome"] == "on_time").sum()
    replayed = what_if(open_trace(f"{model}-trace"), "spt", episode=0, packet=3)
    assert replayed.packet["end_ns"] == recorded["end_ns"][3]
    assert replayed.alternatives


@pytest.mark.parametrize("agent", ["cppo", "ddqn-per"])
def test_training_resumes(agent):
    folder = Path(f"downlink-{agent}")
    before = pl.read_csv(folder / "curve.csv")
    command = [
        "train",
        "downlink.toml",
        "--agent",
        agent,
        "--out",
        str(folder),
        "--steps",
        "40000",
        "--resume",
    ]
    assert main(command) == 0
    after = pl.read_csv(folder / "curve.csv")
    assert after.head(len(before)).equals(before)
    assert after["step"][-1] >= 40_000
