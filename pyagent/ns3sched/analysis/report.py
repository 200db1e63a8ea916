"""The HTML report: one file, with its data and Plotly inside, that fetches nothing."""

import itertools
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ns3sched.analysis.cells import cause_cells, heading, outcome_cells, service_cells
from ns3sched.analysis.summary import Summary, summarize
from ns3sched.analysis.timeline import timeline_data
from ns3sched.bridge.batch import OUTCOMES
from ns3sched.errors import UserError
from ns3sched.experiments.comparison_cells import comparison_cells, describe_run
from ns3sched.experiments.episode_file import refuse_existing
from ns3sched.scenario.scenario import SAVED_NAME
from ns3sched.storage import write_atomically
from ns3sched.traces.first_format import blaming_damage
from ns3sched.traces.folder import Trace, open_trace
from ns3sched.traces.names import shared_names

# Pairs of a policy and a link. With the timeline's limits, this keeps a report under 10 MB.
MOST_LINK_ROWS = 600
CAUSE_STYLES = (("#9aa3ad", "circle"), ("#443983", "diamond"), ("#d7301f", "x"), ("#e8b323", "triangle-down"))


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
        page = _render(
            trace, summary, {**timeline, "chosen": episode is None and trace.episodes > 1}
        ).encode()
    path = _default_path(trace.folder, page) if out is None else Path(out)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, page)
    return {**summary.figures, "report": str(path)}


def _default_path(folder: Path, page: bytes) -> Path:
    paths = (folder / f"report{f'-{number}' * (number > 1)}.html" for number in itertools.count(1))
    return next(path for path in paths if not path.exists() or path.read_bytes() == page)


def _render(trace: Trace, summary: Summary, timeline: dict[str, Any]) -> str:
    # A report is passed around, so it names none of this machine's folders.
    names, link_kind = shared_names(trace.policies), trace.analysis.link_kind
    results = [{**result, "policy": names[result["policy"]]} for result in summary.figures["results"]]
    figures = {**summary.figures, "scenario": shared_names([trace.name])[trace.name], "results": results}
    links = _links_to_show(results)
    shown = [{**result, "links": [result["links"][link] for link in links]} for result in results]
    causes = [
        {**cause._asdict(), "label": heading(cause.key), "color": color, "symbol": symbol}
        for cause, (color, symbol) in zip(trace.analysis.causes, itertools.cycle(CAUSE_STYLES))
    ]
    ranking = sorted(range(len(results)), key=lambda index: results[index]["miss_rate"])
    comparison = comparison_cells(results)

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_page_file("report.html")).render(
        summary=figures,
        run=describe_run(figures, results),
        best=comparison[ranking[0]],
        tied=[
            each["policy"]
            for each in results
            if not each["best"] and each["difference_from_best_ci95"][0] <= 0
        ],
        causes=causes,
        link_kind=link_kind,
        links=links,
        link_count=len(results[0]["links"]),
        timeline=timeline,
        tables={
            "comparison": comparison,
            "causes": [{"policy": result["policy"], **cause_cells(result)} for result in results],
            "service": [{"policy": result["policy"], **service_cells(result)} for result in results],
            "links": {
                result["policy"]: [
                    [{link_kind: link["link"], **cells(link)} for link in result["links"]]
                    for cells in (outcome_cells, cause_cells, service_cells)
                ]
                for result in shown
            },
        },
        scenario_text=(trace.folder / SAVED_NAME).read_text(encoding="utf-8"),
        versions=trace.versions,
        data={
            "results": shown,
            "causes": causes,
            "outcomes": OUTCOMES,
            "link_kind": link_kind,
            "timeline": {**timeline, "first_policies": [ranking[0], ranking[len(ranking) // 2]]},
        },
        style=_page_file("report.css"),
        script="\n".join(map(_page_file, ("plots.js", "figures.js", "timeline.js"))),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
    )


def _links_to_show(results: list[dict[str, Any]]) -> list[int]:
    """Every link or, of too many, those with most misses."""
    misses = np.sum(
        [[link["offered"] - link["on_time"] for link in each["links"]] for each in results], axis=0
    )
    return sorted(np.argsort(-misses, kind="stable")[: max(1, MOST_LINK_ROWS // len(results))].tolist())


def _page_file(name: str) -> str:
    return (files("ns3sched.analysis") / "page" / name).read_text(encoding="utf-8")
