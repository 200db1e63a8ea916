"""Traces of format 1. They have no checksums, so their tables are held to the rules that every run obeys."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.bridge.layout import TrafficClass
from ns3sched.errors import UserError
from ns3sched.traces.folder import MANIFEST, TABLES, Trace, described_trace, table_file
from ns3sched.traces.parquet import NULLABLE

_MISREADINGS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_READERS_ERRORS = (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException)


@contextmanager
def _blaming(path: Path, *also: type[Exception]) -> Iterator[None]:
    blamed: tuple[type[BaseException], ...] = (*_MISREADINGS, *_READERS_ERRORS, *also)
    try:
        yield
    except UserError:
        raise
    except blamed as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UserError(f"{path} is damaged, it seems: {reason}") from error


def blaming_damage(trace: Trace) -> AbstractContextManager[None]:
    """Without checksums some damage shows only as a failure further on. With them, that would be a bug."""
    return _blaming(trace.folder) if trace.extents else nullcontext()


def open_first_format(folder: Path, manifest: dict[str, Any]) -> Trace:
    """Read every row once, and find the links and classes, which the manifest does not state."""
    with _blaming(folder / MANIFEST):
        trace = described_trace(
            folder, manifest | {"layout": manifest["layout"] | {"links": 0, "classes": [], "tunable": {}}}
        )
        sizes = {table: manifest["table_bytes"][table] for table in TABLES}
        keys, layout = trace.scenario.document, trace.layout
        if keys["model"] != layout.model or abs(keys["slot_ms"] * 1e6 - layout.slot_ns) > 1:
            raise UserError(f"{folder} is damaged: {MANIFEST} does not fit its scenario")
    totals = {}
    for table, path in trace.tables.items():
        if not path.is_file() or path.stat().st_size != sizes[table]:
            raise UserError(f"{folder} is not whole: {path.name} is missing, or was cut short or changed")
        with _blaming(path, OSError):
            totals[table] = pl.concat(_totals(trace, table)).group_by("policy").sum().drop("policy")

    links = int(totals["channel"]["firsts"][0]) // trace.episodes
    for table, rows in totals.items():
        firsts = trace.episodes * (links if table == "channel" else 1)
        _require(trace, table, len(rows) == len(trace.policies) and (rows["firsts"] == firsts).all())
    # Every policy was offered the same packets.
    _require(trace, "packets", totals["packets"].n_unique() == 1)
    _require(trace, "packets", totals["packets"]["rows"][0] == trace.episodes * trace.layout.packets)
    with _blaming(folder):
        classes = _classes(keys, links)
    return replace(trace, layout=replace(trace.layout, links=links, classes=classes))


def _classes(keys: dict[str, Any], links: int) -> tuple[TrafficClass, ...]:
    """No table had a name then, so each is a class of its own."""
    counts = {f"users.{index}": table["count"] for index, table in enumerate(keys.get("users", []))}
    if counts and sum(counts.values()) != links:
        raise ValueError("its scenario has other users than its tables")
    numbers = iter(range(links))
    return tuple(
        TrafficClass(name, 1.0, None, tuple(islice(numbers, count)))
        for name, count in (counts or {"all": links}).items()
    )


def _totals(trace: Trace, table: str) -> Iterator[pl.DataFrame]:
    """Check each row group's rows, and yield its sums."""
    arrival, deadline, start, end = (pl.col(f"{name}_ns") for name in ("arrival", "deadline", "start", "end"))
    outcome, packets = pl.col("outcome"), trace.layout.packets
    first, rules = {
        "packets": (
            "packet",
            [
                pl.col("packet") < packets,
                pl.col("size_bytes") > 0,
                (arrival <= deadline) & (arrival <= end) & start.is_between(arrival, end).fill_null(True),
                outcome.is_in(OUTCOMES),
                (outcome != "on_time") | (start.is_not_null() & (end <= deadline)),
                (outcome != "late") | (start.is_not_null() & (end > deadline)),
                (outcome != "overflow") | (start.is_null() & (end == arrival)),
            ],
        ),
        "channel": ("slot", [pl.col(pl.Float64) > 0]),
        "decisions": (
            "decision",
            [pl.col("action") < trace.layout.actions, (pl.col("packet") < packets).fill_null(True)],
        ),
    }[table]
    rules += [
        pl.col("policy").first().is_in(trace.policies) & (pl.col("policy") == pl.col("policy").first()),
        pl.col("episode") < trace.episodes,
        pl.exclude(NULLABLE.get(table, "")).is_not_null(),
        (pl.col(pl.Int64) >= 0).fill_null(True),
    ]
    offered = pl.col("episode", "packet", "size_bytes", "arrival_ns", "deadline_ns")
    sums = [offered.hash().sum()] if table == "packets" else []
    counts = {"rows": pl.len().cast(pl.Int64), "firsts": (pl.col(first) == 0).sum().cast(pl.Int64)}
    # Arrow aborts the process when asked for a damaged footer's statistics, so they are worked out anew.
    extents = trace.extents[table] = []
    with pq.ParquetFile(trace.tables[table]) as file:
        _require(trace, table, file.metadata.num_rows >= trace.episodes)
        for group in range(file.num_row_groups):
            rows = pl.DataFrame(file.read_row_group(group))
            if len(rows):
                _require(trace, table, rows.select(pl.all_horizontal(rules).all()).item())
                yield rows.select(pl.col("policy").first(), *sums, **counts)
            extents.append({each.name: (each.min(), each.max()) for each in rows if len(rows)})


def _require(trace: Trace, table: str, holds: bool) -> None:
    if not holds:
        raise UserError(
            f"{trace.folder} is damaged: {table_file(table)} holds what no run could have written"
        )
