"""The state and the network of Sharma et al., section IV."""

import numpy as np
import torch as th
from torch import nn
from torch.nn import functional

from ns3sched.agents.features import Features
from ns3sched.agents.network import Network
from ns3sched.agents.stream_network import BITS_A_KIBIT
from ns3sched.bridge.layout import Layout

HIDDEN_LAYERS = 10
LEAK = 0.01


class SharmaNetwork(Network):
    """Reads each queue's length, each channel's gain and the arrival's size: five inputs for two streams.

    Pairs of equally wide LeakyReLU layers narrow by two units from ``width``. There are no masks.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        # The paper gives no units. Sizes count in mean packets, so that all inputs are near 1.
        packets_a_kibit = BITS_A_KIBIT / (8 * float(layout.constants["mean_size_bytes"]))
        positions = np.arange(layout.size)
        fields = [
            layout.field(positions[None], name).ravel() for name in ("backlog_kibit", "gain", "arrival_kibit")
        ]
        self.read = np.concatenate(fields)
        self.scales = np.where(np.isin(self.read, fields[1]), 1, packets_a_kibit).astype(np.float32)

        hidden = [max(width - layer // 2 * 2, 1) for layer in range(HIDDEN_LAYERS)]
        sizes = [len(self.read), *hidden, layout.actions]
        self.layers = nn.ModuleList(map(nn.Linear, sizes, sizes[1:]))
        self.weights = [(layer.weight, layer.bias) for layer in self.layers]
        for weight, bias in self.weights:
            # He et al. 2015. Under torch's default the inputs would fade to nothing over ten layers.
            nn.init.kaiming_uniform_(weight, a=LEAK)
            nn.init.zeros_(bias)

    def fitted_to(self) -> dict[str, object]:
        return {"splits": self.layout.constants["split_rates"].tolist()}

    def encode(self, observations: np.ndarray) -> Features:
        count = len(observations)
        allowed = np.ones((count, self.layout.actions), dtype=bool)
        return Features(
            observations.take(self.read, axis=1) * self.scales, allowed, np.zeros(count, np.float32)
        )

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        # The layers are so small that calling them as modules would take longer than their arithmetic.
        signal = th.from_numpy(features.summary)
        for weight, bias in self.weights[:-1]:
            signal = functional.leaky_relu_(functional.linear(signal, weight, bias), LEAK)
        return functional.linear(signal, *self.weights[-1]), th.zeros(len(features))
