"""A rollout: the steps between two updates, their advantages, and minibatches of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch as th

from ns3sched.agents.actor_critic.advantages import ControlVariate, accumulate, centred_term, paper_term
from ns3sched.agents.actor_critic.settings import ActorCriticSettings
from ns3sched.agents.actor_critic.value_units import ValueUnits, level_error
from ns3sched.agents.features import Features
from ns3sched.agents.play import Step


class Minibatch(NamedTuple):
    """Stored decisions. ``returns`` are in the network's units.

    :param action_rewards: every action's counterfactual reward, on the advantages' scale; or None
    """

    features: Features
    actions: np.ndarray
    log_probs: th.Tensor
    advantages: th.Tensor
    returns: th.Tensor
    action_rewards: th.Tensor | None


class Rollout:
    """Algorithms 1 and 2 of Roy and Gross, and their unbiased form.

    In both, a term comes off each TD error in the advantage and never reaches the critic's targets. In the
    unbiased form that term is the counterfactual reward of the action taken, centred under the policy and
    weighted. The policy's loss then adds its expectation back, exactly, as a sum over all actions.

    After :meth:`finish`, the arrays are [steps, worlds].
    """

    def __init__(self, settings: ActorCriticSettings) -> None:
        self.settings = settings
        self.units, self.control = ValueUnits(), ControlVariate()
        self.reset()

    def reset(self) -> None:
        self._steps: list[Step] = []
        self._columns: list[tuple[np.ndarray, ...]] = []

    def add(self, step: Step, probabilities: np.ndarray, outputs: np.ndarray) -> None:
        """Keep a step, with the policy and the network's values that it was taken under."""
        actions, terms = step.actions, np.zeros_like(outputs)
        if self.settings.counterfactual == "paper":
            terms = paper_term(step.counterfactual_rewards, actions, step.before.allowed)
        elif self.settings.counterfactual == "all-actions":
            terms = centred_term(step.counterfactual_rewards, actions, probabilities)
        log_probs = np.log(probabilities[np.arange(len(actions)), actions])
        self._steps.append(step)
        self._columns.append((step.rewards, step.discounts, log_probs, self.units.values(outputs), terms))

    def finish(self, last_outputs: np.ndarray, gae_lambda: float) -> None:
        """Work out the returns and the advantages, given the network's values after the last step."""
        self.features = Features.concatenate([step.before for step in self._steps])
        self.actions = np.array([step.actions for step in self._steps])
        self.rewards, discounts, self.log_probs, self.values, terms = np.stack(self._columns, 1, dtype="f4")
        next_values = np.concatenate((self.values[1:], [self.units.values(last_outputs)]))
        errors = self.rewards + discounts * next_values - self.values
        if self.settings.normalize_values:
            shift = level_error(errors, discounts)
            self.units.mean += shift
            self.values += shift
            errors -= shift * (1 - discounts)
        decays = discounts * gae_lambda
        self.advantages = plain = accumulate(errors, decays)
        self.returns = plain + self.values

        self.weight, self.action_rewards = float(self.settings.counterfactual == "paper"), None
        if self.settings.counterfactual == "all-actions":
            self.weight = self.control.weight
            self.control.observe(terms, plain)
            self.action_rewards = np.concatenate([step.counterfactual_rewards for step in self._steps])
        if self.weight:
            self.advantages = accumulate(errors - self.weight * terms, decays)

    def minibatches(self, size: int | None) -> Iterator[Minibatch]:
        """The whole rollout once, in a random order; all at once if the size is 0."""
        order = np.random.permutation(self.returns.size)
        size, targets = size or len(order), self.units.outputs(self.returns)
        for start in range(0, len(order), size):
            chosen = order[start : start + size]
            advantages, scale = self.advantages.take(chosen), 1.0
            if self.settings.normalize_advantage and len(chosen) > 1:
                scale = 1 / (float(advantages.std(ddof=1)) + self.settings.advantage_floor)
                advantages = (advantages - advantages.mean()) * scale
            action_rewards = None
            if self.action_rewards is not None:
                action_rewards = th.from_numpy(self.action_rewards.take(chosen, axis=0))
                action_rewards *= self.weight * scale
            yield Minibatch(
                self.features.take(chosen),
                self.actions.take(chosen),
                th.from_numpy(self.log_probs.take(chosen)),
                th.from_numpy(advantages),
                th.from_numpy(targets.take(chosen)),
                action_rewards,
            )
