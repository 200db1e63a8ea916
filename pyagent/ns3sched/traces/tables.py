"""Read one policy's part of a trace a window at a time, so that memory doesn't follow its size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow.parquet as pq

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.traces.folder import Extents, Trace
from ns3sched.traces.parquet import CHANNEL_KEYS

ROWS_A_WINDOW = 3_000_000
NEVER = 2**63 - 1


@dataclass(frozen=True)
class Window:
    """Whole episodes, or consecutive packets of one long episode."""

    episodes: range
    packets: range


def one(number: int) -> range:
    """The range of one number."""
    return range(number, number + 1)


class PolicyTables:
    """One policy's rows. Arrow reads them, since Polars opens no file of 2³² rows or more."""

    def __init__(self, trace: Trace, policy: str) -> None:
        self.layout = trace.layout
        self.episodes = trace.episodes
        self._paths = trace.tables
        self._footers = {table: pq.read_metadata(path) for table, path in self._paths.items()}
        self._policy = policy
        self._extents = trace.extents or {
            table: list(_extents(each)) for table, each in self._footers.items()
        }
        rows = {table: footer.num_rows for table, footer in self._footers.items()}
        self.rows_a_packet: float = sum(rows.values()) / rows["packets"]
        self.channel_columns: list[str] = [
            name for name in self._footers["channel"].schema.names if name not in ("policy", *CHANNEL_KEYS)
        ]

    def rows(self, table: str, *columns: str, **within: range) -> pl.DataFrame:
        """Some columns, or all but the labels, of the rows whose other columns lie within these ranges."""
        return pl.concat(list(self._parts(table, columns, within))[::-1])

    def _parts(self, table: str, columns: Sequence[str], within: dict[str, range]) -> Iterator[pl.DataFrame]:
        """The rows of each row group in turn, the last group first, and then none."""
        footer, path = self._footers[table], self._paths[table]
        columns = columns or [name for name in footer.schema.names if name not in ("policy", "class")]
        read = list(dict.fromkeys([*columns, *within]))
        inside = [pl.col(name).is_between(span.start, span.stop, "left") for name, span in within.items()]
        groups = [
            [group]
            for group, known in enumerate(self._extents[table])
            if self._policy in known.get("policy", ())
            and all(
                span.start <= known[name][1] and known[name][0] < span.stop
                for name, span in within.items()
                if name in known
            )
        ]
        labels = ["outcome"] if table == "packets" else []
        with pq.ParquetFile(path, metadata=footer, read_dictionary=labels) as file:
            for group in [*reversed(groups), []]:
                yield pl.DataFrame(file.read_row_groups(group, read)).filter(inside).select(columns)

    def last_decision(self, episode: int, before_slot: int = NEVER) -> pl.DataFrame:
        """The row of an episode's last decision before a slot, if there is one."""
        for part in self._parts("decisions", (), {"episode": one(episode), "slot": range(before_slot)}):
            if len(part):
                break
        return part.top_k(1, by="decision")

    def windows(self) -> Iterator[Window]:
        """Cover every packet of every episode, in order, with windows of a bounded number of rows."""
        packets, size = self.layout.packets, max(1, int(ROWS_A_WINDOW / self.rows_a_packet))
        # An episode has under 2⁶³ / slot_ns slots, so the slots of a window's links can be numbered.
        together = max(1, min(size // packets, self.layout.slot_ns // self.layout.links))
        for episode in range(0, self.episodes, together):
            episodes = range(episode, min(episode + together, self.episodes))
            for packet in range(0, packets, size):
                yield Window(episodes, range(packet, min(packet + size, packets)))

    def packets(self, window: Window) -> pl.DataFrame:
        """The window's packets in order, each ``outcome`` as its index in ``OUTCOMES``."""
        rows = self.rows("packets", episode=window.episodes, packet=window.packets)
        outcome = pl.col("outcome").cast(pl.Enum(OUTCOMES)).to_physical()
        return rows.with_columns(outcome).sort("episode", "packet")

    def channel(self, episodes: range, slots: range, *values: str) -> pl.DataFrame:
        """The channel in some slots of some episodes. Every link has a row for the first of them."""
        columns = ("episode", "link", "slot", *values)
        # The first slot's value is that of the link's last row up to it, which may lie far back.
        lookback = 1024
        while True:
            reach = range(max(slots.start - lookback, 0), slots.stop)
            rows = self.rows("channel", *columns, episode=episodes, slot=reach)
            earlier = rows.filter(pl.col("slot") <= slots.start)
            first = earlier.sort("slot").unique(["episode", "link"], keep="last")
            if len(first) == len(episodes) * self.layout.links or reach.start == 0:
                break
            lookback *= 32
        first = first.with_columns(slot=pl.lit(slots.start, pl.Int64))
        return pl.concat([first, rows.filter(pl.col("slot") > slots.start)])


def _extents(footer: pq.FileMetaData) -> Iterator[Extents]:
    for index in range(footer.num_row_groups):
        chunks = map(footer.row_group(index).column, range(footer.num_columns))
        known = {chunk.path_in_schema: chunk.statistics for chunk in chunks if chunk.is_stats_set}
        yield {name: (each.min, each.max) for name, each in known.items() if each.has_min_max}
