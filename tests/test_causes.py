"""The causes of misses, against cases worked out on paper and against a slot-by-slot reading of the trace."""

import bisect
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest

from ns3sched.analysis.causes import ON_TIME, find_causes
from ns3sched.analysis.summary import summarize
from ns3sched.experiments.evaluate import evaluate
from ns3sched.traces import tables as tables_module
from ns3sched.traces.folder import open_trace
from ns3sched.traces.tables import PolicyTables


def causes_of(trace, policy):
    tables = PolicyTables(trace, policy)
    found = [
        find_causes(trace.analysis, tables, window, tables.packets(window)) for window in tables.windows()
    ]
    return [None if cause == ON_TIME else trace.analysis.causes[cause].key for cause in np.concatenate(found)]


def always(action):
    return lambda observations, masks: np.full(len(masks), action)


@pytest.fixture(scope="module")
def downlink_on_paper(tmp_path_factory):
    """At 8 Mbit/s 1,000 bytes take one slot; from 20 to 22 ms they would take ten."""
    folder = tmp_path_factory.mktemp("paper")
    (folder / "rates.csv").write_text("time_s,rate_mbps\n0,8\n0.020,0.8\n0.022,8\n0.1,8\n")
    (folder / "packets.csv").write_text(
        "time_s,size_bytes,deadline_ms\n"
        "0,5000,6\n"  # on the air from 0 to 5 ms
        "0.001,1000,3\n"  # has its chances at 1, 2 and 3 ms
        "0.0015,1000,10\n"  # fills the buffer, and is sent at 5 ms
        "0.002,1000,10\n"  # finds the buffer full
        "0.0102,1000,1.799999\n"  # sent at 11 ms it would be late by a nanosecond
        "0.0152,1000,1.8\n"  # sent at 16 ms it is just on time
        "0.020,1000,4\n"  # is late if sent at once, and on time if sent at 22 or 23 ms
    )
    user = {
        "trace": str(folder / "packets.csv"),
        "rate_trace": str(folder / "rates.csv"),
        "trace_start": "first",
        "buffer_packets": 2,
    }
    scenario = {"model": "downlink", "packets": 7, "slot_ms": 1, "late_packets": "drop", "users": [user]}
    evaluate(scenario, {"edf": "edf", "fifo": "fifo", "idle": always(0)}, episodes=1, trace=folder / "trace")
    return open_trace(folder / "trace")


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("edf", [None, "served_others", None, "overflow", "no_chance", None, None]),
        ("fifo", [None, "served_others", None, "overflow", "no_chance", None, "let_pass"]),
        ("idle", ["let_pass", "let_pass", "overflow", "overflow", "no_chance", "let_pass", "let_pass"]),
    ],
)
def test_downlink_causes_on_paper(downlink_on_paper, policy, expected):
    assert causes_of(downlink_on_paper, policy) == expected


def test_downlink_figures_on_paper(downlink_on_paper):
    edf, _, idle = summarize(downlink_on_paper).figures["results"]
    # EDF's delays are 5, 4.5, 1.8 and 3 ms, and its episode ends at 23 ms with 8,000 bytes on time.
    assert edf["delay_ms"] == {"p50": 3, "p90": 5, "p99": 5, "p99.9": 5, "max": 5}
    assert edf["delay_ccdf"] == {"delay_ms": [1.8, 3, 4.5, 5], "share": [1, 0.75, 0.5, 0.25]}
    assert edf["goodput_bps"] == pytest.approx(64_000 / 0.023)
    assert edf["miss_runs"] == {"count": 2, "median": 1.5, "mean": 1.5, "longest": 2}
    assert (idle["miss_runs"]["longest"], idle["delay_ms"]["p50"], idle["jain_fairness"]) == (7, None, None)


def test_streams_causes_on_paper(tmp_path):
    # A packet lives ten slots. Stream 0 gets 1 byte in each, and could have had 3.
    (tmp_path / "packets.csv").write_text("time_s,size_bytes\n0,31\n0.02,30\n0.04,10\n0.04,10\n0.06,11\n")
    scenario = {
        "model": "streams",
        "packets": 5,
        "slot_ms": 1,
        "streams": 2,
        "bandwidth_khz": 8,
        "rates": [1, 2],
        "outage": 0,
        "deadline_ms": 10,
        "trace": str(tmp_path / "packets.csv"),
        "trace_start": "first",
    }
    evaluate(scenario, {"slow": always(1)}, episodes=1, trace=tmp_path / "trace")
    causes = causes_of(open_trace(tmp_path / "trace"), "slow")
    assert causes == ["no_chance", "let_pass", None, "served_others", "let_pass"]


def rows_by_episode(trace, table, policy):
    rows = pl.read_parquet(trace.tables[table]).filter(policy=policy)
    return [rows.filter(episode=episode).to_dicts() for episode in range(trace.episodes)]


def channel_reader(rows, column):
    changes = sorted((row["link"], row["slot"], row[column]) for row in rows)
    return lambda link, slot: changes[bisect.bisect_left(changes, (link, slot + 1)) - 1][2]


def downlink_cause(packet, packets, rate, slot_ns):
    chances = [
        now
        for now in range(packet["arrival_ns"] // slot_ns * slot_ns, packet["deadline_ns"] + 1, slot_ns)
        if now >= packet["arrival_ns"]
        and (bps := rate(packet["link"], now // slot_ns)) > 0
        and (packet["deadline_ns"] - now) * bps >= packet["size_bytes"] * 8 * 10**9
    ]
    others = [other for other in packets if other is not packet and other["start_ns"] is not None]
    taken = [any(other["start_ns"] <= now < other["end_ns"] for other in others) for now in chances]
    return "no_chance" if not chances else "served_others" if all(taken) else "let_pass"


def streams_cause(packet, actions, gain, layout):
    link, bits, least_gain = (
        packet["link"],
        layout.constants["split_bits"],
        layout.constants["split_min_gain"],
    )
    possible = given = 0
    for slot in range(packet["arrival_ns"] // layout.slot_ns, packet["deadline_ns"] // layout.slot_ns):
        served = bits[:, link] * (gain(link, slot) >= least_gain[:, link])
        possible += served.max()
        given += served[actions[slot] % len(bits)]
    size = 8 * packet["size_bytes"]
    return "no_chance" if possible < size else "let_pass" if given < size else "served_others"


def brute_force_causes(trace, policy):
    causes, downlink = [], trace.layout.model == "downlink"
    tables = (rows_by_episode(trace, table, policy) for table in ("packets", "channel", "decisions"))
    for packets, channel_rows, decisions in zip(*tables, strict=True):
        channel = channel_reader(channel_rows, "rate_bps" if downlink else "gain")
        actions = {row["slot"]: row["action"] for row in decisions}
        for packet in sorted(packets, key=lambda row: row["packet"]):
            if packet["outcome"] in ("on_time", "overflow"):
                causes.append(None if packet["outcome"] == "on_time" else "overflow")
            elif downlink:
                causes.append(downlink_cause(packet, packets, channel, trace.layout.slot_ns))
            else:
                causes.append(streams_cause(packet, actions, channel, trace.layout))
    return causes


HARD = {"packets": 120, "load": 2, "users.0.buffer_packets": 2, "users.0.deadline_ms": {"uniform": [0.5, 15]}}
CASES = {
    "dropping": ("downlink-busy", HARD, ["fifo", "good-only", "random"]),
    "sending late": ("downlink-busy", {**HARD, "late_packets": "send", "slot_ms": 0.7}, ["edf", "random"]),
    "dead when bad": ("downlink-busy", {**HARD, "users.0.bad_mbps": 0}, ["edf", "random"]),
    "slow channel": (
        "downlink-busy",
        {**HARD, "load": 0.3, "users.0.p_good_to_bad": 0.0005, "users.0.p_bad_to_good": 0.0005},
        ["good-only", "random"],
    ),
    "idle for ages": (
        "downlink-busy",
        {**HARD, "load": 1e-6, "packets": 300},
        ["good-only", "random"],
    ),
    "streams": (
        "streams-busy",
        {"packets": 40, "load": 2, "outage": 0.2, "deadline_ms": 300, "fading": "clarke"},
        ["spt", "channel-edf", "random"],
    ),
}


@pytest.fixture(scope="module", params=CASES)
def trace(request, tmp_path_factory):
    scenario, overrides, policies = CASES[request.param]
    folder = tmp_path_factory.mktemp("trace")
    evaluate(scenario, policies, overrides=overrides, episodes=3, trace=folder)
    return open_trace(folder)


def test_causes_agree_with_brute_force_in_any_window(trace, monkeypatch):
    expected = {policy: brute_force_causes(trace, policy) for policy in trace.policies}
    crowded = trace.scenario.document["load"] > 0.1
    assert {"no_chance", "let_pass", *["served_others"] * crowded} <= set().union(*expected.values())
    assert {policy: causes_of(trace, policy) for policy in trace.policies} == expected
    whole = summarize(trace)
    for result in whole.figures["results"]:
        assert Counter(result["causes"]) == Counter(filter(None, expected[result["policy"]]))
        assert sum(result["causes"].values()) == result["offered"] - result["on_time"]

    rows_an_episode = PolicyTables(trace, "random").rows_a_packet * trace.layout.packets
    for episodes_a_window in (0.3, 2.1):
        monkeypatch.setattr(tables_module, "ROWS_A_WINDOW", episodes_a_window * rows_an_episode)
        assert summarize(trace) == whole


def test_each_links_figures_agree_with_plain_counting(trace):
    result = summarize(trace).figures["results"][-1]
    episodes = rows_by_episode(trace, "packets", result["policy"])
    seconds = sum(max(row["end_ns"] for row in rows) for rows in episodes) / 1e9
    by_link = defaultdict(list)
    for rows in episodes:
        for row in sorted(rows, key=lambda row: row["packet"]):
            by_link[row["link"]].append(row)

    for figures in result["links"]:
        rows = by_link[figures["link"]]
        on_time = [row for row in rows if row["outcome"] == "on_time"]
        delays = [(r["end_ns"] - r["arrival_ns"]) / 1e6 for r in rows if r["outcome"] in ("on_time", "late")]
        marks = [
            "".join(" x"[r["outcome"] != "on_time"] for r in rows if r["episode"] == e) for e in range(3)
        ]
        runs = [len(run) for run in " ".join(marks).split()]
        assert figures["miss_rate"] == pytest.approx(1 - len(on_time) / len(rows))
        assert figures["goodput_bps"] == pytest.approx(8 * sum(r["size_bytes"] for r in on_time) / seconds)
        assert figures["miss_runs"] == pytest.approx(
            {"count": len(runs), "median": np.median(runs), "mean": np.mean(runs), "longest": max(runs)}
        )
        if delays:
            percentiles = np.quantile(delays, [0.5, 0.9, 0.99, 0.999, 1], method="inverted_cdf")
            assert list(figures["delay_ms"].values()) == pytest.approx(percentiles)

    shares = np.array([1 - figures["miss_rate"] for figures in result["links"]])
    assert result["jain_fairness"] == pytest.approx(1 / (1 + shares.var() / shares.mean() ** 2))
