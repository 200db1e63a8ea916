"""Training to targets: find the weights at which the classes meet them."""

from typing import Any

import numpy as np
import torch as th

from ns3sched.agents.keeper import Keeper
from ns3sched.agents.trials import JUDGING, Trials
from ns3sched.experiments.classes import meets, standing, with_margin
from ns3sched.experiments.played import Played
from ns3sched.experiments.tuning import episodes_to_judge
from ns3sched.training.checkpoint import Tensors

CHECKS = 24
# A class is steered to this share of its allowed misses, so that most of the policies tried meet the target.
AIM = 0.9
# A class with a target counts for its weight times a factor, which starts here and stays within these.
FIRST_FACTOR, LEAST_FACTOR, MOST_FACTOR = 4.0, 0.1, 300.0
GAIN = 0.5
_STORED = ("targets.factors", "targets.tried", "targets.missed", "targets.kept_missed")


def near_enough(missed: np.ndarray) -> np.ndarray:
    """The most misses that are as good as the fewest of these, given by check and class."""
    fewest = missed.min(axis=0)
    return 1.1 * fewest + np.sqrt(fewest)


class TargetSeeker(Keeper):
    """After each check, a class that misses too much gets more weight, and one with misses to spare less.

    A target that no check has met may be out of reach. It is then not worth any price: the highest weights
    drown the other classes' rewards in its noise, and its fewest misses are partly luck.
    """

    def __init__(self, trials: Trials) -> None:
        super().__init__(trials, CHECKS)
        self._targets = np.array([each.target or 0 for each in self.agent.layout.classes])
        self._factors = np.where(self._targets > 0, FIRST_FACTOR, 1)
        # By check and class: the factors that it trained under, and its misses.
        self._tried, self._missed = np.zeros((2, 0, len(self._targets)))
        self._kept_missed = np.zeros(0, np.int64)
        self._packets = episodes_to_judge(self.agent.layout) * self.agent.layout.packets

    @property
    def weights(self) -> np.ndarray:
        return self.agent.layout.weights * self._factors

    def state(self) -> dict[str, th.Tensor]:
        own = (self._factors, self._tried, self._missed, self._kept_missed)
        return super().state() | dict(zip(_STORED, map(th.tensor, own), strict=True))

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        if _STORED[0] in tensors:
            self._factors, self._tried, self._missed, self._kept_missed = (
                tensors[name].numpy() for name in _STORED
            )

    def verdict(self) -> list[dict[str, Any]]:
        """The classes' figures on episodes that had no part in choosing the policy, and the weights found."""
        classes = self.trials.play(self.trials.worlds(self._packets), JUDGING, self._packets).score().classes
        return [each | {"weight_found": weight} for each, weight in zip(classes, self.weights, strict=True)]

    def _on_training_start(self) -> None:
        self.agent.player.reweigh(self.weights)
        super()._on_training_start()

    def _keeps(self, played: Played) -> bool:
        missed, kept = played.classes.missed.sum(axis=0), self._kept_missed
        self._tried, self._missed = np.vstack((self._tried, self._factors)), np.vstack((self._missed, missed))
        excused = np.where(self._never_met(played), near_enough(self._missed), 0)

        def ranked(counts: np.ndarray) -> tuple[float, float]:
            return standing(
                [each | {"missed": n} for each, n in zip(played.classes.counts(), counts, strict=True)]
            )

        if len(kept):
            kept_rank, rank = ((ranked(each.clip(excused))[0], ranked(each)[1]) for each in (kept, missed))
            if kept_rank < rank:
                return False
        self._kept_missed = missed
        return True

    def _never_met(self, played: Played) -> np.ndarray:
        return ~meets(self._missed.min(axis=0) / played.classes.offered.sum(axis=0).clip(1), self._targets)

    def _learn_from(self, played: Played) -> None:
        missed, offered = played.classes.missed.sum(axis=0), played.classes.offered.sum(axis=0)
        aims = AIM * (1 - self._targets) * offered
        excess = np.log((with_margin(missed) + 1) / (aims + 1)).clip(-1, 1) * (self._targets > 0)
        # With a target for every class, the stated weights still say how to spend what is left over.
        least = 1 if self._targets.all() else LEAST_FACTOR
        out_of_reach = self._never_met(played) & (self._tried == MOST_FACTOR).any(axis=0)
        enough = self._tried.min(axis=0, where=self._missed <= near_enough(self._missed), initial=MOST_FACTOR)
        raised = (self._factors * np.exp(GAIN * excess)).clip(least, MOST_FACTOR)
        self._factors = np.where(out_of_reach, enough, raised)
        self.agent.player.reweigh(self.weights)
