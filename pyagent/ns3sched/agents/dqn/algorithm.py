"""DQN, double DQN, and double DQN with prioritized replay: one algorithm under three sets of settings."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
import stable_baselines3 as sb3
import torch as th
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutReturn, TrainFreq

from ns3sched.agents.base import Agent, Policy
from ns3sched.agents.dqn.replay import ReplayMemory, Transitions
from ns3sched.agents.dqn.settings import QSettings
from ns3sched.agents.features import Features, of_actions
from ns3sched.agents.optimizer import Optimizer
from ns3sched.agents.trained import build_network
from ns3sched.errors import UserError
from ns3sched.training.checkpoint import Tensors, diverged, under


class Loss(NamedTuple):
    """Of a TD error."""

    value: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]


LOSSES = {
    "squared": Loss(np.square, lambda errors: 2 * errors),
    "huber": Loss(
        lambda errors: np.where(abs(errors) < 1, errors**2 / 2, abs(errors) - 0.5),
        lambda errors: errors.clip(-1, 1),
    ),
}
# In packets. Widening gaps beyond this would spend the network on choices that are already plain.
WIDE_ENOUGH = 1.0


class DQN(Agent, sb3.DQN):  # type: ignore[misc]
    """Stable-Baselines3's ``learn`` calls :meth:`collect_rollouts` and :meth:`train` in turn."""

    name = "dqn"
    shared_settings = (
        *("batch_size", "gamma", "tau", "max_grad_norm"),
        *("train_freq", "gradient_steps", "buffer_size", "learning_starts"),
    )
    settings: QSettings
    policy: Policy  # type: ignore[assignment]
    memory: ReplayMemory

    def _setup_model(self) -> None:
        super()._setup_model()
        self.policy.optimizer = Optimizer(self.network, "adam", epsilon=1e-8)
        self.target = build_network(type(self.network), self.layout, self.settings.width).requires_grad_(
            False
        )
        self.target.load_state_dict(self.network.state_dict())
        self._convert_train_freq()

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(np.random.randint(2**32))

    def explore(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Epsilon-greedy actions, and where they are not the best known. Each world flips its own coin."""
        best = self.network.evaluate(features)[0].argmax(axis=1)
        actions = best.copy()
        exploring = np.flatnonzero(self._rng.random(len(best)) < self.exploration_rate)
        if len(exploring):
            allowed = features.allowed[exploring]
            actions[exploring] = (self._rng.random(allowed.shape) + allowed).argmax(axis=1)
        return actions, actions != best

    def collect_rollouts(  # type: ignore[override]
        self,
        env: Any,
        callback: BaseCallback,
        train_freq: TrainFreq,
        log_interval: int | None = None,
        **_: Any,
    ) -> RolloutReturn:
        """Play ``train_freq`` steps of every world into the memory."""
        callback.on_rollout_start()
        if not hasattr(self, "memory") or self.memory.latest is not self.player.features():
            # After a reset, the latest transitions would lead nowhere.
            self.memory = ReplayMemory(self.settings, self.player.features())
        steps, episodes, goes_on = 0, self._episode_num, True
        while goes_on and steps < train_freq.frequency * self.n_envs:
            self.exploration_rate = self.settings.epsilon(
                self.num_timesteps // self.n_envs, self.budget_left()
            )
            actions, explored = self.explore(self.player.features())
            if (advice := self.player.advice()) is not None:
                heeded = (advice >= 0) & ~explored & (self._rng.random(len(advice)) < self.advice_share())
                actions = np.where(heeded, advice, actions)
            step, goes_on = self.play(actions, callback)
            self.memory.add(step, explored)
            steps += self.n_envs
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        if log_interval and self._episode_num // log_interval > episodes // log_interval:
            self.dump_logs()
        if goes_on:
            callback.on_rollout_end()
        return RolloutReturn(steps, self._episode_num - episodes, goes_on)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """Update the network on so many samples of the memory."""
        # The memory is not saved, so after resuming it has to fill again.
        if self.memory.added <= self.learning_starts:
            return
        learning_rate = self.lr_schedule(self.budget_left())
        for _ in range(gradient_steps):
            batch = self.memory.sample(batch_size, self._rng)
            errors = self.differentiate(batch)
            if not self.policy.optimizer.descend(learning_rate, self.max_grad_norm):
                raise diverged(self.num_timesteps)
            self.memory.prioritize(batch.places, errors)
            self._n_updates += 1
            if self._n_updates % self.settings.target_interval == 0:
                self.move_target()
        if self.figures_due():
            self.logger.record(
                "train/loss", np.mean(LOSSES[self.settings.loss].value(errors) * batch.weights)
            )
            self.logger.record("train/learning_rate", learning_rate)
            self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

    def differentiate(self, batch: Transitions) -> np.ndarray:
        """Set the gradient of the loss under the importance weights. Gives each transition's TD error."""
        targets = self.targets(batch)
        scores, values, backward = self.network.differentiable(batch.before)
        errors = targets - of_actions(self.q_values(batch.before, scores, values), batch.actions)
        slopes = LOSSES[self.settings.loss].slope(errors) * batch.weights * (-1 / len(errors))
        score_slopes = np.zeros_like(scores)
        if self.settings.dueling:
            score_slopes -= slopes[:, None] * _even_shares(batch.before, scores)
        score_slopes[np.arange(len(slopes)), batch.actions] += slopes
        if (share := self.advice_share()) and batch.advice is not None:
            advised = np.flatnonzero(batch.advice >= 0)
            excess = th.from_numpy(scores[advised] / self.settings.advice_gap).softmax(dim=1).numpy()
            excess[np.arange(len(advised)), batch.advice[advised]] -= 1
            score_slopes[advised] += excess * (share / len(errors))
        backward(score_slopes, slopes * self.settings.dueling)
        return errors

    def targets(self, batch: Transitions) -> np.ndarray:
        """What the Q-values of the actions taken should be: Sharma et al.'s equation 3, if ``double``."""
        next_q = self.q_values(batch.after, *self.target.evaluate(batch.after))
        chooser = self.network.evaluate(batch.after)[0] if self.settings.double else next_q
        targets = batch.returns + batch.discounts * of_actions(next_q, chooser.argmax(axis=1))
        if self.settings.action_gap:
            # Bellemare et al. 2016. Most choices change the misses by far less than a target's noise.
            scores = self.target.evaluate(batch.before)[0]
            shortfalls = of_actions(scores, scores.argmax(axis=1)) - of_actions(scores, batch.actions)
            targets -= self.settings.action_gap * np.minimum(shortfalls, WIDE_ENOUGH)
        return targets

    def q_values(self, features: Features, scores: np.ndarray, values: np.ndarray) -> np.ndarray:
        """From a network's outputs; far below any other where an action is not allowed."""
        if not self.settings.dueling:
            return scores
        return scores + (values - np.einsum("da,da->d", scores, _even_shares(features, scores)))[:, None]

    def move_target(self) -> None:
        """Polyak's update."""
        self.target.packed.weights.lerp_(self.network.packed.weights, self.tau)

    def training_state(self) -> dict[str, th.Tensor]:
        return self.target.state_dict(prefix="target.") | {"updates": th.tensor(self._n_updates)}

    def restore_training_state(self, tensors: Tensors) -> None:
        self.target.load_state_dict(under("target", tensors))
        self._n_updates = int(tensors["updates"])

    def load_replay_buffer(self, *_: Any, **__: Any) -> NoReturn:
        """The memory holds features, and a pickle would run code as it loads."""
        raise UserError(f"{self.name} neither saves nor loads its replay buffer: it refills it by playing")

    save_replay_buffer = load_replay_buffer


def _even_shares(features: Features, scores: np.ndarray) -> np.ndarray:
    """The weights of a mean over the allowed actions."""
    allowed = features.allowed[:, : scores.shape[1]].astype(np.float32)
    return allowed / np.einsum("da->d", allowed)[:, None]


class DDQN(DQN):
    """Double DQN (van Hasselt et al.): the network chooses the next action and its target values it."""

    name = "ddqn"


class DDQNPER(DQN):
    """Double DQN that replays transitions by the size of their TD error (Schaul et al.; Sharma et al.)."""

    name = "ddqn-per"
