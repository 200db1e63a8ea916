"""Why a cell's packet missed, and what its scheduler's actions mean."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ns3sched.analysis.causes import Cause, Clock
from ns3sched.bridge.batch import OUTCOMES
from ns3sched.bridge.layout import Layout
from ns3sched.models.plain import analysis as plain
from ns3sched.models.plain.analysis import Strip
from ns3sched.traces.tables import PolicyTables, one

NO_CHANCE, SERVED_OTHERS, GIVEN_UP, BLOCK_ERROR, WAIT_FOR_ORDER = range(5)
# From here on an action spells a place, a CQI and a number of groups, the last two in two digits each.
FIRST_EXACT_ACTION = 1_000_000


class Analysis(plain.Analysis):
    """A packet needs enough groups in time, and its grants and those before them must get through."""

    link_kind = "user"
    causes = (
        Cause(
            "no_chance", "Even the whole band, in every slot and at the true CQI, could not have carried it."
        ),
        Cause(
            "served_others",
            "It was still queued when its time ran out: the groups went to others, or were left unused.",
        ),
        Cause("given_up", "The scheduler gave it up."),
        Cause(
            "block_error", "A grant with some of its bytes failed, and no retransmission could come in time."
        ),
        Cause(
            "wait_for_order",
            "Its own grants arrived in time, but had to wait for an earlier one that had failed.",
        ),
    )

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._offsets = layout.constants["cqi_offsets"].astype(int)
        self._delivery, self._retransmit, self._transmissions = (
            int(layout.constants[name]) for name in ("delivery_slots", "retransmit_slots", "transmissions")
        )

    def find_causes(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        missed = missed.with_row_index().with_columns(due=pl.col("deadline_ns") // self.layout.slot_ns)
        # A packet that expires in its queue does so before its deadline.
        all_sent = (missed["outcome"] == OUTCOMES.index("late")) | (missed["end_ns"] == missed["deadline_ns"])
        causes = np.where(all_sent, WAIT_FOR_ORDER, SERVED_OTHERS).astype(np.int8)
        causes[self._given_up(tables, clock, missed)] = GIVEN_UP
        causes[self._failed_too_late(tables, clock, missed)] = BLOCK_ERROR
        causes[self._most_bytes(tables, clock, missed) < missed["size_bytes"].to_numpy()] = NO_CHANCE
        return causes

    def _given_up(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        rows = tables.rows(
            "decisions", "episode", "packet", "action", episode=clock.episodes, slot=clock.slots
        )
        action = pl.col("action")
        rows = rows.filter(action % (len(self._offsets) + 1) == 0, action < FIRST_EXACT_ACTION)
        return missed.join(rows, on=["episode", "packet"], how="semi")["index"].to_numpy()

    def _failed_too_late(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        reach = range(clock.slots.start, clock.slots.stop + self._transmissions * self._retransmit)
        failed = tables.rows("grants", episode=clock.episodes, slot=reach).filter("failed")
        next_arrival = pl.when(pl.col("transmission") < self._transmissions).then(
            pl.col("slot") + self._retransmit + self._delivery
        )
        # A user's grants hold ascending runs of packets, and only a run's ends can be in other grants too.
        runs = failed.group_by("episode", "link", "first_packet", "last_packet").agg(
            arrival=next_arrival.fill_null(2**62).max()
        )
        within = runs.sort("first_packet", "last_packet")
        inside = missed.sort("packet").join_asof(
            within, left_on="packet", right_on="first_packet", by=["episode", "link"], check_sortedness=False
        )
        met = [inside.filter(pl.col("packet") <= pl.col("last_packet"))]
        met += [
            missed.join(runs, left_on=["episode", "packet"], right_on=["episode", end])
            for end in ("first_packet", "last_packet")
        ]
        return np.concatenate(
            [each.filter(pl.col("arrival") > pl.col("due"))["index"].to_numpy() for each in met]
        )

    def _most_bytes(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        """What the whole band carries in the slots in which each packet could be on the air."""
        changes, cqis = clock.channel(tables, "cqi")
        band_bytes = self.layout.constants["grant_bytes"][cqis, -1]
        totals = np.append(0, np.cumsum(np.diff(changes) * band_bytes[:-1]))
        origin = clock.origin(missed) + missed["link"].to_numpy() * clock.length

        def before(slots: np.ndarray) -> np.ndarray:
            latest = np.searchsorted(changes, origin + slots, side="right") - 1
            return totals[latest] + (origin + slots - changes[latest]) * band_bytes[latest]

        first = missed["arrival_ns"].to_numpy() // self.layout.slot_ns + self._delivery - 1
        return before(missed["due"].to_numpy()) - before(first)

    def strip(self, columns: Sequence[str]) -> Strip:
        return Strip("SNR", "its SNR, from \u221210 to +30\u00a0dB", pl.col("snr_db").round(1), (-10, 30))

    def grants(self, tables: PolicyTables, episode: int, slots: range) -> pl.DataFrame:
        share = (pl.col("groups") / float(self.layout.constants["groups"])).round(3)
        rows = tables.rows("grants", episode=one(episode), slot=slots)
        return rows.select(
            "slot", "link", "failed", share=share, packet="first_packet", resent=pl.col("transmission") > 1
        )

    def describe_action(self, action: int, packet: int | None) -> str:
        if packet is None:
            return "end the slot"
        if action >= FIRST_EXACT_ACTION:
            return f"grant {packet} at CQI {action // 100 % 100} on {action % 100} groups"
        if (index := (action - 1) % (len(self._offsets) + 1)) == len(self._offsets):
            return f"give up {packet}"
        return f"grant {packet} at its CQI" + (f" {self._offsets[index]:+}" if self._offsets[index] else "")
