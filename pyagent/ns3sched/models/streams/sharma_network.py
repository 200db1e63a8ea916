"""The state and the network of Sharma et al., section IV."""

import numpy as np
import torch as th
from torch import nn
from torch.nn import functional

from ns3sched.agents.features import Decisions, Features
from ns3sched.agents.network import Network
from ns3sched.bridge.layout import Layout

BITS_A_KIBIT = 1024
HIDDEN_LAYERS = 10
LEAK = 0.01
# Of |h|, when |h|^2 has mean 1.
RAYLEIGH_MEAN, RAYLEIGH_SPREAD = 0.886, 0.463


class SharmaNetwork(Network):
    """Reads each queue's length, each channel's |h| and the arrival's size: five inputs for two streams.

    Pairs of equally wide LeakyReLU layers narrow by two units from ``width``. There are no masks.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        # The paper gives no units. Sizes count in mean packets and |h| is standardised, so all are near 1.
        self.packets_a_kibit = BITS_A_KIBIT / (8 * float(layout.constants["mean_size_bytes"]))
        hidden = [max(width - layer // 2 * 2, 1) for layer in range(HIDDEN_LAYERS)]
        sizes = [2 * layout.rows + 1, *hidden, layout.actions]
        layers = list(map(nn.Linear, sizes, sizes[1:]))
        self.layers = nn.ModuleList(layers)
        self.weights = [(layer.weight, layer.bias) for layer in layers]
        for weight, bias in self.weights:
            # He et al. 2015. Under torch's default the inputs would fade to nothing over ten layers.
            nn.init.kaiming_uniform_(weight, a=LEAK)
            nn.init.zeros_(bias)
        # At the paper's learning rates, random first Q-values would take very long to forget.
        nn.init.zeros_(self.weights[-1][0])
        self.value_head = nn.Linear(hidden[-1], 1)

    def fitted_to(self) -> dict[str, object]:
        return {"splits": self.layout.constants["split_rates"].tolist()}

    def encode(self, decisions: Decisions) -> Features:
        layout, observations, count = self.layout, decisions.observations, len(decisions.masks)
        queues = layout.field(observations, "backlog_kibit") * self.packets_a_kibit
        amplitudes = (np.sqrt(layout.field(observations, "gain")) - RAYLEIGH_MEAN) / RAYLEIGH_SPREAD
        arrival = layout.field(observations, "arrival_kibit")[:, None] * self.packets_a_kibit
        state = np.concatenate((queues, amplitudes, arrival), axis=1)
        return Features(state, np.ones((count, layout.actions), bool), np.zeros(count, np.float32))

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        # The layers are so small that calling them as modules would take longer than their arithmetic.
        signal = th.from_numpy(features.summary)
        for weight, bias in self.weights[:-1]:
            signal = functional.leaky_relu_(functional.linear(signal, weight, bias), LEAK)
        return functional.linear(signal, *self.weights[-1]), self.value_head(signal).squeeze(1)
