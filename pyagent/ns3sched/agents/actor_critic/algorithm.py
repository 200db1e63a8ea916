"""PPO and A2C, with and without counterfactual rewards: one algorithm under four sets of settings."""

from typing import Any

import numpy as np
import torch as th
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance

from ns3sched.agents.actor_critic.objective import Objective
from ns3sched.agents.actor_critic.odds import Odds
from ns3sched.agents.actor_critic.rollout import Rollout
from ns3sched.agents.actor_critic.settings import ActorCriticSettings
from ns3sched.agents.base import Agent, Policy
from ns3sched.agents.features import Features
from ns3sched.agents.optimizer import Optimizer
from ns3sched.training.checkpoint import Tensors, diverged


class ActorCritic(Agent, MaskablePPO):  # type: ignore[misc]
    """Stable-Baselines3's ``learn`` calls :meth:`collect_rollouts` and :meth:`train` in turn."""

    shared_settings = (
        *("n_steps", "n_epochs", "batch_size", "gamma", "gae_lambda"),
        *("clip_range", "ent_coef", "vf_coef", "max_grad_norm"),
    )
    settings: ActorCriticSettings
    policy: Policy  # type: ignore[assignment]
    rollout_buffer: Rollout  # type: ignore[assignment]

    def _setup_model(self) -> None:
        super()._setup_model()
        self.policy.optimizer = Optimizer(self.network, self.settings.optimizer, epsilon=1e-5)
        self.rollout_buffer = Rollout(self.settings)
        self.clip_range = FloatSchedule(self.clip_range)
        self.scheduling_env.counterfactuals |= self.settings.counterfactual != "none"

    def odds(self, scores: np.ndarray) -> Odds:
        """The policy that explores."""
        return Odds(scores, paired=self.network.waits)

    def explore(self, features: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Actions drawn at the odds of the scores, their probabilities, and the network's values."""
        scores, values = self.network.evaluate(features)
        probabilities = self.odds(scores).probabilities()
        return sample(probabilities), probabilities, values

    def collect_rollouts(  # type: ignore[override]
        self,
        env: Any,
        callback: BaseCallback,
        rollout: Rollout,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Play so many steps of every world, and work out their advantages."""
        callback.on_rollout_start()
        rollout.reset()
        # Measured now: after the rollout, the last update would have a learning rate of 0.
        self._left = self.budget_left()
        collect = self._collect_at_once if self.player.explores_alone else self._collect
        if (last_values := collect(n_rollout_steps, rollout, callback)) is None:
            return False
        rollout.finish(last_values, self.gae_lambda)
        callback.on_rollout_end()
        return True

    def _collect(self, steps: int, rollout: Rollout, callback: BaseCallback) -> np.ndarray | None:
        """Gives the values after the last step, unless the callback ends training."""
        for _ in range(steps):
            actions, probabilities, values = self.explore(self.player.features())
            step, goes_on = self.play(actions, callback)
            if not goes_on:
                return None
            rollout.add(step, probabilities, values)
        return self.network.evaluate(self.player.features())[1]

    def _collect_at_once(self, steps: int, rollout: Rollout, callback: BaseCallback) -> np.ndarray | None:
        """The same for a lone world, whose round trips would take most of the time."""
        most = self.scheduling_env.worlds.most_worlds
        for done in range(0, steps, most):
            step, met = self.player.explore(min(steps - done, most), self.gamma)
            if not self.count_steps(len(step.actions), callback):
                return None
            scores, values = self.network.evaluate(met)
            rollout.add(step, self.odds(scores[:-1]).probabilities(), values[:-1])
        return values[-1:]

    def train(self) -> None:
        """Update the network on the rollout."""
        rollout, settings = self.rollout_buffer, self.settings
        learning_rate = self.lr_schedule(self._left)
        clip_range = self.clip_range(self._left)  # type: ignore[operator]
        entropy_weight = self.ent_coef * (self._left**2 if settings.anneal else 1)
        advice_weight = self.advice_share()
        if settings.normalize_values:
            rollout.units.adapt(rollout.returns, self.network.value_head)

        for _ in range(self.n_epochs):
            for batch in rollout.minibatches(self.batch_size):
                scores, values, backward = self.network.differentiable(batch.features)
                odds = self.odds(scores)
                objective = Objective(batch, odds.logits, values, clip_range)
                slopes = objective.score_slopes(entropy_weight, advice_weight, settings.advised_waiting)
                backward(odds.score_slopes(slopes), self.vf_coef * objective.value_slopes())
                if not self.policy.optimizer.descend(learning_rate, self.max_grad_norm):
                    raise diverged(self.num_timesteps)
            self._n_updates += 1

        if self.figures_due():
            figures = objective.figures() | {
                "learning_rate": learning_rate,
                "entropy": -rollout.log_probs.mean(),
                "explained_variance": explained_variance(rollout.values.ravel(), rollout.returns.ravel()),
                "counterfactual_weight": rollout.weight,
                "n_updates": self._n_updates,
            }
            figures["loss"] = figures["policy_gradient_loss"] + self.vf_coef * figures["value_loss"]
            for name, value in figures.items():
                self.logger.record(f"train/{name}", value)

    def training_state(self) -> dict[str, th.Tensor]:
        units, control = self.rollout_buffer.units, self.rollout_buffer.control
        return {
            "value_units": th.tensor([units.mean, units.deviation], dtype=th.float64),
            "control_moments": th.tensor(control.moments),
        }

    def restore_training_state(self, tensors: Tensors) -> None:
        units, control = self.rollout_buffer.units, self.rollout_buffer.control
        units.mean, units.deviation = tensors["value_units"].tolist()
        control.moments = tensors["control_moments"].numpy().copy()


def sample(probabilities: np.ndarray) -> np.ndarray:
    """One action from each row. It takes one draw a row, where ``torch.multinomial`` takes one an action."""
    cumulative = probabilities.cumsum(axis=1)
    draws = np.random.random((len(cumulative), 1)) * cumulative[:, -1:]
    return (cumulative > draws).argmax(axis=1)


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
