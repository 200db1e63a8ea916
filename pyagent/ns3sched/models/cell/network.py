"""The cell's network, which all servable users share."""

import torch as th
from torch.nn import functional

from ns3sched.agents.network import linear
from ns3sched.agents.row_network import RowNetwork
from ns3sched.bridge.layout import Layout


class UserNetwork(RowNetwork):
    """A user's grants share one more output, so that whom to serve is learned from all of them at once."""

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.send_head = linear(width, self.actions_a_row + 1, gain=0.01)
        self._mixing = th.eye(self.actions_a_row, self.actions_a_row + 1)
        self._mixing[:-1, -1] = 1
        # At first it seldom ends a slot early or gives up, since neither is often right.
        with th.no_grad():
            self.wait_head.bias.fill_(-1)
            self.send_head.bias[-2] = -1

    def score_rows(self, hidden: th.Tensor) -> th.Tensor:
        return functional.linear(
            hidden, self._mixing @ self.send_head.weight, self._mixing @ self.send_head.bias
        )
