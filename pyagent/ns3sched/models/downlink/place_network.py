"""Roy and Gross's actor and critic. ns3-scratch/policy/place-network.cc gives their state and actions."""

import numpy as np
from torch import nn

from ns3sched.agents.dense import RELU, TANH, Chain, DenseNetwork, masked
from ns3sched.agents.features import Decisions, Features
from ns3sched.agents.network import BuiltInNetwork, Pass, linear
from ns3sched.bridge.layout import Layout


class PlaceNetwork(DenseNetwork, BuiltInNetwork):
    """Two layers each. The actor has an output for each buffer place, and there are no masks."""

    native_name = "places"
    activation = TANH

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self._state_size = inputs = self.native.summary_size - layout.actions
        self._all_but_waiting = np.arange(layout.actions)[None] > 0
        # Stored weights have these numbers.
        self.actor = nn.ModuleDict({"0": linear(inputs, width), "2": linear(width, width)})
        self.actor["4"] = linear(width, layout.rows, gain=0.01)
        self.critic = nn.ModuleDict({"0": linear(inputs, width), "2": linear(width, width)})
        self.value_head = linear(width, 1, gain=1)
        self._actor = Chain(("actor.0", "actor.2", "actor.4"), self.activation)
        self._critic = Chain(("critic.0", "critic.2", "value_head"), self.activation)

    def fitted_to(self) -> dict[str, object]:
        buffers = self.layout.constants["buffer_packets"].astype(np.int64)
        return {"users": len(buffers), "buffer_packets": buffers.tolist()}

    def encode(self, decisions: Decisions) -> Features:
        encoded = self.native.encode(decisions.headers, decisions.rows, decisions.row_counts)
        return Features(
            encoded.summary, self._all_but_waiting.repeat(len(encoded.summary), 0), encoded.outlook
        )

    def differentiable(self, features: Features) -> Pass:
        packed, size, count = self.packed, self._state_size, self.layout.rows
        state, places = features.summary[:, :size], features.summary[:, size:].astype(np.int64)
        places += np.arange(0, len(places) * count, count)[:, None]
        actor, critic = self._actor.forward(packed, state), self._critic.forward(packed, state)

        def backward(score_slopes: np.ndarray, value_slopes: np.ndarray) -> None:
            by_place = np.empty_like(actor[-1])
            by_place.put(places[:, 1:], score_slopes[:, 1:])
            self._actor.backward(packed, actor, by_place)
            self._critic.backward(packed, critic, value_slopes[:, None])

        return Pass(masked(actor[-1].take(places), features), critic[-1][:, 0], backward)


class ReluPlaceNetwork(PlaceNetwork):
    """Their actor, with the activation that Stable-Baselines3 gives a Q-network."""

    activation = RELU
    explores_alone = False
