"""One world as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ns3sched.bridge.batch import Batch
from ns3sched.envs.episodes import Episodes, episode_outcomes, step_info
from ns3sched.errors import UserError
from ns3sched.scenario import ScenarioSource


class SchedulingEnv(gymnasium.Env[np.ndarray, Any]):
    """A scenario in a live ns-3 process. An episode's last ``info`` also has its ``outcomes``.

    :param options: those of :class:`~ns3sched.envs.episodes.Episodes`
    """

    def __init__(self, scenario: ScenarioSource, render_mode: None = None, **options: Any) -> None:
        self._episodes = Episodes(scenario, 1, autoreset=False, **options)
        self.worlds = self._episodes.worlds
        self.layout = self.worlds.layout
        self.scenario = self.worlds.scenario
        self.observation_space = self._episodes.observation_space
        self.action_space = self._episodes.action_space
        self._batch: Batch | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin episode 0 of a seed, or ``options["episode"]``, or else the next episode."""
        self._batch = batch = self._episodes.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return batch.observations[0], {"action_mask": batch.masks[0]}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Take an action, and run to the next decision."""
        if self._batch is None or self._batch.terminated[0]:
            raise gymnasium.error.ResetNeeded("the episode has ended, or never began: call reset()")
        if np.ndim(action) != 0:
            raise UserError(f"an action is one integer, not an array of shape {np.shape(action)}")
        self._batch = batch = self.worlds.step((action,))
        info = step_info(batch, 0)
        terminated = bool(batch.terminated[0])
        if terminated:
            info["outcomes"] = episode_outcomes(batch.finished[0])
        return batch.observations[0], float(batch.rewards[0]), terminated, False, info

    def action_masks(self) -> np.ndarray:
        """Which actions make sense for the observation just returned."""
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("there is no observation yet: call reset()")
        return self._batch.masks[0]

    def close(self) -> None:
        """End the simulator."""
        self.worlds.close()
