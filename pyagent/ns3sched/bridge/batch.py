"""One step of many worlds, unpacked from the simulators' replies."""

import functools
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.errors import SimulatorError

OUTCOMES = ("on_time", "late", "expired", "overflow")
COUNTS = ("offered", *OUTCOMES)

FINISHED = np.dtype([(name, "<i8") for name in ("world", "episode", *COUNTS, "decisions", "reward")])
"""An episode's totals."""

_STATUS = np.dtype(
    [("elapsed_slots", "<i8"), ("reward", "<f4"), ("rows", "<u4"), ("terminated", "?"), ("active", "?")],
    align=True,
)
_FLOAT = np.dtype("<f4")
_ONE_STATUS = struct.Struct("<qfI??6x")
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
                self._add_finished(worlds, message)
            for table in message.trace:
                columns = {column.name: np.frombuffer(column.data, column.dtype) for column in table.columns}
                self.trace.append((table.name, columns))
        except (ValueError, TypeError, IndexError) as error:
            raise _malformed(error) from error

    def _fill_decisions(self, worlds: slice, message: Any, rows_used: np.ndarray) -> None:
        layout = self._layout
        count = len(rows_used)
        observations = self.observations[worlds]
        # Whole headers and rows as single opaque items: NumPy copies those several times faster.
        header, row = _opaque(len(layout.header_fields)), _opaque(len(layout.row_fields))
        layout.header(observations).view(header)[:] = np.frombuffer(message.headers, header).reshape(count, 1)
        deepest = min(int(rows_used.max()), layout.rows)
        table = observations[:, len(layout.header_fields) :].view(row)[:, :deepest]
        rows = np.frombuffer(message.rows, row)
        used = np.arange(deepest, dtype=np.uint32) < rows_used[:, None]
        table[used] = rows.reshape(np.count_nonzero(used))
        self.masks[worlds] = np.frombuffer(message.masks, bool).reshape(count, layout.actions)
        counterfactuals = np.frombuffer(message.counterfactual_rewards, _FLOAT)
        self.counterfactual_rewards[worlds] = counterfactuals.reshape(count, layout.actions)

    def _add_finished(self, worlds: slice, message: Any) -> None:
        finished = np.frombuffer(message.finished, FINISHED).copy()
        if not np.all((finished["world"] >= 0) & (finished["world"] < worlds.stop - worlds.start)):
            raise ValueError("an episode of a world that it does not hold")
        finished["world"] += worlds.start
        self.finished = np.concatenate([self.finished, finished]) if len(self.finished) else finished
        for watched in message.watched:
            waits = tuple(
                Wait(wait.decision, wait.slot, wait.action, tuple(wait.allowed), tuple(wait.packets))
                for wait in watched.waits
            )
            self.watched.append(Watched(worlds.start + watched.world, watched.outcome, watched.end_ns, waits))


class SingleStep:
    """A lone world's step: a :class:`Batch` without its first axis, in new arrays."""

    finished = _NONE_FINISHED

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def fill(self, worlds: slice, message: Any) -> None:
        """Take in the simulator's reply."""
        layout = self._layout
        try:
            self.elapsed_slots, self.reward, rows, self.terminated, _ = _ONE_STATUS.unpack(message.statuses)
            filled = bytearray(message.headers + message.rows)
            self.mask = np.frombuffer(bytearray(message.masks), bool)
            self.counterfactual_rewards = np.frombuffer(bytearray(message.counterfactual_rewards), _FLOAT)
            if not (
                len(filled) == 4 * (len(layout.header_fields) + rows * len(layout.row_fields))
                and rows <= layout.rows
                and len(self.mask) == len(self.counterfactual_rewards) == layout.actions
            ):
                raise ValueError("its arrays do not fit the layout")
            self.observation = np.frombuffer(filled.ljust(4 * layout.size, b"\0"), _FLOAT)
            if self.terminated:
                self.finished = np.frombuffer(message.finished, FINISHED, 1)
        except (ValueError, struct.error) as error:
            raise _malformed(error) from error


@functools.cache
def _opaque(floats: int) -> np.dtype[np.void]:
    return np.dtype((np.void, 4 * floats))


def _malformed(error: Exception) -> SimulatorError:
    return SimulatorError(f"the simulator sent a malformed batch: {error}")
