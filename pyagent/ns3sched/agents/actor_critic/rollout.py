"""The rollout buffer: features instead of observations, a discount for each step, counterfactual rewards."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
import torch as th
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from ns3sched.agents.actor_critic.advantages import (
    ControlVariate,
    accumulate,
    centred,
    level_error,
    paper_term,
)
from ns3sched.agents.actor_critic.policy import ActorCriticPolicy, Minibatch
from ns3sched.agents.actor_critic.settings import ActorCriticSettings
from ns3sched.agents.features import Features


class Step(NamedTuple):
    """What Stable-Baselines3 does not hand to ``add``, for one step of every world."""

    features: Features
    probabilities: np.ndarray
    counterfactual_rewards: np.ndarray
    elapsed_slots: np.ndarray


class CounterfactualRolloutBuffer(MaskableRolloutBuffer):
    """Algorithms 1 and 2 of Roy and Gross, and their unbiased form.

    In both, a term comes off each TD error in the advantage and never reaches the critic's targets. In the
    unbiased form that term is the counterfactual reward of the action taken, centred under the policy and
    weighted. The policy's loss then adds its expectation back, exactly, as a sum over all actions.

    The agent sets ``step`` before each ``add``, and ``policy`` once.
    """

    step: Step
    policy: ActorCriticPolicy

    def __init__(self, *args: Any, settings: ActorCriticSettings, **kwargs: Any) -> None:
        self.settings = settings
        self.control = ControlVariate()
        super().__init__(*args, **kwargs)
        shape = (self.buffer_size, self.n_envs)
        self.actions = np.zeros(shape, dtype=np.int64)
        self.rewards, self.episode_starts, self.values, self.log_probs, self.discounts, self.terms = np.zeros(
            (6, *shape), dtype=np.float32
        )

    def reset(self) -> None:
        self.pos, self.full = 0, False
        self._features: list[Features] = []
        self._centred: list[np.ndarray] = []

    def add(  # type: ignore[override]
        self,
        observations: np.ndarray,
        actions: np.ndarray,
        rewards: np.ndarray,
        episode_starts: np.ndarray,
        values: th.Tensor,
        log_probs: th.Tensor,
        action_masks: None = None,
    ) -> None:
        step, at, actions = self.step, self.pos, actions.ravel()
        self._features.append(step.features)
        self.actions[at], self.rewards[at], self.episode_starts[at] = actions, rewards, episode_starts
        self.values[at], self.log_probs[at] = values.numpy().ravel(), log_probs.numpy()
        self.discounts[at] = self.gamma**step.elapsed_slots if self.settings.discount_by_time else self.gamma
        if self.settings.counterfactual == "paper":
            self.terms[at] = paper_term(step.counterfactual_rewards, actions, step.features.allowed)
        elif self.settings.counterfactual == "all-actions":
            self._centred.append(centred(step.counterfactual_rewards, step.probabilities))
            self.terms[at] = self._centred[-1][np.arange(self.n_envs), actions]
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def compute_returns_and_advantage(self, last_values: th.Tensor, dones: np.ndarray) -> None:
        self.features = Features.concatenate(self._features)
        goes_on = 1 - _shifted(self.episode_starts, dones)
        outlooks = self.features.outlook.reshape(self.rewards.shape)
        rewards = self.rewards + (goes_on * _shifted(outlooks, self.policy.features.outlook) - outlooks)
        discounts = goes_on * self.discounts
        errors = rewards + discounts * _shifted(self.values, last_values.numpy().ravel()) - self.values
        if self.settings.normalize_values:
            shift = level_error(errors, discounts)
            self.policy.value_mean += shift
            self.values += shift
            errors -= shift * (1 - discounts)
        decays = discounts * self.gae_lambda
        self.advantages = plain = accumulate(errors, decays)
        self.returns = plain + self.values

        weight = 1.0
        self.action_rewards = None
        if self.settings.counterfactual == "all-actions":
            weight = self.control.weight
            self.control.observe(self.terms, plain)
            self.action_rewards = weight * np.concatenate(self._centred)
        if self.settings.counterfactual != "none":
            self.advantages = accumulate(errors - weight * self.terms, decays)

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        order = np.random.permutation(self.returns.size)
        size = batch_size or len(order)
        targets = self.policy.in_value_units(self.returns)
        for start in range(0, len(order), size):
            chosen = order[start : start + size]
            advantages, scale = self.advantages.take(chosen), 1.0
            # Normalised here, not by the algorithm, since the sum over all actions must share the scale.
            if self.settings.normalize_advantage and len(chosen) > 1:
                scale = 1 / (advantages.std(ddof=1) + self.settings.advantage_floor)
                advantages = (advantages - advantages.mean()) * scale
            action_rewards = None
            if self.action_rewards is not None:
                action_rewards = th.from_numpy(self.action_rewards.take(chosen, axis=0) * scale)
            yield MaskableRolloutBufferSamples(
                observations=Minibatch(self.features.take(chosen), action_rewards),  # type: ignore[arg-type]
                actions=th.from_numpy(self.actions.take(chosen)),
                old_values=th.from_numpy(self.values.take(chosen)),
                old_log_prob=th.from_numpy(self.log_probs.take(chosen)),
                advantages=th.from_numpy(advantages),
                returns=th.from_numpy(targets.take(chosen)),
                action_masks=None,  # type: ignore[arg-type]
            )


def _shifted(steps: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Each step's successor."""
    return np.concatenate((steps[1:], last[None]), dtype=np.float32)
