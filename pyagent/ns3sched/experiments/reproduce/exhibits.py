"""What both papers' tables and figures are made of."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from ns3sched.experiments.statistics import Estimate, mean_interval
from ns3sched.experiments.sweep.cell import EPISODES, TRAINING, Cell, Training
from ns3sched.experiments.sweep.run import SweepResult


@dataclass(frozen=True)
class Table:
    """Rows of names, the paper's numbers (None where it has none) and our estimates."""

    name: str
    title: str
    rows: list[dict[str, str | float | Estimate | None]]

    def flat_rows(self) -> list[dict[str, Any]]:
        """For CSV and JSON: an estimate is three columns, whose limits are null with one seed."""
        return [dict(column for item in row.items() for column in _columns(*item)) for row in self.rows]

    def text_rows(self) -> list[dict[str, str]]:
        return [{heading: _text(value) for heading, value in row.items()} for row in self.rows]


def _columns(heading: str, value: Any) -> Iterable[tuple[str, Any]]:
    if not isinstance(value, Estimate):
        return [(heading, value)]
    numbers = (None if math.isnan(number) else number for number in value)
    return zip((heading, f"{heading}, low", f"{heading}, high"), numbers, strict=True)


def _text(value: Any) -> str:
    if not isinstance(value, Estimate):
        return "" if value is None else str(value)
    return f"{value.value:.2f}" + ("" if math.isnan(value.low) else f" ({value.low:.2f} to {value.high:.2f})")


def percent_interval(percentages: np.ndarray) -> Estimate:
    """The mean of a percentage for each seed, with an interval that stays between 0 and 100."""
    return Estimate(*np.clip(mean_interval(percentages), 0, 100).tolist())


def cells_of(result: SweepResult, policy: str, values: dict[str, Any] | None = None) -> list[Cell]:
    """A policy's cells in order of seed, at one place of the grid if it has several."""
    return [
        cell for cell in result.cells if cell.policy_name == policy and values in (None, cell.point.values)
    ]


def grid_places(result: SweepResult) -> list[dict[str, Any]]:
    """The grid's values at each point."""
    return list({cell.point.fingerprint: cell.point.values for cell in result.cells}.values())


def missed_percent(result: SweepResult, cells: Iterable[Cell]) -> np.ndarray:
    """The percentage missed in each test episode, a row for each cell."""
    files = (result.folder.cell_path(cell) / EPISODES for cell in cells)
    return np.array([100 * pl.read_csv(file)["miss_rate"].to_numpy() for file in files])


def training_episodes(result: SweepResult, cell: Cell) -> pl.DataFrame:
    """A cell's training episodes in order, with the percentage ``missed``."""
    assert isinstance(cell.policy, Training)
    # Worlds that end on one step may overshoot the budget.
    rows = pl.read_csv(result.folder.cell_path(cell) / TRAINING / EPISODES, n_rows=cell.policy.episodes)
    return rows.sort("episode").with_columns(
        missed=100 * (pl.col("offered") - pl.col("on_time")) / pl.col("offered")
    )


def missed_in_training(result: SweepResult, cells: Iterable[Cell]) -> np.ndarray:
    """The percentage missed in each training episode, a row for each cell."""
    return np.array([training_episodes(result, cell)["missed"].to_numpy() for cell in cells])


def draw_seeds(axes: Axes, curves: np.ndarray, label: str, color: str) -> None:
    """Draw the mean of a curve for each seed, in a band from the least seed to the greatest."""
    episodes = np.arange(1, curves.shape[1] + 1)
    marker = "o" if len(episodes) < 10 else ""
    axes.plot(
        episodes, curves.mean(axis=0), color=color, linewidth=1.1, marker=marker, markersize=3, gid=label
    )
    axes.fill_between(episodes, curves.min(axis=0), curves.max(axis=0), color=color, alpha=0.15, linewidth=0)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
