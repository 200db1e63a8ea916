"""What all agents add to their Stable-Baselines3 algorithm: presets, a budget, and files without pickles."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch as th
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from ns3sched.agents.network import Network, one_thread
from ns3sched.agents.registry import resolve_settings
from ns3sched.agents.settings import Settings
from ns3sched.agents.trained import checked_manifest, fit_network, load_weights
from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Worlds, check_whole_number
from ns3sched.envs.sb3 import SchedulingVecEnv, make_sb3_env
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario, ScenarioSource, load_scenario
from ns3sched.storage import claim_folder, versions
from ns3sched.training import checkpoint
from ns3sched.training.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from ns3sched.training.folder import TrainingFolder


class Agent(BaseAlgorithm):
    """The base of every agent. List it before the Stable-Baselines3 algorithm.

    :param env: a scenario, or an environment from ``make_sb3_env``
    :param preset: "tuned" or "paper"
    :param seed: seeds the weights, the exploration and the episodes
    :param settings: changes to the preset's settings
    :param worlds_options: for the simulator that a scenario starts: see ``Worlds``
    """

    name: ClassVar[str]
    settings: Settings

    def __init__(
        self,
        env: VecEnv | ScenarioSource,
        *,
        preset: str = "tuned",
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        verbose: int = 0,
        tensorboard_log: str | None = None,
        **worlds_options: Any,
    ) -> None:
        changes = dict(settings or {})
        if seed is not None:
            seed = check_whole_number("the seed", seed, 0, 2**64 - 1)
        if not isinstance(env, VecEnv):
            env = self._open(load_scenario(env), preset, changes, worlds_options)
        if not isinstance(env.unwrapped, SchedulingVecEnv):
            raise UserError(f"{self.name} needs a scenario or an environment from ns3sched.make_sb3_env")
        self.scheduling_env = env.unwrapped
        self.layout = self.scheduling_env.layout
        self.preset = preset
        self.settings = resolve_settings(self.name, preset, self.layout, changes | {"worlds": env.num_envs})
        #: The share of the budget that is spent, where that is not measured in steps.
        self.budget_spent: Callable[[], float] | None = None
        #: No world has begun this training episode or a later one.
        self.next_episode = (self.scheduling_env.first_episode or 0) + env.num_envs
        super().__init__(
            env=env,
            learning_rate=self.settings.learning_rate_at,
            seed=seed,
            verbose=verbose,
            tensorboard_log=tensorboard_log,
            device="cpu",
            **self._algorithm_options(),
        )

    def _open(
        self, scenario: Scenario, preset: str, changes: Mapping[str, Any], worlds_options: Mapping[str, Any]
    ) -> VecEnv:
        # The number of worlds depends on the layout, which only a simulator can tell.
        simulator, timeout = worlds_options.get("simulator"), worlds_options.get("timeout")
        with Worlds(scenario, simulator=simulator, timeout=timeout) as probe:
            settings = resolve_settings(self.name, preset, probe.layout, changes)
        return make_sb3_env(scenario, settings.worlds, **worlds_options)

    def _algorithm_options(self) -> dict[str, Any]:
        """The other keywords of the Stable-Baselines3 algorithm, ``policy`` among them."""
        raise NotImplementedError

    @property
    def network(self) -> Network:
        """The network whose best scores are the trained policy."""
        network = self.policy.network
        assert isinstance(network, Network)
        return network

    def training_state(self) -> dict[str, th.Tensor]:
        """All that resuming needs besides the network: by default, the optimizer's moments."""
        return checkpoint.optimizer_tensors(self.policy.optimizer)

    def restore_training_state(self, tensors: Mapping[str, th.Tensor]) -> None:
        """Take back what :meth:`training_state` gave. The network and the step count are back already."""
        checkpoint.restore_optimizer(self.policy.optimizer, tensors)

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = True,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """The actions for one observation or a batch. Masks are accepted but not needed."""
        batch = np.asarray(observation, dtype=np.float32).reshape(-1, self.layout.size)
        actions = self.network.act(batch) if deterministic else self._explore(batch)
        return actions.reshape(np.shape(observation)[:-1]), state

    def _explore(self, observations: np.ndarray) -> np.ndarray:
        """The actions that the agent would try while training."""
        raise NotImplementedError

    def policy_for(self, layout: Layout) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """The deterministic policy as it is now, for any scenario that it fits."""
        return fit_network(f"this {self.name}", self.describe(), self.network.state_dict(), layout).act

    def save(self, path: str | os.PathLike[str], *_: Any, **__: Any) -> None:  # type: ignore[override]
        """Write a training folder, in place of a zip file of pickles; a ``.zip`` suffix is dropped."""
        folder = TrainingFolder(Path(os.fspath(path).removesuffix(".zip")))
        # It may replace only what an earlier ``save`` wrote.
        if not (folder.manifest_path.is_file() and "budget" not in folder.manifest()):
            claim_folder(folder.path)
        folder.write_manifest(self.describe())
        self.scheduling_env.scenario.save(folder.path)
        self.write_checkpoint(folder)

    def write_checkpoint(self, folder: TrainingFolder) -> None:
        """Replace the checkpoint, whole or not at all."""
        state = self.network.state_dict(), self.training_state()
        write_checkpoint(folder.checkpoint_path, Checkpoint(*state, self.num_timesteps, self.next_episode))

    def restore(self, folder: TrainingFolder) -> None:
        """Put this new agent where the checkpoint left off, on episodes that it has not met."""
        checkpoint = read_checkpoint(folder.checkpoint_path)
        load_weights(str(folder.path), folder.manifest(), checkpoint.network, self.network)
        self.num_timesteps = checkpoint.steps
        self.restore_training_state(checkpoint.training)
        self.scheduling_env.first_episode = checkpoint.next_episode
        self.next_episode = checkpoint.next_episode + self.n_envs
        self.set_random_seed(self.seed)

    def describe(self) -> dict[str, Any]:
        """All that defines an agent but its weights."""
        scenario = self.scheduling_env.scenario
        return {
            "agent": self.name,
            "preset": self.preset,
            "seed": self.seed,
            "settings": dataclasses.asdict(self.settings),
            "scenario": {"name": scenario.name, "fingerprint": scenario.fingerprint()},
            "model": self.layout.model,
            "fitted_to": self.network.fitted_to(),
            "versions": versions("torch", "stable-baselines3", "sb3-contrib", "gymnasium"),
        }

    @classmethod
    def load(  # type: ignore[override]
        cls, path: str | os.PathLike[str], env: VecEnv | ScenarioSource | None = None, **options: Any
    ) -> Self:
        """The agent of a training folder, ready to learn on; on its own scenario unless given another."""
        folder = TrainingFolder(Path(path))
        manifest = checked_manifest(folder)
        if manifest["agent"] != cls.name:
            raise UserError(f"{path} holds {manifest['agent']}, not {cls.name}")
        recorded = {key: manifest[key] for key in ("preset", "seed", "settings")}
        agent = cls(folder.scenario() if env is None else env, **recorded | options)
        agent.restore(folder)
        return agent

    def learn(self, *args: Any, **kwargs: Any) -> Self:
        """As in Stable-Baselines3, on one thread."""
        with one_thread():
            return super().learn(*args, **kwargs)  # type: ignore[safe-super]

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the episodes, and the draws from the step count too, so that a resumed run repeats none."""
        if seed is not None:
            super().set_random_seed(
                int(np.random.SeedSequence([seed, self.num_timesteps]).generate_state(1)[0])
            )
            self.scheduling_env.seed(seed)

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        spent = self.budget_spent() if self.budget_spent else num_timesteps / total_timesteps
        self._current_progress_remaining = max(1.0 - spent, 0.0)

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        # The parent's loop would build an info for every world.
        assert self.ep_info_buffer is not None
        finished = self.scheduling_env.batch.finished
        if len(finished):
            self.next_episode = max(self.next_episode, int(finished["episode"].max()) + self.n_envs + 1)
            self.ep_info_buffer.extend({"r": row["reward"], "l": row["decisions"]} for row in finished)
