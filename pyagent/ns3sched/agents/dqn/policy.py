"""A network and its target copy, and the Q-learning update of one by the other."""

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch.nn import functional

from ns3sched.agents.dqn.replay import Transitions
from ns3sched.agents.dqn.settings import QSettings
from ns3sched.agents.features import Features
from ns3sched.agents.network import Network, build_network
from ns3sched.bridge.layout import Layout

LOSSES = {"squared": functional.mse_loss, "huber": functional.smooth_l1_loss}
# In packets. Widening gaps beyond this would spend the network on choices that are already plain.
WIDE_ENOUGH = 1.0


class QPolicy(BasePolicy):
    """Takes the place of Stable-Baselines3's ``DQNPolicy``, for networks that read stored features."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        layout: Layout,
        settings: QSettings,
    ) -> None:
        super().__init__(observation_space, action_space)
        self.settings = settings
        self.q_net = build_network(settings.network, layout, settings.width)
        self.q_net_target = build_network(settings.network, layout, settings.width).requires_grad_(False)
        self.q_net_target.load_state_dict(self.q_net.state_dict())
        self._weights: list[th.Tensor] = list(self.q_net.parameters())
        self._target_weights: list[th.Tensor] = list(self.q_net_target.parameters())
        self.optimizer = th.optim.Adam(self._weights, lr=lr_schedule(1), fused=True)

    def set_training_mode(self, mode: bool) -> None:
        """No layer has a training mode, and walking through them all at every step is slow."""

    def _predict(self, observation: PyTorchObs, deterministic: bool = True) -> th.Tensor:
        assert isinstance(observation, th.Tensor)
        return th.from_numpy(self.q_net.act(observation.numpy()))

    def q_values(self, network: Network, features: Features) -> th.Tensor:
        """[N, actions]; far below any other where an action is not allowed."""
        scores, values = network(features)
        if not self.settings.dueling:
            return scores
        allowed = features.allowed
        shares = th.from_numpy(allowed / allowed.sum(axis=1, keepdims=True, dtype=np.float32))
        return scores + (values - (scores * shares).sum(dim=1)).unsqueeze(1)

    def targets(self, batch: Transitions) -> th.Tensor:
        """What the Q-values of the actions taken should be: Sharma et al.'s equation 3, if ``double``."""
        with th.no_grad():
            next_q = self.q_values(self.q_net_target, batch.after)
            if self.settings.double:
                next_values = _of_actions(next_q, self.q_net.best_actions(batch.after))
            else:
                next_values = next_q.amax(dim=1)
            targets = th.from_numpy(batch.returns) + th.from_numpy(batch.discounts) * next_values
            if self.settings.action_gap:
                # Bellemare et al. 2016. Most choices change the misses by far less than a target's noise.
                scores = self.q_net_target(batch.before)[0]
                shortfalls = scores.amax(dim=1) - _of_actions(scores, batch.actions)
                targets -= self.settings.action_gap * shortfalls.clamp(max=WIDE_ENOUGH)
            return targets

    def update(self, batch: Transitions) -> tuple[float, th.Tensor]:
        """Take one gradient step. Returns the weighted loss, and each transition's TD error before it."""
        targets = self.targets(batch)
        q_values = _of_actions(self.q_values(self.q_net, batch.before), batch.actions)
        losses = LOSSES[self.settings.loss](q_values, targets, reduction="none")
        loss = losses @ th.from_numpy(batch.weights / len(targets))
        self.optimizer.zero_grad()
        loss.backward()
        if self.settings.max_grad_norm:
            th.nn.utils.clip_grad_norm_(self._weights, self.settings.max_grad_norm, foreach=True)
        self.optimizer.step()
        return loss.item(), targets - q_values.detach()

    def move_target(self) -> None:
        """Polyak's update, in one call where Stable-Baselines3's makes two for each tensor."""
        with th.no_grad():
            th._foreach_lerp_(self._target_weights, self._weights, self.settings.tau)


def _of_actions(table: th.Tensor, actions: np.ndarray) -> th.Tensor:
    return table.gather(1, th.from_numpy(actions).unsqueeze(1)).squeeze(1)
