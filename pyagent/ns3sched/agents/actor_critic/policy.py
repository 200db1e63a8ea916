"""A network as the policy that sb3-contrib's MaskablePPO trains."""

from typing import Any, NamedTuple

import numpy as np
import torch as th
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule

from ns3sched.agents.actor_critic.settings import ActorCriticSettings
from ns3sched.agents.features import Features
from ns3sched.agents.network import build_network
from ns3sched.bridge.layout import Layout

# How far each rollout moves the units of the value, and the least deviation that they may have.
VALUE_UNITS_STEP = 0.1
LEAST_VALUE_DEVIATION = 0.05


class Minibatch(NamedTuple):
    """Stored decisions, with the weighted counterfactual reward of every action if the loss uses them."""

    features: Features
    action_rewards: th.Tensor | None


class ActorCriticPolicy(MaskableActorCriticPolicy):
    """A softmax over the network's scores.

    ``features`` and ``probabilities`` are those of the latest call, so that nothing is encoded twice.
    """

    features: Features
    probabilities: np.ndarray

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        *,
        layout: Layout,
        settings: ActorCriticSettings,
    ) -> None:
        # The parent would build its own layers.
        BasePolicy.__init__(self, observation_space, action_space)
        self.network = build_network(settings.network, layout, settings.width)
        self.entropy_weight = settings.ent_coef
        self.value_mean, self.value_deviation = 0.0, 1.0
        self._parameter_list = list(self.network.parameters())
        if settings.optimizer == "adam":
            self.optimizer = th.optim.Adam(self._parameter_list, lr_schedule(1), eps=1e-5, fused=True)
        else:
            self.optimizer = th.optim.RMSprop(self._parameter_list, lr_schedule(1), alpha=0.99, eps=1e-5)

    def parameters(self, recurse: bool = True) -> Any:
        """Without the walk over the modules, which the paper's small updates would pay for every time."""
        return iter(self._parameter_list)

    def set_training_mode(self, mode: bool) -> None:
        """No layer has a mode."""

    def forward(
        self, obs: th.Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[th.Tensor, th.Tensor, th.Tensor]:
        with th.inference_mode():
            scores, values = self._assess(obs)
            probabilities = self.probabilities = scores.softmax(dim=1).numpy()
        actions = probabilities.argmax(axis=1) if deterministic else sample(probabilities)
        log_probs = np.log(probabilities[np.arange(len(actions)), actions])
        return th.from_numpy(actions), values, th.from_numpy(log_probs)

    def predict_values(self, obs: th.Tensor) -> th.Tensor:  # type: ignore[override]
        return self._assess(obs)[1]

    def _assess(self, observations: th.Tensor) -> tuple[th.Tensor, th.Tensor]:
        self.features = self.network.encode(observations.numpy())
        scores, values = self.network(self.features)
        return scores, th.from_numpy(
            values.detach().numpy()[:, None] * self.value_deviation + self.value_mean
        )

    def evaluate_actions(  # type: ignore[override]
        self, obs: Minibatch, actions: th.Tensor, action_masks: None = None
    ) -> tuple[th.Tensor, th.Tensor, th.Tensor]:
        """The values in their own units, the actions' log-probabilities, and a bonus.

        The algorithm adds the bonus to its objective where it would add the entropy. It holds what is summed
        over all actions: the weighted entropy and the expected counterfactual reward.
        """
        scores, values = self.network(obs.features)
        log_probs = scores.log_softmax(dim=1)
        gains = obs.action_rewards
        if self.entropy_weight:
            # The sum's gradient through these logarithms is 0, so they need none.
            surprise = -self.entropy_weight * log_probs.detach()
            gains = surprise if gains is None else surprise.add_(gains)
        bonus = th.zeros(1) if gains is None else (scores.softmax(dim=1) * gains).sum(dim=1)
        return values, log_probs.gather(1, actions.unsqueeze(1)).squeeze(1), bonus

    def in_value_units(self, returns: np.ndarray) -> np.ndarray:
        """Returns as the network should give them."""
        return (returns - self.value_mean) / self.value_deviation

    def adapt_value_units(self, returns: np.ndarray) -> None:
        """Follow the returns' mean and deviation, and leave the values as they were (Pop-Art)."""
        mean = self.value_mean + VALUE_UNITS_STEP * (float(returns.mean()) - self.value_mean)
        spread = max(float(np.sqrt(np.square(returns - mean).mean())), LEAST_VALUE_DEVIATION)
        deviation = self.value_deviation + VALUE_UNITS_STEP * (spread - self.value_deviation)
        with th.no_grad():
            head = self.network.value_head
            head.weight.mul_(self.value_deviation / deviation)
            head.bias.mul_(self.value_deviation).add_(self.value_mean - mean).div_(deviation)
        self.value_mean, self.value_deviation = mean, deviation


def sample(probabilities: np.ndarray) -> np.ndarray:
    """One action from each row. It takes one draw a row, where ``torch.multinomial`` takes one an action."""
    cumulative = probabilities.cumsum(axis=1)
    draws = np.random.random((len(cumulative), 1)) * cumulative[:, -1:]
    return (cumulative > draws).argmax(axis=1)
