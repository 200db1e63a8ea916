"""Parallel rate-adapted fading streams."""

from ns3sched.models import register

register("streams", __name__, scenario="streams-busy")
