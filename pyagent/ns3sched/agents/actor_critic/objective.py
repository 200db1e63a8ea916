"""PPO's loss on a minibatch, as its slopes along the network's outputs."""

import numpy as np
import torch as th

from ns3sched.agents.actor_critic.rollout import Minibatch

# The share of the advice that goes to all actions but waiting. A sure policy would never try anything better.
DOUBT = 0.05


class Objective:
    """The clipped surrogate, the values' squared error, the entropy, the counterfactual reward and advice."""

    def __init__(self, batch: Minibatch, scores: np.ndarray, values: np.ndarray, clip_range: float) -> None:
        self._batch, self._clip_range, self._errors = batch, clip_range, values - batch.returns
        self._scores = th.from_numpy(scores)
        self._log_probs = self._scores.log_softmax(dim=1).numpy()
        self._taken = np.arange(len(scores)), batch.actions
        self._ratios = np.exp(self._log_probs[self._taken] - batch.log_probs)

    def score_slopes(self, entropy_weight: float, advice_weight: float, waiting: float) -> np.ndarray:
        batch, ratios, probabilities = self._batch, self._ratios, self._scores.softmax(dim=1).numpy()
        unclipped = np.sign(batch.advantages) * (ratios - 1) <= self._clip_range
        # The objective's slopes along the logarithms of the probabilities.
        pulls = np.zeros_like(probabilities)
        if entropy_weight:
            pulls -= entropy_weight * self._log_probs
        if batch.action_rewards is not None:
            pulls += batch.action_rewards[:, : pulls.shape[1]]
        pulls *= probabilities
        pulls[self._taken] += batch.advantages * ratios * unclipped
        if batch.advice is not None:
            advised = np.flatnonzero(batch.advice >= 0)
            allowed = batch.features.allowed[advised, : pulls.shape[1]]
            allowed[:, 0] = False
            pulls[advised] += allowed * (
                advice_weight * DOUBT / np.maximum(allowed.sum(axis=1, keepdims=True), 1)
            )
            pulls[advised, batch.advice[advised]] += advice_weight * (1 - DOUBT)
            pulls[:, 0] += advice_weight * waiting
        slopes = probabilities * np.einsum("da->d", pulls)[:, None]
        slopes -= pulls
        return slopes * (1 / len(slopes))

    def value_slopes(self) -> np.ndarray:
        return self._errors * (2 / len(self._errors))

    def figures(self) -> dict[str, float]:
        """Under Stable-Baselines3's names."""
        advantages, ratios = self._batch.advantages, self._ratios
        clipped = ratios.clip(1 - self._clip_range, 1 + self._clip_range)
        return {
            "policy_gradient_loss": -np.minimum(advantages * ratios, advantages * clipped).mean(),
            "value_loss": np.square(self._errors).mean(),
            "approx_kl": np.mean(ratios - 1 - np.log(ratios + 1e-30)),
            "clip_fraction": np.mean(ratios != clipped),
        }
