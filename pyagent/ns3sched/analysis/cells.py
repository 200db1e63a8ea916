"""The summary's figures as text by column heading, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from ns3sched.bridge.batch import COUNTS
from ns3sched.experiments.comparison_cells import percent_decimals

Figures = Mapping[str, Any]


def heading(key: str) -> str:
    """A key of the JSON, in words."""
    return key.replace("_", " ")


def outcome_cells(figures: Figures) -> dict[str, str]:
    """Outcomes, and the miss rate with its interval."""
    decimals = percent_decimals([figures["miss_rate"] or 0])
    rate = None if figures["miss_rate"] is None else 100 * figures["miss_rate"]
    return {
        **{heading(name): f"{figures[name]:,}" for name in COUNTS},
        "missed %": _number(rate, decimals),
        "95% interval": " to ".join(_number(100 * limit, decimals) for limit in figures["miss_rate_ci95"]),
    }


def cause_cells(figures: Figures) -> dict[str, str]:
    """The misses, their causes, and their runs."""
    runs = figures["miss_runs"]
    return {
        "misses": f"{figures['offered'] - figures['on_time']:,}",
        **{heading(key): f"{count:,}" for key, count in figures["causes"].items()},
        "median run": "-" if runs["median"] is None else f"{runs['median']:g}",
        "mean run": _number(runs["mean"], 2),
        "longest run": f"{runs['longest']:,}",
    }


def service_cells(figures: Figures) -> dict[str, str]:
    """Goodput, delay percentiles and, for a whole policy, fairness."""
    cells = {
        "goodput kbit/s": _number(figures["goodput_bps"] / 1000, 1),
        **{f"{name} ms": _number(delay, 3) for name, delay in figures["delay_ms"].items()},
    }
    if "jain_fairness" in figures:
        cells["Jain"] = _number(figures["jain_fairness"], 4)
    return cells


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"
