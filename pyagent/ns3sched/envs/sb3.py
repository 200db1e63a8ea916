"""Many worlds as a Stable-Baselines3 ``VecEnv``."""

import time
from collections import UserList
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ns3sched.bridge.batch import Batch
from ns3sched.envs.episodes import Episodes, episode_outcomes
from ns3sched.scenario import ScenarioSource


def make_sb3_env(scenario: ScenarioSource, n_envs: int = 1, **options: Any) -> SchedulingVecEnv:
    """A scenario as a ``VecEnv`` that needs no wrapper, with masks and episode statistics.

    :param options: ``seed``, and those of :class:`~ns3sched.envs.episodes.Episodes`
    """
    return SchedulingVecEnv(scenario, n_envs, **options)


class _Infos(UserList[dict[str, Any]]):
    """A step's infos, built when first touched: a dict for each world costs more than simulating it."""

    def __init__(self, batch: Batch, seconds: float) -> None:
        self._batch = batch
        self._seconds = seconds

    @cached_property
    def data(self) -> list[dict[str, Any]]:  # type: ignore[override]
        batch = self._batch
        columns = batch.masks, batch.counterfactual_rewards, batch.elapsed_slots.tolist(), batch.missed
        infos: list[dict[str, Any]] = [
            {
                "action_mask": mask,
                "counterfactual_rewards": rewards,
                "elapsed_slots": slots,
                "misses_by_class": missed,
            }
            for mask, rewards, slots, missed in zip(*columns, strict=True)
        ]
        for row in batch.finished:
            infos[row["world"]] |= {
                "episode": {"r": float(row["reward"]), "l": int(row["decisions"]), "t": self._seconds},
                "outcomes": episode_outcomes(row),
                "terminal_observation": np.zeros_like(batch.observations[0]),
                "TimeLimit.truncated": False,
            }
        return infos

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __iter__(self) -> Any:
        return iter(self.data)

    def copy(self) -> Any:
        return self.data.copy()


class SchedulingVecEnv(VecEnv):
    """World i plays episodes i, i + N, ... of one seed. A world's last step begins its next episode.

    ``batch`` has the latest step as arrays, which is faster than reading each world's info.
    ``first_episode``, if set, is where the next reset begins, and ``counterfactuals`` says whether
    steps work out every action's reward from then on.
    """

    batch: Batch
    # By these an agent can tell that a wrapper changes or repeats its actions.
    sent_actions: np.ndarray
    steps_taken = 0

    def __init__(
        self,
        scenario: ScenarioSource,
        n_envs: int,
        seed: int | None = None,
        counterfactuals: bool = True,
        **options: Any,
    ) -> None:
        self._episodes = Episodes(scenario, n_envs, autoreset=True, **options)
        self.worlds = self._episodes.worlds
        self.layout = self.worlds.layout
        self.scenario = self.worlds.scenario
        self.pool = self._episodes.pool
        self.counterfactuals = counterfactuals
        self.render_mode = None
        self.first_episode: int | None = None
        #: More options of ``Worlds.start``, for the next reset alone.
        self.lessons: dict[str, Any] = {}
        self._began = time.monotonic()
        super().__init__(n_envs, self._episodes.observation_space, self._episodes.action_space)
        if seed is not None:
            self.seed(seed)

    def reset(self) -> np.ndarray:
        """Begin the first episodes of the seed last given to ``seed()``, or else each world's next."""
        options = self._options[0] if self.first_episode is None else {"episode": self.first_episode}
        self.batch = self._episodes.reset(
            self._seeds[0], options, counterfactuals=self.counterfactuals, **self.lessons
        )
        self._reset_seeds()
        self._reset_options()
        self.first_episode, self.lessons = None, {}
        self.reset_infos = [{"action_mask": mask} for mask in self.batch.masks]
        return self.batch.observations

    def step_async(self, actions: np.ndarray) -> None:
        """Send the actions; the simulators work until :meth:`step_wait`."""
        self.worlds.send(actions)
        self.sent_actions = np.array(actions)
        self.steps_taken += 1

    def step_wait(self) -> VecEnvStepReturn:
        """The step's results."""
        batch = self.wait_for_batch()
        infos: Any = _Infos(batch, round(time.monotonic() - self._began, 6))
        return batch.observations, batch.rewards.copy(), batch.terminated, infos

    def wait_for_batch(self) -> Batch:
        """As :meth:`step_wait`, for callers that need no padded observations and no infos."""
        self.batch = self.worlds.receive()
        return self.batch

    def action_masks(self) -> np.ndarray:
        """Which actions make sense for the observations just returned."""
        return self.batch.masks

    def close(self) -> None:
        """End the simulators."""
        self.worlds.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The worlds share this object's attributes."""
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The worlds share this object's attributes."""
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """Only ``action_masks`` has an answer for each world."""
        if method_name != "action_masks":
            raise AttributeError(f"the worlds have no method {method_name!r} of their own, only action_masks")
        return self.batch.masks if indices is None else self.batch.masks[list(self._get_indices(indices))]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """The worlds report what a ``Monitor`` would."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
