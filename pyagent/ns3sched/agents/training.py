"""Train an agent into a folder, or go on from that folder's checkpoint.

torch loads only once the arguments have passed their checks, so that a typing mistake is answered at once.
"""

import math
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from stable_baselines3.common.callbacks import BaseCallback
lazy from stable_baselines3.common.logger import Logger

from ns3sched.agents.registry import agent_class, check_agent
from ns3sched.bridge.worlds import Worlds
from ns3sched.checksums import checksums
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario, ScenarioSource, load_scenario
from ns3sched.storage import claim_folder, locked
from ns3sched.training.curve import read_curve
from ns3sched.training.folder import FORMAT, Budget, TrainingFolder
from ns3sched.training.plot import plotter
lazy from ns3sched.agents.base import Agent
lazy from ns3sched.agents.keeper import Keeper
lazy from ns3sched.agents.recorder import Recorder
lazy from ns3sched.agents.targets import TargetSeeker
lazy from ns3sched.agents.trained import stored_network
lazy from ns3sched.agents.trials import Trials
lazy from ns3sched.agents.verdict import judge
lazy from ns3sched.training.checkpoint import Checkpoint

_BUSY = "another run is training"


@dataclass(frozen=True)
class TrainingResult:
    """A finished run.

    :param miss_rate: that of its last tenth, while still exploring
    :param classes: if any has a target, their figures under the policy kept, each with its ``weight_found``
    :param kept_step: that of the policy kept, if there were checks
    :param standing: that policy against the best baseline, if the baselines were played
    """

    folder: Path
    steps: int
    seconds: float
    episodes: int
    miss_rate: float | None
    classes: list[dict[str, Any]]
    kept_step: int | None = None
    standing: dict[str, Any] | None = None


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
    tune: bool = False,
    **worlds_options: Any,
) -> TrainingResult:
    """Train for ``steps``, ``seconds`` or ``episodes``; with none of them, for the preset's steps.

    :param preset: "tuned", the default, or "paper"
    :param seed: 0 by default
    :param resume: go on from the checkpoint in ``out``, or start if it holds no run. The budget counts the
        earlier training too. It, the preset, the seed and the settings default to the folder's.
    :param settings: changes to the preset's settings
    :param callback: a Stable-Baselines3 callback
    :param plot: afterwards, compare the agent with the baselines and draw ``curve.png``
    :param tune: tune those baselines' attributes first
    :param worlds_options: for the simulator: see ``Worlds``
    """
    overrides, stack_name = (worlds_options.pop(name, None) for name in ("overrides", "stack"))
    scenario = load_scenario(scenario, overrides, stack=stack_name)
    budget = _budget(steps=steps, seconds=seconds, episodes=episodes)
    folder, settings = TrainingFolder(Path(out)), dict(settings or {})
    check_agent(agent, preset or "tuned", settings, scenario.model)
    resuming = folder.manifest_path.is_file()
    if resuming and not resume:
        raise UserError(f"{out} already holds a training run: name a new folder, or go on with --resume")

    with ExitStack() as stack:
        draw = stack.enter_context(plotter(folder.path, f"{agent} on {scenario.name}")) if plot else None
        recorded: dict[str, Any] = {}
        if resuming:
            stack.enter_context(locked(folder.path, _BUSY))
            recorded = folder.manifest()
            asked = {"agent": agent, "preset": preset, "seed": seed} | settings
            scenario, settings = _as_recorded(folder, recorded, scenario, asked, worlds_options)
            preset, seed = recorded["preset"], recorded["seed"]
        elif budget and budget.unit == "steps":
            settings["steps"] = math.ceil(budget.amount)
        elif budget and budget.unit == "episodes":
            settings = {"stagger": False, "extra_load": 0.0} | settings  # whole episodes of the scenario
        learner = agent_class(agent)(
            scenario, preset=preset or "tuned", seed=seed or 0, settings=settings, **worlds_options
        )
        env = stack.enter_context(closing(learner.scheduling_env))
        if not resuming:
            stack.enter_context(locked(claim_folder(folder.path), _BUSY))
            stack.enter_context(_emptied_if_nothing_is_learned(folder))

        trials = stack.enter_context(closing(Trials(learner, worlds_options)))
        keeper = _keeper(trials)
        if resuming and folder.checkpoint_path.exists():
            checkpoint = learner.restore(folder, recorded)
            keeper.restore(checkpoint.training)

        default = recorded.get("budget") or {"unit": "steps", "amount": learner.settings.steps}
        budget = budget or Budget(**default)
        manifest = learner.describe() | {"budget": dict(budget), "baselines": recorded.get("baselines", {})}
        if not resuming:
            files = env.scenario.save(folder.path)
        elif recorded["format"] == 1:
            files = ["scenario.toml", *(f"{key}.csv" for key in scenario.recordings)]
        else:
            files = list(recorded["checksums"])
        manifest["checksums"] = checksums(folder.path, files)
        if recorded.get("format") != FORMAT:
            # From here on, a folder without a checkpoint has lost it.
            folder.write_checkpoint(learner.checkpoint().to_bytes())
        folder.write_manifest(manifest | {"finished": False})
        _learn(learner, folder, budget, keeper, callback, progress=progress)
        manifest |= {"classes": keeper.verdict(), "kept_step": keeper.kept_step, "standing": None}
        if draw:
            manifest["baselines"], manifest["standing"] = judge(trials, tune=tune, progress=progress)
            draw(manifest["baselines"], {each.name: each.target for each in learner.layout.classes})
        folder.write_manifest(manifest | {"finished": True})
    return _result(folder.path, learner.num_timesteps, manifest)


def _budget(**amounts: float | None) -> Budget | None:
    given = [(unit, amount) for unit, amount in amounts.items() if amount is not None]
    if len(given) > 1:
        raise UserError(f"give one budget, not both {given[0][0]} and {given[1][0]}")
    for unit, amount in given:
        if not 0 < amount < math.inf:
            raise UserError(f"{unit}: expected a number above 0, not {amount}")
        return Budget.model_validate({"unit": unit, "amount": amount})
    return None


def _as_recorded(
    folder: TrainingFolder,
    recorded: Mapping[str, Any],
    scenario: Scenario,
    asked: dict[str, Any],
    worlds_options: Mapping[str, Any],
) -> tuple[Scenario, dict[str, Any]]:
    """The scenario and the settings of a run that can go on as the user asks."""

    # Format 1 wrote its first checkpoint after two seconds.
    just_begun = recorded["format"] == 1 and not (read_curve(folder.path)["seconds"] >= 2).any()
    if not folder.checkpoint_path.exists() and (recorded.get("finished", True) or not just_begun):
        raise UserError(
            f"cannot resume {folder.path}: it has lost its {folder.checkpoint_path.name}. "
            "Put that back, or train anew in another folder"
        )
    network = asked.pop("network", None)
    for name, value in asked.items():
        if value not in (None, stored := recorded["settings"].get(name, recorded.get(name))):
            raise UserError(f"cannot resume {folder.path}: its {name} is {stored}, not {value}")

    def fingerprint(unresolved: Scenario) -> str:
        simulator, timeout = worlds_options.get("simulator"), worlds_options.get("timeout")
        with Worlds(unresolved, simulator=simulator, timeout=timeout) as probe:
            return probe.scenario.fingerprint()

    if (own := folder.scenario()).written.get("format") == 1:
        # The user's file need not say its format, and meant the first when this run began.
        scenario = load_scenario(scenario, {"format": 1})
    if fingerprint(scenario) != fingerprint(own):
        raise UserError(f"cannot resume {folder.path}: the scenario differs from its {own.name}")
    return scenario, recorded["settings"] | {"network": stored_network(folder.path, recorded, network)}


@contextmanager
def _emptied_if_nothing_is_learned(folder: TrainingFolder) -> Iterator[None]:
    """A new run that fails before a checkpoint holds any training leaves nothing in the way of a retry."""

    claim_folder(folder.path)  # again, now that no other run can be filling it
    try:
        yield
    except BaseException:
        if not (folder.checkpoint_path.exists() and Checkpoint.read(folder, FORMAT).steps):
            shutil.rmtree(folder.path / "tensorboard", ignore_errors=True)
            for pattern in ("training.json", "*.safetensors", "scenario.toml", "*.csv"):
                for path in folder.path.glob(pattern):
                    path.unlink()
        raise


def _keeper(trials: Trials) -> Keeper:

    if any(each.target for each in trials.agent.layout.classes):
        return TargetSeeker(trials)
    # An attached simulator is busy with the training, and no other need have its model.
    return Keeper(trials, 0 if trials.attached else trials.agent.settings.checks)


def _learn(
    agent: Agent,
    folder: TrainingFolder,
    budget: Budget,
    keeper: Keeper,
    callback: BaseCallback | None,
    *,
    progress: bool,
) -> None:

    with Recorder(agent, folder, budget, keeper, progress=progress) as recorder:
        if recorder.spent() < 1:
            if budget.unit == "steps":
                steps_left = math.ceil(budget.amount) - agent.num_timesteps
            else:
                steps_left, agent.budget_spent = sys.maxsize, recorder.progress
            agent.set_logger(Logger(folder=None, output_formats=[]))
            # The keeper comes first, so that the last checkpoint holds the policy that it keeps.
            callbacks = [each for each in (keeper, recorder, callback) if each]
            agent.learn(steps_left, callbacks, log_interval=None, reset_num_timesteps=False)


def _result(folder: Path, steps: int, manifest: Mapping[str, Any]) -> TrainingResult:
    curve = read_curve(folder)
    seconds, episodes = (curve[name].max(initial=0) for name in ("seconds", "episodes"))
    tail = curve[curve["step"] > 0.9 * steps]
    miss_rate = float(tail["missed"].sum() / packets) if (packets := tail["packets"].sum()) else None
    return TrainingResult(
        folder,
        steps,
        float(seconds),
        int(episodes),
        miss_rate,
        manifest["classes"],
        manifest["kept_step"],
        manifest["standing"],
    )
