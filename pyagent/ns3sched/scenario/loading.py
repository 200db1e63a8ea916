"""From a bundled name, a file or a mapping to a scenario."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError, naming
from ns3sched.scenario.formats import FORMAT, format_of
from ns3sched.scenario.keys import TOO_DEEP, edited, plain, recording_leaves
from ns3sched.scenario.scenario import Scenario
from ns3sched.traffic.files import as_text, read_bytes
from ns3sched.traffic.recording import Recording
from ns3sched.traffic.sources import read_recording

ScenarioSource = str | os.PathLike[str] | Mapping[str, Any] | Scenario


def bundled_scenarios() -> dict[str, Path]:
    """The bundled scenarios' files, by name."""
    # A wheel holds a copy of the checkout's folder.
    packaged = Path(__file__).with_name("bundled")
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    source: ScenarioSource,
    overrides: Mapping[str, Any] | None = None,
    unset: Sequence[str] = (),
    *,
    stack: str | None = None,
) -> Scenario:
    """Read a scenario and the recordings that it names.

    :param source: a bundled name, a TOML file, a mapping with a file's keys, or a scenario
    :param overrides: values by dotted key, such as ``{"users.0.count": 8}``; paths in them count from the
        working folder
    :param unset: dotted keys to remove, before the overrides apply
    :param stack: short for the override of that key
    """
    if isinstance(source, Scenario):
        base = source
    elif isinstance(source, Mapping):
        base = Scenario("scenario", plain(source))
    else:
        base = _read_file(os.fspath(source))
    with naming(base.name):
        overrides = {**(overrides or {}), **({"stack": stack} if stack else {})}
        document = edited(base.written, overrides, [unset] if isinstance(unset, str) else unset)
        if format_of(document) == FORMAT:
            document.pop("format", None)
        return Scenario(base.name, document, _read_recordings(document, base))


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's tables, arrays, strings and numbers. Errors name the file."""
    text = as_text(read_bytes(path))
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise UserError(f"{path}: {TOO_DEEP}") from None
    except ValueError as error:
        hint = "; write paths with / or in 'single quotes'" if "\\" in text else ""
        raise UserError(f"{path} is not valid TOML: {error}{hint}") from error
    with naming(path):
        return plain(document)


def _read_file(name: str) -> Scenario:
    bundled = bundled_scenarios()
    path = bundled.get(name, Path(name))
    if not os.path.lexists(path):
        raise UserError(f"{name} is neither a file nor a bundled scenario ({', '.join(bundled)})")
    document = read_toml(path)
    with naming(name):
        paths = {key: _anchored(source, path.parent) for key, source in recording_leaves(document)}
    return Scenario(name, edited(document, paths))


def _anchored(source: Any, folder: Path) -> Any:
    """The same value of a recording's key, with its path counting from a folder."""
    if isinstance(source, dict) and "file" in source:
        return source | {"file": _anchored(source["file"], folder)}
    # A scenario written on Windows separates folders with backslashes.
    return str(folder / source.replace("\\", "/")) if isinstance(source, str) and source else source


def _read_recordings(document: dict[str, Any], base: Scenario) -> dict[str, Recording]:
    """Read each file once, and none that ``base`` already holds: it may be gone, or on another machine."""
    known = {
        (key.rpartition(".")[2], repr(source)): base.recordings[key]
        for key, source in recording_leaves(base.written)
        if key in base.recordings and format_of(base.written) == format_of(document)
    }
    recordings = {}
    for key, source in recording_leaves(document):
        kind = key.rpartition(".")[2]
        if (kind, repr(source)) not in known:
            with naming(key):
                known[kind, repr(source)] = read_recording(kind, source, repeats=format_of(document) == 1)
        recordings[key] = known[kind, repr(source)]
    return recordings
