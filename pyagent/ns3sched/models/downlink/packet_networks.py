"""The downlink's networks, which differ in what C++ tells them of each packet."""

import numpy as np

from ns3sched.agents.features import Features
from ns3sched.agents.row_network import RowNetwork
from ns3sched.bridge.layout import Layout
from ns3sched.models.downlink.learning import service_slots

# The place in the summary of asinh(the queued airtime over the mean deadline).
WORK = 1
# A longer step is mostly idle time, after the queue has emptied.
MOST_SERVICES_A_STEP = 8


class ClassNetwork(RowNetwork):
    """Also told each packet's weight and target, and what sending it would cost the others."""

    native_name = "classes"


class ShortlistNetwork(RowNetwork):
    """Of a long queue, scores only a few packets."""

    native_name = "shortlist"
    shortlists = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self._service_slots = service_slots(layout)

    def holding(self, features: Features, slots: np.ndarray) -> np.ndarray:
        services = np.minimum(slots / self._service_slots, MOST_SERVICES_A_STEP)
        return np.sinh(features.summary[:, WORK]) * services


class ShortlistClassNetwork(ShortlistNetwork):
    """Both of those."""

    native_name = "shortlist-classes"
