"""Scenario files: Python reads their syntax and their traffic, and the simulator checks their keys."""

from ns3sched.scenario.keys import parse_assignment
from ns3sched.scenario.loading import ScenarioSource, bundled_scenarios, load_scenario, read_toml
from ns3sched.scenario.scenario import Scenario
from ns3sched.traffic.recording import Recording

__all__ = [
    "Recording",
    "Scenario",
    "ScenarioSource",
    "bundled_scenarios",
    "load_scenario",
    "parse_assignment",
    "read_toml",
]
