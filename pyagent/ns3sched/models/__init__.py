"""What Python knows of each of the simulator's models. Nothing outside a model's own package names it.

A model's package may hold two *parts*: ``learning``, for our agents, and ``analysis``, for traces. A part
that it lacks is taken from ``plain``, so a model needs no Python at all.
"""

import importlib
import importlib.util
import pkgutil
from types import ModuleType
from typing import Literal
lazy from importlib import metadata

import gymnasium

ENTRY_POINTS = "ns3sched.models"

_packages: dict[str, str] = {}


def environment_id(model: str) -> str:
    """The name that Gymnasium knows a model by."""
    return f"ns3sched/{model.title()}-v0"


def register(model: str, package: str, *, scenario: str | None = None) -> None:
    """Name the package that holds a model's parts, and give the model a Gymnasium environment.

    :param scenario: what the environment plays unless it is given another
    """
    _packages[model] = package
    gymnasium.register(
        environment_id(model),
        entry_point="ns3sched.envs.single:SchedulingEnv",
        vector_entry_point="ns3sched.envs.vector:SchedulingVectorEnv",
        kwargs={"model": model} | ({"scenario": scenario} if scenario else {}),
    )


def part(model: str, name: Literal["learning", "analysis"]) -> ModuleType:
    """One of a model's modules, or the one that serves any model."""
    if model not in _packages:
        for entry in metadata.entry_points(group=ENTRY_POINTS, name=model):
            entry.load()
    own = f"{_packages.setdefault(model, f'{__name__}.plain')}.{name}"
    return importlib.import_module(own if importlib.util.find_spec(own) else f"{__name__}.plain.{name}")


for _bundled in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_bundled.name}")
