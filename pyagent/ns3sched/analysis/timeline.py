"""The part of one episode that the report draws packet by packet. Times are in milliseconds."""

from typing import Any

import numpy as np
import polars as pl

from ns3sched.analysis.causes import find_causes
from ns3sched.traces.folder import Trace
from ns3sched.traces.names import whatif_options
from ns3sched.traces.tables import NEVER, PolicyTables, Window, one

# These bound the report's size, whatever the trace's.
MOST_PACKETS = 2_000
MOST_PACKETS_OF_ALL_POLICIES = 20_000
MOST_CHANNEL_ROWS = 80_000
MOST_OUTSIDE_SENDS = 300
MOST_GRANTS_OF_ALL_POLICIES = 100_000
# The channel table may skip any idle stretch that is longer.
IDLE_SLOTS = 1_000


def timeline_data(trace: Trace, episode: int, first_packet: int) -> dict[str, Any]:
    """The packets from ``first_packet`` on under every policy, and the channel that they all met."""
    tables = [PolicyTables(trace, policy) for policy in trace.policies]
    fitting = int(MOST_CHANNEL_ROWS / tables[0].rows_a_packet)
    count = max(1, min(MOST_PACKETS, MOST_PACKETS_OF_ALL_POLICIES // len(tables), fitting))
    window = Window(one(episode), range(trace.layout.packets)[first_packet:][:count])
    played = [each.packets(window) for each in tables]
    options = whatif_options(trace)
    first_ns = played[0]["arrival_ns"][0]
    last_ns = max(
        packets.select(pl.max_horizontal("end_ns", "deadline_ns").max()).item() for packets in played
    )
    return {
        "episode": episode,
        "slot": trace.layout.slot_ns / 1e6,
        "first_packet": window.packets[0],
        "last_packet": window.packets[-1],
        "size_bytes": played[0]["size_bytes"].to_list(),
        "arrival": _milliseconds(played[0]["arrival_ns"]),
        "deadline": _milliseconds(played[0]["deadline_ns"]),
        "link_classes": trace.layout.link_classes.tolist(),
        "class_names": [each.name for each in trace.layout.classes],
        "strip": _strip(trace, tables, window, played),
        "policies": [
            {
                **_sends(packets),
                "outcome": packets["outcome"].to_list(),
                "cause": find_causes(trace.analysis, each, window, packets).tolist(),
                "outside": _sends_outside(each, window, range(first_ns, last_ns)),
                "grants": _grants(trace, each, episode, range(first_ns, last_ns)),
                "whatif": options[policy],
            }
            for policy, each, packets in zip(trace.policies, tables, played, strict=True)
        ],
    }


def _sends(packets: pl.DataFrame) -> dict[str, Any]:
    times = {name: _milliseconds(packets[f"{name}_ns"]) for name in ("start", "end")}
    return {"link": packets["link"].to_list(), **times}


def _sends_outside(tables: PolicyTables, window: Window, times_ns: range) -> dict[str, Any]:
    """Other packets that were on the air at these times, without which the transmitter would look idle."""
    on_air = {"start_ns": range(times_ns.stop), "end_ns": range(times_ns.start, NEVER)}
    rows = tables.rows("packets", "packet", "link", *on_air, episode=window.episodes, **on_air)
    rows = rows.filter(~pl.col("packet").is_between(window.packets[0], window.packets[-1]))
    rows = rows.sort("start_ns", "packet").head(MOST_OUTSIDE_SENDS)
    return {"packet": rows["packet"].to_list(), **_sends(rows)}


def _grants(trace: Trace, tables: PolicyTables, episode: int, times_ns: range) -> dict[str, Any] | None:
    slots = range(times_ns.start // trace.layout.slot_ns, times_ns.stop // trace.layout.slot_ns + 1)
    if (rows := trace.analysis.grants(tables, episode, slots)) is None:
        return None
    rows = rows.sort("slot", "link").head(MOST_GRANTS_OF_ALL_POLICIES // len(trace.policies))
    return rows.cast({pl.Boolean: pl.UInt8}).to_dict(as_series=False)


def _strip(
    trace: Trace, tables: list[PolicyTables], window: Window, played: list[pl.DataFrame]
) -> dict[str, Any] | None:
    """Each link's channel. A policy's rows hold only while it is busy, so those of all are put together."""
    if not (strip := trace.analysis.strip(tables[0].channel_columns)):
        return None
    slot_ns, links = trace.layout.slot_ns, pl.DataFrame({"link": range(trace.layout.links)})
    arrivals = played[0]["arrival_ns"].to_numpy() // slot_ns
    busy_until = np.maximum.accumulate([packets["end_ns"].to_numpy() // slot_ns + 1 for packets in played], 1)
    idle = arrivals[1:] - busy_until[:, :-1] > IDLE_SLOTS

    def of_each_link(slots: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame({"slot": slots[: MOST_CHANNEL_ROWS // len(links) + 1]}).join(links, how="cross")

    # Rows without a value mark where every policy fell idle.
    parts = [of_each_link(busy_until.max(axis=0)[:-1][idle.all(axis=0)])]
    for each, until, resumes in zip(tables, busy_until[:, -1], idle, strict=True):
        rows = each.channel(window.episodes, range(arrivals[0], until), *each.channel_columns).sort("slot")
        rows = rows.select("slot", "link", value=strip.value, bad=strip.bad)
        # A value that is the same after an idle stretch as before it got no new row.
        resumed = of_each_link(arrivals[1:][resumes]).sort("slot")
        parts += [rows, resumed.join_asof(rows, on="slot", by="link", check_sortedness=False)]
    rows = pl.concat(parts, how="diagonal").unique(["slot", "link"], keep="first").sort("slot", "link")
    if rows["value"].is_null().all():
        return None
    last_slot = rows["slot"][MOST_CHANNEL_ROWS] if len(rows) > MOST_CHANNEL_ROWS else busy_until.max()
    rows = rows.head(MOST_CHANNEL_ROWS).with_columns(pl.when(pl.col("value").is_finite()).then("value"))
    return {
        **{name: getattr(strip, name) for name in ("name", "caption", "limits", "height")},
        "until": int(last_slot) * slot_ns / 1e6,
        "links": [
            {
                "from": _milliseconds(link["slot"] * slot_ns),
                "value": link["value"].to_list(),
                "bad": None if strip.bad is None else link["bad"].cast(pl.UInt8).to_list(),
            }
            for link in (rows.filter(link=link) for link in links["link"])
        ],
    }


def _milliseconds(times_ns: pl.Series) -> list[float | None]:
    return (times_ns / 1e6).round(6).to_list()
