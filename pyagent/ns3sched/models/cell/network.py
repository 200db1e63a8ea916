"""The cell's network, which all servable users share."""

import torch as th

from ns3sched.agents.row_network import RowNetwork
from ns3sched.bridge.layout import Layout


class UserNetwork(RowNetwork):
    """It starts out seldom ending a slot early or giving up, since neither is often right."""

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        with th.no_grad():
            self.wait_head.bias.fill_(-1)
            self.send_head.bias[-1] = -2
