"""Policies side by side on the same episodes: the results that ``run`` and ``analyze`` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ns3sched.bridge.batch import COUNTS
from ns3sched.experiments.classes import ClassTally
lazy from ns3sched.experiments.statistics import observations, paired_interval, rate_interval


@dataclass(frozen=True)
class Score:
    """What a comparison needs of a policy: its totals, and its misses in order of episode.

    :param costs: those misses, each counted by its weight over the greatest weight
    :param distinct: the scenario's ``distinct_episodes``
    """

    policy: str
    totals: dict[str, int]
    misses: np.ndarray
    costs: np.ndarray
    classes: list[dict[str, Any]]
    distinct: float

    @classmethod
    def from_episodes(cls, policy: str, rows: Any, classes: ClassTally, distinct: float) -> Self:
        """From a structured array or a dataframe with ``offered`` and the outcomes of each episode."""
        totals = {name: int(np.asarray(rows[name], np.int64).sum()) for name in COUNTS}
        misses, shares = classes.missed.sum(axis=1), classes.layout.weights / classes.layout.weights.max()
        costs = misses if shares.min() == 1 else classes.missed @ shares
        return cls(policy, totals, misses, costs, classes.figures(distinct), distinct)

    @property
    def cost(self) -> float:
        """The weighted misses over the offered packets."""
        return sum(each["weight"] * each["missed"] for each in self.classes) / self.totals["offered"]


def against(score: Score, baseline: Score) -> dict[str, Any]:
    """One policy beside another, by cost. ``verdict`` is "better", "worse" or "level", at 95% confidence."""
    ours, theirs = compare([score, baseline])
    low, high = ours["cost_difference_from_best_ci95"]
    if ours["best"]:
        high, low = (0 - limit for limit in theirs["cost_difference_from_best_ci95"])
    return {
        "baseline": baseline.policy,
        "packets": ours["offered"],
        "miss_rate": ours["miss_rate"],
        "baseline_miss_rate": theirs["miss_rate"],
        "cost": score.cost,
        "baseline_cost": baseline.cost,
        "cost_difference_ci95": [low, high],
        "verdict": "better" if high < 0 else "worse" if low > 0 else "level",
    }


def compare(scores: Sequence[Score]) -> list[dict[str, Any]]:
    """A result for each policy, in order. The best is the first of those with the least cost."""

    best = min(scores, key=lambda score: score.cost)
    packets = best.totals["offered"] // len(best.misses)
    weight = max(each["weight"] for each in best.classes)
    results = []
    for score in scores:
        rate, cost = (rate_interval(each, packets, score.distinct) for each in (score.misses, score.costs))
        gap, cost_gap = (
            (0.0, 0.0, 0.0) if score is best else paired_interval(own, bests, packets, score.distinct)
            for own, bests in ((score.misses, best.misses), (score.costs, best.costs))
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
                "cost": score.cost,
                "cost_ci95": [weight * cost.low, weight * cost.high],
                "cost_difference_from_best": score.cost - best.cost,
                "cost_difference_from_best_ci95": [weight * limit for limit in cost_gap[1:]],
                "classes": score.classes,
            }
        )
    return results
