"""Why a downlink packet missed, and which other actions might have saved it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ns3sched.analysis.causes import OVERFLOW, Cause, Clock
from ns3sched.bridge.batch import Wait
from ns3sched.models.plain import analysis as plain
from ns3sched.models.plain.analysis import Packet, Strip
from ns3sched.traces.tables import NEVER, PolicyTables, one

NO_CHANCE, SERVED_OTHERS, LET_PASS = range(3)


class Analysis(plain.Analysis):
    """A packet needs a slot in which its channel is fast enough and the transmitter is free."""

    link_kind = "user"
    causes = (
        Cause(
            "no_chance",
            "It could never have made it on that channel. A chance is a slot start, from its arrival on, "
            "at which it would have been on time if sent at that slot's rate.",
        ),
        Cause(
            "served_others",
            "It had a chance, but at every one the transmitter was starting or sending another packet.",
        ),
        Cause(
            "let_pass",
            "It had a chance that no other packet took: the policy waited, "
            "or had already sent it too slowly.",
        ),
        OVERFLOW,
    )

    def find_causes(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        slot_ns, origin = tables.layout.slot_ns, clock.origin(missed)
        changes, rates = clock.channel(tables, "rate_bps")
        changes = np.append(changes, tables.layout.links * clock.length)
        busy = _BusySlots(tables, clock)
        link_origin = missed["link"].to_numpy() * clock.length
        deadline_ns, bit_ns = missed["deadline_ns"].to_numpy(), missed["size_bytes"].to_numpy() * 8 * 10**9
        first_tick = origin - (-missed["arrival_ns"].to_numpy() // slot_ns)
        last_tick = origin + deadline_ns // slot_ns
        sent_tick = origin + (missed["start_ns"] // slot_ns).fill_null(clock.slots.stop).to_numpy()

        # Walk all packets through their channels together, a stretch of constant rate at a time.
        causes = np.full(len(missed), NO_CHANCE, np.int8)
        rows = np.flatnonzero(first_tick <= last_tick)
        stretch = np.searchsorted(changes, link_origin[rows] + first_tick[rows], side="right") - 1
        while len(rows):
            rate, stop = rates[stretch].astype(np.int64), changes[stretch + 1] - link_origin[rows]
            airtime_ns = -(-bit_ns[rows] // np.maximum(rate, 1))
            first = np.maximum(changes[stretch] - link_origin[rows], first_tick[rows])
            last = np.minimum(stop - 1, origin[rows] + (deadline_ns[rows] - airtime_ns) // slot_ns)
            chance = (rate > 0) & (first <= last)
            lucky, first, last = rows[chance], first[chance], last[chance]
            idle = busy.before(last + 1) - busy.before(first) <= last - first
            # A late packet is on the air until past its deadline: its later chances were lost to itself.
            causes[lucky] = np.where(idle | (last >= sent_tick[lucky]), LET_PASS, SERVED_OTHERS)
            undecided = (causes[rows] != LET_PASS) & (stop <= last_tick[rows])
            rows, stretch = rows[undecided], stretch[undecided] + 1
        return causes

    def strip(self, columns: Sequence[str]) -> Strip:
        mbps = (pl.col("rate_bps") / 1e6).round_sig_figs(3)
        return Strip("rate", "its rate, and shading is a bad channel", mbps, bad=~pl.col("good"), height=1.3)

    def describe_action(self, action: int, packet: int | None) -> str:
        return "wait" if packet is None else f"send {packet}"

    def blocking_decision(self, tables: PolicyTables, packet: Packet) -> pl.DataFrame:
        """The last before its arrival, if that left its buffer full or took the slots of its life."""
        slot_ns, last = self.layout.slot_ns, super().blocking_decision(tables, packet)
        if last.is_empty():
            return last
        slot, sent = last.select("slot", "packet").row(0)
        free_slot, first_slot = slot + 1, -(-packet["arrival_ns"] // slot_ns)
        if sent is not None:
            end_ns = tables.rows("packets", "end_ns", episode=one(packet["episode"]), packet=one(sent)).item()
            free_slot = -(-end_ns // slot_ns)
        if packet["outcome"] == "overflow":
            return last if free_slot >= first_slot else last.clear()
        return last if first_slot * slot_ns < packet["end_ns"] else last.clear()

    def rank_actions(self, tables: PolicyTables, packet: Packet, waits: Sequence[Wait]) -> list[np.ndarray]:
        """Sending the packet, or making room in its full buffer; then waiting; then the rest by deadline."""
        ranks = super().rank_actions(tables, packet, waits)
        if packet["outcome"] == "overflow":
            queued = waits[0].packets
            within = {"episode": one(packet["episode"]), "packet": range(min(queued), max(queued) + 1)}
            ahead = tables.rows("packets", "packet", link=one(packet["link"]), **within)["packet"]
            ranks[0][np.isin(queued, ahead)] = 0
        return ranks


class _BusySlots:
    """Counts the ticks at which the transmitter was starting or sending a packet."""

    def __init__(self, tables: PolicyTables, clock: Clock) -> None:
        slots, slot_ns = clock.slots, tables.layout.slot_ns
        on_air = {
            "start_ns": range(slots[-1] * slot_ns + 1),
            "end_ns": range(slots.start * slot_ns + 1, NEVER),
        }
        sent = tables.rows("packets", "episode", *on_air, episode=clock.episodes, **on_air)
        origin = clock.origin(sent)
        starts = origin + np.maximum(sent["start_ns"].to_numpy() // slot_ns, slots.start)
        stops = origin + np.minimum(-(-sent["end_ns"].to_numpy() // slot_ns), slots.stop)
        # Transmissions never overlap, so their starts and stops sort alike. An empty one leads.
        self._starts, self._stops = np.sort(np.append(starts, -1)), np.sort(np.append(stops, -1))
        self._totals = np.cumsum(self._stops - self._starts)

    def before(self, ticks: np.ndarray) -> np.ndarray:
        latest = np.searchsorted(self._starts, ticks, side="right") - 1
        return self._totals[latest] - np.maximum(self._stops[latest] - ticks, 0)
