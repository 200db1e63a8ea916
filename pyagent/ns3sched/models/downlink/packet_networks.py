"""The downlink's networks, which differ in what C++ tells them of each packet."""

import numpy as np

from ns3sched.agents.features import Features
from ns3sched.agents.row_network import RowNetwork
from ns3sched.bridge.layout import Layout
from ns3sched.models.downlink.learning import service_slots

# The place in the summary of asinh(the queued airtime over the mean deadline).
WORK = 1


class ClassNetwork(RowNetwork):
    """Also told each packet's weight and target, and what sending it would cost the others."""

    native_name = "classes"


class ShortlistNetwork(RowNetwork):
    """Of a long queue, scores only a few packets."""

    native_name = "shortlist"
    shortlists = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        deadline = np.average(
            layout.constants["mean_deadline_slots"], weights=layout.constants["mean_rate_pps"]
        )
        self._packets_a_deadline = max(float(deadline), 1) / service_slots(layout)

    def backlog(self, features: Features) -> np.ndarray:
        """One more packet costs the square of the share of a deadline that is queued, and at most 1."""
        full = np.sinh(features.summary[:, WORK])
        return (np.minimum(full, 1) ** 3 / 3 + np.maximum(full - 1, 0)) * self._packets_a_deadline


class ShortlistClassNetwork(ShortlistNetwork):
    """Both of those."""

    native_name = "shortlist-classes"
