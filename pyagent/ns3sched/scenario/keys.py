"""Dotted keys, such as ``users.0.count``: how overrides and the simulator name the parts of a scenario."""

import datetime
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ns3sched.errors import UserError

RECORDING_KEYS = ("trace", "rate_trace", "snr_trace")

_DEEPEST = 32
TOO_DEEP = f"tables and arrays may be nested at most {_DEEPEST} deep"

# Keeps a removed entry's place, so that every index counts the entries as the file has them.
_REMOVED = object()


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """Split the ``KEY=VALUE`` of ``--set``; VALUE is a TOML value or a bare word."""
    key, _, text = (part.strip() for part in assignment.partition("="))
    if not key or not text:
        raise UserError(f"--set {assignment}: write KEY=VALUE, such as users.0.count=8")
    try:
        value = parse_literal(text)
    except RecursionError:
        raise UserError(f"--set {key}: {TOO_DEEP}") from None
    except ValueError as error:
        if text[0] in "[{\"'":
            raise UserError(
                f"--set {key}: {text} is not a TOML value, such as [1, 2] or {{ uniform = [1, 2] }}"
            ) from error
        return key, text
    return key, text if isinstance(value, datetime.date | datetime.time) else value


def parse_literal(text: str) -> Any:
    """The value of one TOML literal. Raises ValueError if the text is anything else."""
    (value,) = tomllib.loads(f"value = {text}").values()
    return value


def plain(value: Any, key: str = "") -> Any:
    """A deep copy in TOML's own types, which NumPy values, tuples and paths become."""
    if key.count(".") > _DEEPEST:
        raise UserError(f"{key.partition('.')[0]}: {TOO_DEEP}")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): plain(child, _join(key, str(name) or '""')) for name, child in value.items()}
    if isinstance(value, list | tuple):
        return [
            plain(child, _join(key, str(index))) for index, child in enumerate(value) if child is not _REMOVED
        ]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | float):
        return value
    raise UserError(f"{key} is {value}, and must be a number, a string, an array or a table")


def leaves(node: dict[str, Any] | list[Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value. An array of scalars is one value, and so is a recording."""
    for name, value in node.items() if isinstance(node, dict) else enumerate(node):
        if name == "" or "." in str(name):
            raise UserError(f"{_join(prefix, repr(name))}: a key must be a word without dots")
        key = _join(prefix, str(name))
        nested = isinstance(value, list) and any(isinstance(child, dict | list) for child in value)
        if value and name not in RECORDING_KEYS and (nested or isinstance(value, dict)):
            yield from leaves(value, key)
        else:
            yield key, value


def recording_leaves(document: dict[str, Any]) -> list[tuple[str, Any]]:
    """The leaves that name a recording."""
    return [(key, value) for key, value in leaves(document) if key.rpartition(".")[2] in RECORDING_KEYS]


def edited(
    document: dict[str, Any], overrides: Mapping[str, Any], unset: Sequence[str] = ()
) -> dict[str, Any]:
    """A copy of the document without the keys in ``unset``, and then with the overrides."""
    document = plain(document)
    for key in dict.fromkeys(unset):
        parent, place = _locate(document, key)
        if place not in (parent if isinstance(parent, dict) else range(len(parent))):
            raise UserError(f"cannot unset {key}: the scenario has no such key")
        if isinstance(parent, dict):
            del parent[place]
        else:
            parent[place] = _REMOVED
    for key, value in overrides.items():
        parent, place = _locate(document, key)
        if isinstance(parent, list) and place == len(parent):
            parent.append(None)
        parent[place] = plain(value, key)
    return plain(document)


def _locate(document: dict[str, Any], key: str) -> tuple[Any, Any]:
    """The table or array that holds a key, made if need be, and the key's place in it."""
    parts = key.split(".")
    if not all(parts):
        raise UserError(f"{key!r} is not a key: write one such as users.0.count")
    parent: Any = document
    place: Any = parts[0]
    for depth, part in enumerate(parts[1:], start=1):
        child = parent.get(place) if isinstance(parent, dict) else parent[place]
        if child is _REMOVED:
            raise UserError(f"{key}: {'.'.join(parts[:depth])} is already unset")
        if not isinstance(child, dict | list):
            child = parent[place] = {"file": child} if place in RECORDING_KEYS and child else {}
        parent, place = child, part
        if isinstance(parent, list):
            # One past the end appends, but only a whole entry: a mistyped index must not make half a table.
            limit = len(parent) + (depth == len(parts) - 1)
            if not part.isdecimal() or int(part) >= limit:
                array = ".".join(parts[:depth])
                raise UserError(
                    f"{key}: {array} is an array of {len(parent)}, numbered from 0, as in {array}.0; "
                    f"set {array}.{len(parent)} whole to add an entry"
                )
            place = int(part)
    return parent, place


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
