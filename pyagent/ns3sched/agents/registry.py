"""Which agents and presets exist. Nothing here imports torch until a class is asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from ns3sched.errors import UserError

if TYPE_CHECKING:
    from ns3sched.agents.base import Agent
    from ns3sched.agents.settings import Settings
    from ns3sched.bridge.layout import Layout


class Entry(NamedTuple):
    """Where an agent's class and settings live in this package, and the model of its paper."""

    module: str
    class_name: str
    settings: str
    paper_model: str


_ACTOR_CRITIC_SETTINGS = "actor_critic.settings:ActorCriticSettings"
_Q_SETTINGS = "dqn.settings:QSettings"

AGENTS = {
    "cppo": Entry("actor_critic.algorithm", "CPPO", _ACTOR_CRITIC_SETTINGS, "downlink"),
    "ca2c": Entry("actor_critic.algorithm", "CA2C", _ACTOR_CRITIC_SETTINGS, "downlink"),
    "ppo": Entry("actor_critic.algorithm", "PPO", _ACTOR_CRITIC_SETTINGS, "downlink"),
    "a2c": Entry("actor_critic.algorithm", "A2C", _ACTOR_CRITIC_SETTINGS, "downlink"),
    "dqn": Entry("dqn.algorithm", "DQN", _Q_SETTINGS, "downlink"),
    "ddqn": Entry("dqn.algorithm", "DDQN", _Q_SETTINGS, "streams"),
    "ddqn-per": Entry("dqn.algorithm", "DDQNPER", _Q_SETTINGS, "streams"),
}
PRESETS = ("tuned", "paper")


def agent_class(agent: str) -> "type[Agent]":
    """The class of the named agent."""
    entry = _entry(agent)
    return resolve_name(f"{__package__}.{entry.module}:{entry.class_name}")


def check_agent(
    agent: str, preset: str = "tuned", settings: Mapping[str, Any] | None = None, model: str | None = None
) -> None:
    """Refuse an unknown agent, preset or setting, and a paper's preset on the other model."""
    entry = _entry(agent)
    if preset not in PRESETS:
        raise UserError(f"unknown preset {preset!r}: expected {' or '.join(PRESETS)}")
    if preset == "paper" and model not in (None, entry.paper_model):
        raise UserError(
            f"the paper preset of {agent} is for the {entry.paper_model} model, not {model}: "
            "the default preset runs on both"
        )
    _settings_class(agent).check(settings or {})


def resolve_settings(agent: str, preset: str, layout: "Layout", overrides: Mapping[str, Any]) -> "Settings":
    """A preset's settings for a scenario, with the user's changes."""
    check_agent(agent, preset, overrides, layout.model)
    return _settings_class(agent).from_preset(agent, preset, layout).changed(overrides)


def _entry(agent: str) -> Entry:
    if agent not in AGENTS:
        raise UserError(f"unknown agent {agent!r}: expected one of {', '.join(AGENTS)}")
    return AGENTS[agent]


def _settings_class(agent: str) -> "type[Settings]":
    return resolve_name(f"{__package__}.{_entry(agent).settings}")
