"""The learning agents, and the base of a user's network. They load on first use, since they import torch."""

from pkgutil import resolve_name
from typing import Any

from ns3sched.agents.registry import AGENTS

_CLASSES = {entry.class_name: f"{entry.family}.algorithm" for entry in AGENTS.values()}
_CLASSES |= {"Features": "features", "Network": "network"}


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_CLASSES[name]}:{name}")
