"""The settings that all agents have, and the checks on the user's changes to them."""

import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from ns3sched.errors import UserError

if TYPE_CHECKING:
    from ns3sched.bridge.layout import Layout

# Each network's class in this package, by the model that it is for.
NETWORKS = {
    "shared": {
        "downlink": "downlink.packet_network:PacketNetwork",
        "streams": "streams.stream_network:StreamNetwork",
    },
    "shared-actor": {
        "downlink": "downlink.packet_network:PacketNetwork",
        "streams": "streams.stream_network:StreamActorNetwork",
    },
    "places": {"downlink": "downlink.place_network:PlaceNetwork"},
    "relu-places": {"downlink": "downlink.place_network:ReluPlaceNetwork"},
    "sharma": {"streams": "streams.sharma_network:SharmaNetwork"},
}


def between(least: float, most: float = math.inf) -> Any:
    """A numeric setting, with its bounds included."""
    return dataclasses.field(metadata={"bounds": (least, most)})


def one_of(*words: str) -> Any:
    """A setting that takes one of a few words."""
    return dataclasses.field(metadata={"words": words})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """What every agent is told. Each family of agents adds its own, and its presets.

    :param steps: the budget when the user gives none
    :param worlds: copies of the scenario that the agent plays side by side
    :param network: the features and the network that reads them
    :param width: units in each hidden layer
    :param anneal: let the learning rate fall in a straight line to 0 over the budget
    :param discount_by_time: apply ``gamma`` for each simulated slot instead of each step
    """

    steps: int = between(1)
    worlds: int = between(1)
    network: str = one_of(*NETWORKS)
    width: int = between(1, 4096)
    learning_rate: float = between(0, 1)
    anneal: bool
    gamma: float = between(0, 1)
    discount_by_time: bool

    @classmethod
    def from_preset(cls, agent: str, preset: str, layout: "Layout") -> Self:
        """The named preset's settings for an agent and a scenario."""
        raise NotImplementedError

    @classmethod
    def check(cls, changes: Mapping[str, Any]) -> None:
        """Refuse an unknown setting, or a value of the wrong type or range."""
        fields = {field.name: field for field in dataclasses.fields(cls)}
        for name, value in changes.items():
            if name not in fields:
                raise UserError(f"unknown setting {name!r}: this agent has {', '.join(fields)}")
            expected, fits = _expectation(fields[name], value)
            if not fits:
                raise UserError(f"setting {name}: expected {expected}, not {value!r}")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with checked changes."""
        self.check(changes)
        return dataclasses.replace(self, **changes)

    def learning_rate_at(self, progress_remaining: float) -> float:
        """The learning rate, as a Stable-Baselines3 schedule."""
        return self.learning_rate * (max(progress_remaining, 0.0) if self.anneal else 1.0)


def horizon_slots(layout: "Layout", deadlines: float | None = None) -> float:
    """The slots over which a decision matters: a few times the mean packet's deadline."""
    constants = layout.constants
    if layout.model == "streams":
        return (deadlines or 2) * float(constants["deadline_slots"]) + 2
    shares = constants["mean_rate_pps"] / constants["mean_rate_pps"].sum()
    return (deadlines or 3) * float(shares @ constants["mean_deadline_slots"]) + 2


def _expectation(field: "dataclasses.Field[Any]", value: Any) -> tuple[str, bool]:
    if field.type is bool:
        return "true or false", isinstance(value, bool)
    if words := field.metadata.get("words"):
        return f"one of {', '.join(words)}", value in words
    least, most = field.metadata["bounds"]
    kind, types = ("a whole number", (int,)) if field.type is int else ("a number", (int, float))
    fits = isinstance(value, types) and not isinstance(value, bool) and least <= value <= most
    span = f"from {least:g}" + (f" to {most:g}" if most < math.inf else "")
    return f"{kind} {span}", fits and value != math.inf
