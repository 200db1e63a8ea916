"""Play what a sweep's folder lacks, then write its tables and plots."""

import os
from dataclasses import dataclass

import polars as pl

from ns3sched.errors import SimulatorError, UserError
from ns3sched.experiments.sweep.capacity import capacities, satisfaction
from ns3sched.experiments.sweep.cell import Cell
from ns3sched.experiments.sweep.cluster import Cluster
from ns3sched.experiments.sweep.file import Sweep
from ns3sched.experiments.sweep.folder import SweepFolder, open_sweep_folder
from ns3sched.experiments.sweep.plan import plan_cells
from ns3sched.experiments.sweep.tables import tabulate_cells
lazy from ns3sched.experiments.sweep.plots import plot_capacity, plot_miss_rates

FAILURES_SHOWN = 5
MOST_CLASSES_DRAWN = 9


@dataclass(frozen=True)
class SweepResult:
    """A sweep after a start.

    :param cells: those that are finished, as in the rows of ``results``
    :param tables: those that were written, by name: ``results``, ``summary``, ``classes`` and ``capacity``
    :param played: how many of them this start played
    :param failures: what went wrong with the others, by label
    """

    folder: SweepFolder
    cells: list[Cell]
    tables: dict[str, pl.DataFrame]
    played: int
    failures: dict[str, Exception]

    @property
    def results(self) -> pl.DataFrame:
        return self.tables.get("results", pl.DataFrame())

    @property
    def summary(self) -> pl.DataFrame:
        return self.tables.get("summary", pl.DataFrame())

    def raise_failures(self) -> None:
        """Raise if a cell failed: a ``UserError`` if the user's input is to blame for all."""
        if not self.failures:
            return
        first_of_each: dict[str, str] = {}
        for label, error in self.failures.items():
            expected = isinstance(error, UserError | SimulatorError)
            first_of_each.setdefault(str(error) if expected else f"{type(error).__name__}: {error}", label)
        lines = [f"\n  ({label}) {message}" for message, label in first_of_each.items()]
        mistakes = all(isinstance(error, UserError) for error in self.failures.values())
        raise (UserError if mistakes else SimulatorError)(
            f"{len(self.failures)} of {len(self.failures) + len(self.cells)} cells failed; "
            f"starting again tries those.{''.join(lines[:FAILURES_SHOWN])}"
        )


def run_sweep(
    sweep: Sweep, out: str | os.PathLike[str], cluster: Cluster, *, progress: bool = True
) -> SweepResult:
    """Play the missing cells, keeping each as it ends. A failed cell is left out of the tables."""
    cells = plan_cells(sweep)
    with open_sweep_folder(out, cells) as folder:
        missing = {cell.key: cell for cell in cells if not folder.has(cell)}
        errors = {}
        # Seed by seed, so that an interrupted sweep has whole comparisons.
        for cell, outcome in cluster.play(sorted(missing.values(), key=_seed), folder.job, progress=progress):
            if isinstance(outcome, Exception):
                errors[cell.key] = outcome
            else:
                folder.store(cell, outcome)
        finished = [cell for cell in cells if cell.key not in errors]
        folder.begin_outputs(finished)
        tables = _write_outputs(folder, finished, [list(axis[0]) for axis in sweep.axes]) if finished else {}
    failures = {cell.label: errors[cell.key] for cell in cells if cell.key in errors}
    return SweepResult(folder, finished, tables, sum(c.key in missing for c in finished), failures)


def _write_outputs(folder: SweepFolder, cells: list[Cell], axes: list[list[str]]) -> dict[str, pl.DataFrame]:

    results, summary, classes = tabulate_cells(cells, folder)
    tables = {"results": results, "summary": summary}
    if len(classes) > len(summary) or classes["target"].is_not_null().any():
        tables["classes"] = classes
    if len(satisfied := satisfaction(classes, axes)):
        tables["capacity"] = capacities(satisfied)
    for name, table in tables.items():
        folder.write_output(f"{name}.csv", table)
    plot_miss_rates(folder, "miss-rate", summary, axes)
    if "classes" in tables and classes["class"].n_unique() <= MOST_CLASSES_DRAWN:
        plot_miss_rates(folder, "classes", classes.filter(pl.col("offered") > 0), axes)
    if "capacity" in tables:
        plot_capacity(folder, satisfied)
    return tables


def _seed(cell: Cell) -> int:
    return cell.seed
