"""A damaged trace is a clear error, and never a wrong figure or a traceback."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import ns3sched
from ns3sched.analysis.summary import summarize
from ns3sched.analysis.tally import Tally
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.traces.folder import open_trace
from ns3sched.traces.tables import PolicyTables
from playing import open_worlds

STORED = Path(__file__).with_name("stored")


def as_first_format(folder, **changes):
    """Give a new trace the manifest that the first release would have written."""
    manifest = json.loads((folder / "trace.json").read_text())
    del manifest["checksum"], manifest["checksums"], manifest["layout"]["links"]
    sizes = {path.stem: path.stat().st_size for path in folder.glob("*.parquet")}
    (folder / "trace.json").write_text(json.dumps(manifest | {"format": 1, "table_bytes": sizes} | changes))
    return folder


def with_each_block_zeroed(path):
    whole = path.read_bytes()
    for start in range(0, len(whole), 4096):
        block = whole[start : start + 4096]
        if any(block):
            path.write_bytes(whole[:start] + bytes(len(block)) + whole[start + 4096 :])
            yield start
    path.write_bytes(whole)


def test_any_zeroed_block_of_any_file_is_refused(tmp_path, capsys):
    policies = ["edf", STORED / "1/downlink-cppo"]
    options = {"episodes": 2, "pool": "train", "overrides": {"packets": 300}}
    ns3sched.evaluate(STORED / "1/downlink.toml", policies, trace=tmp_path, **options)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {"users.1.trace.csv", "scenario.toml", "checkpoint.safetensors"} <= {path.name for path in files}
    whatif = ["whatif", str(tmp_path), "--policy", "edf", "--episode", "0", "--packet", "3"]
    for path in files:
        for _ in with_each_block_zeroed(path):
            assert main(["analyze", str(tmp_path)]) == main(whatif) == 2
            assert capsys.readouterr().err.count(f"{path} is damaged") == 2
    assert main(whatif) == 0

    manifest = tmp_path / "trace.json"
    text = manifest.read_text()
    for old, new in (('"seed": 0', '"seed": 1'), ('"format": 2', '"format": 1')):
        manifest.write_text(text.replace(old, new))
        with pytest.raises(UserError, match=r"trace\.json is damaged"):
            open_trace(tmp_path)


@pytest.mark.parametrize("table", ["packets", "channel", "decisions"])
def test_damage_to_the_first_format_is_refused_or_harmless(tmp_path, table):
    folder = shutil.copytree(STORED / "1/streams-trace", tmp_path / "trace")
    expected, path = summarize(open_trace(folder)), folder / f"{table}.parquet"
    for _ in with_each_block_zeroed(path):
        with pytest.raises(UserError, match=f"{table}.parquet"):
            open_trace(folder)
    whole, draws = path.read_bytes(), random.Random(0)
    for _ in range(8):
        damaged = bytearray(whole)
        damaged[-draws.randrange(1, 8 + int.from_bytes(whole[-8:-4], "little"))] ^= 1 << draws.randrange(8)
        path.write_bytes(damaged)
        try:
            assert summarize(open_trace(folder)) == expected
        except UserError as error:
            assert "damaged" in str(error)


@pytest.mark.parametrize(
    "change", [{"episodes": 3}, {"episodes": "2"}, {"policies": {"spt": "spt"}}, {"layout": 1}]
)
def test_a_manifest_of_the_first_format_must_fit_its_tables(tmp_path, change):
    manifest = shutil.copytree(STORED / "1/streams-trace", tmp_path / "trace") / "trace.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(UserError, match="damaged"):
        open_trace(manifest.parent)


def test_a_table_of_over_four_billion_rows_can_be_read(tmp_path):
    ns3sched.evaluate("downlink-busy", "edf", episodes=1, overrides={"packets": 5}, trace=tmp_path)
    trace = open_trace(tmp_path)
    path = trace.tables["channel"]
    pq.write_table(pl.select(policy=pl.lit("edf"), slot=pl.repeat(10**10, 2**20)).to_arrow(), path)
    # The footer lists that one row group 4,097 times.
    footer = pq.read_metadata(path)
    for _ in range(12):
        footer.write_metadata_file(tmp_path / "footer")
        footer.append_row_groups(pq.read_metadata(tmp_path / "footer"))
    footer.append_row_groups(pq.read_metadata(path))
    footer.write_metadata_file(tmp_path / "footer")
    path.write_bytes(path.read_bytes() + (tmp_path / "footer").read_bytes()[4:])
    assert pq.read_metadata(path).num_rows > 2**32
    assert PolicyTables(trace, "edf").rows("channel", slot=range(10**10)).shape == (0, 1)


def test_counts_of_one_episode_pass_32_bits():
    with open_worlds("downlink-busy", 1, {"users.0.count": 1}) as worlds:
        tally = Tally("edf", worlds.layout, ["overflow"], np.inf)
    times = dict.fromkeys(("arrival_ns", "end_ns", "size_bytes"), 1)
    for packet in (0, 2**32 - 1):
        window = pl.DataFrame({"episode": 0, "packet": [packet], "link": 0, "outcome": 3, **times})
        tally.add(window, np.zeros(1, np.int8))
        if packet == 0:  # as if the window had been that long
            tally._counts[0] = tally._counts[0].with_columns(pl.col("offered", "overflow") * (2**32 - 1))
            tally._runs[0] = tally._runs[0].with_columns(pl.col("length") * (2**32 - 1))
    figures = tally.finish()[1]
    assert figures["offered"] == figures["overflow"] == figures["miss_runs"]["longest"] == 2**32


@pytest.mark.parametrize(("name", "word"), [("channel.parquet", b"gain"), ("trace.json", b"split_bits")])
def test_damage_to_a_name_in_the_first_format_is_no_traceback(tmp_path, capsys, name, word):
    path = shutil.copytree(STORED / "1/streams-trace", tmp_path / "trace") / name
    path.write_bytes(path.read_bytes().replace(word, word.upper()))
    place = ["--policy", "spt", "--episode", "0", "--packet", "3"]
    assert main(["analyze", str(path.parent)]) == main(["whatif", str(path.parent), *place]) == 2
    assert capsys.readouterr().err.count("is damaged") == 2
