"""The part of one episode that the report draws packet by packet. Times are in milliseconds."""

import shlex
from typing import Any

import polars as pl

from ns3sched.analysis.causes import find_causes
from ns3sched.analysis.tables import PolicyTables, Window
from ns3sched.traces.folder import Trace

# These bound the report's size, whatever the trace's.
MOST_PACKETS = 2_000
MOST_PACKETS_OF_ALL_POLICIES = 20_000
MOST_CHANNEL_ROWS = 80_000


def timeline_data(trace: Trace, episode: int, first_packet: int) -> dict[str, Any]:
    """The packets from ``first_packet`` on under every policy, and the channel that they all met."""
    tables = [PolicyTables(trace, policy) for policy in trace.policies]
    fitting = int(MOST_CHANNEL_ROWS / tables[0].rows_a_packet)
    count = max(1, min(MOST_PACKETS, MOST_PACKETS_OF_ALL_POLICIES // len(tables), fitting))
    window = Window(range(episode, episode + 1), range(trace.layout.packets)[first_packet:][:count])
    played = [each.packets(window) for each in tables]
    # A policy's channel rows stop when its episode does, so take them from the one that ended last.
    ends_ns = [int(packets["end_ns"].to_numpy().max()) for packets in played]
    longest = tables[ends_ns.index(max(ends_ns))]
    return {
        "episode": episode,
        "slot": trace.layout.slot_ns / 1e6,
        "first_packet": window.packets[0],
        "last_packet": window.packets[-1],
        "size_bytes": played[0]["size_bytes"].to_list(),
        "arrival": _milliseconds(played[0]["arrival_ns"]),
        "deadline": _milliseconds(played[0]["deadline_ns"]),
        **_channel(longest, window, played[0]["arrival_ns"][0], max(ends_ns)),
        "policies": [
            {
                "link": packets["link"].to_list(),
                "start": _milliseconds(packets["start_ns"]),
                "end": _milliseconds(packets["end_ns"]),
                "outcome": packets["outcome"].to_list(),
                "cause": find_causes(each, window, packets).tolist(),
                "whatif": _whatif_command(trace, policy, episode),
            }
            for policy, each, packets in zip(trace.policies, tables, played, strict=True)
        ],
    }


def _whatif_command(trace: Trace, policy: str, episode: int) -> str | None:
    """All but ``--packet``. No command can replay a policy that was a Python object."""
    source = trace.sources[policy]
    words = ["ns3sched", "whatif", ".", "--policy", source or "", "--episode", str(episode)]
    return source and shlex.join(words + (["--simulator", trace.simulator] if trace.simulator else []))


def _channel(tables: PolicyTables, window: Window, from_ns: int, to_ns: int) -> dict[str, Any]:
    slot_ns, downlink = tables.layout.slot_ns, tables.layout.model == "downlink"
    slots = range(from_ns // slot_ns, to_ns // slot_ns + 1)
    rows = tables.channel(window, slots, *(("rate_bps", "good") if downlink else ("gain",))).sort("slot")
    if len(rows) > MOST_CHANNEL_ROWS:
        to_ns = rows["slot"][MOST_CHANNEL_ROWS] * slot_ns
    decibels = 10 * pl.col("gain").clip(1e-9).log10()
    rows = rows.head(MOST_CHANNEL_ROWS).with_columns(
        value=(pl.col("rate_bps") / 1e6).round_sig_figs(3) if downlink else decibels.round(1)
    )
    links = [rows.filter(link=link) for link in range(tables.links)]
    return {
        "unit": "Mbit/s" if downlink else "dB",
        "channel_until": to_ns / 1e6,
        "channel": [
            {
                "from": _milliseconds(link["slot"] * slot_ns),
                "value": link["value"].to_list(),
                "good": link["good"].cast(pl.UInt8).to_list() if downlink else None,
            }
            for link in links
        ],
    }


def _milliseconds(times_ns: pl.Series) -> list[float | None]:
    return (times_ns / 1e6).round(6).to_list()
