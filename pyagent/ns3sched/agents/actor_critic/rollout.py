"""A rollout: the steps between two updates, their advantages, and minibatches of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ns3sched.agents.actor_critic.advantages import ControlVariate, accumulate, centred_term, paper_term
from ns3sched.agents.actor_critic.settings import ActorCriticSettings
from ns3sched.agents.actor_critic.value_units import ValueUnits, level_error
from ns3sched.agents.features import Features, of_actions
from ns3sched.agents.play import Step


class Minibatch(NamedTuple):
    """Stored decisions. ``returns`` are in the network's units.

    :param action_rewards: every action's counterfactual reward, on the advantages' scale; or None
    """

    features: Features
    actions: np.ndarray
    log_probs: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    action_rewards: np.ndarray | None
    advice: np.ndarray | None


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
        self._terms: list[np.ndarray] = []

    def add(self, step: Step, probabilities: np.ndarray, outputs: np.ndarray) -> None:
        """Keep a step, with the policy and the network's values that it was taken under.

        A lone world's steps may come several at once.
        """
        self._steps.append(step)
        self._columns.append((step.rewards, step.discounts, of_actions(probabilities, step.actions), outputs))
        if self.settings.counterfactual == "all-actions":
            self._terms.append(centred_term(step.counterfactual_rewards, step.actions, probabilities))

    def finish(self, last_outputs: np.ndarray, gae_lambda: float) -> None:
        """Work out the returns and the advantages, given the network's values after the last step."""
        steps, worlds = self._steps, len(last_outputs)
        self.features = Features.concatenate([step.before for step in steps])
        self.actions = np.concatenate([step.actions for step in steps]).reshape(-1, worlds)
        advice = [step.advice for step in steps if step.advice is not None]
        self.advice = np.concatenate(advice) if len(advice) == len(steps) else None
        columns = np.concatenate(self._columns, axis=1, dtype="f4").reshape(4, -1, worlds)
        self.rewards, discounts, probabilities, outputs = columns
        # The floor is for an action that the simulator's rounding allowed and ours does not.
        self.log_probs, self.values = np.log(np.maximum(probabilities, 1e-30)), self.units.values(outputs)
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

        self.weight, self.action_rewards = 0.0, None
        if self.settings.counterfactual == "none":
            return
        imagined = np.concatenate([step.counterfactual_rewards for step in self._steps])
        if self.settings.counterfactual == "paper":
            self.weight, terms = 1.0, paper_term(imagined, self.actions.ravel(), self.features.allowed)
        else:
            self.weight, terms, self.action_rewards = (
                self.control.weight,
                np.concatenate(self._terms),
                imagined,
            )
            self.control.observe(terms, plain.ravel())
        self.advantages = accumulate(errors - self.weight * terms.reshape(errors.shape).astype("f4"), decays)

    def minibatches(self, size: int | None) -> Iterator[Minibatch]:
        """The whole rollout once, in a random order; all at once if the size is 0."""
        count, targets = self.returns.size, self.units.outputs(self.returns)
        order = np.random.permutation(count) if size else np.arange(count)
        for start in range(0, count, size or count):
            chosen = order[start : start + (size or count)]
            advantages, scale = self.advantages.take(chosen), 1.0
            if self.settings.normalize_advantage and len(chosen) > 1:
                scale = 1 / (float(advantages.std(ddof=1)) + self.settings.advantage_floor)
                advantages = (advantages - advantages.mean()) * scale
            action_rewards = None
            if self.action_rewards is not None:
                action_rewards = self.action_rewards.take(chosen, axis=0)
                action_rewards *= self.weight * scale
            yield Minibatch(
                self.features.take(chosen) if size else self.features,
                self.actions.take(chosen),
                self.log_probs.take(chosen),
                advantages,
                targets.take(chosen),
                action_rewards,
                None if self.advice is None else self.advice.take(chosen),
            )
