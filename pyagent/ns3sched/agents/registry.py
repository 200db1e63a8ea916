"""Which agents and presets exist. Nothing here imports torch until an agent's class is asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ns3sched import models
from ns3sched.errors import UserError
lazy from ns3sched.agents.base import Agent
lazy from ns3sched.agents.settings import Settings


class Entry(NamedTuple):
    """An agent's folder in this package, and its class there."""

    family: str
    class_name: str


AGENTS = {
    "cppo": Entry("actor_critic", "CPPO"),
    "ca2c": Entry("actor_critic", "CA2C"),
    "ppo": Entry("actor_critic", "PPO"),
    "a2c": Entry("actor_critic", "A2C"),
    "dqn": Entry("dqn", "DQN"),
    "ddqn": Entry("dqn", "DDQN"),
    "ddqn-per": Entry("dqn", "DDQNPER"),
}
PRESETS = ("tuned", "paper")
_SETTINGS = {"actor_critic": "ActorCriticSettings", "dqn": "QSettings"}


def agent_class(agent: str) -> type[Agent]:
    """The class of the named agent."""
    return resolve_name(f"{__package__}:{AGENTS[agent].class_name}")


def settings_class(agent: str) -> type[Settings]:
    """The class of its settings."""
    family = AGENTS[agent].family
    return resolve_name(f"{__package__}.{family}.settings:{_SETTINGS[family]}")


def check_agent(
    agent: str, preset: str = "tuned", settings: Mapping[str, Any] | None = None, model: str | None = None
) -> None:
    """Refuse an unknown agent, preset or setting, and a paper's preset or a network on the wrong model."""
    if agent not in AGENTS:
        raise UserError(f"unknown agent {agent!r}: expected one of {', '.join(AGENTS)}")
    if preset not in PRESETS:
        raise UserError(f"unknown preset {preset!r}: expected {' or '.join(PRESETS)}")
    settings_class(agent).check(settings or {})
    if model is None:
        return
    learning, network = models.part(model, "learning"), (settings or {}).get("network")
    if preset == "paper" and agent not in learning.PAPER_NETWORKS:
        raise UserError(f"the paper preset of {agent} is not for the {model} model: use the default preset")
    if isinstance(network, str) and ":" not in network and network not in learning.NETWORKS:
        raise UserError(
            f"the {model} model has no network {network!r}: expected {', '.join(learning.NETWORKS)}, "
            "or your own as FILE.py:Class"
        )
