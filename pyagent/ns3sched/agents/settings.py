"""The settings that all agents have, and the checks on the user's changes to them."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field, PositiveInt

from ns3sched.errors import UserError
lazy from ns3sched.bridge.layout import Layout

Share = Annotated[float, Field(ge=0, le=1)]
STEPS_A_WORLD, FEWEST_WORLDS = 256, 16
#: What the tuned presets of all agents share.
EVERY_TUNED: dict[str, Any] = {"imitation": 0.15, "anchor": 0.02, "stagger": True, "checks": 8}


class Settings(pydantic.BaseModel, frozen=True, strict=True, allow_inf_nan=False, defer_build=True):
    """What every agent is told. Each family of agents adds its own, and its presets.

    :param steps: the budget when the user gives none
    :param worlds: copies of the scenario that the agent plays side by side
    :param network: one of the model's, or the user's as ``FILE.py:Class`` or ``module:Class``
    :param width: units in each hidden layer
    :param anneal: let the learning rate fall in a straight line to 0 over the budget
    :param discount_by_time: apply ``gamma`` for each simulated slot instead of each step
    :param max_grad_norm: longer gradients are shortened to this; 0 never does
    :param imitation: the share of the budget over which the best baseline's advice fades from 1 to ``anchor``
    :param anchor: what the advice counts for after that. Where rewards say little, it keeps the policy from
        wandering off
    :param work_price: in training, pays for each fall in the network's ``backlog``, and charges for each rise
    :param queue_price: the same for each queued packet, by its weight, unless the worlds get extra load.
        ``gamma`` is then at most ``priced_gamma``
    :param extra_load: where misses are rare, half the worlds get a load that is higher by up to this share
    :param tuned_rule: the one baseline that is tuned to be an adviser; by default all are, briefly
    :param untuned_adviser: unless the worlds get extra load, the best untuned baseline advises too
    :param stagger: begin the worlds at different points of their first episodes
    :param checks: how often ``train`` plays the policy aside, to keep the best
    """

    steps: PositiveInt
    worlds: PositiveInt
    network: str
    width: int = Field(ge=1, le=4096)
    learning_rate: Share
    anneal: bool
    gamma: Share
    discount_by_time: bool
    max_grad_norm: float = Field(ge=0)
    imitation: Share = 0.0
    anchor: Share = 0.0
    work_price: float = Field(0.0, ge=0, le=100)
    queue_price: Share = 0.0
    priced_gamma: Share = 0.96
    extra_load: float = Field(0.0, ge=0, le=10)
    tuned_rule: str = ""
    untuned_adviser: bool = False
    stagger: bool = False
    checks: int = Field(0, ge=0, le=1000)

    @classmethod
    def from_preset(cls, agent: str, preset: str, layout: Layout) -> Self:
        """The named preset's settings for an agent and a scenario."""
        raise NotImplementedError

    @classmethod
    def check(cls, changes: Mapping[str, Any]) -> None:
        """Refuse an unknown setting, or a value of the wrong type or range. A network may be a class."""
        for name in changes.keys() - cls.model_fields.keys():
            raise UserError(f"unknown setting {name!r}: this agent has {', '.join(cls.model_fields)}")
        try:
            cls.model_validate(dict(changes))
        except pydantic.ValidationError as error:
            for fault in error.errors():
                name, value = str(fault["loc"][0]), fault["input"]
                if fault["type"] != "missing" and not (name == "network" and isinstance(value, type)):
                    raise UserError(f"setting {name} = {value!r}: {fault['msg']}") from None

    def for_budget(self, steps: int) -> Self:
        """A short budget gets fewer worlds, or it would end after a handful of updates."""
        worlds = min(self.worlds, max(steps // STEPS_A_WORLD, FEWEST_WORLDS))
        return self.model_copy(update={"worlds": worlds})

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with these changes, which :meth:`check` has passed."""
        return self.model_validate(dict(self) | dict(changes))

    def learning_rate_at(self, progress_remaining: float) -> float:
        """The learning rate, as a Stable-Baselines3 schedule."""
        return self.learning_rate * (max(progress_remaining, 0.0) if self.anneal else 1.0)
