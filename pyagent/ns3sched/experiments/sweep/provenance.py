"""Which code decides a cell's result: our source, the simulator, and libraries."""

import fnmatch
import functools
import hashlib
import importlib.util
import json
import os
import platform
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from ns3sched import models
from ns3sched.bridge.native import find_simulator
from ns3sched.bridge.simulator import Simulator
from ns3sched.checksums import checksums
from ns3sched.errors import SimulatorError

Versions = dict[str, str]

# What only a learned policy needs, and what no training needs.
LEARNING = ("learning code", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")
SCORING = ("scoring code", "scipy")

# A file belongs to the first part that names it, so a new one counts for every cell until it is named here.
_PARTS = {
    "shared code": ("experiments/sweep/cell.py", "experiments/sweep/worker.py"),
    "": (
        *("analysis/*", "bench/*", "cli/*", "traces/*", "experiments/*/*"),
        *("envs/ns3gym*", "models/*/analysis.py", "training/plot.py", "training/figure.py"),
    ),
    "learning code": ("agents/*", "envs/*", "models/*", "training/*", "native_policy.py", "native/*.so"),
    "scoring code": ("experiments/*",),
}
_LIBRARIES = ("ns3sched", "numpy", "scipy", *LEARNING[1:])
_SYSTEM_FOLDERS = ("/lib", "/usr/lib")
_NS3_SETTINGS = ("NS_ATTRIBUTE_DEFAULT", "NS_GLOBAL_VALUE")

_digested: dict[Path, tuple[object, str]] = {}


def digest(value: Any) -> str:
    """Sixteen hexadecimal digits that stand for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def installed_versions() -> Versions:
    """A version or a digest for each piece, the same wherever an equal installation lies."""
    return {**_python_side(), "simulator": _simulator_digest()}


def require_versions(expected: Mapping[str, str]) -> None:
    """Refuse to work with other code than a sweep's, on disk or imported by this process earlier."""
    worker = f"a worker on {platform.node()}"
    # Looking costs as much as a small cell, so look only after a change to a file or a package folder.
    stamps = tuple(map(_stamp, [find_simulator(), *_digested, *map(Path, sys.path)]))
    if names := differences(expected, _installed_at(stamps, digest(expected))):
        raise SimulatorError(f"{worker} differs from this sweep in its {names}: use one build everywhere")
    if names := differences(expected, {**expected, **_IMPORTED}):
        raise SimulatorError(f"{worker} was started before a change to its {names}: start it again")


def differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> str:
    """The names of our values that they do not share, in words."""
    return ", ".join(name for name, value in ours.items() if theirs.get(name) != value)


@functools.lru_cache(1)
def _installed_at(*occasion: object) -> Versions:
    return installed_versions()


def _python_side() -> Versions:
    parts = defaultdict(list)
    for name, path in _package_files("ns3sched"):
        parts[_part_of(name)].append((name, _file_digest(path)))
    for package in _OTHER_MODELS:
        parts["learning code"] += [(name, _file_digest(path)) for name, path in _package_files(package)]
    return {
        "python": ".".join(platform.python_version_tuple()[:2]),
        "libc": platform.libc_ver()[1],
        **{name: metadata.version(name) for name in _LIBRARIES},
        **{part: digest(sorted(files)) for part, files in parts.items() if part},
    }


@functools.cache
def _part_of(name: str) -> str:
    named = (part for part, patterns in _PARTS.items() for each in patterns if fnmatch.fnmatch(name, each))
    return next(named, "shared code")


def _package_files(package: str) -> Iterator[tuple[str, Path]]:
    spec = importlib.util.find_spec(package)
    assert spec is not None
    if spec.submodule_search_locations is None:
        yield package, Path(str(spec.origin))
    for folder in spec.submodule_search_locations or ():
        # An editable install may list subfolders too, and a checkout may link to its build.
        patterns = ("**/[!.]*.py", "native/*.*", "native/ns3sched-*")
        for path in (path for pattern in patterns for path in Path(folder).glob(pattern)):
            yield str(path.relative_to(folder)), path


def _simulator_digest() -> str:
    """Only a running simulator shows what a wrapper script starts, and which libraries the loader picks."""
    simulator = Simulator(None, None, None)
    try:
        simulator.connection.receive()
        started = psutil.Process(simulator.connection.pid)
        processes = [started, *started.children(recursive=True)]
        mapped = {Path(each.path) for process in processes for each in process.memory_maps()}
    finally:
        simulator.close()
    # The system's other libraries carry messages, and get security updates every week.
    own = {path for path in mapped if "ns3" in path.name or not str(path).startswith(_SYSTEM_FOLDERS)}
    files = {_file_digest(path) for path in {find_simulator(), *own} if path.is_file()}
    return digest([sorted(files), [os.environ.get(name) for name in _NS3_SETTINGS]])


def _file_digest(path: Path) -> str:
    stamp = _stamp(path)
    if path not in _digested or _digested[path][0] != stamp:
        _digested[path] = stamp, checksums(path.parent, [path.name])[path.name]
    return _digested[path][1]


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


_OTHER_MODELS = {entry.module.partition(".")[0] for entry in metadata.entry_points(group=models.ENTRY_POINTS)}
_IMPORTED = _python_side()
