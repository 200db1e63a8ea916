"""How our agents learn the downlink. ``models.plain.learning`` explains the names."""

from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.models.plain import learning as plain

NETWORKS = plain.NETWORKS | {
    "shared": "ns3sched.agents.row_network:RowNetwork",
    "shared-actor": "ns3sched.agents.row_network:RowNetwork",
    "classes": f"{__package__}.packet_networks:ClassNetwork",
    "shortlist": f"{__package__}.packet_networks:ShortlistNetwork",
    "shortlist-classes": f"{__package__}.packet_networks:ShortlistClassNetwork",
    "places": f"{__package__}.place_network:PlaceNetwork",
    "relu-places": f"{__package__}.place_network:ReluPlaceNetwork",
}
PAPER_NETWORKS = dict.fromkeys(("cppo", "ca2c", "ppo", "a2c"), "places") | {"dqn": "relu-places"}

LEAST_WORLDS, MOST_WORLDS = 128, 512
# One step's work for the network. Where a decision is more work, fewer worlds keep updates frequent.
PACKETS_A_STEP = 4096
# Beyond so many queued packets, most of a step's time goes on them, and the budget shrinks to match.
LONG_QUEUE = 100
FEW_ROWS = 64
# Where a packet can wait for so many others, misses come too late to show what airtime is worth.
LONG_WAIT = 25


def actor_critic_settings(layout: Layout) -> dict[str, Any]:
    worlds = min(max(int(PACKETS_A_STEP / max(_queued(layout), 1)), LEAST_WORLDS), MOST_WORLDS)
    sizes: dict[str, Any] = {"worlds": worlds, "n_steps": 16, "batch_size": 4 * worlds}
    if worlds == MOST_WORLDS:
        # With short queues most of the time goes on calls, so there are half as many, each twice as large.
        sizes = {"worlds": 2 * worlds, "n_steps": 8, "batch_size": 4 * worlds, "learning_rate": 0.007}
    if _waits_long(layout):
        # One action then matters less than the critic's errors. A full price adds to those, and with a
        # lighter anchor they lead the policy astray.
        sizes |= {"work_price": 0.3, "anchor": 0.06}
        # The critic sees only the shortlist, so it cannot tell what sending a packet early saves.
        sizes |= {"queue_price": 0.2, "priced_gamma": 1.0}
    else:
        sizes["advised_waiting"] = 0.004
    return _every_agent(layout, 4_000_000) | sizes


def dqn_settings(layout: Layout) -> dict[str, Any]:
    settings = _every_agent(layout, 2_000_000) | {"worlds": 512, "learning_rate": 0.003, "return_steps": 5}
    if _waits_long(layout):
        settings |= {"worlds": 256, "work_price": 1.0, "gamma": _gamma(layout, waits=0.75)}
    else:
        # More would hold it to the rule where that is only a little worse.
        settings |= {"anchor": 0.003, "advice_gap": 0.05}
    return settings


def _every_agent(layout: Layout, steps: int) -> dict[str, Any]:
    share = min(max(LONG_QUEUE / _queued(layout), 1 / 4), 1)
    return {
        "steps": int(round(steps * share, -4)),
        "network": _network(layout),
        "gamma": _gamma(layout, waits=3),
        "extra_load": 0.15,
        # With short waits, the rewards are clear enough to take the better part of each rule.
        "untuned_adviser": not _waits_long(layout),
    }


def _network(layout: Layout) -> str:
    classes = any(field.name == "class" for field in layout.row_fields)
    # Late packets that stay take up places, and a shortlist hides most of them.
    if layout.constants["send_late"] and layout.rows <= FEW_ROWS:
        return "classes" if classes else "shared"
    return "shortlist-classes" if classes else "shortlist"


def service_slots(layout: Layout) -> float:
    """For how long the mean packet holds a good link."""
    constants = layout.constants
    airtimes = (
        8e9
        * constants["mean_size_bytes"]
        / np.maximum(constants["good_bps"], constants["bad_bps"])
        / layout.slot_ns
    )
    return float(np.average(np.maximum(airtimes + 0.5, 1), weights=constants["mean_rate_pps"]))


def _longest_waits(layout: Layout) -> np.ndarray:
    """In slots, for each user: until its deadline, or until its buffer would be full."""
    filling = layout.constants["buffer_packets"] / _arrivals_a_slot(layout)
    return np.minimum(layout.constants["mean_deadline_slots"], filling)


def _arrivals_a_slot(layout: Layout) -> np.ndarray:
    return layout.constants["mean_rate_pps"] * (layout.slot_ns / 1e9)


def _mean_wait(layout: Layout) -> float:
    return float(np.average(_longest_waits(layout), weights=_arrivals_a_slot(layout)))


def _waits_long(layout: Layout) -> bool:
    return _mean_wait(layout) > LONG_WAIT * service_slots(layout)


def _queued(layout: Layout) -> float:
    """Little's law, for packets that wait as long as they can."""
    return min(float(_arrivals_a_slot(layout) @ _longest_waits(layout)), layout.rows)


def _gamma(layout: Layout, waits: float) -> float:
    """A decision matters for about so many times as long as the mean packet can wait."""
    return 1 - 1 / (waits * _mean_wait(layout) + 2)


def masks(layout: Layout, observations: np.ndarray, given: np.ndarray | None) -> np.ndarray:
    sendable = layout.field(observations, "airtime" if layout.constants["send_late"] else "feasible") > 0
    return np.concatenate((np.ones((len(observations), 1), bool), sendable), axis=1)
