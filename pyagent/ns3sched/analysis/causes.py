"""Why each missed packet missed. Every miss has exactly one of its model's causes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.traces.tables import PolicyTables, Window
lazy from ns3sched.models.plain.analysis import Analysis

ON_TIME = -1


class Cause(NamedTuple):
    """A cause's key in JSON, and its definition for the report."""

    key: str
    definition: str


OVERFLOW: Cause = Cause("overflow", "Its buffer was full when it arrived.")


def find_causes(
    analysis: Analysis, tables: PolicyTables, window: Window, packets: pl.DataFrame
) -> np.ndarray:
    """For each of the window's packets an index into the model's causes, or ``ON_TIME``."""
    slot_ns, outcomes = tables.layout.slot_ns, packets["outcome"].to_numpy()
    causes = np.full(len(packets), ON_TIME, np.int8)
    if OVERFLOW in analysis.causes:
        causes[outcomes == OUTCOMES.index("overflow")] = analysis.causes.index(OVERFLOW)
    waited = np.isin(outcomes, [OUTCOMES.index("late"), OUTCOMES.index("expired")])
    if waited.any():
        missed = packets.filter(waited)
        first = int(missed["arrival_ns"].to_numpy().min()) // slot_ns
        last = int(missed["deadline_ns"].to_numpy().max()) // slot_ns
        causes[waited] = analysis.find_causes(tables, Clock(window.episodes, range(first, last + 1)), missed)
    return causes


@dataclass(frozen=True)
class Clock:
    """Lays some slots of some episodes end to end as *ticks*, so that one sorted search serves them all."""

    episodes: range
    slots: range

    @property
    def length(self) -> int:
        """The number of ticks."""
        return len(self.episodes) * len(self.slots)

    def origin(self, rows: pl.DataFrame) -> np.ndarray:
        """What to add to a slot of each row's episode to get its tick."""
        return (rows["episode"].to_numpy() - self.episodes.start) * len(self.slots) - self.slots.start

    def channel(self, tables: PolicyTables, value: str) -> tuple[np.ndarray, np.ndarray]:
        """Sorted ticks, the links end to end as well, and the channel's value from each one on."""
        rows = tables.channel(self.episodes, self.slots, value)
        ticks = rows["link"].to_numpy() * self.length + self.origin(rows) + rows["slot"].to_numpy()
        order = np.argsort(ticks)
        return ticks[order], rows[value].to_numpy()[order]
