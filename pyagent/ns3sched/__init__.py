"""Deadline scheduling over wireless links in ns-3. Importing this registers the environments."""

from ns3sched import models
from ns3sched.errors import SimulatorError, SimulatorTimeout, UserError
lazy from ns3sched.envs.ns3gym import Ns3GymEnv
lazy from ns3sched.envs.sb3 import make_sb3_env
lazy from ns3sched.experiments.evaluate import evaluate
lazy from ns3sched.scenario import load_scenario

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
