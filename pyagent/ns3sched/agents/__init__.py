"""The learning agents. Their classes load on first use, since they import torch."""

from typing import Any

from ns3sched.agents.registry import AGENTS, agent_class

_AGENT_OF_CLASS = {entry.class_name: name for name, entry in AGENTS.items()}


def __getattr__(name: str) -> Any:
    if name in _AGENT_OF_CLASS:
        return agent_class(_AGENT_OF_CLASS[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
