"""A recording in memory, in the simulator's units."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from ns3sched.storage import write_atomically

Integers = NDArray[np.int64]

# Half of what ns-3's clock holds, which leaves room for the gap back to the first record.
CLOCK_LIMIT_NS = 2**62


def gaps_between(times_ns: Integers) -> Integers:
    """The gaps of records at these times. The first comes again one mean gap after the last."""
    count = max(len(times_ns) - 1, 1)
    return np.append(np.diff(times_ns), (int(times_ns[-1] - times_ns[0]) + count // 2) // count)


@dataclass(frozen=True, eq=False)
class Recording:
    """Packets (``size_bytes``, perhaps ``deadline_ns``) or a channel (one of the last three), as columns.

    :param name: the file's name, for messages
    :param gap_ns: from each record to the next; the last leads back to the first
    :param deadline_ns: from the packet's arrival
    """

    name: str
    gap_ns: Integers
    size_bytes: Integers | None = None
    deadline_ns: Integers | None = None
    rate_bps: Integers | None = None
    snr_mdb: Integers | None = None
    cqi: Integers | None = None

    def columns(self) -> dict[str, Integers]:
        """The arrays that this recording has, each named ``quantity_unit``."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def digest(self) -> str:
        """A digest of the contents."""
        return self._digest

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for name, values in self.columns().items():
            digest.update(name.encode() + values.astype("<i8").tobytes())
        return digest.hexdigest()

    def describe(self) -> str:
        """What was read, in the figures that show a wrong unit."""
        count, span_s = len(self.gap_ns), self.gap_ns.sum(dtype=float) / 1e9
        start = f"{self.name}, {count:,} records over {_figure(span_s)} s"
        if self.cqi is not None:
            return f"{start}, mean CQI {_figure(np.average(self.cqi, weights=self.gap_ns))}"
        if self.snr_mdb is not None:
            return f"{start}, mean SNR {_figure(np.average(self.snr_mdb / 1000, weights=self.gap_ns))} dB"
        if self.size_bytes is None:
            mean_bps = np.average(np.asarray(self.rate_bps, float), weights=self.gap_ns)
            return f"{start}, mean rate {_figure(mean_bps / 1e6)} Mbit/s"
        mbps = 8e-6 * self.size_bytes.sum(dtype=float) / span_s
        return f"{start}, {_figure(count / span_s)} packets/s, mean rate {_figure(mbps)} Mbit/s"

    def save(self, path: Path) -> None:
        """Write a table that reads back exactly."""

        write_atomically(path, pl.DataFrame(self.columns()).write_csv())

    def layout(self) -> dict[str, str]:
        """The keys beside ``file`` that read what :meth:`save` wrote."""
        return {name.partition("_")[0]: name for name in self.columns()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recording) and self.digest() == other.digest()


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
