"""Read one policy's part of a trace a window at a time, so that memory doesn't follow its size."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.bridge.layout import Layout
from ns3sched.traces.folder import Trace

ROWS_A_WINDOW = 3_000_000


@dataclass(frozen=True)
class Window:
    """Whole episodes, or consecutive packets of one long episode."""

    episodes: range
    packets: range


class PolicyTables:
    """One policy's rows. Polars skips the row groups that lie outside a window."""

    def __init__(self, trace: Trace, policy: str) -> None:
        self.layout = trace.layout
        self.links = link_count(trace.layout)
        self.episodes = trace.episodes
        scans = {name: pl.scan_parquet(path.resolve(), glob=False) for name, path in trace.tables.items()}
        self._tables = {name: scan.filter(pl.col("policy") == policy) for name, scan in scans.items()}
        rows = {name: scan.select(pl.len()).collect().item() for name, scan in scans.items()}
        self.rows_a_packet: float = sum(rows.values()) / rows["packets"]

    def windows(self) -> Iterator[Window]:
        """Cover every packet of every episode, in order, with windows of a bounded number of rows."""
        packets, size = self.layout.packets, max(1, int(ROWS_A_WINDOW / self.rows_a_packet))
        together = max(1, size // packets)
        for episode in range(0, self.episodes, together):
            episodes = range(episode, min(episode + together, self.episodes))
            for packet in range(0, packets, size):
                yield Window(episodes, range(packet, min(packet + size, packets)))

    def packets(self, window: Window) -> pl.DataFrame:
        """The window's packets in order, each ``outcome`` as its index in ``OUTCOMES``."""
        return (
            self._within("packets", window)
            .filter(_is_in("packet", window.packets))
            .select(
                pl.col("episode", "packet", "link", "size_bytes").cast(pl.Int64),
                pl.col("arrival_ns", "deadline_ns", "start_ns", "end_ns"),
                pl.col("outcome").cast(pl.Enum(OUTCOMES)).to_physical(),
            )
            .collect()
            .sort("episode", "packet")
        )

    def transmissions(self, window: Window, from_ns: int, to_ns: int) -> pl.DataFrame:
        """Every packet of the window's episodes that was on the air between two times."""
        return (
            self._within("packets", window)
            .filter(pl.col("end_ns") > from_ns, pl.col("start_ns") <= to_ns)
            .select("episode", "start_ns", "end_ns")
            .collect()
        )

    def decisions(self, window: Window, slots: range) -> pl.DataFrame:
        """The actions taken in some slots of the window's episodes."""
        rows = self._within("decisions", window).filter(_is_in("slot", slots))
        return rows.select("episode", "slot", "action").collect()

    def channel(self, window: Window, slots: range, *values: str) -> pl.DataFrame:
        """The channel in some slots of the window's episodes. Every link has a row for the first of them."""
        rows = self._within("channel", window).select("episode", "link", "slot", *values)
        # The first slot's value is that of the link's last row up to it, which may lie far back.
        lookback = 1024
        while True:
            earlier = rows.filter(pl.col("slot").is_between(slots.start - lookback, slots.start)).collect()
            first = earlier.sort("slot").unique(["episode", "link"], keep="last")
            if len(first) == len(window.episodes) * self.links or lookback >= slots.start:
                break
            lookback *= 32
        first = first.with_columns(slot=pl.lit(slots.start, first["slot"].dtype))
        return pl.concat([first, rows.filter(_is_in("slot", slots[1:])).collect()])

    def _within(self, table: str, window: Window) -> pl.LazyFrame:
        return self._tables[table].filter(_is_in("episode", window.episodes))


def link_count(layout: Layout) -> int:
    """The number of users, or of streams."""
    return layout.constants["good_bps" if layout.model == "downlink" else "split_bits"].shape[-1]


def _is_in(column: str, numbers: range) -> pl.Expr:
    return pl.col(column).is_between(numbers.start, numbers.stop, closed="left")
