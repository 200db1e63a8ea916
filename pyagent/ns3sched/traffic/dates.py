"""A column of dates or times of day becomes nanoseconds."""

import re

import polars as pl

from ns3sched.errors import UserError
from ns3sched.traffic.cells import Cells
from ns3sched.traffic.numbers import DIGITS

_DAY_NS = 86_400 * 10**9
_COMPACT_DAY = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"


def read_dates(cells: Cells, unit: str | None, time_format: str | None) -> pl.Series | None:
    """The time column as fixed-point nanoseconds from its first cell, or None if it holds plain numbers."""
    text = cells.texts["time"]
    if time_format:
        # Python's %f is a fraction. That of Polars counts nanoseconds, and would read .25 as 25 ns.
        time_format = time_format.replace(".%f", "%.f")
        if "%f" in time_format:
            raise UserError("in time_format, write a fraction as .%f, or by its digits as %3f, %6f or %9f")
    # No count of seconds has 12 digits, but one of 8 may look like a day.
    elif unit in (None, "s") and re.match(_COMPACT_DAY + (r"T?\d{4}" if unit else ""), text[0]):
        text, time_format = text.str.replace_all("T|Z$", ""), "%Y%m%d%H%M%S%.f"
    elif re.match(r"\d\d?:|\d{4}[-/]\d", text[0]):
        text = text.str.replace(",", ".", literal=True)
        time_format = "%H:%M:%S%.f" if ":" in text[0][:3] else None
    elif not re.search(r"\d[-:/_]\d|^\d\d?\.\d\d?\.\d", text[0]):
        return None
    else:
        time_format = "%+"  # Only the user knows whether 01/02/2024 is in January.

    clock = time_format and not re.search(r"%[-_0]?[deFDjscx+]", time_format)
    try:
        if clock:
            times = text.str.to_time(time_format, strict=False)
        else:
            times = text.str.to_datetime(time_format, time_unit="ns", time_zone="UTC", strict=False)
    except pl.exceptions.PolarsError:
        times = text.clear(len(text))
    advice = 'give its spelling, as in time_format = "%d/%m/%Y %H:%M:%S%.f", or a number\'s time_unit'
    cells.refuse("time", times.is_null(), f"cannot be read as a date or time of day: {advice}")
    steps = times.to_physical().diff().fill_null(0)
    # A time of day steps the shorter way round the clock, so midnight passes and disorder still shows.
    steps = (steps + _DAY_NS // 2) % _DAY_NS - _DAY_NS // 2 if clock else steps
    return steps.cum_sum().cast(pl.Decimal(38, DIGITS)).to_physical()
