"""One step of many worlds, unpacked from the simulators' replies."""

import functools
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.errors import SimulatorError

OUTCOMES = ("on_time", "late", "expired", "overflow")
COUNTS = ("offered", *OUTCOMES)

FINISHED = np.dtype(
    [*((name, "<i8") for name in ("world", "episode", *COUNTS, "decisions")), ("reward", "<f8")]
)
"""An episode's totals."""

TALLY = np.dtype([("settled", "<i8"), ("missed", "<i8")])
"""The packets that got an outcome, and those of them that were not on time."""

_STATUS = np.dtype(
    [
        ("elapsed_slots", "<i8"),
        ("reward", "<f4"),
        ("rows", "<u4"),
        ("terminated", "?"),
        ("active", "?"),
        ("action", "<u4"),
    ],
    align=True,
)
_FLOAT = np.dtype("<f4")
_ONE_STATUS = struct.Struct("<qfI??6x")
_NONE_FINISHED = np.zeros(0, FINISHED)
_NO_TALLIES = np.zeros((0, 0), TALLY)

# Once glibc has freed a block this large, it keeps a step's arrays for the next step. Until then it hands
# them back to the kernel, and a fifth of a step goes on page faults.
np.empty(2**24, np.uint8)


@dataclass(frozen=True)
class Wait:
    """A watched decision.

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
    """A step's results, in new arrays with an entry for each world.

    Observations and masks belong to the next decision; the rest to the step just taken. Observations come as
    ``headers``, and the ``rows`` in use, of which each world has ``row_counts``. While the simulator decides,
    headers and masks have no columns, and counterfactual rewards have none unless they were asked for.

    :param replies: each simulator's worlds, and its message
    :ivar settled: by world and class, the packets that got an outcome, of which ``missed`` were not on time
    :ivar actions: what the adviser would do next, or what an exploration did
    :ivar finished_links: a ``TALLY`` for each entry of ``finished`` and each link
    """

    def __init__(self, layout: Layout, replies: Sequence[tuple[slice, Any]], plan: Any) -> None:
        self._layout = layout
        self._observed = observed = is_observed(plan)
        self.finished, self.finished_links = _NONE_FINISHED, _NO_TALLIES
        self.trace: list[tuple[str, dict[str, np.ndarray]]] = []
        self.watched: list[Watched] = []

        def joined(field: str, dtype: Any, *shape: int) -> np.ndarray:
            parts = [getattr(message, field) for _, message in replies]
            return np.frombuffer(bytearray().join(parts), dtype).reshape(shape)

        try:
            count = replies[-1][0].stop
            statuses = joined("statuses", _STATUS, count)
            self.rewards, self.terminated = statuses["reward"].copy(), statuses["terminated"].copy()
            self.elapsed_slots, self.active = statuses["elapsed_slots"].copy(), statuses["active"].copy()
            self.actions = statuses["action"]
            tallies = joined("tallies", TALLY, count, len(layout.classes))
            self.settled, self.missed = tallies["settled"], tallies["missed"]
            self.row_counts = statuses["rows"].astype(np.int64)
            self.headers = joined("headers", _FLOAT, count, len(layout.header_fields) * observed)
            self.rows = joined("rows", _FLOAT, int(self.row_counts.sum()), len(layout.row_fields))
            self.masks = joined("masks", bool, count, layout.actions * observed)
            imagined = layout.actions * (observed and plan.counterfactuals)
            self.counterfactual_rewards = joined("counterfactual_rewards", _FLOAT, count, imagined)
            self._deepest = int(self.row_counts.max())
            if self._deepest > layout.rows:
                raise ValueError("more rows than the layout has")
            for worlds, message in replies:
                if message.finished:
                    self._add_finished(worlds, message)
                for table in message.trace:
                    columns = {each.name: np.frombuffer(each.data, each.dtype) for each in table.columns}
                    self.trace.append((table.name, columns))
            if len(self.finished):
                self.finished_links = joined("finished_tallies", TALLY, len(self.finished), layout.links)
        except (ValueError, TypeError, IndexError) as error:
            raise _malformed(error) from error

    @functools.cached_property
    def observations(self) -> np.ndarray:
        """Each world's header and rows side by side, padded with zeros."""
        layout = self._layout
        observations = np.zeros((len(self.headers), layout.size * self._observed), np.float32)
        if self._observed:
            # Whole headers and rows as single opaque items: NumPy copies those several times faster.
            header = _opaque(len(layout.header_fields))
            layout.header(observations).view(header)[:] = self.headers.view(header)
        if self._deepest:
            row = _opaque(len(layout.row_fields))
            table = observations[:, len(layout.header_fields) :].view(row)[:, : self._deepest]
            table[np.arange(self._deepest) < self.row_counts[:, None]] = self.rows.view(row)[:, 0]
        return observations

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

    def __init__(self, layout: Layout, message: Any) -> None:
        try:
            self.elapsed_slots, self.reward, rows, self.terminated, _ = _ONE_STATUS.unpack(message.statuses)
            filled = bytearray(message.headers + message.rows)
            self.mask = np.frombuffer(bytearray(message.masks), bool)
            self.counterfactual_rewards = np.frombuffer(bytearray(message.counterfactual_rewards), _FLOAT)
            self.missed = np.frombuffer(bytearray(message.tallies), np.int64)[1::2]
            if not (
                len(filled) == 4 * (len(layout.header_fields) + rows * len(layout.row_fields))
                and rows <= layout.rows
                and len(self.missed) == len(layout.classes)
                and len(self.mask) == len(self.counterfactual_rewards) == layout.actions
            ):
                raise ValueError("its arrays do not fit the layout")
            self.observation = np.frombuffer(filled.ljust(4 * layout.size, b"\0"), _FLOAT)
            if self.terminated:
                self.finished = np.frombuffer(message.finished, FINISHED, 1)
        except (ValueError, struct.error) as error:
            raise _malformed(error) from error


def is_observed(plan: Any) -> bool:
    """Whether Python decides under this ``Start`` message, and so gets observations."""
    return not (plan.baseline or plan.HasField("trained"))


@functools.cache
def _opaque(floats: int) -> np.dtype[np.void]:
    return np.dtype((np.void, 4 * floats))


def _malformed(error: Exception) -> SimulatorError:
    return SimulatorError(f"the simulator sent a malformed batch: {error}")
