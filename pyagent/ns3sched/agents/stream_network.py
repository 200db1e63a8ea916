"""The network that all streams share."""

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Features
from ns3sched.agents.network import Network, linear
from ns3sched.agents.stream_features import RAW, StreamEncoder
from ns3sched.bridge.layout import Layout

LOGITS_A_SHARE = 20
_JOINS = th.tensor([0.0, 1.0]).view(2, 1, 1)


class StreamNetwork(Network):
    """Gives each stream a score for routing to it, and a price for its bits.

    An action's score is its queue's routing score plus the price of all that it would carry. The weights
    therefore depend neither on the number of streams nor on the splits.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.encoder = StreamEncoder(layout)
        self.streams = self.encoder.streams
        inputs = self.encode(np.zeros((1, layout.size), dtype=np.float32)).summary.shape[1] // self.streams
        self.embed = nn.Sequential(linear(inputs - RAW, width), nn.ReLU(True))
        self.own_part = linear(width, width, gain=1)
        self.context_part = linear(width, width, gain=1)
        self.refine = nn.Sequential(nn.ReLU(True), linear(width, width), nn.ReLU(True))
        self.stream_head = linear(width, 2, gain=0.01)
        self.value_head = linear(width, 1, gain=0.1)
        self.parts_to_actions = th.from_numpy(self._parts_to_actions())

    def _parts_to_actions(self) -> np.ndarray:
        """Which (stream, whether the arrivals join it, rate) each action is made of, as a matrix of ones."""
        streams, splits = self.streams, self.encoder.splits
        parts = np.zeros((streams, 2, len(self.encoder.served), streams, splits), dtype=np.float32)
        queue, split, stream = np.indices((streams, splits, streams))
        parts[
            stream, (stream == queue).astype(np.int64), self.encoder.levels[split, stream], queue, split
        ] = 1
        return parts.reshape(-1, self.layout.actions)

    def encode(self, observations: np.ndarray) -> Features:
        return self.encoder(observations)

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        streams = features.summary.reshape(len(features), self.streams, -1).swapaxes(0, 1)
        embedded = self.embed(th.from_numpy(np.ascontiguousarray(streams[..., RAW:])))
        compared = self.refine(self.own_part(embedded) + self.context_part(embedded.mean(dim=0)))
        routing, price = self.stream_head(compared).permute(2, 0, 1).contiguous()[:, :, None, None]
        parts = th.addcmul(routing * _JOINS, self._price(price), th.from_numpy(self._carried(streams)))
        scores = parts.flatten(0, 2).T @ self.parts_to_actions
        return scores, self.value_head(compared.mean(dim=0)).squeeze(1)

    def _price(self, output: th.Tensor) -> th.Tensor:
        return output

    def _carried(self, streams: np.ndarray) -> np.ndarray:
        """What each stream would carry, [stream, whether the arrivals join it, rate, decision]."""
        backlog, arriving, most_served = np.ascontiguousarray(streams[..., :RAW].transpose(2, 0, 1))[
            :, :, None, None
        ]
        served = self.encoder.served[:, None]
        return np.minimum(served * (served <= most_served), backlog + arriving * _JOINS.numpy())


class StreamActorNetwork(StreamNetwork):
    """For scores that are logits: prices are positive, and large enough to tell splits apart at once."""

    def _price(self, output: th.Tensor) -> th.Tensor:
        return LOGITS_A_SHARE * nn.functional.softplus(output)
