"""Roy and Gross's state and actions: four features for each buffer place, user by user, and no masks."""

import math

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Decisions, Features
from ns3sched.agents.network import Network, linear
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError

FEATURES = 4
# The paper does not say how it scales the slot number, which would saturate every tanh unit as it stands.
SLOTS_A_UNIT = 1000


class PlaceNetwork(Network):
    """An actor and a critic of two layers each. The actor has an output for each buffer place.

    The simulator numbers its actions by deadline. Occupied places map to those in order, and empty places to
    the empty rows after them, which wait. So the paper's actions are a permutation of actions 1 and up.
    """

    activation: type[nn.Module] = nn.Tanh

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.buffer_packets = layout.constants["buffer_packets"].astype(np.int64)
        self.first_place = (self.buffer_packets.cumsum() - self.buffer_packets).tolist()
        self.places = int(self.buffer_packets.sum())
        if layout.rows != self.places:
            raise UserError(
                f"the paper's agents see every buffer place: set visible_packets to {self.places}, "
                f"not {layout.rows}"
            )
        names = [field.name for field in layout.row_fields]
        self.read = [names.index(name) for name in ("user", "age", "time_left", "airtime", "good")]
        self.actor = nn.Sequential(*self._hidden_layers(width), linear(width, self.places, gain=0.01))
        self.critic = nn.Sequential(*self._hidden_layers(width))
        self.value_head = linear(width, 1, gain=1)

    def _hidden_layers(self, width: int) -> list[nn.Module]:
        return [
            linear(FEATURES * self.places, width),
            self.activation(),
            linear(width, width),
            self.activation(),
        ]

    def fitted_to(self) -> dict[str, object]:
        return {"users": len(self.buffer_packets), "buffer_packets": self.buffer_packets.tolist()}

    def encode(self, decisions: Decisions) -> Features:
        """The summary holds the state, then the place that each action stands for."""
        # The paper plays one world with a packet or two queued: plain Python beats NumPy's overhead there.
        layout, observations, state_size = self.layout, decisions.observations, FEATURES * self.places
        summary = np.zeros((len(observations), state_size + layout.actions), dtype=np.float32)
        slots = layout.field(observations, "time_s") * (1e9 / layout.slot_ns / SLOTS_A_UNIT)
        queued = layout.field(observations, "queued").astype(np.int64)
        for out, table, slot, count in zip(summary, layout.table(observations), slots, queued, strict=True):
            packets = table[:count, self.read].tolist()
            next_place, places = self.first_place.copy(), [0] * count
            for row in sorted(range(count), key=lambda row: -packets[row][1]):
                user, _, time_left, airtime, good = packets[row]
                place = places[row] = next_place[int(user)]
                next_place[int(user)] += 1
                state = max(time_left, 0), math.ceil(airtime), slot, good
                out[FEATURES * place : FEATURES * (place + 1)] = state
            out[state_size + 1 :] = places + sorted(set(range(self.places)).difference(places))
        allowed = np.ones((len(observations), layout.actions), dtype=bool)
        allowed[:, 0] = False
        return Features(summary, allowed, np.zeros(len(observations), dtype=np.float32))

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        state = th.from_numpy(features.summary[:, : FEATURES * self.places])
        places = th.from_numpy(features.summary[:, FEATURES * self.places :].astype(np.int64))
        return self.actor(state).gather(1, places), self.value_head(self.critic(state)).squeeze(1)


class ReluPlaceNetwork(PlaceNetwork):
    """Their actor, with the activation that Stable-Baselines3 gives a Q-network."""

    activation = nn.ReLU
