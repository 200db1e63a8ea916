"""Playing a recorded episode again, as it was or with one action changed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ns3sched.bridge.batch import OUTCOMES, Batch, Wait
from ns3sched.bridge.worlds import Worlds
from ns3sched.cores import usable_cores
from ns3sched.errors import UserError
from ns3sched.progress import progress_bar
from ns3sched.traces.folder import Trace
from ns3sched.traces.parquet import Columns
from ns3sched.traces.tables import PolicyTables, one

Intervention = tuple[int, int]  # a decision's index, and the action to take there

# The share of an agent's decisions in which rounding may break a near tie another way.
_NEAR_TIES = 1e-5
_COMPARED = {
    "decisions": ["decision", "slot", "action"],
    "packets": ["packet", "link", "size_bytes", "arrival_ns", "deadline_ns", "end_ns"],
}


class Ending(NamedTuple):
    """The watched packet's outcome and its time, and the episode's misses by class."""

    outcome: str
    end_ns: int
    misses: tuple[int, ...]


@dataclass(frozen=True)
class _Departure:
    where: str
    pin: Intervention | None = None  # the recorded action there


@dataclass(frozen=True)
class Replay:
    """One policy's episode in a trace, with a packet to watch.

    :param act: the policy, as ``Worlds.play`` takes it
    :param decisions: how many the recorded episode has
    :param pins: the recorded actions that are taken in place of the policy's
    """

    trace: Trace
    policy: str
    tables: PolicyTables
    act: Any
    episode: int
    packet: int
    decisions: int
    progress: bool
    worlds_options: dict[str, Any]
    pins: list[Intervention] = field(default_factory=list)

    def verify(self, watched: Sequence[int], *, near_ties: bool) -> tuple[Wait, ...]:
        """Check that the episode plays out as recorded, and describe the watched decisions.

        :param near_ties: pin the few departures that rounding can explain, rather than refuse them
        """
        expected = self.decisions * _NEAR_TIES
        most_pins = int(1 + 2 * expected + 10 * math.sqrt(expected)) if near_ties else 0
        with Worlds(self.trace.scenario, 1, **self.worlds_options) as worlds:
            while isinstance(found := self._follow(worlds, watched), _Departure):
                if found.pin is None or found.pin in self.pins or len(self.pins) == most_pins:
                    raise self._divergence(found.where)
                self.pins.append(found.pin)
        return found

    def _follow(self, worlds: Worlds, watched: Sequence[int]) -> tuple[Wait, ...] | _Departure:
        """Compare the replay's rows as they come, in ever larger lots, so that a departure shows soon."""
        chunks: dict[str, list[Columns]] = {table: [] for table in _COMPARED}
        rows, lot = 0, 2**12
        total = self.decisions + self.trace.layout.packets
        with progress_bar("checking the replay", total, "rows", show=self.progress) as bar:
            for batch in self._play(worlds, [None], trace=True, watch_decisions=watched):
                for table, columns in batch.trace:
                    if table in chunks and len(columns["episode"]):
                        chunks[table].append(columns)
                        rows += len(columns["episode"])
                if rows >= lot or batch.watched:
                    for table in _COMPARED:
                        if chunks[table] and (departure := self._compare(table, chunks[table])):
                            return departure
                        chunks[table] = []
                    bar.update(rows)
                    rows, lot = 0, min(2 * lot, 2**19)
        if batch.finished["decisions"][0] != self.decisions:
            return _Departure("at its end")
        return batch.watched[0].waits

    def _compare(self, table: str, chunks: list[Columns]) -> _Departure | None:
        key, *_ = names = _COMPARED[table]
        columns = {name: np.concatenate([chunk[name] for chunk in chunks], dtype=np.int64) for name in names}
        within = {key: range(columns[key].min(), columns[key].max() + 1)}
        recorded = self.tables.rows(table, *names, episode=one(self.episode), **within)
        first = pl.DataFrame(columns).join(recorded, on=names, how="anti")[key].min()
        if first is None:
            return None
        pins = recorded.filter(decision=first).select(key, "action").rows() if table == "decisions" else []
        return _Departure(f"at {key} {first!r}", *pins)

    def intervene(
        self, plan: Sequence[Intervention], actual: Ending, most_worlds: int
    ) -> dict[Intervention | None, Ending]:
        """Play the episode once for each intervention, side by side."""
        # An unchanged replay runs beside the others as a control, against policies that mix their worlds.
        tasks = [*plan, None]
        rounds = math.ceil(len(tasks) / most_worlds)
        count = math.ceil(len(tasks) / rounds)
        options = {"processes": None if callable(self.act) else usable_cores(), **self.worlds_options}
        endings = {}
        with (
            Worlds(self.trace.scenario, count, **options) as worlds,
            progress_bar("alternatives", len(tasks), "replays", show=self.progress) as bar,
        ):
            for first in range(0, len(tasks), count):
                # The last round overlaps the one before it rather than leave worlds without a task.
                start = min(first, len(tasks) - count)
                share = tasks[start : start + count]
                for step, batch in enumerate(self._play(worlds, share)):
                    for watched, links in zip(batch.watched, batch.finished_links["missed"], strict=True):
                        misses = tuple(np.bincount(worlds.layout.link_classes, links).astype(int).tolist())
                        ending = Ending(OUTCOMES[watched.outcome], watched.end_ns, misses)
                        endings[share[watched.world]] = ending
                    # Under a Python policy all replays end at about the same step.
                    underway = first + count * step // self.decisions if callable(self.act) else 0
                    bar.update(min(max(len(endings), underway, bar.n), len(tasks)) - bar.n)
        if endings[None] != actual:
            raise self._divergence("when played beside others")
        return endings

    def _divergence(self, where: str) -> UserError:
        return UserError(
            f"replaying {self.policy} departs from the recorded episode {self.episode} {where}: the policy "
            "or the simulator has changed since the run, or the policy draws random numbers or keeps state "
            "outside its memory"
        )

    def _play(
        self, worlds: Worlds, interventions: Sequence[Intervention | None], **options: Any
    ) -> Iterator[Batch]:
        return worlds.play(
            self.act,
            self.trace.seed,
            self.trace.pool,
            first_episode=self.episode,
            watch_packet=self.packet,
            interventions=interventions,
            pins=self.pins,
            **options,
        )
