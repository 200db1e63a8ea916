"""Playing a recorded episode again, as it was or with one action changed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ns3sched.bridge.batch import OUTCOMES, Batch, Wait
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError
from ns3sched.progress import progress_bar
from ns3sched.traces.folder import Trace

Act = str | Callable[[np.ndarray, np.ndarray], Any]
Intervention = tuple[int, int]  # a decision's index, and the action to take there

_MOST_WORLDS = 1024
_MOST_NUMBERS = 2**19  # observations, masks and users, over all worlds: large scenarios get fewer worlds
_COMPARED = {
    "decisions": ["decision", "slot", "action"],
    "packets": ["packet", "link", "size_bytes", "arrival_ns", "deadline_ns", "end_ns"],
}


class Ending(NamedTuple):
    """The watched packet's outcome and its time, and the episode's misses."""

    outcome: str
    end_ns: int
    misses: int


@dataclass(frozen=True)
class Replay:
    """One policy's episode in a trace, with a packet to watch."""

    trace: Trace
    policy: str
    act: Act
    episode: int
    packet: int
    worlds_options: dict[str, Any]

    def recorded(self, table: str) -> pl.DataFrame:
        """The episode's rows of ``packets`` or ``decisions``, in order."""
        rows = pl.scan_parquet(self.trace.tables[table], glob=False)
        return rows.filter(policy=self.policy, episode=self.episode).sort(_COMPARED[table][0]).collect()

    def verify(self, recorded: dict[str, pl.DataFrame]) -> tuple[Wait, ...]:
        """Check that the episode plays out as recorded, and return the decisions that the packet met."""
        with Worlds(self.trace.scenario, 1, **self.worlds_options) as worlds:
            batches = [
                batch for batch in self._play(worlds, [None], trace=True) if batch.trace or batch.watched
            ]
        for table, names in _COMPARED.items():
            chunks = [columns for batch in batches for name, columns in batch.trace if name == table]
            replayed = pl.DataFrame(
                {name: np.concatenate([chunk[name] for chunk in chunks]) for name in names}
            )
            both = pl.concat([replayed.cast(pl.Int64), recorded[table].select(names)])
            if len(unmatched := both.filter(both.is_unique())):
                raise self.divergence(f"at {names[0]} {unmatched[names[0]].min()!r}")
        return batches[-1].watched[0].waits

    def intervene(
        self, plan: Sequence[Intervention], decisions: int, *, progress: bool
    ) -> dict[Intervention, Ending]:
        """Play the episode once for each intervention, side by side.

        :param decisions: the recorded episode's, by which the progress bar goes
        """
        endings: dict[Intervention, Ending] = {}
        if not plan:
            return endings
        layout = self.trace.layout
        room = _MOST_NUMBERS // (layout.size + layout.actions + len(layout.constants.get("good_bps", ())))
        rounds = -(-len(plan) // min(_MOST_WORLDS, max(room, 1)))
        count = -(-len(plan) // rounds)
        with (
            Worlds(self.trace.scenario, count, **self.worlds_options) as worlds,
            progress_bar("alternatives", len(plan), "replays", show=progress) as bar,
        ):
            for first in range(0, len(plan), count):
                # The last round overlaps the one before it rather than leave worlds without a task.
                share = plan[min(first, len(plan) - count) :][:count]
                for step, batch in enumerate(self._play(worlds, share)):
                    for watched, totals in zip(batch.watched, batch.finished, strict=True):
                        misses = int(totals["offered"] - totals["on_time"])
                        endings[share[watched.world]] = Ending(
                            OUTCOMES[watched.outcome], watched.end_ns, misses
                        )
                    # Under a Python policy all replays end at about the same step.
                    underway = 0 if isinstance(self.act, str) else first + count * step // decisions
                    bar.update(min(max(len(endings), underway, bar.n), len(plan)) - bar.n)
        return endings

    def divergence(self, where: str) -> UserError:
        """The refusal of a replay that is not the recorded episode."""
        return UserError(
            f"replaying {self.policy} departs from the recorded episode {self.episode} {where}: the policy "
            "or the simulator has changed since the run, or the policy draws random numbers or keeps state"
        )

    def _play(
        self, worlds: Worlds, interventions: Sequence[Intervention | None], trace: bool = False
    ) -> Iterator[Batch]:
        return worlds.play(
            self.act,
            self.trace.seed,
            self.trace.pool,
            first_episode=self.episode,
            watch_packet=self.packet,
            interventions=interventions,
            trace=trace,
        )
