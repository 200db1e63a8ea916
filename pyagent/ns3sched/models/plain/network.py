"""A network for any model."""

from dataclasses import replace

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Decisions, Features
from ns3sched.agents.network import Network, linear
from ns3sched.bridge.layout import Layout


class PlainNetwork(Network):
    """Two layers over the whole observation, then a score for each action and the value."""

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.body = nn.Sequential(linear(layout.size, width), nn.Tanh(), linear(width, width), nn.Tanh())
        self.score_head = linear(width, layout.actions, gain=0.01)
        self.value_head = linear(width, 1, gain=0.1)

    def fitted_to(self) -> dict[str, object]:
        return {"observation_size": self.layout.size, "actions": self.layout.actions}

    def encode(self, decisions: Decisions) -> Features:
        """Linear near 0 and logarithmic far from it, so that no field's unit swamps a layer."""
        features = super().encode(decisions)
        return replace(features, summary=np.arcsinh(features.summary))

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        hidden = self.body(th.from_numpy(features.summary))
        return self.score_head(hidden), self.value_head(hidden).squeeze(1)
