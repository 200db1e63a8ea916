"""Names that can be shared, since they hold no absolute path, and the way back from them to a file."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Self

from ns3sched.errors import UserError
from ns3sched.traces.folder import Trace

# At the start, or as the value of a scheduler's attribute.
_ABSOLUTE_PATH = re.compile(r"^/.*?(?=\[network=|$)|(?<==)/[^|\]]*", re.DOTALL)
_WITH_NETWORK = re.compile(r"(.+)\[network=(.+)\]")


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


class Source(NamedTuple):
    """What rebuilds a policy: a scheduler or training folder, and Python code as ``PLACE:NAME``."""

    player: str
    code: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """From what ``--policy`` takes."""
        if match := _WITH_NETWORK.fullmatch(text):
            return cls(*match.groups())
        return cls("", text) if _is_python_file(text) else cls(text, "")

    def with_file(self, move: Callable[[Path], object]) -> Self:
        """With another path to the code, if that is a file."""
        return self._replace(code=str(move(Path(self.code)))) if _is_python_file(self.code) else self

    def last_parts(self) -> tuple[str, str]:
        """What stays the same when files and folders move."""
        return Path(self.player).name, Path(self.code).name

    def __str__(self) -> str:
        return f"{self.player}[network={self.code}]" if self.player and self.code else self.player + self.code


def _is_python_file(text: str) -> bool:
    return text.rpartition(":")[0].lower().endswith(".py")


def whatif_options(trace: Trace) -> dict[str, str | None]:
    """By policy, the options that name it to ``whatif``, for a shell. None can replay a Python object."""
    simulator = ["--simulator", Path(trace.simulator).name] if trace.simulator else []
    words = _words(trace)
    return {
        name: source and shlex.join([f"--policy={words[name]}", *simulator])
        for name, source in trace.sources.items()
    }


def _sources(trace: Trace) -> dict[str, Source]:
    return {
        name: Source.parse(text).with_file(lambda path: (trace.folder / path).resolve())
        for name, text in trace.sources.items()
        if text
    }


def _words(trace: Trace) -> dict[str, str]:
    """What a shared command calls each policy. Code goes by its own name, since it will be run."""
    codes = {name: str(source) for name, source in _sources(trace).items() if source.code}
    shared = shared_names(codes.values())
    return shared_names(trace.policies) | {name: shared[code] for name, code in codes.items()}


def find_policy(trace: Trace, typed: str) -> tuple[str, Source | None]:
    """The policy's name in the trace, and what to rebuild it from."""
    given, sources = Source.parse(re.sub(r"(#\d+|'+)$", "", typed)), _sources(trace)
    known = [name for name, word in _words(trace).items() if word == typed]
    exact = [name for name, source in sources.items() if source == given.with_file(Path.resolve)]
    alike = [
        name
        for name, source in sources.items()
        if given.last_parts() in (source.last_parts(), Source.parse(name).last_parts())
    ]
    names = [typed] if typed in trace.sources else known[:1] or exact[:1] or alike
    if len(names) != 1:
        raise UserError(f"{trace.folder} has no policy {typed}, only {', '.join(trace.policies)}")
    name = names[0]
    if name not in sources:
        return name, None
    player, code = source = sources[name]
    # A trace may come from anyone, so it never chooses a program to run: the user has to name it.
    if code and Path(code).name != Path(given.code).name:
        shown = shared_names([str(source)])[str(source)]
        raise UserError(f"{typed} was {shown}: if you trust that, give it as --policy")
    there, here = (Path(each.rpartition(":")[0]).is_file() for each in (code, given.code))
    if not (there and (typed == name or (known and not here))):
        code = given.code
    if player and player.partition("[")[0] not in trace.layout.baselines:
        moved = [Path(given.player)] if Path(given.player).name == Path(player).name else []
        player = next(
            (str(path.absolute()) for path in (trace.folder / player, *moved) if path.is_dir()), player
        )
    return name, Source(player, code)


def find_simulator(trace: Trace, typed: str | os.PathLike[str] | None) -> str | os.PathLike[str] | None:
    """The simulator that the user names. The trace can only say where one of that name lies."""
    if trace.simulator is None:
        return typed
    name, stored = Path(trace.simulator).name, trace.folder / trace.simulator
    if not typed:
        raise UserError(f"{trace.folder} was made with its own simulator: add --simulator {name}")
    return stored if typed == name and not Path(name).is_file() and shutil.which(stored) else typed
