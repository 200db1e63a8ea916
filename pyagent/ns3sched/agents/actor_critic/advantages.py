"""Advantages, and the two ways in which counterfactual rewards enter them."""

import numpy as np


def paper_term(rewards: np.ndarray, actions: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Algorithm 2 of Roy and Gross: the rewards of the actions not taken, summed, over the number of actions.

    Leaving out the action taken makes the term depend on it, which biases the gradient.

    :param rewards: each action's counterfactual reward, [steps, actions]
    """
    others = (rewards * allowed).sum(axis=1) - rewards[np.arange(len(actions)), actions]
    return others / allowed.sum(axis=1)


def centred_term(rewards: np.ndarray, actions: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The counterfactual reward of the action taken, less the mean of all actions' under the policy."""
    expected = np.einsum("sa,sa->s", rewards[:, : probabilities.shape[1]], probabilities)
    return rewards[np.arange(len(actions)), actions] - expected


def accumulate(errors: np.ndarray, decays: np.ndarray) -> np.ndarray:
    """Generalised advantage estimation: each step's error plus its decay times the next step's sum."""
    sums = errors.copy()
    for step in range(len(errors) - 2, -1, -1):
        sums[step] += decays[step] * sums[step + 1]
    return sums


class ControlVariate:
    """The least-squares weight of a zero-mean term in the advantage, over recent rollouts."""

    MEMORY = 0.9

    def __init__(self) -> None:
        self.moments = np.zeros(2)

    @property
    def weight(self) -> float:
        covariance, variance = self.moments
        return float(np.clip(covariance / (variance + 1e-12), -1, 1))

    def observe(self, terms: np.ndarray, advantages: np.ndarray) -> None:
        """Take in a rollout, after reading its weight: one fitted to it would depend on its actions."""
        self.moments = self.MEMORY * self.moments + [(terms * advantages).mean(), (terms * terms).mean()]
