"""Deadline scheduling over wireless links in ns-3. Importing this registers the environments."""

import importlib
from typing import TYPE_CHECKING, Any

from ns3sched import models
from ns3sched.errors import SimulatorError, SimulatorTimeout, UserError

if TYPE_CHECKING:
    from ns3sched.envs.ns3gym import Ns3GymEnv
    from ns3sched.envs.sb3 import make_sb3_env
    from ns3sched.experiments.evaluate import evaluate
    from ns3sched.scenario import load_scenario

__all__ = [
    "Ns3GymEnv",
    "SimulatorError",
    "SimulatorTimeout",
    "UserError",
    "evaluate",
    "load_scenario",
    "make_sb3_env",
    "models",
]

# Imported at first use, since torch alone takes seconds.
_MODULES = {
    "Ns3GymEnv": "envs.ns3gym",
    "evaluate": "experiments.evaluate",
    "load_scenario": "scenario",
    "make_sb3_env": "envs.sb3",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
