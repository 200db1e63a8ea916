"""What all measurements share: the amount of work, repeats, the cores, and timing a whole command."""

import gc
import os
import shutil
import sys
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ns3sched.bridge.process import SimulatorProcess
from ns3sched.errors import UserError

DOWNLINK = "downlink-busy"
STREAMS = "streams-busy"
PACKETS_AN_EPISODE = 1000
MANY_USERS = {"users.0.count": 64, "load": 4 / 64}

# A child's peak memory starts from its parent's, so the parent that measures it must be small.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss * 1024 / 1e6}")
sys.exit(status != 0)
"""

Rows = Iterator[tuple[str, float, str]]
"""Each has a label, a value and a unit. A label tells of the full work, whatever the scale."""


@dataclass
class Bench:
    folder: Path
    scale: float
    peer_rates: dict[str, tuple[float, float]] = field(default_factory=dict)  # on all cores, and on one

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))


class Cost(NamedTuple):
    """A command's wall time, start-up included, and the peak resident memory of its largest process."""

    seconds: float
    megabytes: float


def median(measure: Callable[[], Any], longest_s: float = 2.0) -> Any:
    """Of three tries, or of one if that was slow. A try gives a number, or a list of them."""
    start = time.perf_counter()
    results = [measure()]
    if time.perf_counter() - start <= longest_s:
        results += [measure(), measure()]
    return np.median(results, axis=0).tolist()


def median_seconds(work: Callable[[], object], calls: int = 1) -> float:
    """The time of one call, from loops of ``calls``."""
    return median(lambda: timeit.timeit(work, gc.enable, number=calls)) / calls


def time_command(*arguments: object, writes: Path | None = None) -> Cost:
    """Run ``ns3sched`` as a user would. ``writes`` is its last argument: a folder, emptied for each try."""
    words = ["ns3sched", *map(str, arguments), *([str(writes)] if writes else [])]

    def measure() -> list[float]:
        if writes:
            shutil.rmtree(writes, ignore_errors=True)
        line = last_line([sys.executable, "-S", "-c", _STOPWATCH, "-m", *words], " ".join(words))
        return [float(word) for word in line.split()]

    return Cost(*median(measure))


def last_line(command: Sequence[str], name: str) -> str:
    """Run a command that cannot outlive the benchmark, and return the last line that it printed."""
    process = SimulatorProcess(command)
    try:
        if process.exit_status() != 0:
            raise UserError(f"`{name}` failed{process.describe_output()}")
        return process.output.rpartition("\n")[2]
    finally:
        process.stop()


@contextmanager
def one_core() -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
