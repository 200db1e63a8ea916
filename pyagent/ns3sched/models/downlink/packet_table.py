"""The queued packets of a batch of downlink observations, without the empty rows."""

import numpy as np

from ns3sched.agents.features import spans
from ns3sched.bridge.layout import Layout


class PacketTable:
    """One array for each field, with an entry for each visible packet, decision after decision.

    :ivar counts: each decision's number of packets
    :ivar decision: the decision that each packet belongs to
    :ivar row: each packet's row, which is one less than the action that sends it
    """

    def __init__(self, layout: Layout, observations: np.ndarray) -> None:
        self.counts = np.minimum(layout.field(observations, "queued"), layout.rows).astype(np.int64)
        self.decision = np.arange(len(observations)).repeat(self.counts)
        self.row = spans(np.zeros_like(self.counts), self.counts)
        fields = layout.table(observations)[self.decision, self.row].T.copy()
        self._fields = {field.name: values for field, values in zip(layout.row_fields, fields, strict=True)}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._fields[name]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each decision's sum of a value that its packets have."""
        return np.bincount(self.decision, values, len(self.counts))
