"""The value of a ``trace`` or ``rate_trace`` key: which file, and how its columns are laid out."""

import os
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError
from ns3sched.traffic.columns import DEFAULT_UNITS, UNITS, Column
from ns3sched.traffic.recording import Recording

_QUANTITIES = {"trace": ("size", "deadline"), "rate_trace": ("rate",)}


def anchored(source: Any, folder: Path) -> Any:
    """The same value, with its path counting from a folder."""
    if isinstance(source, dict) and "file" in source:
        return source | {"file": anchored(source["file"], folder)}
    if isinstance(source, str) and source:
        # A scenario written on Windows separates folders with backslashes.
        return str(folder / (source if os.path.lexists(folder / source) else source.replace("\\", "/")))
    return source


def read_recording(key: str, source: Any) -> Recording:
    """Read the file that a ``trace`` or ``rate_trace`` names.

    :param key: the dotted key
    :param source: its value: a path, or a table of ``file`` and the layout
    """
    try:
        return _read(key.rpartition(".")[2], dict(source) if isinstance(source, dict) else {"file": source})
    except UserError as error:
        raise UserError(f"{key}: {error}") from error


def _read(kind: str, options: dict[str, Any]) -> Recording:
    # dpkt here and Polars below are too slow to import for every scenario.
    from ns3sched.traffic.captures import is_capture, read_capture

    file = options.pop("file", None)
    if not isinstance(file, str) or not file:
        raise UserError('name a file, as "x.csv" or as { file = "x.csv", ... }')
    path = Path(file)
    if is_capture(path):
        if kind != "trace":
            raise UserError(f"{path} is a capture, and link rates need a table of time_s and rate_mbps")
        if options:
            raise UserError(f"{path} is a capture, which has no columns: remove {', '.join(options)}")
        return read_capture(path)

    units = [f"{quantity}_unit" for quantity in ("time", *_QUANTITIES[kind])]
    allowed = ["time", "gap", *_QUANTITIES[kind], *units, "decimal"]
    for name in options:
        if name not in allowed:
            raise UserError(f"unknown key {name}; the keys are file, {', '.join(allowed)}")
    if "time" in options and "gap" in options:
        raise UserError("give either time or gap, not both")
    quantities = ("gap" if "gap" in options else "time", *_QUANTITIES[kind])
    columns = {
        quantity: _column(quantity, options)
        for quantity in quantities
        if quantity != "deadline" or options.get("deadline") is not False
    }
    decimal = _choice(options, "decimal", [".", ","])

    from ns3sched.traffic.tables import read_table

    return read_table(path, columns, decimal)


def _column(quantity: str, options: dict[str, Any]) -> Column:
    place = options.get(quantity, f"{quantity}_{DEFAULT_UNITS[quantity]}")
    if not (isinstance(place, str) and place.strip()) and not (type(place) is int and place >= 1):
        raise UserError(f"{quantity} is {place!r}, and must be a column's name or its number from 1")
    unit = _choice(options, "time_unit" if quantity == "gap" else f"{quantity}_unit", list(UNITS[quantity]))
    return Column(place, unit, optional=quantity == "deadline" and quantity not in options)


def _choice(options: dict[str, Any], name: str, choices: list[str]) -> str | None:
    if name not in options:
        return None
    choice = str(options[name]).lower()
    if choice not in choices:
        raise UserError(f"{name} is {options[name]!r}, and must be one of {', '.join(map(repr, choices))}")
    return choice
