import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from decimal import Decimal

import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import ns3sched
from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario
from ns3sched.traces import writer
from ns3sched.traces.folder import open_trace

ORDER = {"packets": ["packet"], "channel": ["slot", "link"], "decisions": ["decision"]}
STEADY_LINK = {"good_mbps": 8, "bad_mbps": 8}
needs_tshark = pytest.mark.skipif(not shutil.which("tshark"), reason="tshark is not installed")


def record(folder, scenario, policies, **options):
    results = ns3sched.evaluate(scenario, policies, trace=folder, per_episode=True, **options)
    paths = open_trace(folder).tables
    return results, {
        name: pl.read_parquet(paths[name]).sort("policy", "episode", *ORDER[name]) for name in ORDER
    }


def measured(trace, packets, **user):
    users = [{"trace": trace, "trace_start": "first", **STEADY_LINK, **user}]
    return {"model": "downlink", "packets": packets, "users": users}


def tshark(path, *fields):
    command = ["tshark", "-n", "-r", path, "-o", "ip.check_checksum:TRUE", "-T", "fields"]
    printed = subprocess.run([*command, *(f"-e{field}" for field in fields)], capture_output=True, check=True)
    return [line.split("\t") for line in printed.stdout.decode().splitlines()]


def test_a_trace_worked_out_on_paper(tmp_path):
    # 1,000 bytes take 1 ms at 8 Mbit/s. The link drops to 4 Mbit/s at 2 ms.
    (tmp_path / "x.csv").write_text(
        "time_s,size_bytes,deadline_ms\n0,1500,5\n0.0000001,1000,9\n0.001,10,9\n0.0025,1000,1\n"
    )
    (tmp_path / "rates.csv").write_text("time_s,rate_mbps\n0,8\n0.002,4\n0.1,4\n")
    user = {"trace": tmp_path / "x.csv", "rate_trace": tmp_path / "rates.csv", "trace_start": "first"}
    scenario = {"model": "downlink", "packets": 4, "users": [{**user, "buffer_packets": 1}]}
    _, tables = record(tmp_path / "trace", scenario, "edf", episodes=1)
    assert tables["packets"].drop("class").rows() == [
        ("edf", 0, 0, 0, 1500, 0, 5_000_000, 0, 1_500_000, "on_time"),
        ("edf", 0, 1, 0, 1000, 100, 9_000_100, 2_000_000, 4_000_000, "on_time"),
        ("edf", 0, 2, 0, 10, 1_000_000, 10_000_000, None, 1_000_000, "overflow"),
        ("edf", 0, 3, 0, 1000, 2_500_000, 3_500_000, None, 3_500_000, "expired"),
    ]
    assert tables["channel"].select("slot", "rate_bps", "good").rows() == [(0, 8e6, True), (2, 4e6, False)]
    assert tables["decisions"].select("slot", "action", "packet", "reward").rows() == [
        (0, 1, 0, -1),
        (2, 1, 1, -1),
    ]
    assert open_trace(tmp_path / "trace").scenario.recordings == load_scenario(scenario).recordings


@pytest.mark.parametrize("scenario", ["downlink-mixed", "streams-busy"])
def test_tracing_changes_no_result_and_agrees_with_it(tmp_path, monkeypatch, scenario):
    policies = {"spt": "spt", "last": lambda _, masks: masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)}
    options = {"episodes": 3, "overrides": {"packets": 30}}
    results, tables = record(tmp_path / "a", scenario, policies, pcap=True, **options)
    assert_frame_equal(results, ns3sched.evaluate(scenario, policies, per_episode=True, **options))
    assert open_trace(tmp_path / "a").policies == ["spt", "last"]
    for row in results.iter_rows(named=True):
        packets, decisions = (
            tables[name].filter(policy=row["policy"], episode=row["episode"])
            for name in ("packets", "decisions")
        )
        assert packets["packet"].to_list() == list(range(30))
        assert (packets["outcome"] == "on_time").sum() == row["on_time"] == 30 + decisions["reward"].sum()

    monkeypatch.setattr(writer, "ROW_GROUP_ROWS", 1)
    _, in_turn = record(tmp_path / "b", scenario, policies, worlds=1, **options)
    assert pq.ParquetFile(tmp_path / "b/packets.parquet").num_row_groups > 2
    for name in ORDER:
        assert_frame_equal(tables[name], in_turn[name])


def test_a_failed_run_leaves_nothing_and_a_finished_one_is_kept(tmp_path):
    def broken(observations, masks):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record(tmp_path, "downlink-busy", ["edf", broken], episodes=1, pcap=True)
    assert list(tmp_path.iterdir()) == []
    record(tmp_path, "downlink-busy", "edf", episodes=1)
    with pytest.raises(UserError, match="never overwritten"):
        record(tmp_path, "downlink-busy", "spt", episodes=1)
    assert open_trace(tmp_path).policies == ["edf"]


def run_in_a_process(folder, episodes, **options):
    command = ["run", "downlink-busy", "--policy", "edf", "--episodes", str(episodes), "--trace", folder]
    return subprocess.Popen([sys.executable, "-m", "ns3sched", *command], stderr=subprocess.PIPE, **options)


def test_a_killed_run_is_no_trace(tmp_path):
    with run_in_a_process(tmp_path, 100_000) as process:
        while not list(tmp_path.glob(".channel*")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert list(tmp_path.glob("*.parquet")) == []
    with pytest.raises(UserError, match="unfinished trace"):
        open_trace(tmp_path)


def test_a_full_disk_is_named(tmp_path):
    process = run_in_a_process(
        tmp_path, 20, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)
    )
    assert b"cannot write the trace: File too large" in process.communicate()[1]
    assert process.returncode == 2
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_or_newer_trace_is_refused(tmp_path):
    record(tmp_path, "downlink-busy", "edf", episodes=1)
    manifest = json.loads((tmp_path / "trace.json").read_text())
    (tmp_path / "channel.parquet").write_bytes((tmp_path / "channel.parquet").read_bytes()[:-1])
    with pytest.raises(UserError, match=r"channel\.parquet is damaged"):
        open_trace(tmp_path)
    (tmp_path / "trace.json").write_text(json.dumps(manifest | {"format": 3}))
    with pytest.raises(UserError, match="upgrade"):
        open_trace(tmp_path)


@needs_tshark
def test_tshark_reads_every_delivered_packet(tmp_path):
    sizes = [1, 200, 65_535, 65_536, 200_001]
    (tmp_path / "x.csv").write_text(
        "".join(f"0.0{index}0000007,{size}\n" for index, size in enumerate(sizes))
    )
    user = {"count": 3, "deadline_ms": 700}
    scenario = measured({"file": tmp_path / "x.csv", "time": 1, "size": 2}, 15, **user)
    _, tables = record(tmp_path / "trace", scenario, {"../my policy": "edf"}, episodes=1, pcap=True)
    fields = ["frame.time_epoch", "frame.len", "ip.dst", "udp.dstport", "ip.id", "data.data", "_ws.expert"]
    frames = tshark(tmp_path / "trace/pcap/my_policy/episode-0.pcap", *fields)
    delivered = tables["packets"].filter(outcome="on_time").sort("end_ns")
    assert set(delivered["size_bytes"]) == set(sizes) and len(delivered) < 15
    for packet in delivered.iter_rows(named=True):
        count = -(-packet["size_bytes"] // 65_535)
        parts, frames = frames[:count], frames[count:]
        for part, (seconds, _, address, port, number, payload, complaint) in enumerate(parts, start=1):
            assert Decimal(seconds) * 10**9 == packet["end_ns"]
            assert (address, int(port)) == (f"10.1.0.{packet['link']}", 50_000 + packet["link"])
            assert bytes.fromhex(payload).decode().strip() == f"packet {packet['packet']} part {part}/{count}"
            assert (int(number, 16), complaint) == (packet["packet"], "")
        length = sum(int(part[1]) for part in parts)
        assert length == packet["size_bytes"] or packet["size_bytes"] < length < 64
    assert frames == []


def replayed(tmp_path, trace, packets):
    _, tables = record(tmp_path, measured(trace, packets, deadline_ms=20), "edf", episodes=1)
    return tables["packets"].select("arrival_ns", "size_bytes").rows()


@pytest.mark.parametrize(
    ("name", "layout", "bits"),
    [("xr_nokia_480_offloading.txt", {}, 1), ("tsn_camera.csv", {"size_unit": "bits"}, 8)],
)
def test_published_tables_arrive_exactly(tmp_path, shared, name, layout, bits):
    path = shared / "traffic" / name
    rows = [line.replace(",", " ").split() for line in path.read_text().splitlines()]
    expected = [(Decimal(row[0]) * 10**9, int(row[1]) / bits) for row in rows]
    assert replayed(tmp_path, {"file": path, "time": 1, "size": 2, **layout}, len(rows)) == expected


def test_a_published_table_of_gaps_arrives_exactly_and_starts_again(tmp_path, shared):
    path = shared / "traffic/vr_vp_10mbps_30fps.csv"
    rows = [line.split(",") for line in path.read_text().splitlines() if not line.startswith("#")]
    clock, expected = 0, []
    for size, gap in [*rows, rows[0]]:
        expected.append((clock, int(size)))
        clock += round(Decimal(gap) * 10**9)
    assert replayed(tmp_path, {"file": path, "gap": 2, "size": 1}, len(expected)) == expected


@needs_tshark
def test_a_published_capture_arrives_as_tshark_reads_it(tmp_path, shared):
    path = shared / "traffic/voip_g711a.pcap"
    frames = tshark(path, "frame.time_relative", "frame.len")
    expected = [(Decimal(seconds) * 10**9, int(length)) for seconds, length in frames]
    subprocess.run(["editcap", "-F", "pcapng", "-s", "40", path, tmp_path / "cut.pcapng"], check=True)
    assert replayed(tmp_path / "a", path, 236) == expected
    assert replayed(tmp_path / "b", tmp_path / "cut.pcapng", 236) == expected
