"""The network for observations whose rows each have their own actions. All rows share its weights."""

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Features, spans
from ns3sched.agents.network import BuiltInNetwork, linear
from ns3sched.bridge.layout import Layout


class RowNetwork(BuiltInNetwork):
    """Embeds each row. Their sum is the context of each row's scores, of action 0 and of the value."""

    waits = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.actions_a_row = (layout.actions - 1) // layout.rows
        self.embed = nn.Sequential(
            linear(self.native.row_size, width), nn.ReLU(True), linear(width, width), nn.ReLU(True)
        )
        self.pool = nn.Sequential(linear(width + self.native.summary_size, width, gain=1), nn.ReLU(True))
        self.own_part = linear(width, width, gain=1)
        self.context_part = linear(width, width, gain=1)
        self.send_head = linear(width, self.actions_a_row, gain=0.01)
        self.overview = nn.Sequential(linear(width, width), nn.ReLU(True))
        self.wait_head = linear(width, 1, gain=0.01)
        self.value_head = linear(width, 1, gain=0.1)

    def scored_actions(self, features: Features) -> int:
        """Action 0, and those of the most rows in use: usually a small part of all."""
        assert features.counts is not None
        return int(features.counts.max(initial=0)) * self.actions_a_row + 1

    def score_rows(self, hidden: th.Tensor) -> th.Tensor:
        """Each row's actions' scores."""
        return self.send_head(hidden)

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        assert features.counts is not None
        counts, decisions, actions = features.counts, len(features), self.scored_actions(features)
        decision = th.from_numpy(np.arange(decisions).repeat(counts))
        embedded = self.embed(th.from_numpy(features.rows))
        total = embedded.new_zeros(decisions, embedded.shape[1]).index_add_(0, decision, embedded)
        # Between a sum, which grows without bound in overload, and a mean, which hides the queue's length.
        total = total * th.from_numpy(np.maximum(counts, 1).astype(np.float32) ** -0.5).unsqueeze(1)
        context = self.pool(th.cat((total, th.from_numpy(features.summary)), dim=1))
        compared = self.own_part(embedded) + self.context_part(context).index_select(0, decision)
        overview = self.overview(context)

        waits = np.arange(decisions) * actions
        cells = th.from_numpy(np.concatenate((waits, spans(waits + 1, counts * self.actions_a_row))))
        listed = th.cat((self.wait_head(overview).ravel(), self.score_rows(compared.relu_()).ravel()))
        scores = listed.new_zeros(decisions * actions).scatter_(0, cells, listed)
        return scores.view(decisions, actions), self.value_head(overview).squeeze(1)
