"""The callback that checks the policy now and then, and ends training on the best one met."""

from typing import Any

import numpy as np
import torch as th
from stable_baselines3.common.callbacks import BaseCallback

from ns3sched.agents.trials import CHOOSING, Trials
from ns3sched.experiments.played import Played
from ns3sched.training.checkpoint import Tensors, under

# Each check plays this share of the packets that training met before the first, within these numbers.
SHARE, LEAST_PACKETS, MOST_PACKETS = 0.25, 1000, 1_000_000
# A later policy has learnt more, so it gives way only to a lead of so many standard errors.
CLEAR_LEAD = 0.75


class Keeper(BaseCallback):
    """Every check plays the same episodes.

    :ivar checked: the step, the packets and the misses of each check that is not yet on the curve
    :ivar kept_step: that of the best policy, once there has been a check
    """

    needs_no_locals = True

    def __init__(self, trials: Trials, checks: int) -> None:
        super().__init__()
        self.agent, self.trials, self._checks = trials.agent, trials, checks
        self.checked: list[tuple[int, int, int]] = []
        self.kept_step: int | None = None
        self._best: Tensors = {}
        self._least_costs = np.zeros(0)
        self._made = self._packets = 0

    @property
    def weights(self) -> np.ndarray:
        """Each class's, in the rewards."""
        return self.agent.layout.weights

    def state(self) -> dict[str, th.Tensor]:
        """What it adds to a checkpoint."""
        state = {f"best.{name}": each for name, each in self._best.items()}
        if self.kept_step is not None:
            state["checks"] = th.tensor([self._packets, self.kept_step, *self._least_costs], dtype=th.float64)
        return state

    def restore(self, tensors: Tensors) -> None:
        """Take back what :meth:`state` gave."""
        self._best = under("best", tensors)
        if "checks" in tensors:
            numbers = tensors["checks"].numpy()
            self._packets, self.kept_step, self._least_costs = int(numbers[0]), int(numbers[1]), numbers[2:]

    def verdict(self) -> list[dict[str, Any]]:
        """The classes' figures, where they have targets."""
        return []

    def _on_training_start(self) -> None:
        self._made = self._checks_due()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self._made < min(due := self._checks_due(), self._checks - 1):
            self._made, self._packets = due, self._packets or self._choose_packets()
            if self._packets:
                self._learn_from(self._check())

    def _on_training_end(self) -> None:
        if self._packets:
            self._check()
            self.agent.network.load_state_dict(self._best)

    def _checks_due(self) -> int:
        return int(self._checks * (1 - self.agent.budget_left()))

    def _choose_packets(self) -> int:
        """0 while a check would be too short to tell anything."""
        packets = min(int(SHARE * self.agent.packets_settled), MOST_PACKETS)
        return packets if packets >= LEAST_PACKETS else 0

    def _check(self) -> Played:
        played = self.trials.play(self.trials.worlds(self._packets), CHOOSING, self._packets)
        self.checked.append((self.agent.num_timesteps, int(played.rows["offered"].sum()), played.missed))
        if self._keeps(played):
            self._best = {name: each.clone() for name, each in self.agent.network.state_dict().items()}
            self.kept_step = self.agent.num_timesteps
        return played

    def _keeps(self, played: Played) -> bool:
        costs = played.classes.missed @ self.agent.layout.weights
        if not len(self._least_costs) or costs.sum() < self._least_costs.sum():
            self._least_costs = costs
        excess = costs - self._least_costs
        return bool(excess.sum() <= CLEAR_LEAD * np.linalg.norm(excess))

    def _learn_from(self, played: Played) -> None:
        """What else a check in the middle of training changes."""
