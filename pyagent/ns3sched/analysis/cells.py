"""The summary's figures as text by column heading, for the terminal and the report alike."""

from collections.abc import Callable, Sequence

from ns3sched.bridge.batch import COUNTS
from ns3sched.experiments.classes import Figures
from ns3sched.experiments.comparison_cells import percent, percent_decimals


def heading(key: str) -> str:
    """A key of the JSON, in words."""
    return key.replace("_", " ")


def outcome_cells(figures: Figures) -> dict[str, str]:
    """Outcomes, and the miss rate with its interval."""
    decimals = percent_decimals([figures["miss_rate"] or 0])
    return {
        **{heading(name): f"{figures[name]:,}" for name in COUNTS},
        "missed %": percent(figures["miss_rate"], decimals),
        "95% interval": percent(figures["miss_rate_ci95"], decimals),
    }


def cause_cells(figures: Figures) -> dict[str, str]:
    """The misses, their causes, and their runs."""
    runs = figures["miss_runs"]
    return {
        "misses": f"{sum(figures['causes'].values()):,}",
        **{heading(key): f"{count:,}" for key, count in figures["causes"].items()},
        "median run": "-" if runs["median"] is None else f"{runs['median']:g}",
        "mean run": _number(runs["mean"], 2),
        "longest run": f"{runs['longest']:,}",
    }


def main_cause(figures: Figures) -> str:
    """The commonest cause, with its share of the misses."""
    causes = figures["causes"]
    key, misses = max(causes, key=causes.get), sum(causes.values())
    return f"{heading(key)} ({causes[key]:,} of {misses:,})" if misses else "-"


def delay_cells(figures: Figures) -> dict[str, str]:
    """Delay percentiles."""
    return {f"{name} ms": _number(delay, 3) for name, delay in figures["delay_ms"].items()}


def service_cells(figures: Figures) -> dict[str, str]:
    """Goodput, delay percentiles and, for a whole policy, fairness."""
    cells = {"goodput kbit/s": _number(figures["goodput_bps"] / 1000, 1), **delay_cells(figures)}
    if "jain_fairness" in figures:
        cells["Jain"] = _number(figures["jain_fairness"], 4)
    return cells


def by_policy(results: Sequence[Figures], cells: Callable[[Figures], dict[str, str]]) -> list[dict[str, str]]:
    """A row of these cells for each policy."""
    return [{"policy": result["policy"], **cells(result)} for result in results]


def by_class(results: Sequence[Figures], cells: Callable[[Figures], dict[str, str]]) -> list[dict[str, str]]:
    """A row of these cells for each class and policy."""
    return [
        {"class": each["name"], "policy": result["policy"], **cells(result["classes"][index])}
        for index, each in enumerate(results[0]["classes"])
        for result in results
    ]


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"
