"""Many worlds as a Gymnasium vector environment, batched inside the simulator."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ns3sched.bridge.batch import Batch
from ns3sched.envs.episodes import Episodes
from ns3sched.scenario import ScenarioSource


class SchedulingVectorEnv(VectorEnv):
    """World i plays episodes i, i + N, ... of one seed. The step after a world's last begins its next.

    :param options: those of :class:`~ns3sched.envs.episodes.Episodes`
    """

    def __init__(
        self, scenario: ScenarioSource, num_envs: int = 1, render_mode: None = None, **options: Any
    ) -> None:
        self._episodes = Episodes(scenario, num_envs, autoreset=False, **options)
        self.worlds = self._episodes.worlds
        self.layout = self.worlds.layout
        self.scenario = self.worlds.scenario
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.num_envs = num_envs
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = self._episodes.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch: Batch | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin a seed's first episodes, or those from ``options["episode"]``, or else each world's next."""
        self._batch = batch = self._episodes.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return batch.observations, {"action_mask": batch.masks, "_action_mask": np.ones(self.num_envs, bool)}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Take an action in each world."""
        latest = self._latest()
        stepped = latest.active
        self._batch = batch = self.worlds.step(
            actions, next_episode=~stepped if len(latest.finished) else None
        )
        infos = {
            "action_mask": batch.masks,
            "_action_mask": np.ones(self.num_envs, bool),
            "counterfactual_rewards": batch.counterfactual_rewards,
            "_counterfactual_rewards": stepped,
            "elapsed_slots": batch.elapsed_slots,
            "_elapsed_slots": stepped,
            "misses_by_class": batch.missed,
            "_misses_by_class": stepped,
        }
        return batch.observations, batch.rewards, batch.terminated, np.zeros(self.num_envs, bool), infos

    def action_masks(self) -> np.ndarray:
        """Which actions make sense for the observations just returned."""
        return self._latest().masks

    def close_extras(self, **options: Any) -> None:
        """End the simulators."""
        self.worlds.close()

    def _latest(self) -> Batch:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("no episode has begun: call reset()")
        return self._batch
