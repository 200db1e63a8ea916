"""Why each missed packet missed. ``CAUSES`` holds the definitions; every miss has exactly one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ns3sched.analysis.tables import PolicyTables, Window
from ns3sched.bridge.batch import OUTCOMES


class Cause(NamedTuple):
    """A cause's key in JSON, its label, and its definition for each model."""

    key: str
    label: str
    downlink: str
    streams: str


CAUSES = (
    Cause(
        "no_chance",
        "no chance",
        "It could never have made it on that channel. A chance is a slot start, from its arrival on, "
        "at which it would have been on time if sent at that slot's rate.",
        "Alone on its stream, at the highest rate out of outage in every slot of its life, "
        "it would still have expired.",
    ),
    Cause(
        "served_others",
        "served others",
        "It had a chance, but at every one the transmitter was starting or sending another packet.",
        "The bits that the chosen splits gave its stream during its life would have carried it, "
        "but the packets ahead of it took too many of them.",
    ),
    Cause(
        "let_pass",
        "let pass",
        "It had a chance that no other packet took: the policy waited, or had already sent it too slowly.",
        "The channel could have carried it, but the chosen splits gave its stream fewer bits than "
        "its size, through low rates or outage.",
    ),
    Cause("overflow", "overflow", "Its buffer was full when it arrived.", "Buffers are unbounded: never."),
)
NO_CHANCE, SERVED_OTHERS, LET_PASS, OVERFLOW = range(len(CAUSES))
ON_TIME = -1


def find_causes(tables: PolicyTables, window: Window, packets: pl.DataFrame) -> np.ndarray:
    """For each of the window's packets an index into ``CAUSES``, or ``ON_TIME``."""
    layout, outcomes = tables.layout, packets["outcome"].to_numpy()
    causes = np.where(outcomes == OUTCOMES.index("overflow"), OVERFLOW, ON_TIME).astype(np.int8)
    waited = np.isin(outcomes, [OUTCOMES.index("late"), OUTCOMES.index("expired")])
    if waited.any():
        missed = packets.filter(waited)
        first = int(missed["arrival_ns"].to_numpy().min()) // layout.slot_ns
        last = int(missed["deadline_ns"].to_numpy().max()) // layout.slot_ns
        find = _downlink_causes if layout.model == "downlink" else _streams_causes
        causes[waited] = find(tables, _Clock(window, range(first, last + 1)), missed)
    return causes


@dataclass(frozen=True)
class _Clock:
    """Lays the slots of a window's episodes end to end, so that one sorted search serves them all."""

    window: Window
    slots: range

    @property
    def length(self) -> int:
        return len(self.window.episodes) * len(self.slots)

    def origin(self, rows: pl.DataFrame) -> np.ndarray:
        """What to add to a slot of each row's episode to get its tick."""
        episodes = rows["episode"].to_numpy().astype(np.int64) - self.window.episodes.start
        return episodes * len(self.slots) - self.slots.start

    def channel(self, tables: PolicyTables, value: str) -> tuple[np.ndarray, np.ndarray]:
        """Sorted ticks, the links end to end as well, and the channel's value from each one on."""
        rows = tables.channel(self.window, self.slots, value)
        links = rows["link"].to_numpy().astype(np.int64)
        ticks = links * self.length + self.origin(rows) + rows["slot"].to_numpy()
        order = np.argsort(ticks)
        return ticks[order], rows[value].to_numpy()[order]


class _BusySlots:
    """Counts the ticks at which the transmitter was starting or sending a packet."""

    def __init__(self, tables: PolicyTables, clock: _Clock) -> None:
        slots, slot_ns = clock.slots, tables.layout.slot_ns
        sent = tables.transmissions(clock.window, slots.start * slot_ns, slots[-1] * slot_ns)
        origin = clock.origin(sent)
        starts = origin + np.maximum(sent["start_ns"].to_numpy() // slot_ns, slots.start)
        stops = origin + np.minimum(-(-sent["end_ns"].to_numpy() // slot_ns), slots.stop)
        # Transmissions never overlap, so their starts and stops sort alike. An empty one leads.
        self._starts, self._stops = np.sort(np.append(starts, -1)), np.sort(np.append(stops, -1))
        self._totals = np.cumsum(self._stops - self._starts)

    def before(self, ticks: np.ndarray) -> np.ndarray:
        latest = np.searchsorted(self._starts, ticks, side="right") - 1
        return self._totals[latest] - np.maximum(self._stops[latest] - ticks, 0)


def _downlink_causes(tables: PolicyTables, clock: _Clock, missed: pl.DataFrame) -> np.ndarray:
    slot_ns, origin = tables.layout.slot_ns, clock.origin(missed)
    changes, rates = clock.channel(tables, "rate_bps")
    changes = np.append(changes, tables.links * clock.length)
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


def _streams_causes(tables: PolicyTables, clock: _Clock, missed: pl.DataFrame) -> np.ndarray:
    layout = tables.layout
    split_bits = layout.constants["split_bits"].astype(np.int64)
    min_gains = layout.constants["split_min_gain"]
    changes, gains = clock.channel(tables, "gain")
    # An expired packet was queued in every slot of its life, so each of them has a decision.
    decisions = tables.decisions(clock.window, clock.slots).sort("episode", "slot")
    ticks = clock.origin(decisions) + decisions["slot"].to_numpy()
    splits = decisions["action"].to_numpy() % len(split_bits)
    born, died = (
        np.searchsorted(ticks, clock.origin(missed) + missed[name].to_numpy() // layout.slot_ns)
        for name in ("arrival_ns", "end_ns")
    )
    links, size_bits = missed["link"].to_numpy(), missed["size_bytes"].to_numpy() * 8

    causes = np.full(len(missed), NO_CHANCE, np.int8)
    for link in np.unique(links):
        gain = gains[np.searchsorted(changes, link * clock.length + ticks, side="right") - 1]
        by_gain = np.argsort(min_gains[:, link])
        most_bits = np.append(0, np.maximum.accumulate(split_bits[by_gain, link]))
        possible = most_bits[np.searchsorted(min_gains[by_gain, link], gain, side="right")]
        given = np.where(gain >= min_gains[splits, link], split_bits[splits, link], 0)
        for cause, bits in ((LET_PASS, possible), (SERVED_OTHERS, given)):
            totals = np.append(0, np.cumsum(bits))
            causes[(links == link) & (totals[died] - totals[born] >= size_bits)] = cause
    return causes
