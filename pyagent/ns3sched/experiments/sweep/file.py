"""The sweep file: its keys, their defaults and their checks."""

import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ns3sched.agents.registry import check_agent
from ns3sched.bridge.worlds import POOLS
from ns3sched.errors import UserError
from ns3sched.experiments.evaluate import DEFAULT_EPISODES, Pool
from ns3sched.experiments.sweep.cell import Training, value_text
from ns3sched.traffic.files import read_text

FORMAT = 1
DEFAULT_SEEDS = 5
BUDGETS = ("steps", "episodes", "seconds")
TRAINING_KEYS = tuple(field.name for field in fields(Training) if field.name != "agent")
KEYS = (
    *("format", "scenarios", "baselines", "policies", "agents", "training"),
    *("seeds", "episodes", "pool", "set", "unset", "grid", "together"),
)


@dataclass(frozen=True)
class Sweep:
    """A checked sweep file.

    :param folder: where its relative paths start
    :param baselines: None is every baseline of each scenario's model
    :param agents: by the name that results give each
    :param axes: the grid; an axis is a list of steps, and a step gives a value to each of the axis's keys
    """

    name: str
    folder: Path
    scenarios: list[str]
    baselines: list[str] | None
    policies: list[str]
    agents: dict[str, Training]
    seeds: list[int]
    episodes: int
    pool: Pool
    overrides: dict[str, Any]
    unset: list[str]
    axes: list[list[dict[str, Any]]]


def bundled_sweeps() -> dict[str, Path]:
    """The bundled sweeps' files, by name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("bundled").glob("*.toml"))}


def load_sweep(source: str | os.PathLike[str]) -> Sweep:
    """Read a bundled sweep, by its name, or a TOML file."""
    name, bundled = os.fspath(source), bundled_sweeps()
    path = bundled.get(name, Path(name))
    if not os.path.lexists(path):
        raise UserError(f"{name} is neither a file nor a bundled sweep ({', '.join(bundled)})")
    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}") from error
    try:
        return _parse(document, name, path.parent.resolve())
    except UserError as error:
        raise UserError(f"{name}: {error}") from error


def _parse(document: dict[str, Any], name: str, folder: Path) -> Sweep:
    if _whole("format", document.get("format", FORMAT), 1) > FORMAT:
        raise UserError(
            f"format is {document['format']}, and this ns3sched reads up to {FORMAT}: upgrade ns3sched"
        )
    _refuse_unknown(document, KEYS, "a sweep")
    pool = document.get("pool", "test")
    if pool not in POOLS:
        raise UserError(f'pool is {pool!r}, and must be "test" or "train"')
    overrides, grid = _overrides(_table(document, "set")), _grid(_table(document, "grid"))
    for title, table in (("set", overrides), ("grid", grid)):
        if misplaced := table.keys() & KEYS:
            raise UserError(f"{min(misplaced)} is the sweep's key, not a scenario's: put it above [{title}]")
    if both := overrides.keys() & grid.keys():
        raise UserError(f"{min(both)} is in both [set] and [grid]")
    sweep = Sweep(
        name=name,
        folder=folder,
        scenarios=_names("scenarios", document.get("scenarios", [])),
        baselines=_names("baselines", document["baselines"]) if "baselines" in document else None,
        policies=_names("policies", document.get("policies", [])),
        agents=_agents(document.get("agents", []), _table(document, "training")),
        seeds=_seeds(document.get("seeds", DEFAULT_SEEDS)),
        episodes=_whole("episodes", document.get("episodes", DEFAULT_EPISODES), 1),
        pool=pool,
        overrides=overrides,
        unset=_names("unset", document.get("unset", [])),
        axes=_axes(grid, document.get("together", [])),
    )
    if not sweep.scenarios:
        raise UserError('name at least one scenario, as in scenarios = ["downlink-busy"]')
    if sweep.baselines == [] and not sweep.policies and not sweep.agents:
        raise UserError("there is nothing to play: give baselines, policies or agents")
    return sweep


def _seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, list):
        return list(range(_whole("seeds", seeds, 1, most=100_000)))
    if not seeds:
        raise UserError("seeds is empty: give how many, or a list of them")
    return _distinct("seeds", [_whole("a seed", seed, 0) for seed in seeds])


def _agents(entries: Any, shared: dict[str, Any]) -> dict[str, Training]:
    _refuse_unknown(shared, TRAINING_KEYS, "[training]")
    agents: dict[str, Training] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        own = dict(entry) if isinstance(entry, dict) else {"agent": entry}
        _refuse_unknown(own, ("agent", "name", *TRAINING_KEYS), "an agent")
        name = own.pop("name", own.get("agent"))
        if not isinstance(own.get("agent"), str) or not isinstance(name, str) or not name:
            raise UserError('each of agents is a name, or a table such as { agent = "cppo", name = "mine" }')
        if name in agents:
            raise UserError(f"two agents are called {name}: give one a name of its own")
        has_own_budget = any(key in own for key in BUDGETS)
        inherited = {key: value for key, value in shared.items() if not (has_own_budget and key in BUDGETS)}
        settings = _table(shared, "settings") | _table(own, "settings")
        agents[name] = Training(**{**inherited, **own, "settings": settings})
        _check_budget(name, agents[name])
        check_agent(agents[name].agent, agents[name].preset, settings)
    return agents


def _check_budget(name: str, training: Training) -> None:
    budgets = {key: value for key in BUDGETS if (value := getattr(training, key)) is not None}
    if len(budgets) > 1:
        raise UserError(f"agent {name} has both {' and '.join(budgets)}: give it one budget")
    for key, value in budgets.items():
        if not (key == "seconds" and isinstance(value, float) and 0 < value < math.inf):
            _whole(f"{key} of agent {name}", value, 1)


def _overrides(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted ``users.0.count`` as nested tables. Any other table is one value."""
    users = table.get("users")
    if not isinstance(users, dict) or not all(isinstance(user, dict) for user in users.values()):
        return table
    dotted = {f"users.{index}.{key}": value for index, user in users.items() for key, value in user.items()}
    return {key: value for key, value in table.items() if key != "users"} | dotted


def _grid(table: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for key, values in table.items():
        if isinstance(values, dict):
            grid |= _grid(values, f"{prefix}{key}.")
        elif isinstance(values, list) and values:
            grid[prefix + key] = values
        else:
            raise UserError(f"{prefix}{key} in [grid] must be a list of values; a fixed value goes in [set]")
    return grid


def _axes(grid: dict[str, list[Any]], together: Any) -> list[list[dict[str, Any]]]:
    nested = isinstance(together, list) and all(isinstance(group, list) for group in together)
    groups = [_names("together", group) for group in (together if nested else [together])]
    for key in _distinct("together", [key for group in groups for key in group]):
        if key not in grid:
            raise UserError(f"together names {key}, which [grid] lacks")
    group_of = {key: tuple(each for each in grid if each in group) for group in groups for key in group}
    axes = []
    for keys in dict.fromkeys(group_of.get(key, (key,)) for key in grid):
        if len({len(grid[key]) for key in keys}) > 1:
            raise UserError(f"{' and '.join(keys)} go together, so they need as many values each")
        steps = [list(step) for step in zip(*(grid[key] for key in keys), strict=True)]
        _distinct(" with ".join(keys), steps if len(keys) > 1 else grid[keys[0]])
        axes.append([dict(zip(keys, step, strict=True)) for step in steps])
    return axes


def _refuse_unknown(table: Mapping[str, Any], known: tuple[str, ...], owner: str) -> None:
    for key in table:
        if key not in known:
            raise UserError(f"unknown key {key!r}: {owner} has {', '.join(known)}")


def _table(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise UserError(f"{key} is {table!r}, and must be a table")
    return table


def _names(key: str, value: Any) -> list[str]:
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name for name in names):
        raise UserError(f"{key} is {value!r}, and must be a list of names in quotes")
    return _distinct(key, names)


def _whole(key: str, value: Any, least: int, most: float = math.inf) -> int:
    if type(value) is not int or not least <= value <= most:
        limit = f" to {most:,}" if most < math.inf else ""
        raise UserError(f"{key} is {value!r}, and must be a whole number from {least}{limit}")
    return value


def _distinct(key: str, values: list[Any]) -> list[Any]:
    """A repeat would count as a second, independent result."""
    for index, value in enumerate(values):
        if values.index(value) < index:
            raise UserError(f"{key} lists {value_text(value)} twice")
    return values
