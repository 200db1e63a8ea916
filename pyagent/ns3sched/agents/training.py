"""Train an agent into a folder, or go on from that folder's checkpoint."""

import math
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ns3sched.agents.base import Agent
from ns3sched.agents.recorder import Budget, Recorder
from ns3sched.agents.registry import agent_class, check_agent
from ns3sched.agents.trained import checked_manifest
from ns3sched.errors import UserError
from ns3sched.scenario import ScenarioSource, load_scenario
from ns3sched.storage import claim_folder, locked
from ns3sched.training.curve import read_curve
from ns3sched.training.folder import TrainingFolder
from ns3sched.training.plot import baseline_miss_rates, plot_curve

_BUSY = "another run is training"


@dataclass(frozen=True)
class TrainingResult:
    """A finished run. ``miss_rate`` is that of its last tenth, while still exploring."""

    folder: Path
    steps: int
    seconds: float
    episodes: int
    miss_rate: float | None


def train(
    scenario: ScenarioSource,
    agent: str,
    out: str | os.PathLike[str],
    *,
    preset: str | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    resume: bool = False,
    settings: Mapping[str, Any] | None = None,
    callback: BaseCallback | None = None,
    progress: bool = True,
    plot: bool = True,
    **worlds_options: Any,
) -> TrainingResult:
    """Train for ``steps``, ``seconds`` or ``episodes``; with none of them, for the preset's steps.

    :param preset: "tuned", the default, or "paper"
    :param seed: 0 by default
    :param resume: go on from the checkpoint in ``out``, if there is one. The budget counts the earlier
        training too. It, the preset, the seed and the settings default to the folder's.
    :param settings: changes to the preset's settings
    :param callback: a Stable-Baselines3 callback
    :param plot: play the baselines and draw ``curve.png``
    :param worlds_options: for the simulator: see ``Worlds``
    """
    scenario = load_scenario(scenario)
    budget = _budget(steps=steps, seconds=seconds, episodes=episodes)
    folder = TrainingFolder(Path(out))
    asked = {"agent": agent, "preset": preset, "seed": seed}
    settings = dict(settings or {})
    check_agent(agent, preset or "tuned", settings, scenario.model)

    with ExitStack() as stack:
        recorded: dict[str, Any] = {}
        if resume and folder.manifest_path.is_file():
            stack.enter_context(locked(folder.path, _BUSY))
            recorded = checked_manifest(folder)
            _require_unchanged(folder, asked | settings, recorded | recorded["settings"])
            preset, seed, settings = recorded["preset"], recorded.get("seed"), recorded["settings"]
        elif folder.manifest_path.is_file():
            raise UserError(f"{out} already holds a training run: name a new folder, or go on with --resume")

        learner = agent_class(agent)(
            scenario, preset=preset or "tuned", seed=seed or 0, settings=settings, **worlds_options
        )
        stack.enter_context(closing(learner.scheduling_env))
        if not recorded:
            stack.enter_context(locked(claim_folder(folder.path), _BUSY))
        elif recorded["scenario"].get("fingerprint") != learner.scheduling_env.scenario.fingerprint():
            raise UserError(
                f"cannot resume {out}: the scenario differs from its {folder.path / 'scenario.toml'}"
            )
        budget = budget or Budget(
            **recorded.get("budget", {"unit": "steps", "amount": learner.settings.steps})
        )
        callbacks = [callback] if callback else []
        _learn(
            learner, folder, budget, recorded.get("baselines", {}), callbacks, progress=progress, plot=plot
        )
    return _result(folder.path)


def _learn(
    agent: Agent,
    folder: TrainingFolder,
    budget: Budget,
    baselines: dict[str, float],
    callbacks: list[BaseCallback],
    *,
    progress: bool,
    plot: bool,
) -> None:
    env = agent.scheduling_env
    if folder.checkpoint_path.exists():
        agent.restore(folder)
    folder.write_manifest(agent.describe(), budget=asdict(budget), baselines=baselines, finished=False)
    if not agent.num_timesteps:
        env.scenario.save(folder.path)
    if plot and not baselines:
        baselines = baseline_miss_rates(env.worlds, agent.seed or 0)

    with Recorder(agent, folder, budget, progress=progress) as recorder:
        if recorder.spent() < 1 or not agent.num_timesteps:
            if budget.unit == "steps":
                steps_left = int(budget.amount) - agent.num_timesteps
            else:
                steps_left, agent.budget_spent = sys.maxsize, recorder.progress
            agent.set_logger(Logger(folder=None, output_formats=[]))
            agent.learn(steps_left, [recorder, *callbacks], log_interval=None, reset_num_timesteps=False)
    if plot:
        plot_curve(folder.path, agent.name, env.scenario.name, baselines)
    folder.write_manifest(agent.describe(), budget=asdict(budget), baselines=baselines, finished=True)


def _budget(**amounts: float | None) -> Budget | None:
    given = [Budget(unit, amount) for unit, amount in amounts.items() if amount is not None]
    if len(given) > 1:
        raise UserError(f"give one budget, not both {given[0].unit} and {given[1].unit}")
    if given and not 0 < given[0].amount < math.inf:
        raise UserError(f"{given[0].unit}: expected a number above 0, not {given[0].amount}")
    return given[0] if given else None


def _require_unchanged(folder: TrainingFolder, asked: Mapping[str, Any], recorded: Mapping[str, Any]) -> None:
    for name, value in asked.items():
        if value is not None and value != recorded.get(name):
            raise UserError(f"cannot resume {folder.path}: its {name} is {recorded.get(name)}, not {value}")


def _result(folder: Path) -> TrainingResult:
    curve = read_curve(folder)
    last, tail = curve[-1], curve[curve["step"] > 0.9 * curve["step"][-1]]
    miss_rate = float(tail["missed"].sum() / packets) if (packets := tail["packets"].sum()) else None
    return TrainingResult(folder, int(last["step"]), float(last["seconds"]), int(last["episodes"]), miss_rate)
