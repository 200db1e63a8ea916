"""The sweep's tables: a row for each cell, and for each point and policy across its seeds, also by class."""

import itertools
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from ns3sched.bridge.batch import COUNTS
from ns3sched.experiments.classes import Figures, meets
from ns3sched.experiments.statistics import rate_interval
from ns3sched.experiments.sweep.cell import Baseline, Cell, value_text
from ns3sched.experiments.sweep.folder import SweepFolder


class Tables(NamedTuple):
    """None holds a time, so none depends on where the cells ran."""

    results: pl.DataFrame
    summary: pl.DataFrame
    classes: pl.DataFrame


def tabulate_cells(cells: Sequence[Cell], folder: SweepFolder) -> Tables:
    """The tables of finished cells, which are in order of point and policy."""
    numeric = {
        key: all(type(cell.point.values[key]) in (int, float) for cell in cells)
        for key in cells[0].point.values
    }

    def place(cell: Cell) -> dict[str, Any]:
        values = {
            key: value if numeric[key] else value_text(value) for key, value in cell.point.values.items()
        }
        return {"scenario": cell.point.scenario.name, **values, "policy": cell.policy_name}

    results, summary, classes = [], [], []
    for shared, group in itertools.groupby(cells, place):
        seeds = list(group)
        scored = [folder.record(cell)["result"] for cell in seeds]
        results += [
            {**shared, **_cell_columns(cell, result, folder)}
            for cell, result in zip(seeds, scored, strict=True)
        ]
        # Episodes that repeat are the same under every seed.
        distinct = 1 if any(result["observations"] < seeds[0].episodes for result in scored) else len(seeds)
        across = {"interval_across": "seeds" if len(seeds) > 1 else "episodes"}
        totals = [result | {"missed": result["offered"] - result["on_time"]} for result in scored]
        summary.append(
            {
                **shared,
                "seeds": len(seeds),
                **{name: sum(result[name] for result in scored) for name in COUNTS},
                **_rate_columns(totals, distinct),
                **across,
                "cost": fmean(result["cost"] for result in scored),
            }
        )
        for own in zip(*(result["classes"] for result in scored), strict=True):
            classes.append({**shared, **_class_columns(own, distinct), **across})
    return Tables(*(pl.DataFrame(rows, infer_schema_length=None) for rows in (results, summary, classes)))


def _cell_columns(cell: Cell, result: Figures, folder: SweepFolder) -> dict[str, Any]:
    return {
        "seed": cell.seed,
        "episodes": cell.episodes,
        **{name: result[name] for name in COUNTS},
        **_rate_columns([result], 1),
        "cell": folder.cell_path(cell).name,
        "cost": result["cost"],
        **({"tuned_as": result["policy"]} if isinstance(cell.policy, Baseline) and cell.policy.tune else {}),
    }


def _class_columns(seeds: Sequence[Figures], distinct: int) -> dict[str, Any]:
    rates, target = _rate_columns(seeds, distinct), seeds[0]["target"]
    satisfied = [each["satisfied_users"] for each in seeds if each["satisfied_users"] is not None]
    return {
        "class": seeds[0]["name"],
        **{name: sum(each[name] for each in seeds) for name in ("offered", "missed")},
        **rates,
        "target": target,
        "target_met": meets(rates["miss_rate"], target) if satisfied else None,
        "satisfied_users": fmean(satisfied) if satisfied else None,
    }


def _rate_columns(seeds: Sequence[Figures], distinct: int) -> dict[str, Any]:
    """One seed has only the interval across its episodes, which leaves out how trainings differ."""
    rates: Sequence[float]
    if len(seeds) > 1:
        rates = rate_interval(
            [each["missed"] for each in seeds], [each["offered"] for each in seeds], distinct
        )
    else:
        rates = (seeds[0]["miss_rate"], *seeds[0]["miss_rate_ci95"])
    return dict(zip(("miss_rate", "miss_rate_low", "miss_rate_high"), rates, strict=True))
