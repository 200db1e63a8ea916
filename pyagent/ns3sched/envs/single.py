"""One world as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ns3sched.envs.episodes import Episodes, episode_outcomes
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
        self.pool = self._episodes.pool
        self.observation_space = self._episodes.observation_space
        self.action_space = self._episodes.action_space
        self._mask: np.ndarray | None = None
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin episode 0 of a seed, or ``options["episode"]``, or else the next episode."""
        batch = self._episodes.reset(seed, options)
        self._mask, self._playing = batch.masks[0], True
        super().reset(seed=None if seed is None else int(seed))
        return batch.observations[0], {"action_mask": self._mask}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Take an action, and run to the next decision."""
        if not self._playing:
            raise gymnasium.error.ResetNeeded("the episode has ended, or never began: call reset()")
        step = self.worlds.step_single(action)
        self._mask, self._playing = step.mask, not step.terminated
        info = {
            "action_mask": step.mask,
            "counterfactual_rewards": step.counterfactual_rewards,
            "elapsed_slots": step.elapsed_slots,
            "misses_by_class": step.missed,
        }
        if step.terminated:
            info["outcomes"] = episode_outcomes(step.finished[0])
        return step.observation, step.reward, step.terminated, False, info

    def action_masks(self) -> np.ndarray:
        """Which actions make sense for the observation just returned."""
        if self._mask is None:
            raise gymnasium.error.ResetNeeded("there is no observation yet: call reset()")
        return self._mask

    def close(self) -> None:
        """End the simulator."""
        self.worlds.close()
