"""The level and the scale of a critic's values, which let one set of settings serve any load."""

import numpy as np
import torch as th

# How far each rollout moves the units, and the least deviation that they may have.
STEP = 0.1
LEAST_DEVIATION = 0.05


class ValueUnits:
    """A value is ``mean`` plus ``deviation`` times the network's output."""

    def __init__(self) -> None:
        self.mean, self.deviation = 0.0, 1.0

    def values(self, outputs: np.ndarray) -> np.ndarray:
        return outputs * self.deviation + self.mean

    def outputs(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / self.deviation

    def adapt(self, returns: np.ndarray, head: th.nn.Linear) -> None:
        """Follow the returns, and change the last layer so that the values stay as they were (Pop-Art)."""
        mean = self.mean + STEP * (float(returns.mean()) - self.mean)
        spread = max(float(np.sqrt(np.square(returns - mean).mean())), LEAST_DEVIATION)
        deviation = self.deviation + STEP * (spread - self.deviation)
        with th.no_grad():
            head.weight.mul_(self.deviation / deviation)
            head.bias.mul_(self.deviation).add_(self.mean - mean).div_(deviation)
        self.mean, self.deviation = mean, deviation


def level_error(errors: np.ndarray, discounts: np.ndarray) -> float:
    """The constant that, added to every value, makes the TD errors sum to 0.

    Bootstrapping takes many updates to find it. Until then every long action looks worse than a short one,
    since more is lost while it lasts, and in overload the policy would learn to wait for ever.
    """
    return float(errors.sum(dtype=float) / max((1 - discounts).sum(dtype=float), 1.0))
