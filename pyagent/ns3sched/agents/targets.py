"""Training to targets: find the weights at which the classes meet them."""

from typing import Any

import numpy as np
import torch as th

from ns3sched.agents.keeper import Keeper
from ns3sched.agents.trials import JUDGING, Trials
from ns3sched.experiments.classes import with_margin
from ns3sched.experiments.played import Played
from ns3sched.experiments.tuning import episodes_to_judge
from ns3sched.training.checkpoint import Tensors

CHECKS = 24
# A class is steered to this share of its allowed misses, so that most of the policies tried meet the target.
AIM = 0.9
# A class with a target counts for its weight times a factor, which starts here and stays within these.
FIRST_FACTOR, LEAST_FACTOR, MOST_FACTOR = 4.0, 0.1, 300.0
GAIN = 0.5


class TargetSeeker(Keeper):
    """After each check, a class that misses too much gets more weight, and one with misses to spare less."""

    def __init__(self, trials: Trials) -> None:
        super().__init__(trials, CHECKS)
        targets = np.array([each.target or 0 for each in self.agent.layout.classes])
        self._allowed = np.where(targets > 0, 1 - targets, np.nan)
        self._factors = np.where(targets > 0, FIRST_FACTOR, 1)
        self._standing = (np.inf, np.inf)
        self._packets = episodes_to_judge(self.agent.layout) * self.agent.layout.packets

    @property
    def weights(self) -> np.ndarray:
        return self.agent.layout.weights * self._factors

    def state(self) -> dict[str, th.Tensor]:
        return super().state() | {"targets": th.tensor(np.nan_to_num([*self._standing, *self._factors]))}

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        if "targets" in tensors:
            shortfall, cost, *factors = tensors["targets"].tolist()
            self._standing, self._factors = (shortfall, cost), np.array(factors)

    def verdict(self) -> list[dict[str, Any]]:
        """The classes' figures on episodes that had no part in choosing the policy, and the weights found."""
        classes = self.trials.play(self.trials.worlds(self._packets), JUDGING, self._packets).score().classes
        return [each | {"weight_found": weight} for each, weight in zip(classes, self.weights, strict=True)]

    def _on_training_start(self) -> None:
        self.agent.player.reweigh(self.weights)
        super()._on_training_start()

    def _keeps(self, played: Played) -> bool:
        self._standing = min(self._standing, played.standing())
        return self._standing == played.standing()

    def _learn_from(self, played: Played) -> None:
        missed, offered = played.classes.missed.sum(axis=0), played.classes.offered.sum(axis=0)
        excess = np.nan_to_num(np.log((with_margin(missed) + 1) / (AIM * self._allowed * offered + 1)))
        # With a target for every class, the stated weights still say how to spend what is left over.
        least = LEAST_FACTOR if np.isnan(self._allowed).any() else 1
        self._factors = (self._factors * np.exp(GAIN * excess.clip(-1, 1))).clip(least, MOST_FACTOR)
        self.agent.player.reweigh(self.weights)
