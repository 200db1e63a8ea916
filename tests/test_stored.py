"""What users stored in any format still opens, whole. The samples in stored/ are never regenerated."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from ns3sched.analysis.report import analyze
from ns3sched.bridge.batch import OUTCOMES
from ns3sched.cli import main
from ns3sched.experiments.policies import resolve_policy
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if
from playing import open_worlds, trace

STORED = Path(__file__).with_name("stored")
SAMPLES = [(path.parent.name, path.name.removesuffix("-trace")) for path in sorted(STORED.glob("*/*-trace"))]


@pytest.fixture(autouse=True)
def samples(number, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / number, tmp_path / "copy"))


def recorded_packets(folder):
    return pl.read_parquet(f"{folder}/packets.parquet").sort("policy", "episode", "packet")


@pytest.mark.parametrize(("number", "model"), SAMPLES)
def test_scenarios_and_agents_still_play_the_recorded_episodes(model):
    with open_worlds(f"{model}.toml") as worlds:
        for policy in ("random", "spt", f"{model}-cppo", f"{model}-ddqn-per"):
            played = pl.DataFrame(trace(worlds, resolve_policy(policy, worlds.layout).act, 2)["packets"])
            recorded = recorded_packets(f"{model}-trace").filter(policy=policy)
            recorded = recorded.with_columns(
                pl.col("start_ns").fill_null(-1), pl.col("outcome").cast(pl.Enum(OUTCOMES)).to_physical()
            )
            assert played.sort("episode", "packet").rows() == recorded.select(played.columns).rows()


@pytest.mark.parametrize(("number", "model"), SAMPLES)
@pytest.mark.parametrize("policy", ["spt", "{}-cppo", "{}-ddqn-per"])
def test_a_trace_can_be_analyzed_and_replayed(model, policy):
    policy = policy.format(model)
    recorded = recorded_packets(f"{model}-trace").filter(policy=policy)
    (result,) = [each for each in analyze(f"{model}-trace")["results"] if each["policy"] == policy]
    assert result["on_time"] == (recorded["outcome"] == "on_time").sum()
    replayed = what_if(open_trace(f"{model}-trace"), policy, episode=0, packet=3, replays=8)
    assert replayed.packet["end_ns"] == recorded["end_ns"][3]
    assert replayed.alternatives
    assert not replayed.pinned_decisions


@pytest.mark.parametrize("number", ["1", "2"])
@pytest.mark.parametrize("agent", ["cppo", "ddqn-per"])
def test_training_resumes(agent):
    folder = Path(f"downlink-{agent}")
    before = pl.read_csv(folder / "curve.csv")
    command = f"train downlink.toml --agent {agent} --out {folder} --steps 40000 --resume".split()
    assert main(command) == 0
    after = pl.read_csv(folder / "curve.csv")
    assert after.head(len(before)).equals(before)
    assert after["step"][-1] >= 40_000
