"""The sweep's two tables: a row for each cell, and a row for each point and policy across its seeds."""

import itertools
from collections.abc import Sequence
from typing import Any

import polars as pl

from ns3sched.bridge.batch import COUNTS
from ns3sched.experiments.statistics import rate_interval
from ns3sched.experiments.sweep.cell import Cell, value_text
from ns3sched.experiments.sweep.folder import SweepFolder


def tabulate_cells(cells: Sequence[Cell], folder: SweepFolder) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The results and their summary. Neither holds a time, so neither depends on where the cells ran."""
    numeric = {
        key: all(type(cell.point.values[key]) in (int, float) for cell in cells)
        for key in cells[0].point.values
    }

    def place(cell: Cell) -> dict[str, Any]:
        values = {
            key: value if numeric[key] else value_text(value) for key, value in cell.point.values.items()
        }
        return {"scenario": cell.point.scenario.name, **values, "policy": cell.policy_name}

    results, summary = [], []
    for shared, seeds in itertools.groupby(cells, place):
        scored = [(cell, folder.record(cell)["result"]) for cell in seeds]
        rows = [
            {**shared, **_cell_columns(cell, result), "cell": folder.cell_path(cell).name}
            for cell, result in scored
        ]
        repeats = any(result["observations"] < cell.episodes for cell, result in scored)
        results += rows
        summary.append({**shared, **_across_seeds(rows, repeats)})
    return pl.DataFrame(results, infer_schema_length=None), pl.DataFrame(summary, infer_schema_length=None)


def _cell_columns(cell: Cell, result: dict[str, Any]) -> dict[str, Any]:
    return {
        "seed": cell.seed,
        "episodes": cell.episodes,
        **{name: result[name] for name in COUNTS},
        **_rate_columns(result["miss_rate"], *result["miss_rate_ci95"]),
    }


def _across_seeds(rows: Sequence[dict[str, Any]], repeats: bool) -> dict[str, Any]:
    """One seed has only the interval across its episodes, which leaves out how trainings differ.

    :param repeats: whether episodes repeat, so that other seeds play the same ones
    """
    if len(rows) > 1:
        misses = [row["offered"] - row["on_time"] for row in rows]
        rates = _rate_columns(
            *rate_interval(misses, [row["offered"] for row in rows], 1 if repeats else len(rows))
        )
    else:
        rates = {name: value for name, value in rows[0].items() if name.startswith("miss_rate")}
    return {
        "seeds": len(rows),
        **{name: sum(row[name] for row in rows) for name in COUNTS},
        **rates,
        "interval_across": "seeds" if len(rows) > 1 else "episodes",
    }


def _rate_columns(value: float, low: float, high: float) -> dict[str, float]:
    return {"miss_rate": value, "miss_rate_low": low, "miss_rate_high": high}
