"""A text table becomes a recording."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from ns3sched.errors import UserError
from ns3sched.traffic.cells import Cells, read_cells
from ns3sched.traffic.columns import DEFAULT_UNITS, UNITS, Column
from ns3sched.traffic.numbers import DIGITS, first_true, read_numbers
from ns3sched.traffic.recording import CLOCK_LIMIT_NS, Integers, Recording, gaps_between


def read_table(path: Path, columns: Mapping[str, Column], decimal: str | None) -> Recording:
    """Read packets or link rates.

    :param columns: by quantity: ``time`` or ``gap``, then ``size`` and ``deadline``, or ``rate``
    :param decimal: the decimal mark, or None to take it from the cells
    """
    cells = read_cells(path, columns)
    values = {}
    for quantity, numbers in read_numbers(cells, decimal).items():
        if quantity == "time":
            _refuse(cells, quantity, numbers < numbers.shift(), "is earlier than the one before it")
            numbers = numbers - numbers.head(1)
        _refuse(cells, quantity, numbers < 0, "is negative")
        if quantity == "size":
            _refuse(cells, quantity, numbers < 10**DIGITS, "is less than 1")
        values[quantity] = _rounded(cells, quantity, numbers, _unit(cells, quantity, columns[quantity]))

    if "deadline" in values:
        _refuse(cells, "deadline", pl.Series(values["deadline"] == 0), "leaves no time")
    if "rate" in values and not values["rate"].any():
        raise UserError(f"{path}: the rate is never above 0")
    return Recording(
        path.name,
        gaps_between(values["time"]) if "time" in values else values["gap"],
        size_bytes=values["size"].clip(min=1) if "size" in values else None,
        deadline_ns=values.get("deadline"),
        rate_bps=values.get("rate"),
    ).checked(path)


def _unit(cells: Cells, quantity: str, column: Column) -> str:
    """The scenario's unit; failing that, the one that ends the column's name, as in ``time_ms``."""
    suffix = cells.headings.get(quantity, "").rpartition("_")[2]
    return column.unit or (suffix if suffix in UNITS[quantity] else DEFAULT_UNITS[quantity])


def _rounded(cells: Cells, quantity: str, numbers: pl.Series, unit: str) -> Integers:
    """Whole nanoseconds, bytes or bits a second, halves up."""
    divisor = int(10**DIGITS / UNITS[quantity][unit])
    whole = pl.select((pl.lit(numbers) + divisor // 2) // divisor).to_series()
    _refuse(cells, quantity, whole >= CLOCK_LIMIT_NS, f"is too large, read in {unit}")
    return whole.cast(pl.Int64).to_numpy()


def _refuse(cells: Cells, quantity: str, wrong: pl.Series, complaint: str) -> None:
    if (row := first_true(wrong)) is not None:
        raise cells.error(row, quantity, complaint)
