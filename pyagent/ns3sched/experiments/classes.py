"""A policy's figures by traffic class, and how it stands against the classes' targets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ns3sched.bridge.batch import Batch
from ns3sched.bridge.layout import Layout
lazy from ns3sched.experiments.statistics import rate_interval

Figures = Mapping[str, Any]

# A user with 999 of 1,000 packets on time meets 0.999, whatever floating point makes of either.
_ROUNDING = 1e-12


class ClassTally:
    """The offered and the missed packets by episode and class, and the users that met their targets."""

    def __init__(self, layout: Layout, episodes: int) -> None:
        self.layout = layout
        self.offered, self.missed = np.zeros((2, episodes, len(layout.classes)), np.int64)
        self._users, self._satisfied = np.zeros((2, len(layout.classes)), np.int64)
        self._targets = np.array([each.target or 0 for each in layout.classes])

    def add(self, episodes: np.ndarray, links: np.ndarray, offered: np.ndarray, missed: np.ndarray) -> None:
        """Take the totals of some links in some episodes, each of which was offered a packet."""
        classes = self.layout.link_classes[links]
        np.add.at(self.offered, (episodes, classes), offered)
        np.add.at(self.missed, (episodes, classes), missed)
        np.add.at(self._users, classes, 1)
        np.add.at(self._satisfied, classes[meets(missed / offered, self._targets[classes])], 1)

    def add_finished(self, batch: Batch) -> None:
        """Take the episodes that ended in a batch."""
        rows, links = np.nonzero(batch.finished_links["settled"])
        tallies = batch.finished_links[rows, links]
        self.add(batch.finished["episode"][rows], links, tallies["settled"], tallies["missed"])

    def counts(self) -> list[dict[str, Any]]:
        """Each class's totals."""
        totals = zip(self.offered.sum(axis=0).tolist(), self.missed.sum(axis=0).tolist(), strict=True)
        return [
            {
                "name": each.name,
                "weight": each.weight,
                "target": each.target,
                "offered": offered,
                "missed": missed,
            }
            for each, (offered, missed) in zip(self.layout.classes, totals, strict=True)
        ]

    def figures(self, distinct: float) -> list[dict[str, Any]]:
        """The ``classes`` of a result. A figure that does not exist is None."""

        figures = self.counts()
        for index, each in enumerate(figures):
            rate = rate_interval(self.missed[:, index], self.offered[:, index], distinct)
            judged = each["offered"] and each["target"]
            each |= {
                "miss_rate": rate.value if each["offered"] else None,
                "miss_rate_ci95": [rate.low, rate.high],
                "target_met": bool(meets(rate.value, each["target"])) if judged else None,
                "satisfied_users": float(self._satisfied[index] / self._users[index]) if judged else None,
            }
        return figures


def meets(miss_rate: Any, target: Any) -> Any:
    """Whether so many misses leave the target's share on time."""
    return miss_rate <= 1 - target + _ROUNDING


def with_margin(misses: Any) -> Any:
    """What fresh episodes may give: a policy that was chosen from many has had some luck."""
    return 1.05 * misses + 4 * misses**0.5


def standing(classes: Sequence[Figures]) -> tuple[float, float]:
    """What ranks policies for tuning and training: the less the better.

    First comes how far the targets are from being met beyond doubt, and then the cost of the other classes.
    """
    shortfall = 0.0
    for each in classes:
        if each["target"] and each["missed"]:
            shortfall += max(np.log(with_margin(each["missed"]) / each["offered"] / (1 - each["target"])), 0)
    rest = [each for each in classes if not each["target"]] or classes
    return shortfall, sum(each["weight"] * each["missed"] for each in rest)
