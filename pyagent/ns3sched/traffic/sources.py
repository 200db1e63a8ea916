"""The value of a ``trace``, ``rate_trace`` or ``snr_trace`` key: which file, and how it is laid out."""

from pathlib import Path
from typing import Any

from ns3sched.errors import UserError
from ns3sched.traffic.columns import UNITS, Column
from ns3sched.traffic.files import as_text, read_bytes
from ns3sched.traffic.recording import Recording
lazy from ns3sched.traffic.captures import is_capture, read_capture
lazy from ns3sched.traffic.cells import Cells
lazy from ns3sched.traffic.tables import read_mahimahi, read_table

_QUANTITIES = {"trace": ["size", "deadline"], "rate_trace": ["rate"], "snr_trace": ["snr"]}
_CHOICES = {f"{name}_unit": [*UNITS[name]] for name in UNITS}
_CHOICES |= {"decimal": [".", ","], "format": ["mahimahi"]}


def read_recording(kind: str, source: Any, *, repeats: bool = False) -> Recording:
    """Read the file of one of those keys, given as a path or as a table of ``file`` and keys.

    :param repeats: keep a rate that the next replaces at the same time, as format 1 did
    """
    options = dict(source) if isinstance(source, dict) else {"file": source}
    if not isinstance(file := options.pop("file", None), str) or not file:
        raise UserError('name a file, as "x.csv" or as { file = "x.csv", ... }')
    recording = Recording(Path(file).name, **_read(kind, Path(file), options, repeats))
    if not recording.gap_ns.any():
        raise UserError(f"{file} spans no time: it needs records at two different times at least")
    if recording.rate_bps is not None and not recording.rate_bps.any():
        raise UserError(f"{file}: the rate is never above 0")
    return recording


def _read(kind: str, path: Path, options: dict[str, Any], repeats: bool) -> dict[str, Any]:
    # dpkt here and Polars below are too slow to import for every scenario.

    data = read_bytes(path)
    if is_capture(data):
        if kind != "trace" or options:
            raise UserError(f"{path} is a capture, which serves as a trace alone, with no key beside file")
        return read_capture(path, data)

    if kind == "rate_trace" and "format" in options:
        options = _checked(options, ["format", "window_ms"])
        return read_mahimahi(Cells(path, as_text(data), [Column("time", 1)]), options.get("window_ms", 100))

    clocks = [name for name in ("time", "gap", "interval_ms") if name in options] or ["time"]
    if len(clocks) > 1:
        raise UserError(f"give either {clocks[0]} or {clocks[1]}, not both")
    known = ["cqi"] if kind == "snr_trace" and "cqi" in options else _QUANTITIES[kind]
    quantities = [name for name in known if name != "deadline" or options.get(name) is not False]
    timing = {"time": ["time_unit", "time_format"], "gap": ["time_unit"], "interval_ms": []}[clocks[0]]
    others = [f"{name}{end}" for name in known for end in ("", "_unit")]
    options = _checked(options, ["time", "gap", "interval_ms", *timing, *others, "decimal"])
    columns = [
        Column(name, options.get(name), options.get("time_unit" if name == "gap" else f"{name}_unit"))
        for name in [*clocks, *quantities]
        if name in UNITS
    ]
    return read_table(Cells(path, as_text(data), columns, options.get("decimal")), columns, options, repeats)


def _checked(options: dict[str, Any], allowed: list[str]) -> dict[str, Any]:
    """The keys beside ``file``, with choices in lower case."""
    for name, value in options.items():
        text, count = isinstance(value, str) and value.strip(), type(value) is int and 1 <= value <= 10**9
        if name not in allowed:
            raise UserError(f"unknown key {name}; the keys here are file, {', '.join(allowed)}")
        good, form = {
            "interval_ms": (count or (type(value) is float and 1e-6 <= value <= 1e9), "from 1e-6 to 1e9"),
            "window_ms": (count, "a whole number from 1 to 1e9"),
            "time_format": (text, 'a spelling such as "%d/%m/%Y %H:%M:%S"'),
            "deadline": (text or count or value is False, "a column's name, its number from 1, or false"),
        }.get(name, (text or count, "a column's name or its number from 1"))
        if name in _CHOICES:
            good, form = str(value).lower() in _CHOICES[name], f"one of {str(_CHOICES[name])[1:-1]}"
        if not good:
            raise UserError(f"{name} is {value!r}, and must be {form}")
    return {name: value.lower() if name in _CHOICES else value for name, value in options.items()}
