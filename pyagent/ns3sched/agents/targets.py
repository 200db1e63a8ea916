"""Training to targets: find the weights at which the classes meet them, and keep the best policy met."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch as th
from stable_baselines3.common.callbacks import BaseCallback

from ns3sched.agents.base import Agent
from ns3sched.experiments.classes import standing, with_margin
from ns3sched.experiments.evaluate import Played, play_policies
from ns3sched.experiments.tuning import episodes_to_judge
from ns3sched.training.checkpoint import Tensors, under

CHECKS = 24
# A class is steered to this share of its allowed misses, so that most of the policies tried meet the target.
AIM = 0.9
# A class with a target counts for its weight times a factor, which starts here and stays within these.
FIRST_FACTOR, LEAST_FACTOR, MOST_FACTOR = 4.0, 0.1, 300.0
GAIN = 0.5


class TargetSeeker(BaseCallback):
    """Plays the policy now and then, on episodes of the training pool that it does not learn from.

    A class that misses too much then gets more weight, and one with misses to spare gets less.

    :param worlds_options: for the simulator that plays those episodes
    """

    needs_no_locals = True

    def __init__(self, agent: Agent, worlds_options: Mapping[str, Any]) -> None:
        super().__init__()
        self.agent, self._options = agent, worlds_options
        targets = np.array([each.target or 0 for each in agent.layout.classes])
        self._allowed = np.where(targets > 0, 1 - targets, np.nan)
        self._factors = np.where(targets > 0, FIRST_FACTOR, 1)
        self._best: Tensors = {}
        self._standing = (np.inf, np.inf)
        self._checks = 0

    @property
    def weights(self) -> np.ndarray:
        """Each class's, in the rewards."""
        return self.agent.layout.weights * self._factors

    def state(self) -> dict[str, th.Tensor]:
        """What it adds to a checkpoint."""
        numbers = np.nan_to_num([*self._standing, *self._factors])
        return {"targets": th.tensor(numbers), **{f"best.{name}": each for name, each in self._best.items()}}

    def restore(self, tensors: Tensors) -> None:
        """Take back what :meth:`state` gave, if the checkpoint has it."""
        if "targets" in tensors:
            shortfall, cost, *factors = tensors["targets"].tolist()
            self._standing, self._factors, self._best = (
                (shortfall, cost),
                np.array(factors),
                under("best", tensors),
            )

    def verdict(self) -> list[dict[str, Any]]:
        """The classes' figures on episodes that had no part in choosing the policy, and the weights found."""
        classes = self._play(stream=2).score().classes
        return [each | {"weight_found": weight} for each, weight in zip(classes, self.weights, strict=True)]

    def _on_training_start(self) -> None:
        self.agent.player.reweigh(self.weights)
        self._checks = self._checks_due()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self._checks < min(due := self._checks_due(), CHECKS - 1):
            self._checks = due
            self._steer(self._check())

    def _on_training_end(self) -> None:
        self._check()
        self.agent.network.load_state_dict(self._best)

    def _checks_due(self) -> int:
        return int(CHECKS * (1 - self.agent.budget_left()))

    def _check(self) -> list[dict[str, Any]]:
        classes = self._play(stream=1).classes.counts()
        if standing(classes) <= self._standing:
            self._standing = standing(classes)
            self._best = {name: each.clone() for name, each in self.agent.network.state_dict().items()}
        return classes

    def _steer(self, classes: list[dict[str, Any]]) -> None:
        missed, offered = (np.array([each[key] for each in classes]) for key in ("missed", "offered"))
        excess = np.nan_to_num(np.log((with_margin(missed) + 1) / (AIM * self._allowed * offered + 1)))
        # With a target for every class, the stated weights still say how to spend what is left over.
        least = LEAST_FACTOR if np.isnan(self._allowed).any() else 1
        self._factors = (self._factors * np.exp(GAIN * excess.clip(-1, 1))).clip(least, MOST_FACTOR)
        self.agent.player.reweigh(self.weights)

    def _play(self, stream: int) -> Played:
        seed = int(np.random.SeedSequence([self.agent.seed or 0, stream]).generate_state(1, np.uint64)[0])
        scenario, episodes = self.agent.scheduling_env.scenario, episodes_to_judge(self.agent.layout)
        options = {"episodes": episodes, "seed": seed, "pool": "train", "progress": False, **self._options}
        (played,) = play_policies(scenario, self.agent, **options)
        return played
