"""What the shared streams network is told about each stream, scaled by the scenario."""

import numpy as np

from ns3sched.agents.features import Features, squash
from ns3sched.bridge.layout import Layout

BITS_A_KIBIT = 1024
# A stream's features begin with its backlog, the arriving bits and the most that it can serve now, all in
# units of one stream's share of a slot. They say what a split would carry, and are not for the layers.
RAW = 3
# The packets at the front of each queue that are compared with those of the other queues.
COMPARED = 3


class StreamEncoder:
    """Features that name no stream. It works with decisions along the last axis, the only long one."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        constants = layout.constants
        self.splits, self.streams = constants["split_rates"].shape
        self.deadline_slots = float(constants["deadline_slots"])
        self.share_rate = float(constants["split_rates"][0].sum()) / self.streams
        self.share_kibit = self.share_rate * float(constants["bits_per_rate"]) / BITS_A_KIBIT
        self.packet_shares = 8 * float(constants["mean_size_bytes"]) / BITS_A_KIBIT / self.share_kibit
        # A stream can be given only a few different rates, however many splits there are.
        rates, levels = np.unique(constants["split_rates"].astype(np.float32), return_inverse=True)
        #: Each rate's service, and the index of the rate that each split gives each stream.
        self.served, self.levels = rates / np.float32(self.share_rate), levels.reshape(self.splits, -1)
        # What one stream serves in a slot with the whole link to itself. Both kinds of fading are Rayleigh.
        usable = np.zeros(len(rates) + 1)
        usable[self.levels] = np.exp(-constants["split_min_gain"])
        chances = -np.diff(usable)
        self.mean_alone = float(chances @ self.served)
        self.deviation_alone = max(float(chances @ (self.served - self.mean_alone) ** 2) ** 0.5, 0.1)
        self.names = [field.name for field in layout.row_fields]

    def __call__(self, observations: np.ndarray) -> Features:
        layout, deadline = self.layout, self.deadline_slots
        table = np.ascontiguousarray(layout.table(observations).T)
        field = dict(zip(self.names, table, strict=True))
        sizes = table[[name.startswith("kibit_") for name in self.names]] / self.share_kibit
        lives = table[[name.startswith("life_") for name in self.names]]
        present, slots_left = sizes > 0, np.maximum(lives * deadline, 1)
        backlog = field["backlog_kibit"] / self.share_kibit
        arriving = layout.field(observations, "arrival_kibit") / self.share_kibit
        arrivals = layout.field(observations, "arrivals")
        most_served = field["max_rate"] / np.float32(self.share_rate)

        # The share of the whole link that the packets due no later than each packet need.
        front, due = sizes[:COMPARED], lives[:COMPARED]
        competing = np.einsum("qjn,pkqjn->pkn", front, due <= due[:, :, None, None])
        demand = np.minimum(competing / (self.streams * slots_left[:COMPARED]), 1.5)
        ahead, spread = sizes.cumsum(axis=0), self.deviation_alone * np.sqrt(slots_left[:COMPARED])
        # Roughly the chance of being too late even with the whole link: alone, and after those due earlier.
        lost_alone = _step((ahead[:COMPARED] - self.mean_alone * slots_left[:COMPARED]) / spread)
        pooled = min(self.streams * self.mean_alone, self.streams)
        lost_in_turn = _step((competing - pooled * slots_left[:COMPARED]) / spread)
        total = (backlog.sum(axis=0) + arriving) / (self.streams * deadline)
        parts = (
            backlog,
            arriving,
            most_served,
            squash(3 * backlog / deadline) - 0.5,
            squash(2 * arriving / self.packet_shares),
            squash(3 * (backlog + arriving) / deadline) * (arrivals > 0),
            squash(arrivals),
            squash(field["backlog_packets"]) - 0.5,
            squash(2 * field["needed_rate"] / self.share_rate) - 0.5,
            2 * squash(2 * total) - 1,
            2 * most_served / self.streams - 1,
            np.sqrt(field["gain"]) - 1,
            np.exp(-np.minimum(sizes[0], 20) / 2) * present[0],
            present[0] / np.sqrt(slots_left[0]),
            3 * demand.max(axis=(0, 1)) - 1,
            *(3 * demand - present[:COMPARED]),
            *(2 * lost_alone * present[:COMPARED]),
            *(2 * lost_in_turn * present[:COMPARED]),
            *squash(2 * sizes / self.packet_shares),
            *(2 * lives - present),
            *(np.minimum(3 * ahead / (self.streams * slots_left), 4.5) * present),
        )
        summary = np.empty((len(parts), *backlog.shape), dtype=np.float32)
        for index, part in enumerate(parts):
            summary[index] = part
        allowed = (arrivals[:, None] > 0) | (np.arange(layout.actions) < self.splits)
        outlook = np.zeros(len(observations), dtype=np.float32)
        return Features(summary.T.reshape(len(observations), -1), allowed, outlook)


def _step(deviations: np.ndarray) -> np.ndarray:
    """A smooth step from 0 to 1, close to the normal distribution function."""
    return (1 + np.tanh(0.8 * deviations)) / 2
