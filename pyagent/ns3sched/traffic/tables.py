"""A text table becomes a recording."""

from typing import Any

import numpy as np
import polars as pl

from ns3sched.errors import UserError
from ns3sched.traffic.cells import Cells
from ns3sched.traffic.columns import UNITS, Column
from ns3sched.traffic.dates import read_dates
from ns3sched.traffic.numbers import DIGITS, read_numbers
from ns3sched.traffic.recording import CLOCK_LIMIT_NS, Integers, gaps_between

_MOST_WINDOWS = 10**7


def read_table(cells: Cells, columns: list[Column], options: dict[str, Any], repeats: bool) -> dict[str, Any]:
    """The arrays of a recording of packets or of a channel. ``options`` are the keys beside ``file``."""
    values = _read_values(cells, columns, options)
    if "deadline" in values:
        cells.refuse("deadline", pl.Series(values["deadline"] == 0), "leaves no time")
    if "size" not in values and "time" in values and not repeats:
        last = np.append(np.diff(values["time"]) > 0, True)
        values = {quantity: column[last] for quantity, column in values.items()}
    if "interval_ms" in options:
        values["gap"] = np.full(len(next(iter(values.values()))), round(options["interval_ms"] * 10**6))
    return {
        "gap_ns": gaps_between(values["time"]) if "time" in values else values["gap"],
        "size_bytes": values["size"].clip(min=1) if "size" in values else None,
        "deadline_ns": values.get("deadline"),
        "rate_bps": values.get("rate"),
        "snr_mdb": values.get("snr"),
        "cqi": values.get("cqi"),
    }


def read_mahimahi(cells: Cells, window_ms: int) -> dict[str, Any]:
    """The arrays of a link's mean rate in each window. The last window may be shorter."""
    if cells.width > 1:
        raise UserError(f"{cells.path} has {cells.width} columns, and a Mahimahi file has one")
    times = _whole(cells, "time", read_numbers(cells, ["time"], ".")["time"], "ms")
    window_ns = window_ms * 10**6
    too_late = f"is past {_MOST_WINDOWS:,} windows: count from the trace's start, or raise window_ms"
    cells.refuse("time", pl.Series(times // window_ns >= _MOST_WINDOWS), too_late)
    # A line names the end of a millisecond in which 1,500 bytes can leave.
    counts = np.bincount((times - 1).clip(min=0) // window_ns)
    gaps = np.diff(np.append(np.arange(len(counts)) * window_ns, times[-1]))
    rates = np.rint(counts * (1500 * 8e9) / gaps.clip(min=1)).astype(np.int64)
    parts = 2 if len(gaps) == 1 else 1  # Each pool needs a record.
    return {"gap_ns": gaps.repeat(parts) // parts, "rate_bps": rates.repeat(parts)}


def _read_values(cells: Cells, columns: list[Column], options: dict[str, Any]) -> dict[str, Integers]:
    units = {each.quantity: each.stated_unit(cells.headings.get(each.quantity, "")) for each in columns}
    dates = read_dates(cells, units["time"], options.get("time_format")) if "time" in units else None
    plain = [quantity for quantity in cells.texts if quantity != "time" or dates is None]
    values = {} if dates is None else {"time": _whole(cells, "time", dates, "ns")}
    for quantity, numbers in read_numbers(cells, plain, options.get("decimal")).items():
        if quantity == "cqi" or (quantity == "snr" and cells.headings.get("snr") == "cqi"):
            cells.refuse(quantity, (numbers < 0) | (numbers > 15 * 10**DIGITS), "is no CQI from 0 to 15")
            values["cqi"] = _whole(cells, quantity, numbers, "mdb" if quantity == "snr" else "index")
            continue
        # Nobody has named this column or its unit. Wireshark's Length is known to be in bytes.
        obvious = quantity in (*options, "snr") or cells.headings.get(quantity) == "length"
        if not (units[quantity] or obvious):
            raise UserError(f"{cells.path}: the {quantity} column states no unit: give {quantity}_unit")
        unit = units[quantity] or next(iter(UNITS[quantity]))
        if quantity == "time":
            # No clock has counted 3,000 years: these are epoch times in a smaller unit, or dates.
            absurd = (numbers >= 10 ** (11 + DIGITS)) & (unit == "s")
            cells.refuse("time", absurd, "is too large, read in s: give time_unit or time_format")
            numbers = numbers - numbers.head(1)
        values[quantity] = _whole(cells, quantity, numbers, unit)
    return values


def _whole(cells: Cells, quantity: str, numbers: pl.Series, unit: str) -> Integers:
    """Whole nanoseconds, bytes, bits a second or thousandths of a dB, halves up."""
    if quantity == "time":
        cells.refuse(quantity, numbers < numbers.shift(), "is earlier than the one before it")
    if quantity != "snr":
        cells.refuse(quantity, numbers < 0, "is negative")
    if quantity == "size":
        cells.refuse(quantity, numbers < 10**DIGITS, "is less than 1")
    divisor = 10**DIGITS * (8 if quantity == "size" else 1) // UNITS[quantity][unit]
    whole = pl.select((pl.lit(numbers) + divisor // 2) // divisor).to_series()
    cells.refuse(
        quantity, (whole >= CLOCK_LIMIT_NS) | (whole <= -CLOCK_LIMIT_NS), f"is too large, read in {unit}"
    )
    return whole.cast(pl.Int64).to_numpy()
