"""Users on Gilbert-Elliott or recorded links, behind one transmitter."""

from ns3sched.models import register

register("downlink", __name__, scenario="downlink-busy")
