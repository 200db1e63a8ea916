"""PPO and A2C, with and without counterfactual rewards: one algorithm under four sets of settings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch as th
from sb3_contrib import MaskablePPO

from ns3sched.agents.actor_critic.policy import ActorCriticPolicy, sample
from ns3sched.agents.actor_critic.rollout import CounterfactualRolloutBuffer, Step
from ns3sched.agents.actor_critic.settings import ActorCriticSettings
from ns3sched.agents.base import Agent


class ActorCritic(Agent, MaskablePPO):  # type: ignore[misc]
    """sb3-contrib's loops over our policy and our rollout buffer."""

    settings: ActorCriticSettings
    policy: ActorCriticPolicy
    rollout_buffer: CounterfactualRolloutBuffer

    def _algorithm_options(self) -> dict[str, Any]:
        passed_on = [
            "n_steps",
            "n_epochs",
            "batch_size",
            "gamma",
            "gae_lambda",
            "clip_range",
            "vf_coef",
            "max_grad_norm",
        ]
        return {name: getattr(self.settings, name) for name in passed_on} | {
            "policy": ActorCriticPolicy,
            "policy_kwargs": {"layout": self.layout, "settings": self.settings},
            "rollout_buffer_class": CounterfactualRolloutBuffer,
            "rollout_buffer_kwargs": {"settings": self.settings},
            # The buffer normalises the advantages, and the policy weights its own bonus.
            "normalize_advantage": False,
            "ent_coef": 1.0,
        }

    def _setup_model(self) -> None:
        super()._setup_model()
        self.rollout_buffer.policy = self.policy

    def collect_rollouts(
        self, env: Any, callback: Any, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        # The features say what is allowed, which spares gathering the masks world by world.
        return super().collect_rollouts(env, callback, rollout_buffer, n_rollout_steps, use_masking=False)

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        """The last hook before a step is stored."""
        super()._update_info_buffer(infos, dones)
        batch, policy = self.scheduling_env.batch, self.policy
        self.rollout_buffer.step = Step(
            policy.features, policy.probabilities, batch.counterfactual_rewards, batch.elapsed_slots
        )

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        # Measured at the rollout's start: at its end, the last update would have a learning rate of 0.
        super()._update_current_progress_remaining(
            num_timesteps - self.n_steps * self.n_envs, total_timesteps
        )

    def train(self) -> None:
        if self.settings.anneal:
            self.policy.entropy_weight = self.settings.ent_coef * self._current_progress_remaining**2
        if self.settings.normalize_values:
            self.policy.adapt_value_units(self.rollout_buffer.returns)
        super().train()
        self.logger.record("train/entropy", -self.rollout_buffer.log_probs.mean())
        self.logger.record("train/bonus", -self.logger.name_to_value.pop("train/entropy_loss"))
        if self.settings.counterfactual == "all-actions":
            self.logger.record("train/counterfactual_weight", self.rollout_buffer.control.weight)

    def _explore(self, observations: np.ndarray) -> np.ndarray:
        with th.inference_mode():
            scores, _ = self.network(self.network.encode(observations))
            return sample(scores.softmax(dim=1).numpy())

    def training_state(self) -> dict[str, th.Tensor]:
        value_units = [self.policy.value_mean, self.policy.value_deviation]
        return super().training_state() | {
            "value_units": th.tensor(value_units, dtype=th.float64),
            "control_moments": th.tensor(self.rollout_buffer.control.moments),
        }

    def restore_training_state(self, tensors: Mapping[str, th.Tensor]) -> None:
        super().restore_training_state(tensors)
        self.policy.value_mean, self.policy.value_deviation = tensors["value_units"].tolist()
        self.rollout_buffer.control.moments = tensors["control_moments"].numpy().copy()


class CPPO(ActorCritic):
    """Proximal policy optimisation with counterfactual rewards."""

    name = "cppo"


class CA2C(ActorCritic):
    """Advantage actor-critic with counterfactual rewards."""

    name = "ca2c"


class PPO(ActorCritic):
    """Proximal policy optimisation."""

    name = "ppo"


class A2C(ActorCritic):
    """Advantage actor-critic."""

    name = "a2c"
