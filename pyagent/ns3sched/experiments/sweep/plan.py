"""From a sweep file to its cells, which need none of the user's files any more."""

import contextlib
import itertools
import math
from collections.abc import Sequence
from pathlib import Path

from ns3sched.agents.registry import check_agent
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError
from ns3sched.experiments.sweep.cell import Baseline, Cell, CellPolicy, OwnPolicy, Point, read_files
from ns3sched.experiments.sweep.file import Sweep
from ns3sched.scenario import load_scenario
from ns3sched.traffic.files import read_bytes

MOST_CELLS = 1_000_000


def plan_cells(sweep: Sweep) -> list[Cell]:
    """Every cell, in order of scenario, grid, policy and seed."""
    try:
        # Scenarios, the recordings in overrides and policies all count from the sweep file.
        with contextlib.chdir(sweep.folder):
            return _plan(sweep)
    except UserError as error:
        raise UserError(f"{sweep.name}: {error}") from error


def _plan(sweep: Sweep) -> list[Cell]:
    least = len(sweep.scenarios) * len(sweep.seeds) * math.prod(map(len, sweep.axes))
    if least > MOST_CELLS:
        raise UserError(f"the grid has {least:,} cells for each policy, and the limit is {MOST_CELLS:,}")
    others: list[tuple[str, CellPolicy]] = [(name, _own_policy(name)) for name in sweep.policies]
    others += sweep.agents.items()
    cells = []
    for name in sweep.scenarios:
        points = _points(sweep, name)
        for agent in sweep.agents.values():
            check_agent(agent.agent, agent.preset, agent.settings, points[0].scenario.model)
        available = _baselines_of(points)
        wanted = available if sweep.baselines is None else sweep.baselines
        policies: dict[str, CellPolicy] = {
            each: Baseline(each) for each in wanted if each.partition("[")[0] in available
        }
        for label, policy in others:
            if policies.setdefault(label, policy) is not policy:
                raise UserError(f"two policies are called {label}")
        if not policies:
            raise UserError(f"{name} has none of the baselines: its model has {', '.join(available)}")
        cells += [
            Cell(point, label, policy, seed, sweep.episodes, sweep.pool)
            for point, (label, policy), seed in itertools.product(points, policies.items(), sweep.seeds)
        ]
    played = {cell.policy_name for cell in cells if isinstance(cell.policy, Baseline)}
    for baseline in sweep.baselines or ():
        if baseline not in played:
            raise UserError(f"unknown baseline {baseline!r}: {name} has {', '.join(available)}")
    return cells


def _points(sweep: Sweep, name: str) -> list[Point]:
    base = load_scenario(name, sweep.overrides, sweep.unset)
    places = (
        {key: value for step in steps for key, value in step.items()}
        for steps in itertools.product(*sweep.axes)
    )
    return [Point(load_scenario(base, values), values) for values in places]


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


def _own_policy(name: str) -> OwnPolicy:
    if Path(name).is_dir():
        return OwnPolicy(".", read_files(Path(name)))
    file, _, function = name.rpartition(":")
    if not file.endswith(".py"):
        raise UserError(f"policy {name} is neither a training folder nor FILE.py:NAME")
    return OwnPolicy(f"{Path(file).name}:{function}", {Path(file).name: read_bytes(Path(file))})
