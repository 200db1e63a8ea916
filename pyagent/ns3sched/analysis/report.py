"""Analyze a trace, and write its report."""

import itertools
import os
from pathlib import Path
from typing import Any

from ns3sched.analysis.render import render
from ns3sched.analysis.summary import summarize
from ns3sched.analysis.timeline import timeline_data
from ns3sched.errors import UserError
from ns3sched.experiments.episode_file import refuse_existing
from ns3sched.storage import write_atomically
from ns3sched.traces.first_format import blaming_damage
from ns3sched.traces.folder import open_trace


def analyze(
    folder: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    episode: int | None = None,
    first_packet: int = 0,
    progress: bool = True,
) -> dict[str, Any]:
    """Write a trace's report, and return its figures with the file's path as ``report``.

    :param out: a new file. By default ``report.html`` in the folder or, if a different report has that
        name, ``report-2.html`` and so on.
    :param episode: the timeline's; by default the one with most misses
    :param first_packet: where the timeline starts, in an episode too long for it
    """
    trace = open_trace(folder)
    for name, number, count in (
        ("episode", episode or 0, trace.episodes),
        ("packet", first_packet, trace.layout.packets),
    ):
        if not 0 <= number < count:
            raise UserError(f"{trace.folder} has no {name} {number}: its {name}s are 0 to {count - 1}")
    if out is not None:
        refuse_existing(Path(out))
    with blaming_damage(trace):
        summary = summarize(trace, progress=progress)
        timeline = timeline_data(trace, summary.worst_episode if episode is None else episode, first_packet)
        timeline |= {
            "most_misses": episode is None and trace.episodes > 1,
            "folder_name": trace.folder.resolve().name,
            "folder": _way_to(trace.folder, trace.folder if out is None else Path(out).parent),
        }
        page = render(trace, summary.figures, timeline).encode()
    path = _default_path(trace.folder, page) if out is None else Path(out)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, page)
    return {**summary.figures, "report": str(path)}


def _default_path(folder: Path, page: bytes) -> Path:
    paths = (folder / f"report{f'-{number}' * (number > 1)}.html" for number in itertools.count(1))
    return next(path for path in paths if not path.exists() or path.read_bytes() == page)


def _way_to(folder: Path, start: Path) -> str | None:
    """The relative path, unless it would spell out the absolute one or the name of the user's home."""
    folder, start = folder.resolve(), start.resolve()
    spelled = [each for each in (folder, *folder.parents) if not start.is_relative_to(each)]
    home = Path(os.environ.get("HOME", folder.root)).resolve()
    if spelled and (spelled[-1].parent == Path(folder.root) or home in spelled):
        return None
    return os.path.relpath(folder, start)
