"""A base station that shares resource blocks among users whose channels it knows from late reports."""

from ns3sched.models import register

register("cell", __name__, scenario="cell-xr")
