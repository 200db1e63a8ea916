"""The report's HTML: one page, with its data and Plotly inside, that fetches nothing."""

import itertools
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from ns3sched.analysis import cells
from ns3sched.analysis.verdict import judge
from ns3sched.bridge.batch import OUTCOMES
from ns3sched.experiments.classes import Figures
from ns3sched.experiments.comparison_cells import (
    classes_cells,
    comparison_cells,
    describe_run,
    is_weighted,
    shows_classes,
)
from ns3sched.scenario.scenario import SAVED_NAME
from ns3sched.traces.folder import Trace
from ns3sched.traces.names import shared_names

# Pairs of a policy and a link, or a class. With the timeline's limits, this keeps a report under 10 MB.
MOST_ROWS = {"links": 600, "classes": 160}
CAUSE_STYLES = (
    ("#9aa3ad", "circle"),
    ("#443983", "diamond"),
    ("#d7301f", "x"),
    ("#e8b323", "triangle-down"),
    ("#1b9e9e", "square"),
)
SCRIPTS = ("plots", "saving", "tables", "figures", "packets", "lanes", "choice", "timeline", "start")


def render(trace: Trace, figures: Figures, timeline: Figures) -> str:
    """The page of a trace's summary and timeline."""
    # A report is passed around, so it names none of this machine's folders.
    names, link_kind = shared_names(trace.policies), trace.analysis.link_kind
    results = [{**result, "policy": names[result["policy"]]} for result in figures["results"]]
    kept = {part: _most_missing(results, part) for part in MOST_ROWS}
    shown = [each | {part: [each[part][index] for index in kept[part]] for part in kept} for each in results]
    ranking = sorted(range(len(results)), key=lambda index: results[index]["cost"])
    data = {
        "scenario": shared_names([trace.name])[trace.name],
        "results": shown,
        "ranking": ranking,
        "weighted": is_weighted(results),
        "shows_classes": shows_classes(results),
        "causes": [
            {**cause._asdict(), "label": cells.heading(cause.key), "color": color, "symbol": symbol}
            for cause, (color, symbol) in zip(trace.analysis.causes, itertools.cycle(CAUSE_STYLES))
        ],
        "outcomes": OUTCOMES,
        "link_kind": link_kind,
        "timeline": timeline,
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_page_file("report.html")).render(
        **data,
        data=data,
        best=shown[ranking[0]],
        layout=trace.layout,
        run=describe_run(figures, results),
        verdict=judge(results, link_kind),
        tables={
            "comparison": comparison_cells(results),
            **_tables(shown, shown[ranking[0]]),
            "links": {
                each["policy"]: _link_tables(each, link_kind, shows_classes(results)) for each in shown
            },
        },
        scenario_text=(trace.folder / SAVED_NAME).read_text(encoding="utf-8"),
        versions=trace.versions,
        style=_page_file("report.css"),
        script="\n".join(_page_file(f"{name}.js") for name in SCRIPTS),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
    )


def _most_missing(results: Sequence[Figures], part: str) -> list[int]:
    """Every link or class or, of too many, those that miss a target and then those with most misses."""
    misses = np.sum([[sum(each["causes"].values()) for each in result[part]] for result in results], axis=0)
    failing = np.any(
        [[each.get("target_met") is False for each in result[part]] for result in results], axis=0
    )
    return sorted(np.lexsort((-misses, ~failing))[: max(1, MOST_ROWS[part] // len(results))].tolist())


def _tables(results: Sequence[Figures], best: Figures) -> dict[str, Any]:
    return {
        "best_classes": [
            {key: cell for key, cell in row.items() if key != "policy"}
            | {"main cause": cells.main_cause(each)}
            for row, each in zip(classes_cells([best]), best["classes"], strict=True)
        ],
        "classes": classes_cells(results),
        "causes": cells.by_policy(results, cells.cause_cells),
        "class_causes": cells.by_class(results, cells.cause_cells),
        "service": cells.by_policy(results, cells.service_cells),
        "class_delays": cells.by_class(results, cells.delay_cells),
    }


def _link_tables(result: Figures, link_kind: str, with_class: bool) -> list[list[dict[str, Any]]]:
    return [
        [
            {link_kind: link["link"], **({"class": link["class"]} if with_class else {}), **columns(link)}
            for link in result["links"]
        ]
        for columns in (cells.outcome_cells, cells.cause_cells, cells.service_cells)
    ]


def _page_file(name: str) -> str:
    return (files("ns3sched.analysis") / "page" / name).read_text(encoding="utf-8")
