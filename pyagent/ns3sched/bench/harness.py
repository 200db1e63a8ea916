"""What all measurements share: the amount of work, the cores, and timing a whole command."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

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
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(status != 0)
"""


@dataclass
class Harness:
    """:param scale: the share of the full work to do
    :param peer_commands: by peer's name, the shell command that prints its decisions a second
    """

    folder: Path
    scale: float = 1.0
    peer_commands: dict[str, str] = field(default_factory=dict)
    peer_rates: dict[tuple[str, bool], float] = field(default_factory=dict)  # by (name, on one core)

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))


@dataclass(frozen=True)
class Cost:
    """A command's wall time, start-up included, and the peak resident memory of its largest process."""

    seconds: float
    megabytes: float


@contextmanager
def one_core(confine: bool = True) -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)} if confine else cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def time_command(*arguments: object) -> Cost:
    """Run ``ns3sched`` with these arguments, as a user would."""
    words = ["-m", "ns3sched", *map(str, arguments)]
    seconds, kibibytes = last_line(
        [sys.executable, "-S", "-c", _STOPWATCH, *words], " ".join(words[1:])
    ).split()
    return Cost(float(seconds), int(kibibytes) * 1024 / 1e6)


def last_line(command: Sequence[str], name: str) -> str:
    """Run a command that cannot outlive the benchmark, and return the last line that it printed."""
    process = SimulatorProcess(command)
    try:
        if process.exit_status() != 0:
            raise UserError(f"`{name}` failed{process.describe_output()}")
        return process.output.rpartition("\n")[2]
    finally:
        process.stop()
