"""The network that all streams share."""

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Features
from ns3sched.agents.network import BuiltInNetwork, linear
from ns3sched.bridge.layout import Layout
from ns3sched.models.backlog import likely_misses
from ns3sched.models.streams.learning import packets_a_deadline

LOGITS_A_SHARE = 20
# A stream's features begin with its backlog, the arriving bits and the most that it can serve now, all in
# units of one stream's share of a slot. They say what a split would carry, and are not for the layers.
BACKLOG, ARRIVING, RAW = 0, 1, 3


class StreamNetwork(BuiltInNetwork):
    """Gives each stream a score for routing to it, and a price for its bits.

    An action's score is its queue's routing score plus the price of all that it would carry. The weights
    therefore depend neither on the number of streams nor on the splits.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.streams, inputs = layout.links, self.native.summary_size // layout.links
        self.embed = nn.Sequential(linear(inputs - RAW, width), nn.ReLU(True))
        self.own_part = linear(width, width, gain=1)
        self.context_part = linear(width, width, gain=1)
        self.refine = nn.Sequential(nn.ReLU(True), linear(width, width), nn.ReLU(True))
        self.stream_head = linear(width, 2, gain=0.01)
        self.value_head = linear(width, 1, gain=0.1)
        self._packets_a_deadline = packets_a_deadline(layout)
        # A stream can be given only a few different rates, however many splits there are.
        splits = layout.constants["split_rates"]
        rates, levels = np.unique(splits.astype(np.float32), return_inverse=True)
        self.rates_in_shares = rates[:, None] / np.float32(splits[0].sum() / self.streams)
        # For each stream and split, the place of that stream's rate among all the streams' rates.
        first_rates = np.arange(self.streams) * len(rates)
        self.split_parts = th.from_numpy((levels.reshape(splits.shape) + first_rates).T.ravel())

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        streams = features.summary.reshape(len(features), self.streams, -1).swapaxes(0, 1)
        embedded = self.embed(th.from_numpy(np.ascontiguousarray(streams[..., RAW:])))
        compared = self.refine(self.own_part(embedded) + self.context_part(embedded.mean(dim=0)))
        routing, output = self.stream_head(compared).permute(2, 0, 1).contiguous()[:, :, None]
        price, (carried, extra) = self._price(output), self._carried(streams)
        scores = self._by_split(price * carried).sum(dim=0) + self._by_split(routing + price * extra)
        return scores.flatten(0, 1).T.contiguous(), self.value_head(compared.mean(dim=0)).squeeze(1)

    def backlog(self, features: Features) -> np.ndarray:
        """Queue by queue, so that routing to a long one costs at once. Arrivals count evenly until routed."""
        streams = features.summary.reshape(len(features), self.streams, -1)
        shares = streams[..., BACKLOG] + streams[..., ARRIVING] / self.streams
        full = shares / float(self.layout.constants["deadline_slots"])
        return likely_misses(full, self._packets_a_deadline).mean(axis=1)

    def _by_split(self, by_rate: th.Tensor) -> th.Tensor:
        """From [stream, rate, decision] to [stream, split, decision]."""
        return by_rate.flatten(0, 1).index_select(0, self.split_parts).unflatten(0, (self.streams, -1))

    def _price(self, output: th.Tensor) -> th.Tensor:
        return output

    def _carried(self, streams: np.ndarray) -> tuple[th.Tensor, th.Tensor]:
        """What each stream would carry at each rate, and what more if the arrivals joined it."""
        backlog, arriving, most_served = streams[..., :RAW].transpose(2, 0, 1).copy()[:, :, None]
        served = self.rates_in_shares * (self.rates_in_shares <= most_served)
        carried = np.minimum(served, backlog)
        return th.from_numpy(carried), th.from_numpy(np.minimum(served, backlog + arriving) - carried)


class StreamActorNetwork(StreamNetwork):
    """For scores that are logits: prices are positive, and large enough to tell splits apart at once."""

    native_name = "shared-actor"

    def _price(self, output: th.Tensor) -> th.Tensor:
        return LOGITS_A_SHARE * nn.functional.softplus(output)
