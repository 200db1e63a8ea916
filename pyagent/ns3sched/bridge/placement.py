"""Where and how the kernel runs the simulators and the threads that talk to them."""

import contextlib
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter

lazy import psutil


@contextlib.contextmanager
def without_preemption() -> Iterator[None]:
    """What this thread starts meanwhile keeps its share of time, but on waking pushes nobody off a core."""
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError):  # some sandboxes refuse, and it is only a hint
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


class TurnTaking:
    """Keeps a lone world's exchanges on one core wherever that is faster, which it finds out by trying.

    The agent, the simulator and a ZeroMQ thread of each only ever take turns. On many virtual machines,
    waking an idle core for each of them costs several times their work. On others, sharing a core costs more.

    :param threads: those that serve the exchange, besides the caller
    """

    TRIAL, BETWEEN_TRIALS = 48, 8192  # exchanges

    def __init__(self, threads: Sequence[int]) -> None:
        self._threads, self._cores = threads, os.sched_getaffinity(0)
        self._core: set[int] | None = None
        self._seconds: list[float] = []
        self._until_trial = 0 if len(self._cores) > 1 else math.inf

    def take_turn[Result](self, exchange: Callable[[], Result]) -> Result:
        """Run an exchange. The caller's own thread is confined only while it waits."""
        if self._until_trial > 0:
            self._until_trial -= 1
            return self._confined(exchange) if self._core else exchange()
        start = perf_counter()
        result = self._confined(exchange) if self._core else exchange()
        self._seconds.append(perf_counter() - start)
        if len(self._seconds) == self.TRIAL:
            self._switch()
        elif len(self._seconds) == 2 * self.TRIAL:
            if median(self._seconds[: self.TRIAL]) < median(self._seconds[self.TRIAL :]):
                self._switch()
            self._seconds, self._until_trial = [], self.BETWEEN_TRIALS
        return result

    def _confined[Result](self, exchange: Callable[[], Result]) -> Result:
        own = os.sched_getaffinity(0)
        try:
            _confine([0], own & (self._core or own) or own)
            return exchange()
        finally:
            _confine([0], own)

    def _switch(self) -> None:

        self._core = None if self._core else {psutil.Process(threading.get_native_id()).cpu_num()}
        _confine(self._threads, self._core or self._cores)


def threads_of(pid: int, named: str = "") -> set[int]:
    """A process's threads, or those whose names begin so."""
    threads = set()
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with contextlib.suppress(OSError):  # it has just ended
            if (task / "comm").read_bytes().startswith(named.encode()):
                threads.add(int(task.name))
    return threads


def _confine(threads: Sequence[int], cores: set[int]) -> None:
    with contextlib.suppress(OSError):  # some sandboxes refuse, and it is only a hint
        for thread in threads:
            os.sched_setaffinity(thread, cores)
