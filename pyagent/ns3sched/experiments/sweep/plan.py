"""From a sweep file to its cells."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ns3sched.agents.registry import check_agent
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError, naming
from ns3sched.experiments.recordings import shared_recordings
from ns3sched.experiments.sweep.cell import (
    Baseline,
    Carried,
    Cell,
    CellPolicy,
    InPlace,
    Point,
    Training,
    files_under,
)
from ns3sched.experiments.sweep.file import Sweep
from ns3sched.experiments.sweep.provenance import LEARNING, installed_versions
from ns3sched.scenario import Recording, Scenario, load_scenario
from ns3sched.traces.names import shared_names
from ns3sched.training.folder import TrainingFolder

MOST_CELLS = 1_000_000


def plan_cells(sweep: Sweep) -> list[Cell]:
    """Every cell, in order of scenario, grid, policy and seed."""
    # Before the change of folder, since NS3SCHED_SIMULATOR may be a relative path.
    versions = installed_versions()
    unlearned = {name: version for name, version in versions.items() if name not in LEARNING}
    with naming(sweep.name):
        return [
            Cell(point, name, policy, seed, sweep.episodes, sweep.pool, needed)
            for point, name, policy in _places(sweep)
            for needed in [unlearned if isinstance(policy, Baseline) else versions]
            for seed in sweep.seeds
        ]


def _places(sweep: Sweep) -> Iterator[tuple[Point, str, CellPolicy]]:
    least = len(sweep.scenarios) * len(sweep.seeds) * math.prod(map(len, sweep.axes))
    if least > MOST_CELLS:
        raise UserError(f"the grid has {least:,} cells for each policy, and the limit is {MOST_CELLS:,}")
    names = _strings([sweep.scenarios, sweep.baselines, [*sweep.agents], sweep.policies, sweep.axes])
    shown = shared_names(sorted(names, key=lambda name: name.startswith("/")))
    others = [(shown[name], _own_policy(name, sweep)) for name in sweep.policies]
    others += [(name, _with_own_network(agent, sweep.folder)) for name, agent in sweep.agents.items()]
    unknown = list(sweep.baselines or ())
    recordings: dict[str, Recording] = {}
    for name in sweep.scenarios:
        with contextlib.chdir(sweep.folder):
            points = list(_points(sweep, name, shown, recordings))
        available = _baselines_of(points)
        wanted = available if sweep.baselines is None else sweep.baselines
        policies: dict[str, CellPolicy] = {
            each: Baseline(each, sweep.tune) for each in wanted if each.partition("[")[0] in available
        }
        unknown = [each for each in unknown if each not in policies]
        for label, policy in others:
            if policies.setdefault(label, policy) is not policy:
                raise UserError(f"two policies are called {label}")
            if isinstance(policy, Training):
                check_agent(policy.agent, policy.preset, policy.settings, points[0].scenario.model)
        if not policies:
            raise UserError(f"{name} has none of the baselines: its model has {', '.join(available)}")
        if sweep.pool == "test":
            _refuse_seen_recordings(sweep, [point.scenario for point in points if point.scenario.recordings])
        yield from ((point, *policy) for point in points for policy in policies.items())
    if unknown:
        raise UserError(f"unknown baseline {unknown[0]!r}: {name} has {', '.join(available)}")


def _points(sweep: Sweep, name: str, shown: dict[str, str], held: dict[str, Recording]) -> Iterator[Point]:
    """:param held: the recordings so far by digest, so that points share one copy however they name it"""

    def shared(scenario: Scenario, known: Sequence[int] = ()) -> Scenario:
        recordings = {
            key: each if id(each) in known else held.setdefault(each.digest(), each)
            for key, each in scenario.recordings.items()
        }
        return replace(scenario, name=shown[name], recordings=recordings)

    base = shared(load_scenario(name, sweep.overrides, sweep.unset))
    for steps in itertools.product(*sweep.axes):
        values = {key: value for step in steps for key, value in step.items()}
        yield Point(shared(load_scenario(base, values), [*map(id, held.values())]), _shortened(values, shown))


def _baselines_of(points: Sequence[Point]) -> list[str]:
    """Ask the simulator. A point that it refuses fails only its own cells, unless it refuses them all."""
    refusals = []
    for point in points:
        try:
            with Worlds(point.scenario) as worlds:
                return list(worlds.layout.baselines)
        except UserError as error:
            refusals.append(error)
    raise refusals[0]


def _refuse_seen_recordings(sweep: Sweep, scenarios: Sequence[Scenario]) -> None:
    """Scoring would refuse these agents too, but only after the sweep's hours of training."""
    agents: dict[str, Scenario | None] = dict.fromkeys(sweep.agents)
    for name in sweep.policies if scenarios else ():
        if (folder := sweep.folder / name).is_dir():
            agents[name] = TrainingFolder(folder).scenario()
    for (name, trained_on), scenario in itertools.product(agents.items(), scenarios):
        try:
            keys = shared_recordings(trained_on or scenario, scenario)
        except ValueError, OverflowError:
            continue  # The simulator will name the bad held_out.
        if keys:
            raise UserError(
                f"{name} would be scored on the records of {keys[0]} that it trains on, in {scenario.name}: "
                'keep some for the test, with held_out above 0 and no trace_start = "first", '
                'or score on them knowingly, with pool = "train"'
            )


def _own_policy(name: str, sweep: Sweep) -> CellPolicy:
    if (folder := sweep.folder / name).is_dir():
        TrainingFolder(folder).manifest()
        return Carried(".", {file: (folder / file).read_bytes() for file in files_under(folder)})
    if match := re.fullmatch(r"(.*)\[network=(.*)\]", name):
        return InPlace(f"{sweep.folder / match[1]}[network={_anchored(match[2], sweep.folder)}]")
    file, _, function = name.rpartition(":")
    if not file.lower().endswith(".py"):
        raise UserError(f"policy {name} is neither a training folder nor FILE.py:NAME")
    if not (path := sweep.folder / file).is_file():
        raise UserError(f"policy {name}: there is no file {path}")
    if sweep.self_contained:
        return Carried(f"{path.name}:{function}", {path.name: path.read_bytes()})
    return InPlace(_anchored(name, sweep.folder))


def _with_own_network(agent: Training, folder: Path) -> Training:
    if not isinstance(network := agent.settings.get("network"), str):
        return agent
    return replace(agent, settings=agent.settings | {"network": _anchored(network, folder)})


def _anchored(name: str, folder: Path) -> str:
    return str(folder / name) if ".py:" in name.lower() else name


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def _shortened(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(child, names) for key, child in value.items()}
    if isinstance(value, list):
        return [_shortened(child, names) for child in value]
    return names[value] if isinstance(value, str) else value
