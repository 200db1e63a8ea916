"""One step of many worlds, unpacked from the simulators' replies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.errors import SimulatorError

OUTCOMES = ("on_time", "late", "expired", "overflow")

FINISHED = np.dtype(
    [(name, "<i8") for name in ("world", "episode", "offered", *OUTCOMES, "decisions", "reward")]
)
"""An episode's totals."""

_STATUS = np.dtype(
    [("elapsed_slots", "<i8"), ("reward", "<f4"), ("rows", "<u4"), ("terminated", "?"), ("active", "?")],
    align=True,
)
_NONE_FINISHED = np.zeros(0, FINISHED)


@dataclass(frozen=True)
class Wait:
    """A decision made while the watched packet was queued.

    :param packets: what each of the ``allowed`` actions sends or routes, or -1
    """

    decision: int
    slot: int
    action: int
    allowed: tuple[int, ...]
    packets: tuple[int, ...]


@dataclass(frozen=True)
class Watched:
    """What became of the watched packet in one world. ``outcome`` is an index of :data:`OUTCOMES`."""

    world: int
    outcome: int
    end_ns: int
    waits: tuple[Wait, ...]


class Batch:
    """A step's results, in new arrays with a row for each world.

    Observations and masks belong to the next decision; the rest to the step just taken. While a baseline
    decides, observations, masks and counterfactual rewards have no columns.
    """

    def __init__(self, layout: Layout, count: int, *, observed: bool) -> None:
        self._layout = layout
        self._observed = observed
        self.observations = np.zeros((count, layout.size * observed), np.float32)
        self.masks = np.empty((count, layout.actions * observed), bool)
        self.counterfactual_rewards = np.empty(self.masks.shape, np.float32)
        self.rewards = np.empty(count, np.float32)
        self.terminated = np.empty(count, bool)
        self.elapsed_slots = np.empty(count, np.int64)
        self.active = np.empty(count, bool)
        self.finished = _NONE_FINISHED
        self.trace: list[tuple[str, dict[str, np.ndarray]]] = []
        self.watched: list[Watched] = []

    def fill(self, worlds: slice, message: Any) -> None:
        """Take in the reply of the simulator that holds these worlds."""
        try:
            statuses = np.frombuffer(message.statuses, _STATUS).reshape(worlds.stop - worlds.start)
            self.rewards[worlds] = statuses["reward"]
            self.terminated[worlds] = statuses["terminated"]
            self.elapsed_slots[worlds] = statuses["elapsed_slots"]
            self.active[worlds] = statuses["active"]
            if self._observed:
                self._fill_decisions(worlds, message, statuses["rows"])
            if message.finished:
                self._add_finished(worlds.start, message)
            for table in message.trace:
                columns = {column.name: np.frombuffer(column.data, column.dtype) for column in table.columns}
                self.trace.append((table.name, columns))
        except (ValueError, TypeError) as error:
            raise SimulatorError(f"the simulator sent a malformed batch: {error}") from error

    def _fill_decisions(self, worlds: slice, message: Any, rows_used: np.ndarray) -> None:
        layout = self._layout
        count = len(rows_used)
        observations = self.observations[worlds]
        headers = np.frombuffer(message.headers, "<f4")
        layout.header(observations)[:] = headers.reshape(count, len(layout.header_fields))
        rows = np.frombuffer(message.rows, "<f4").reshape(-1, len(layout.row_fields))
        layout.table(observations)[np.arange(layout.rows) < rows_used[:, None]] = rows
        self.masks[worlds] = np.frombuffer(message.masks, bool).reshape(count, layout.actions)
        counterfactuals = np.frombuffer(message.counterfactual_rewards, "<f4")
        self.counterfactual_rewards[worlds] = counterfactuals.reshape(count, layout.actions)

    def _add_finished(self, first_world: int, message: Any) -> None:
        finished = np.frombuffer(message.finished, FINISHED).copy()
        finished["world"] += first_world
        self.finished = np.concatenate([self.finished, finished]) if len(self.finished) else finished
        for watched in message.watched:
            waits = tuple(
                Wait(wait.decision, wait.slot, wait.action, tuple(wait.allowed), tuple(wait.packets))
                for wait in watched.waits
            )
            self.watched.append(Watched(first_world + watched.world, watched.outcome, watched.end_ns, waits))
