"""DQN, double DQN, and double DQN with prioritized replay: one algorithm under three sets of settings."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch as th

from ns3sched.agents.base import Agent
from ns3sched.agents.dqn.policy import QPolicy
from ns3sched.agents.dqn.priorities import PRIORITIES
from ns3sched.agents.dqn.replay import ReplayMemory
from ns3sched.agents.dqn.settings import QSettings
from ns3sched.agents.features import Features
from ns3sched.agents.network import Network
from ns3sched.bridge.batch import Batch
from ns3sched.errors import UserError

TARGET_PREFIX = "target."
UPDATES = "updates"


class DQN(Agent, sb3.DQN):  # type: ignore[misc]
    """Deep Q-learning. Stable-Baselines3 runs the loop; acting, storing and updating work on features."""

    name = "dqn"
    settings: QSettings
    policy: QPolicy  # type: ignore[assignment]
    memory: ReplayMemory
    # The step of the environment that the memory has got to.
    _remembered: Batch | None = None

    def _algorithm_options(self) -> dict[str, Any]:
        settings = self.settings
        return {
            "policy": QPolicy,
            "policy_kwargs": {"layout": self.layout, "settings": settings},
            "batch_size": settings.batch_size,
            "gamma": settings.gamma,
            "train_freq": settings.train_freq,
            "gradient_steps": settings.gradient_steps,
            # The memory replaces the parent's buffer, and after resuming it has to fill again.
            "buffer_size": 1,
            "learning_starts": 0,
            "target_update_interval": settings.worlds,
        }

    @property
    def network(self) -> Network:
        return self.policy.q_net

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(np.random.randint(2**32))

    def training_state(self) -> dict[str, th.Tensor]:
        target = self.policy.q_net_target.state_dict(prefix=TARGET_PREFIX)
        return super().training_state() | target | {UPDATES: th.tensor(self._n_updates)}

    def restore_training_state(self, tensors: Mapping[str, th.Tensor]) -> None:
        rest, target = dict(tensors), self.policy.q_net_target
        target.load_state_dict({name: rest.pop(TARGET_PREFIX + name) for name in target.state_dict()})
        self._n_updates = int(rest.pop(UPDATES))
        super().restore_training_state(rest)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> Any:
        prepared = super()._setup_learn(*args, **kwargs)
        if self._remembered is not self.scheduling_env.batch:
            self._start_memory()
        self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
        self._on_step()
        return prepared

    def _start_memory(self) -> None:
        """Begin afresh: after a reset, or a step that was not stored, the latest transitions lead nowhere."""
        settings, priorities = self.settings, None
        if settings.priority in PRIORITIES:
            priorities = PRIORITIES[settings.priority](
                ReplayMemory.places_for(settings.buffer_size, self.n_envs, settings.return_steps),
                settings.priority_alpha,
                settings.priority_beta,
                settings.priority_epsilon,
            )
        self._remembered = self.scheduling_env.batch
        self._features = self.network.encode(self._remembered.observations)
        self.memory = ReplayMemory(settings.buffer_size, self._features, settings.return_steps, priorities)
        self._steps_remembered = 0

    def _epsilon_greedy(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The actions, and where they are not the best known. Each world flips a coin of its own."""
        best = self.network.best_actions(features)
        actions = best.copy()
        exploring = np.flatnonzero(self._rng.random(len(best)) < self.exploration_rate)
        if len(exploring):
            allowed = features.allowed[exploring]
            actions[exploring] = (self._rng.random(allowed.shape) + allowed).argmax(axis=1)
        return actions, actions != best

    def _explore(self, observations: np.ndarray) -> np.ndarray:
        return self._epsilon_greedy(self.network.encode(observations))[0]

    def _sample_action(self, *_: Any, **__: Any) -> tuple[np.ndarray, np.ndarray]:
        actions, self._explored = self._epsilon_greedy(self._features)
        return actions, actions

    def _store_transition(
        self,
        replay_buffer: Any,
        buffer_action: np.ndarray,
        new_obs: Any,
        reward: np.ndarray,
        dones: np.ndarray,
        infos: Any,
    ) -> None:
        batch, settings = self.scheduling_env.batch, self.settings
        after, goes_on = self.network.encode(batch.observations), ~dones
        rewards = reward + (after.outlook * goes_on - self._features.outlook)
        discounts = settings.gamma ** (batch.elapsed_slots if settings.discount_by_time else 1) * goes_on
        self.memory.add(buffer_action, self._explored, rewards, discounts, after)
        self._last_obs, self._features, self._remembered = new_obs, after, batch
        self._steps_remembered += self.n_envs

    def _on_step(self) -> None:
        rounds = self.num_timesteps // self.n_envs
        self.exploration_rate = self.settings.epsilon(rounds, self._current_progress_remaining)
        self.logger.record("rollout/exploration_rate", self.exploration_rate)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        if self._steps_remembered <= self.settings.learning_starts:
            return
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            batch = self.memory.sample(batch_size, self._rng)
            loss, errors = self.policy.update(batch)
            if not math.isfinite(loss):
                raise UserError(
                    f"training diverged by step {self.num_timesteps:,}: lower the setting learning_rate"
                )
            if self.memory.priorities is not None:
                self.memory.priorities.update(batch.places, errors.numpy())
            self._n_updates += 1
            if self._n_updates % self.settings.target_interval == 0:
                self.policy.move_target()
            self.logger.record_mean("train/loss", loss)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")


class DDQN(DQN):
    """Double DQN (van Hasselt et al.): the network chooses the next action and its target values it."""

    name = "ddqn"


class DDQNPER(DQN):
    """Double DQN that replays transitions by the size of their TD error (Schaul et al.; Sharma et al.)."""

    name = "ddqn-per"
