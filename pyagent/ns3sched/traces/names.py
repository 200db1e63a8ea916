"""Names that can be shared, since they hold no absolute path, and the way back from them to a file."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from ns3sched.errors import UserError
from ns3sched.traces.folder import Trace

# At the start, or as the value of a scheduler's attribute.
_ABSOLUTE_PATH = re.compile(r"^/.*|(?<==)/[^|\]]*")


def shared_names(names: Iterable[str]) -> dict[str, str]:
    """Each name with its absolute paths cut to as few last parts as keep the names apart."""
    distinct = dict.fromkeys(names)
    shared: dict[str, str] = {}
    for name in distinct:
        others = [other for other in distinct if other != name]
        # The first two parts, as in /home/NAME, are the most private.
        apart = (d for d in range(1, name.count("/") - 1) if all(_cut(o, d) != _cut(name, d) for o in others))
        short = _cut(name, next(apart, 1))
        while short in shared.values():
            short += "'"
        shared[name] = short
    return shared


def _cut(name: str, depth: int) -> str:
    return _ABSOLUTE_PATH.sub(lambda path: "/".join(path[0].strip("/").split("/")[-depth:]), name)


def is_python_file(source: str) -> bool:
    """Whether a policy's source has the form ``FILE.py:NAME``."""
    return source.rpartition(":")[0].lower().endswith(".py")


def whatif_commands(trace: Trace) -> dict[str, str | None]:
    """By policy, how its command in the trace's folder begins. None can replay a Python object."""
    simulator = ["--simulator", Path(trace.simulator).name] if trace.simulator else []
    words = _words(trace)
    return {
        name: source and shlex.join(["ns3sched", "whatif", ".", f"--policy={words[name]}", *simulator])
        for name, source in trace.sources.items()
    }


def _words(trace: Trace) -> dict[str, str]:
    """What a shared command calls each policy: a Python file by its own name, since it will be run."""
    files = {
        name: str(_resolved(trace.folder, source))
        for name, source in trace.sources.items()
        if source and is_python_file(source)
    }
    names, paths = shared_names(trace.policies), shared_names(files.values())
    return {name: paths[files[name]] if name in files else names[name] for name in trace.policies}


def find_policy(trace: Trace, typed: str) -> tuple[str, str | None]:
    """The policy's name in the trace, and what to rebuild it from.

    A file or folder is known by the last part of its path, so that it is found after a move.
    """
    given = re.sub(r"(#\d+|'+)$", "", typed)
    alike = [
        name
        for name, source in trace.sources.items()
        if source and Path(given).name in (Path(source).name, Path(name).name)
    ]
    exact = [name for name in alike if _resolved(trace.folder, trace.sources[name]) == _resolved(given)]
    known = [name for name, word in _words(trace).items() if word == typed]
    names = [typed] if typed in trace.sources else known[:1] or exact[:1] or alike
    if len(names) != 1:
        raise UserError(f"{trace.folder} has no policy {typed}, only {', '.join(trace.policies)}")
    name, source = names[0], trace.sources[names[0]]
    if source is None or source.partition("[")[0] in trace.layout.baselines:
        return name, source
    stored = str(trace.folder / source)
    if not is_python_file(source):
        moved = [given] if Path(given).name == Path(source).name else []
        return name, next((path for path in (stored, *moved) if Path(path).is_dir()), source)
    # A trace may come from anyone, so it never chooses a program to run: the user has to name it.
    if Path(given).name != Path(source).name:
        raise UserError(f"{typed} was {Path(source).name}: if you trust that, give it as --policy")
    there, here = (Path(path.rpartition(":")[0]).is_file() for path in (stored, given))
    return name, stored if there and (typed == name or (known and not here)) else given


def find_simulator(trace: Trace, typed: str | os.PathLike[str] | None) -> str | os.PathLike[str] | None:
    """The simulator that the user names. The trace can only say where one of that name lies."""
    if trace.simulator is None:
        return typed
    name, stored = Path(trace.simulator).name, trace.folder / trace.simulator
    if not typed:
        raise UserError(f"{trace.folder} was made with its own simulator: add --simulator {name}")
    return stored if typed == name and not Path(name).is_file() and shutil.which(stored) else typed


def _resolved(*parts: str | Path | None) -> Path:
    return Path(*map(str, parts)).resolve()
