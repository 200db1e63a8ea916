"""The state and the network of Sharma et al., section IV."""

from itertools import pairwise

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.dense import Chain, DenseNetwork, leaky_relu, masked
from ns3sched.agents.features import Decisions, Features
from ns3sched.agents.network import Pass
from ns3sched.bridge.layout import Layout

BITS_A_KIBIT = 1024
HIDDEN_LAYERS = 10
LEAK = 0.01
# Of |h|, when |h|^2 has mean 1.
RAYLEIGH_MEAN, RAYLEIGH_SPREAD = 0.886, 0.463


class SharmaNetwork(DenseNetwork):
    """Reads each queue's length, each channel's |h| and the arrival's size: five inputs for two streams.

    Pairs of equally wide LeakyReLU layers narrow by two units from ``width``. There are no masks.
    """

    #: The paper gives no units. These multiply queues in mean packets, standardised |h|, and the arrival.
    scales = (1, 1, 1)
    #: The queue, in mean packets, whose input is 0.
    usual_queue = 0.0

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.packets_a_kibit = BITS_A_KIBIT / (8 * float(layout.constants["mean_size_bytes"]))
        hidden = [max(width - layer // 2 * 2, 1) for layer in range(HIDDEN_LAYERS)]
        sizes = [2 * layout.rows + 1, *hidden, layout.actions]
        layers = [nn.Linear(*pair) for pair in pairwise(sizes)]
        self.layers = nn.ModuleList(layers)
        for layer in layers:
            _mirror(layer.weight.data, first=layer is layers[0])
            nn.init.zeros_(layer.bias)
        # At the paper's learning rates, random first Q-values would take very long to forget.
        nn.init.zeros_(layers[-1].weight)
        self.value_head = nn.Linear(hidden[-1], 1)
        self._chain = Chain([f"layers.{index}" for index in range(len(layers))], leaky_relu(LEAK))
        self._value = Chain(["value_head"], leaky_relu(LEAK))

    def fitted_to(self) -> dict[str, object]:
        return {"splits": self.layout.constants["split_rates"].tolist()}

    def encode(self, decisions: Decisions) -> Features:
        layout, observations, count = self.layout, decisions.observations, len(decisions.masks)
        of_queues, of_amplitudes, of_arrival = self.scales
        queues = (
            layout.field(observations, "backlog_kibit") * self.packets_a_kibit - self.usual_queue
        ) * of_queues
        amplitudes = np.sqrt(layout.field(observations, "gain")) - RAYLEIGH_MEAN
        arrival = layout.field(observations, "arrival_kibit")[:, None] * (self.packets_a_kibit * of_arrival)
        state = np.concatenate((queues, amplitudes * (of_amplitudes / RAYLEIGH_SPREAD), arrival), axis=1)
        return Features(state, np.ones((count, layout.actions), bool), np.zeros(count, np.float32))

    def differentiable(self, features: Features) -> Pass:
        packed = self.packed
        signals = self._chain.forward(packed, features.summary)
        values = self._value.forward(packed, signals[-2])

        def backward(score_slopes: np.ndarray, value_slopes: np.ndarray) -> None:
            # The paper has no value, so one that is asked for does not shape the hidden layers.
            self._chain.backward(packed, signals, score_slopes)
            self._value.backward(packed, values, value_slopes[:, None])

        return Pass(masked(signals[-1], features), values[-1][:, 0], backward)


class ScaledSharmaNetwork(SharmaNetwork):
    """At the paper's learning rates, only large inputs move the Q-values in time."""

    scales = (20, 5, 60)
    usual_queue = 0.7


def _mirror(weight: th.Tensor, *, first: bool) -> None:
    """Start as Balduzzi et al. (2017) do: each unit has a negated twin, so that ten layers look linear."""
    outputs, inputs = weight.shape
    half = nn.init.orthogonal_(th.empty(-(-outputs // 2), inputs if first else -(-inputs // 2)))
    whole = th.cat((half, -half))
    weight.copy_(th.cat((whole, -whole), dim=1)[:outputs, :inputs])
