"""A comparison's results as text by column heading, for the terminal and the report alike."""

import math
from collections.abc import Iterable, Sequence

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.experiments.classes import Figures


def percent_decimals(rates: Iterable[float | None]) -> int:
    """Decimals that give the least of the rates above zero two significant digits as a percentage."""
    least = min(filter(None, rates), default=1e-4)
    return max(2, 1 - math.floor(math.log10(100 * least)))


def percent(rates: float | Sequence[float] | None, decimals: int, sign: str = "") -> str:
    """A rate, or an interval of two."""
    if rates is None:
        return "-"
    return " to ".join(
        f"{100 * rate:{sign}.{decimals}f}" for rate in (rates if isinstance(rates, Sequence) else [rates])
    )


def is_weighted(results: Sequence[Figures]) -> bool:
    """Whether the cost is something else than the miss rate."""
    return any(each["weight"] != 1 for each in results[0]["classes"])


def shows_classes(results: Sequence[Figures]) -> bool:
    """Whether the classes tell anything that the totals do not."""
    return len(results[0]["classes"]) > 1 or results[0]["classes"][0]["target"] is not None


def comparison_cells(results: Sequence[Figures]) -> list[dict[str, str]]:
    """A row for each policy, set against the best by its cost. Without weights that is its miss rate."""
    decimals = percent_decimals(result["miss_rate"] for result in results)
    cost_decimals = percent_decimals(result["cost"] for result in results)
    rows = []
    for result in results:
        gap, interval = result["cost_difference_from_best"], result["cost_difference_from_best_ci95"]
        rows.append(
            {
                "policy": result["policy"],
                "missed %": percent(result["miss_rate"], decimals),
                "95% interval": percent(result["miss_rate_ci95"], decimals),
                **({"cost of 100": percent(result["cost"], cost_decimals)} if is_weighted(results) else {}),
                "vs best": "best" if result["best"] else percent(gap, cost_decimals, "+") if gap else "tie",
                "paired 95%": "" if result["best"] else percent(interval, cost_decimals, "+"),
                **{outcome: f"{result[outcome]:,}" for outcome in OUTCOMES[1:]},
            }
        )
    return rows


def class_cells(figures: Figures, decimals: int) -> dict[str, str]:
    """One class under one policy."""
    target, satisfied = figures["target"], figures["satisfied_users"]
    return {
        "class": figures["name"],
        "missed %": percent(figures["miss_rate"], decimals),
        "95% interval": percent(figures["miss_rate_ci95"], decimals),
        "allowed %": f"{100 * (1 - target):.6g}" if target else "-",
        "target met": {True: "yes", False: "NO", None: "-"}[figures["target_met"]],
        "satisfied users %": percent(satisfied, 1),
    }


def classes_cells(results: Sequence[Figures]) -> list[dict[str, str]]:
    """A row for each class and policy, without the columns of targets if no class has one."""
    rows = []
    for index in range(len(results[0]["classes"])):
        own = [result["classes"][index] for result in results]
        decimals = percent_decimals(each["miss_rate"] for each in own)
        rows += [
            {"class": "", "policy": result["policy"], **class_cells(each, decimals)}
            for result, each in zip(results, own, strict=True)
        ]
    columns = len(rows[0]) if any(each["target"] for each in results[0]["classes"]) else 4
    return [dict(list(row.items())[:columns]) for row in rows]


def describe_run(run: Figures, results: Sequence[Figures]) -> str:
    """What every policy played, given its ``episodes``, ``seed`` and ``pool``."""
    episodes, different = run["episodes"], min(result["observations"] for result in results)
    return (
        f"{episodes:,} {run['pool']} episode{'s' * (episodes != 1)} of "
        f"{results[0]['offered'] // episodes:,} packets, seed {run['seed']}"
    ) + f" (they repeat, and count as {different:,})" * (different < episodes)
