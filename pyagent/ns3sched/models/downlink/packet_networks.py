"""The downlink's networks, which differ in what C++ tells them of each packet."""

import numpy as np

from ns3sched.agents.features import Features, first_rows
from ns3sched.agents.row_network import RowNetwork
from ns3sched.bridge.batch import Batch
from ns3sched.bridge.layout import Layout
from ns3sched.models.backlog import likely_misses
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
        return likely_misses(np.sinh(features.summary[:, WORK]), self._packets_a_deadline)

    def advice(self, features: Features, batch: Batch) -> np.ndarray:
        """For a packet that is not listed, the most urgent one of its class that takes no more slots.

        Without that, only a rule's most urgent picks would be heard, and any rule would seem to be EDF.
        """
        assert features.choices is not None
        advice = super().advice(features, batch)
        worlds = np.flatnonzero((advice < 0) & (batch.actions > 0) & (batch.actions <= batch.row_counts))
        before = first_rows(batch.row_counts)[worlds, None] - 1
        advised = batch.rows[before + batch.actions[worlds, None]]
        listed = batch.rows[before + features.choices[worlds, 1:]]
        alike = features.allowed[worlds, 1:]
        for column, field in enumerate(self.layout.row_fields):
            if field.name == "airtime":
                alike &= listed[..., column] <= np.ceil(advised[..., column])
            elif field.name == "class":
                alike &= listed[..., column] == advised[..., column]
        advice[worlds] = np.where(alike.any(axis=1), alike.argmax(axis=1) + 1, -1)
        return advice


class ShortlistClassNetwork(ShortlistNetwork):
    """Both of those."""

    native_name = "shortlist-classes"
