"""The sweep file: its keys, their defaults and their checks."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from ns3sched.errors import UserError, naming
from ns3sched.experiments.evaluate import DEFAULT_EPISODES, Pool
from ns3sched.experiments.sweep.cell import Training, value_text
from ns3sched.experiments.sweep.folder import FORMAT
from ns3sched.scenario import read_toml

MOST_SEEDS = 100_000
BUDGETS = {"steps", "episodes", "seconds"}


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
    tune: bool
    policies: list[str]
    self_contained: bool
    agents: dict[str, Training]
    seeds: list[int]
    episodes: int
    pool: Pool
    overrides: dict[str, Any]
    unset: list[str]
    axes: list[list[dict[str, Any]]]


def _distinct(values: list[Any], subject: str = "") -> list[Any]:
    """A repeat would count as a second, independent result."""
    seen = set()
    for value in values:
        if (plain := _hashable(value)) in seen:
            raise UserError(f"{subject}lists {value_text(value)} twice")
        seen.add(plain)
    return values


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset(map(_hashable, value.items()))
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Name = Annotated[str, Field(min_length=1)]
_Names = Annotated[list[_Name], _one_or_more, AfterValidator(_distinct)]
_Seeds = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1), AfterValidator(_distinct)]


class _Table(BaseModel, strict=True):
    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise UserError(f"is {table!r}, and must be a table")
        if unknown := table.keys() - cls.model_fields:
            raise UserError(
                f"has an unknown key {min(unknown)!r}: its keys are {', '.join(cls.model_fields)}"
            )
        return table


class _Recipe(_Table):
    preset: str = "tuned"
    steps: PositiveInt | None = None
    episodes: PositiveInt | None = None
    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    settings: dict[str, Any] = {}


class _Agent(_Recipe):
    agent: _Name
    name: _Name | None = None


_Named = BeforeValidator(lambda entry: {"agent": entry} if isinstance(entry, str) else entry)


class _File(_Table):
    format: PositiveInt = FORMAT
    scenarios: _Names = []
    baselines: _Names | None = None
    tune: bool = False
    policies: _Names = []
    self_contained: bool = False
    agents: Annotated[list[Annotated[_Agent, _Named]], _one_or_more] = []
    training: _Recipe = _Recipe()
    seeds: _Seeds = [0, 1, 2, 3, 4]
    episodes: PositiveInt = DEFAULT_EPISODES
    pool: Pool = "test"
    stack: _Name | None = None
    set: dict[str, Any] = {}
    unset: _Names = []
    grid: dict[str, Any] = {}
    together: list[_Names] = []

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_seeds(cls, seeds: Any) -> Any:
        if type(seeds) is int and 0 < seeds <= MOST_SEEDS:
            return list(range(seeds))
        if not (seeds and isinstance(seeds, list)):
            raise UserError(f"is {seeds!r}, and must be a list, or a whole number from 1 to {MOST_SEEDS:,}")
        return seeds

    @field_validator("together", mode="before")
    @classmethod
    def _one_group(cls, groups: Any) -> Any:
        nested = isinstance(groups, list) and all(isinstance(group, list) for group in groups)
        return groups if nested else [groups]


def bundled_sweeps() -> dict[str, Path]:
    """The bundled sweeps' files, by name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("bundled").glob("*.toml"))}


def load_sweep(source: str | os.PathLike[str]) -> Sweep:
    """Read a bundled sweep, by its name, or a TOML file."""
    name, bundled = os.fspath(source), bundled_sweeps()
    path = bundled.get(name, Path(name))
    if not os.path.lexists(path):
        raise UserError(f"{name} is neither a file nor a bundled sweep ({', '.join(bundled)})")
    document = read_toml(path)
    with naming(name):
        file = _validate(document)
        overrides, grid = _overrides(file.set), _grid(file.grid)
        for title, table in (("set", overrides), ("grid", grid)):
            if misplaced := table.keys() & _File.model_fields:
                raise UserError(
                    f"{min(misplaced)} is the sweep's key, not a scenario's: put it above [{title}]"
                )
        if both := overrides.keys() & grid.keys():
            raise UserError(f"{min(both)} is in both [set] and [grid]")
        if not file.scenarios:
            raise UserError('name at least one scenario, as in scenarios = ["downlink-busy"]')
        if file.baselines == [] and not file.policies and not file.agents:
            raise UserError("there is nothing to play: give baselines, policies or agents")
        return Sweep(
            name,
            path.parent.resolve(),
            agents=_agents(file.agents, file.training),
            overrides=overrides | ({"stack": file.stack} if file.stack else {}),
            axes=_axes(grid, file.together),
            **file.model_dump(exclude={"format", "agents", "training", "stack", "set", "grid", "together"}),
        )


def _validate(document: dict[str, Any]) -> _File:
    if isinstance(stated := document.get("format"), int) and stated > FORMAT:
        raise UserError(f"format is {stated}, and this ns3sched reads up to {FORMAT}: upgrade ns3sched")
    try:
        return _File.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        demand = first["msg"].partition(" should ")[2].replace("valid dictionary", "table")
        complaint = first.get("ctx", {}).get("error") or f"is {first['input']!r}, and must {demand}"
        place = ".".join(map(str, first["loc"])) or "the file"
        raise UserError(f"{place} {'is missing' if first['type'] == 'missing' else complaint}") from None


def _agents(entries: Iterable[_Agent], shared: _Recipe) -> dict[str, Training]:
    agents: dict[str, Training] = {}
    for entry in entries:
        name, own = entry.name or entry.agent, entry.model_dump(exclude_unset=True, exclude={"name"})
        if name in agents:
            raise UserError(f"two agents are called {name}: give one a name of its own")
        recipe = (
            shared.model_dump(exclude_unset=True, exclude=BUDGETS if BUDGETS & own.keys() else None) | own
        )
        if len(budgets := BUDGETS & recipe.keys()) > 1:
            raise UserError(f"agent {name} has both {' and '.join(sorted(budgets))}: give it one budget")
        recipe["settings"] = shared.settings | entry.settings
        agents[name] = Training(**recipe)
    return agents


def _overrides(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted ``users.0.count`` as nested tables. Any other table is one value."""
    overrides: dict[str, Any] = {}
    for name, value in table.items():
        numbered = isinstance(value, dict) and value and all(map(str.isdecimal, value))
        if numbered and all(isinstance(entry, dict) for entry in value.values()):
            overrides |= {
                f"{name}.{index}.{key}": value[index][key] for index in value for key in value[index]
            }
        else:
            overrides[name] = value
    return overrides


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


def _axes(grid: dict[str, list[Any]], groups: list[list[str]]) -> list[list[dict[str, Any]]]:
    group_of = {}
    for group in groups:
        for key in group:
            if key not in grid or key in group_of:
                raise UserError(f"together names {key}{' twice' if key in grid else ', which [grid] lacks'}")
            group_of[key] = tuple(each for each in grid if each in group)
    axes = []
    for keys in dict.fromkeys(group_of.get(key, (key,)) for key in grid):
        if len({len(grid[key]) for key in keys}) > 1:
            raise UserError(f"{' and '.join(keys)} go together, so they need as many values each")
        steps = list(zip(*(grid[key] for key in keys), strict=True))
        _distinct(steps if len(keys) > 1 else grid[keys[0]], f"{' with '.join(keys)} ")
        axes.append([dict(zip(keys, step, strict=True)) for step in steps])
    return axes
