"""Policies side by side on the same episodes: the table that ``run`` and ``analyze`` share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ns3sched.bridge.batch import COUNTS, OUTCOMES
from ns3sched.experiments.statistics import observations, paired_interval, rate_interval


@dataclass(frozen=True)
class Score:
    """What a comparison needs of a policy: its totals, and its misses in order of episode.

    :param distinct: the scenario's ``distinct_episodes``
    """

    policy: str
    totals: dict[str, int]
    misses: np.ndarray
    distinct: float = math.inf

    @classmethod
    def from_episodes(cls, policy: str, rows: Any, distinct: float = math.inf) -> "Score":
        """From a structured array or a dataframe with ``offered`` and the outcomes of each episode."""
        columns = {name: np.asarray(rows[name], np.int64) for name in COUNTS}
        totals = {name: int(column.sum()) for name, column in columns.items()}
        return cls(policy, totals, columns["offered"] - columns["on_time"], distinct)


def compare(scores: Sequence[Score]) -> list[dict[str, Any]]:
    """A result for each policy, in order. The best is the first of those with the fewest misses."""
    best = max(scores, key=lambda score: score.totals["on_time"])
    packets = best.totals["offered"] // len(best.misses)
    results = []
    for score in scores:
        rate = rate_interval(score.misses, packets, score.distinct)
        gap = (
            (0.0, 0.0, 0.0)
            if score is best
            else paired_interval(score.misses, best.misses, packets, score.distinct)
        )
        results.append(
            {
                "policy": score.policy,
                **score.totals,
                "miss_rate": rate.value,
                "miss_rate_ci95": [rate.low, rate.high],
                "best": score is best,
                "difference_from_best": gap[0],
                "difference_from_best_ci95": list(gap[1:]),
                "observations": observations(score.misses, packets, score.distinct),
            }
        )
    return results


def percent_decimals(rates: Sequence[float]) -> int:
    """Decimals that give the least of the rates above zero two significant digits as a percentage."""
    least = min((rate for rate in rates if rate > 0), default=1e-4)
    return max(2, int(-np.floor(np.log10(100 * least))) + 1)


def comparison_cells(results: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """The results as text, by column heading."""
    decimals = percent_decimals([result["miss_rate"] for result in results])

    def interval(limits: Sequence[float], sign: str = "") -> str:
        return " to ".join(f"{100 * limit:{sign}.{decimals}f}" for limit in limits)

    return [
        {
            "policy": result["policy"],
            "missed %": f"{100 * result['miss_rate']:.{decimals}f}",
            "95% interval": interval(result["miss_rate_ci95"]),
            "vs best": "best" if result["best"] else f"{100 * result['difference_from_best']:+.{decimals}f}",
            "paired 95%": "" if result["best"] else interval(result["difference_from_best_ci95"], "+"),
            **{outcome: f"{result[outcome]:,}" for outcome in OUTCOMES[1:]},
        }
        for result in results
    ]


def describe_run(run: Mapping[str, Any], results: Sequence[Mapping[str, Any]]) -> str:
    """What every policy played, given its ``episodes``, ``seed`` and ``pool``."""
    episodes, different = run["episodes"], min(result["observations"] for result in results)
    return (
        f"{episodes:,} {run['pool']} episode{'s' * (episodes != 1)} of "
        f"{results[0]['offered'] // episodes:,} packets, seed {run['seed']}"
    ) + f" (they repeat, and count as {different:,})" * (different < episodes)
