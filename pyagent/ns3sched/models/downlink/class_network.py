"""The downlink's network where classes differ."""

from ns3sched.agents.row_network import RowNetwork


class ClassNetwork(RowNetwork):
    """Also told each packet's weight and target, and what sending it would cost the others."""

    native_name = "classes"
