"""A model with no Python of its own gets a report and `whatif`, whatever its channel table holds."""

import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ns3sched
from ns3sched.analysis.report import analyze
from ns3sched.bridge.worlds import Worlds
from ns3sched.scenario import load_scenario
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if
from ns3sched.traces.writer import TraceWriter


def other_columns(rows):
    snr = np.where(rows["slot"] == 0, -np.inf, -2.5)
    return {**bare(rows), "snr_db": snr, "reward": np.full(len(snr), -(2**40))}


def bare(rows):
    return {name: rows[name] for name in ("episode", "slot", "link")}


def no_rows(rows):
    return {name: column[:0] for name, column in other_columns(rows).items()}


@pytest.mark.parametrize("channel", [other_columns, bare, no_rows])
def test_a_model_that_python_does_not_know(tmp_path, channel):
    with Worlds(load_scenario("downlink-busy", {"packets": 60, "load": 2})) as worlds:
        layout = dataclasses.replace(worlds.layout, model="unknown", constants={})
        with TraceWriter(tmp_path, worlds.scenario, layout, 0, "test", sources={"fifo": "fifo"}) as writer:
            for batch in worlds.play("fifo", 0, "test", episodes=2, trace=True):
                batch.trace = [
                    (name, channel(rows) if name == "channel" else rows) for name, rows in batch.trace
                ]
                writer.write("fifo", batch)
    (result,) = analyze(tmp_path)["results"]
    assert result["causes"] == {"never_sent": result["expired"], "too_slow": result["late"], "overflow": 0}
    assert result["expired"] > 0 < result["late"]

    page = (tmp_path / "report.html").read_text()
    strip = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["timeline"]["strip"]
    if channel is other_columns:
        assert strip["name"] == "snr_db" and set(strip["links"][0]["value"]) - {None} == {-2.5}
        assert pl.read_parquet(tmp_path / "channel.parquet")["reward"].unique().to_list() == [-(2**40)]
    else:
        assert strip is None

    packet = (
        pl.read_parquet(tmp_path / "packets.parquet").filter(episode=0, outcome="expired")["packet"].min()
    )
    (first,) = what_if(open_trace(tmp_path), "fifo", 0, packet, replays=1).alternatives
    assert first.delivered and first.description == f"action {first.action} (packet {packet})"


def test_only_a_models_own_files_name_it():
    package = Path(ns3sched.__file__).parent
    for path in [
        *package.glob("traces/*.py"),
        *package.glob("analysis/*.py"),
        *package.glob("analysis/page/*"),
    ]:
        assert not re.search(r"downlink|stream|rate_bps|\bgain", path.read_text()), path
