"""What all agents add to their Stable-Baselines3 algorithm: presets, a budget, and files without pickles."""

import inspect
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch as th
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv

from ns3sched.agents.features import Features
from ns3sched.agents.lessons import plan_lessons
from ns3sched.agents.network import Network, one_thread, refuse_tracing
from ns3sched.agents.optimizer import Optimizer
from ns3sched.agents.play import WRAPPERS, Player, Step
from ns3sched.agents.registry import check_agent, settings_class
from ns3sched.agents.settings import Settings
from ns3sched.agents.trained import build_network, fit_network, network_class, require_same, stored_network
from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Worlds, check_whole_number
from ns3sched.checksums import checksums
from ns3sched.envs.sb3 import SchedulingVecEnv, make_sb3_env
from ns3sched.errors import UserError
from ns3sched.scenario import ScenarioSource, load_scenario
from ns3sched.storage import claim_folder, versions
from ns3sched.training.checkpoint import Checkpoint, Tensors, under
from ns3sched.training.folder import FORMAT, TrainingFolder

ENV_OPTIONS = {"pool", "overrides", "stack", *inspect.signature(Worlds).parameters} - {
    "scenario",
    "count",
    "wide",
}
# Each user or stream of each world takes memory in the simulator, so a preset plays no more than this.
MOST_LINKS = 65_536
STEPS_A_LOG = 64


class Policy(BasePolicy):
    """What Stable-Baselines3 calls a policy: the network and its optimizer. It gives the best actions."""

    network: Network
    optimizer: Optimizer  # type: ignore[assignment]

    def _predict(self, observation: Any, deterministic: bool = True) -> th.Tensor:
        refuse_tracing()
        return th.from_numpy(self.network.act(observation.numpy()))

    forward = _predict


class Agent(BaseAlgorithm):
    """The base of every agent. List it before the Stable-Baselines3 algorithm.

    :param env: a scenario, or an environment from ``make_sb3_env``
    :param preset: "tuned" or "paper"
    :param seed: seeds the weights, the exploration and the episodes
    :param settings: changes to the preset's settings
    :param options: more settings, and for the environment that a scenario starts, those of ``make_sb3_env``
    """

    name: ClassVar[str]
    #: The settings that the Stable-Baselines3 algorithm knows too, and keeps as attributes.
    shared_settings: ClassVar[tuple[str, ...]]
    settings: Settings
    policy: Policy
    #: The packets that have got an outcome since this object was made.
    packets_settled = 0
    _logged_at = -1

    def __init__(
        self,
        env: VecEnv | ScenarioSource,
        *misplaced: Any,
        preset: str = "tuned",
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        verbose: int = 0,
        tensorboard_log: str | None = None,
        stats_window_size: int = 100,
        device: th.device | str = "cpu",
        **options: Any,
    ) -> None:
        if misplaced or {"policy", "policy_kwargs"} & options.keys():
            raise UserError(
                f"{self.name} takes no policy or policy_kwargs: give the scenario or the environment first, "
                "and choose the network with the settings network and width"
            )
        if str(device) not in ("cpu", "auto"):
            raise UserError(
                f"{self.name} runs on the CPU, not on {device}: its networks are too small to gain"
            )
        if seed is not None:
            seed = check_whole_number("the seed", seed, 0, 2**64 - 1)
        env_options = {name: options.pop(name) for name in ENV_OPTIONS & options.keys()}
        self.preset, changes = preset, {**(settings or {}), **options}
        if isinstance(network := changes.get("network"), str) and ":" in network:
            changes["network"] = network_class(network, model="")
        if opens_env := not isinstance(env, VecEnv):
            env = self._open(env, changes, **env_options)
        elif env_options:
            raise UserError(
                f"{', '.join(env_options)}: give that to make_sb3_env, which made the environment"
            )
        self.scheduling_env = self._unwrapped(env)
        #: For more simulators like the environment's; None unless this agent started that one.
        self._simulator = None
        if opens_env and env_options.get("address") is None:
            self._simulator = {name: env_options.get(name) for name in ("simulator", "timeout", "processes")}
        #: How the worlds differ from the scenario: see ``plan_lessons``.
        self.lessons: dict[str, Any] = {}
        #: The share of the budget that is spent, where that is not measured in steps.
        self.budget_spent: Callable[[], float] | None = None
        #: No world has begun this training episode or a later one.
        self.next_episode = (self.scheduling_env.first_episode or 0) + env.num_envs
        try:
            self.settings = self._resolve(self.layout, changes | {"worlds": env.num_envs})
            self._network_class = network_class(
                changes.get("network", self.settings.network), self.layout.model
            )
            super().__init__(
                Policy,
                env,
                learning_rate=self.settings.learning_rate_at,
                seed=seed,
                verbose=verbose,
                tensorboard_log=tensorboard_log,
                stats_window_size=stats_window_size,
                device="cpu",
                **{name: getattr(self.settings, name) for name in self.shared_settings},
            )
        except BaseException:
            if opens_env:
                env.close()
            raise

    def _resolve(self, layout: Layout, changes: dict[str, Any]) -> Settings:
        """The preset's settings for a scenario, with the user's changes."""
        check_agent(self.name, self.preset, changes, layout.model)
        if isinstance(network := changes.get("network"), type):
            changes = changes | {"network": network_class(network, layout.model).setting}
        preset = settings_class(self.name).from_preset(self.name, self.preset, layout)
        if any(each.target for each in layout.classes):
            # The baselines know nothing of targets, and an agent that follows one may never meet them.
            # Targets hold at the scenario's own load, and another would need other weights.
            preset = preset.model_copy(update={"imitation": 0.0, "extra_load": 0.0, "queue_price": 0.0})
        return preset.for_budget(changes.get("steps", preset.steps)).changed(changes)

    def _open(self, source: ScenarioSource, changes: dict[str, Any], **options: Any) -> VecEnv:
        scenario = load_scenario(source, options.pop("overrides", None), stack=options.pop("stack", None))
        check_agent(self.name, self.preset, changes, scenario.model)
        network = changes.get("network")
        options["wide"] = (
            network_class(network, scenario.model).shortlists if network else self.preset == "tuned"
        )
        if not (worlds := changes.get("worlds")):
            # The preset's number of worlds depends on the layout, which only a simulator can tell.
            alike: dict[str, Any] = {name: options.get(name) for name in ("simulator", "timeout", "wide")}
            with Worlds(scenario, **alike) as probe:
                most = min(probe.most_worlds, max(MOST_LINKS // max(probe.layout.links, 1), 1))
                worlds = min(self._resolve(probe.layout, changes).worlds, most)
        env = make_sb3_env(scenario, worlds, **options)
        env.counterfactuals = False
        return env

    def _unwrapped(self, env: Any) -> SchedulingVecEnv:
        if not isinstance(inner := getattr(env, "unwrapped", None), SchedulingVecEnv):
            raise UserError(f"{self.name} needs a scenario or an environment from ns3sched.make_sb3_env")
        if (env.observation_space, env.action_space) != (inner.observation_space, inner.action_space):
            raise UserError(WRAPPERS)
        return inner

    def _setup_model(self) -> None:
        """Build the network; each algorithm adds its optimizer and its store of experience."""
        assert self.env is not None
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        self.policy = Policy(self.observation_space, self.action_space)
        self.policy.network = build_network(self._network_class, self.layout, self.settings.width)
        self.player = Player(self.env, self.scheduling_env, self.network, self.settings)

    @property
    def layout(self) -> Layout:
        """That of the scenario that it trains on."""
        return self.scheduling_env.layout

    @property
    def network(self) -> Network:
        """The network whose best scores are the trained policy."""
        return self.policy.network

    def learn(self, total_timesteps: int, callback: Any = None, *args: Any, **options: Any) -> Self:
        """As in Stable-Baselines3, on one thread."""
        if not options.get("use_masking", True):
            raise UserError("use_masking: the network decides that. The paper presets' networks use no masks")
        watchers = callback if isinstance(callback, list) else filter(None, [callback])
        self.player.unwatched = all(getattr(each, "needs_no_locals", False) for each in watchers)
        if self._simulator is not None and self._last_obs is None:
            worlds, seed = self.scheduling_env.worlds, self.seed or 0
            self.lessons = plan_lessons(worlds, self.settings, total_timesteps, seed, self._simulator)
        # Only for the reset that learning may begin with: whoever else resets gets the scenario as it is.
        resets = self._last_obs is None or (args[2:] or [options.get("reset_num_timesteps", True)])[0]
        self.scheduling_env.lessons, self.player.advised = self.lessons if resets else {}, False
        with one_thread():
            super().learn(total_timesteps, callback, *args, **options)  # type: ignore[safe-super]
        if len(self.scheduling_env.batch.rewards) > self.n_envs:
            self.player.explore(0, 1)  # leaves the environment with a batch of its one world
        return self

    def advice_share(self) -> float:
        """How much the adviser still counts, from 1 down to 0."""
        if not self.settings.imitation or set(self.scheduling_env.worlds.advisers) <= {"random"}:
            return 0
        return max(1 - (1 - self.budget_left()) / self.settings.imitation, self.settings.anchor)

    def play(self, actions: np.ndarray, callback: BaseCallback) -> tuple[Step, bool]:
        """Step every world. Gives the step, and whether the callback lets training go on."""
        gamma = self.gamma  # type: ignore[attr-defined]
        if "queue_price" in self.lessons:
            gamma = min(gamma, self.settings.priced_gamma)
        step = self.player.step(actions, gamma, advise=self.advice_share() > 0)
        return step, self.count_steps(self.n_envs, callback)

    def count_steps(self, steps: int, callback: BaseCallback) -> bool:
        """Take note of the latest batch. Gives whether the callback lets training go on."""
        assert self.ep_info_buffer is not None
        batch = self.scheduling_env.batch
        self.num_timesteps += steps
        self.packets_settled += int(batch.settled.sum())
        if len(finished := batch.finished):
            self._episode_num += len(finished)
            self.next_episode = max(self.next_episode, int(finished["episode"].max()) + self.n_envs + 1)
            self.ep_info_buffer.extend({"r": row["reward"], "l": row["decisions"]} for row in finished)
        callback.update_locals(self.player.shown)
        goes_on = callback.on_step()
        if self.scheduling_env.batch is not batch:
            raise UserError("a callback played the training environment: give it an environment of its own")
        return goes_on

    def figures_due(self) -> bool:
        """Whether to log this update's figures, which take longer to work out than a small update."""
        if due := self.num_timesteps // STEPS_A_LOG != self._logged_at:
            self._logged_at = self.num_timesteps // STEPS_A_LOG
        return due

    def budget_left(self) -> float:
        """The share of the budget that remains, for schedules."""
        spent = self.budget_spent() if self.budget_spent else self.num_timesteps / self._total_timesteps
        return max(1.0 - spent, 0.0)

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the episodes, and the draws from the step count too, so that a resumed run repeats none."""
        if seed is not None:
            mixed = np.random.SeedSequence([seed, self.num_timesteps]).generate_state(1)[0]
            super().set_random_seed(int(mixed))
            self.scheduling_env.seed(seed)

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """Learn on from here in another environment with as many worlds, which begins new episodes."""
        inner = self._unwrapped(env)
        if env.num_envs != self.n_envs:
            raise UserError(f"set_env needs {self.n_envs} worlds, not {env.num_envs}: use load(path, env)")
        self.policy_for(inner.layout)  # refuses a scenario that does not fit, before anything has changed
        checkpoint = self.checkpoint()
        self.scheduling_env, self._simulator, self.lessons = inner, None, {}
        self.observation_space, self.action_space = env.observation_space, env.action_space
        super().set_env(env)
        # The features are scaled by the scenario, so the network is built anew.
        self._setup_model()
        self._take(checkpoint)

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = True,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """The actions for one observation or a batch. A mask may forbid more than the simulator's does."""
        if deterministic:
            actions = self.network.act(observation, action_masks)
        else:
            features = self.network.features_of(observation, action_masks)
            actions = features.for_simulator(self.explore(features)[0])
        return actions.reshape(np.shape(observation)[:-1]), state

    def explore(self, features: Features) -> tuple[np.ndarray, ...]:
        """The actions that the agent tries while training, then what else the algorithm keeps of them."""
        raise NotImplementedError

    def policy_for(self, layout: Layout) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """The deterministic policy as it is now, for any scenario that it fits."""
        weights = self.network.state_dict()
        return fit_network(f"this {self.name}", self.describe(), self._network_class, weights, layout).act

    def describe(self) -> dict[str, Any]:
        """All that defines an agent but its weights."""
        scenario = self.scheduling_env.scenario
        return {
            "agent": self.name,
            "preset": self.preset,
            "seed": self.seed,
            "settings": dict(self.settings),
            "scenario": {"name": scenario.name, "fingerprint": scenario.fingerprint()},
            "model": self.layout.model,
            "fitted_to": self.network.fitted_to(),
            "versions": versions("torch", "stable-baselines3", "sb3-contrib", "gymnasium"),
        }

    def checkpoint(self) -> Checkpoint:
        """The state that learning on needs."""
        optimizer = {f"optimizer.{name}": value for name, value in self.policy.optimizer.state_dict().items()}
        state = self.network.state_dict(), optimizer | self.training_state()
        return Checkpoint(*state, self.num_timesteps, self.next_episode)

    def files(self) -> tuple[bytes, bytes]:
        """A manifest and a checkpoint, from which the simulator can play a built-in network."""
        return json.dumps({"format": FORMAT, **self.describe()}).encode(), self.checkpoint().to_bytes()

    def training_state(self) -> dict[str, th.Tensor]:
        """What the algorithm adds to a checkpoint."""
        raise NotImplementedError

    def restore_training_state(self, tensors: Tensors) -> None:
        """Take back what :meth:`training_state` gave."""
        raise NotImplementedError

    def restore(self, folder: TrainingFolder, manifest: Mapping[str, Any]) -> Checkpoint:
        """Go on from a folder's checkpoint, and give that."""
        require_same(str(folder.path), manifest, {"model": self.layout.model})
        require_same(str(folder.path), manifest["fitted_to"], self.network.fitted_to())
        try:
            self._take(checkpoint := Checkpoint.read(folder, manifest["format"]))
        except (KeyError, RuntimeError) as error:
            raise UserError(
                f"{folder.checkpoint_path} does not fit this agent's settings: {error}"
            ) from error
        return checkpoint

    def _take(self, checkpoint: Checkpoint) -> None:
        self.network.load_state_dict(checkpoint.network)
        self.policy.optimizer.load_state_dict(under("optimizer", checkpoint.training))
        self.restore_training_state(checkpoint.training)
        if checkpoint.steps:
            self.num_timesteps = checkpoint.steps
            self.scheduling_env.first_episode = checkpoint.next_episode
            self.next_episode = checkpoint.next_episode + self.n_envs
            self.set_random_seed(self.seed)

    def save(self, path: str | os.PathLike[str], *_: Any, **__: Any) -> None:  # type: ignore[override]
        """Write a training folder, not a zip file of pickles. It may replace only an earlier ``save``."""
        folder, content = _folder(path), self.checkpoint().to_bytes()
        if not (folder.manifest_path.is_file() and "budget" not in folder.manifest()):
            claim_folder(folder.path)
        files = checksums(folder.path, self.scheduling_env.scenario.save(folder.path))
        folder.write_checkpoint(content)
        folder.write_manifest(self.describe() | {"checksums": files})

    @classmethod
    def load(  # type: ignore[override]
        cls, path: str | os.PathLike[str], env: VecEnv | ScenarioSource | None = None, **options: Any
    ) -> Self:
        """The agent of a training folder, ready to learn on; on its own scenario unless given another.

        :param options: the constructor's. A folder with a network class of the user's may need ``network``
        """
        folder = TrainingFolder(Path(path)) if Path(path).is_dir() else _folder(path)
        manifest = folder.manifest()
        if manifest["agent"] != cls.name:
            raise UserError(f"{path} holds {manifest['agent']}, not {cls.name}")
        changes = dict(options.pop("settings", None) or {})
        network = stored_network(folder.path, manifest, options.pop("network", changes.get("network")))
        recorded = {"preset": manifest["preset"], "seed": manifest["seed"]}
        recorded["settings"] = manifest["settings"] | changes | {"network": network}
        agent = cls(folder.scenario() if env is None else env, **recorded | options)
        agent.restore(folder, manifest)
        return agent


def _folder(path: str | os.PathLike[str]) -> TrainingFolder:
    """Stable-Baselines3's callbacks add ``.zip`` to a name, which would misname a folder."""
    return TrainingFolder(Path(os.fspath(path).removesuffix(".zip")))
