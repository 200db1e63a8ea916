"""The network that all streams share, and what it is told about each, scaled by the scenario."""

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Features, columns
from ns3sched.agents.network import Network, linear
from ns3sched.bridge.layout import Layout

BITS_A_KIBIT = 1024
# A stream's features begin with these, in units of its share of a slot. They give what a split would carry.
BACKLOG, ARRIVING, MOST_SERVED, HEAD = range(4)
RAW = 4


class StreamNetwork(Network):
    """Gives each stream a score for routing to it, a price for its bits and one for finishing its head.

    An action's score is its queue's routing score plus the price of all that it would carry. The weights
    therefore depend neither on the number of streams nor on the splits.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        constants = layout.constants
        self.splits, self.streams = constants["split_rates"].shape
        self.deadline_slots = float(constants["deadline_slots"])
        self.total_rate = float(constants["split_rates"][0].sum())
        self.share_kibit = self.total_rate * float(constants["bits_per_rate"]) / self.streams / BITS_A_KIBIT
        self.packet_kibit = 8 * float(constants["mean_size_bytes"]) / BITS_A_KIBIT
        # A stream can be given only a few different rates, however many splits there are.
        self.rates, first, level = np.unique(
            constants["split_rates"].astype(np.float32), return_index=True, return_inverse=True
        )
        served = constants["split_bits"].ravel()[first] / BITS_A_KIBIT / self.share_kibit
        self.served = served.astype(np.float32)
        self.parts_to_actions = th.from_numpy(
            self._parts_to_actions(level.reshape(self.splits, self.streams))
        )
        names = [field.name for field in layout.row_fields]
        self.kibits = [index for index, name in enumerate(names) if name.startswith("kibit_")]
        self.lives = [index for index, name in enumerate(names) if name.startswith("life_")]

        inputs = self.encode(np.zeros((1, layout.size), dtype=np.float32)).summary.shape[1] // self.streams
        self.embed = nn.Sequential(
            linear(inputs - RAW, width), nn.ReLU(True), linear(width, width), nn.ReLU(True)
        )
        self.own_part = linear(width, width, gain=1)
        self.context_part = linear(width, width, gain=1)
        self.stream_head = linear(width, 3, gain=0.01)
        self.value_head = linear(width, 1, gain=0.1)

    def _parts_to_actions(self, level: np.ndarray) -> np.ndarray:
        """Which (stream, whether the arrivals join it, rate) each action is made of, as a matrix of ones."""
        parts = np.zeros((self.streams, 2, len(self.rates), self.streams, self.splits), dtype=np.float32)
        queue, split, stream = np.indices((self.streams, self.splits, self.streams))
        parts[stream, (stream == queue).astype(np.int64), level[split, stream], queue, split] = 1
        return parts.reshape(-1, self.layout.actions)

    def encode(self, observations: np.ndarray) -> Features:
        layout, share = self.layout, self.share_kibit
        table = layout.table(observations)
        backlog = layout.field(observations, "backlog_kibit") / share
        arriving = layout.field(observations, "arrival_kibit")[:, None] / share
        arrivals = layout.field(observations, "arrivals")[:, None]
        max_rate = layout.field(observations, "max_rate")
        kibits, lives = table[..., self.kibits], table[..., self.lives]
        slots_left = np.maximum(lives * self.deadline_slots, 1)
        ahead = kibits.cumsum(axis=-1) / share * (kibits > 0)
        head = kibits[..., 0] / share
        general = columns(
            backlog,
            arriving,
            self.served[self.rates.searchsorted(max_rate).clip(max=len(self.rates) - 1)] * (max_rate > 0),
            head,
            np.arcsinh(2 * backlog / self.deadline_slots),
            np.arcsinh(2 * arriving / self.deadline_slots),
            np.arcsinh(2 * (backlog + arriving) / self.deadline_slots) * (arrivals > 0),
            np.arcsinh(arrivals),
            np.arcsinh(layout.field(observations, "backlog_packets") / 2),
            np.arcsinh(2 * layout.field(observations, "needed_rate") * self.streams / self.total_rate),
            max_rate / self.total_rate,
            np.sqrt(layout.field(observations, "gain")) - 1,
            np.exp(-np.minimum(head, 20) / 2) * (head > 0),
            (head > 0) / slots_left[..., 0],
            head > slots_left[..., 0] * self.streams,
        )
        sizes = np.arcsinh(kibits / self.packet_kibit)
        summary = np.concatenate((general, sizes, lives, np.arcsinh(2 * ahead / slots_left)), axis=-1)
        allowed = (arrivals > 0) | (np.arange(layout.actions) < self.splits)
        return Features(summary.reshape(len(table), -1), allowed, np.zeros(len(table), dtype=np.float32))

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        streams = features.summary.reshape(len(features), self.streams, -1)
        embedded = self.embed(th.from_numpy(streams[..., RAW:]).flatten(0, 1))
        context = self.context_part(embedded.view(len(features), self.streams, -1).mean(dim=1, keepdim=True))
        compared = (self.own_part(embedded).view(len(features), self.streams, -1) + context).relu_()
        prices = self.stream_head(compared).permute(1, 2, 0).contiguous()
        parts = (prices[:, :, None] * th.from_numpy(self._effects(streams))).sum(dim=1)
        scores = parts.flatten(0, 1).T @ self.parts_to_actions
        return scores, self.value_head(compared.mean(dim=1)).squeeze(1)

    def _effects(self, streams: np.ndarray) -> np.ndarray:
        """What the prices multiply, [stream, price, (arrivals join it, rate), decision].

        Decisions come last because the other axes are too short for vector instructions.
        """
        backlog, arriving, most_served, head = np.ascontiguousarray(streams[..., :RAW].T)[:, :, None]
        served = self.served[:, None] * (self.served[:, None] <= most_served)
        effects = np.zeros((self.streams, 3, 2, len(self.rates), len(streams)), dtype=np.float32)
        effects[:, 0, 1] = 1
        effects[:, 1, 0] = np.minimum(served, backlog)
        effects[:, 1, 1] = np.minimum(served, backlog + arriving)
        effects[:, 2] = ((served >= head) & (head > 0))[:, None]
        return effects.reshape(self.streams, 3, -1, len(streams))
