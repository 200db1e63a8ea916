"""How our agents learn the downlink. ``models.plain.learning`` explains the names."""

from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.models.plain import learning as plain

NETWORKS = plain.NETWORKS | {
    "shared": f"{__package__}.packet_network:PacketNetwork",
    "shared-actor": f"{__package__}.packet_network:PacketNetwork",
    "classes": f"{__package__}.packet_network:ClassNetwork",
    "places": f"{__package__}.place_network:PlaceNetwork",
    "relu-places": f"{__package__}.place_network:ReluPlaceNetwork",
}
PAPER_NETWORKS = dict.fromkeys(("cppo", "ca2c", "ppo", "a2c"), "places") | {"dqn": "relu-places"}

LEAST_WORLDS, MOST_WORLDS = 128, 512
# One step's work for the network. Where a decision is more work, fewer worlds keep updates frequent.
PACKETS_A_STEP = 4096


def actor_critic_settings(layout: Layout) -> dict[str, Any]:
    # Little's law, for packets that wait until their deadlines.
    queued = (
        layout.constants["mean_rate_pps"] @ layout.constants["mean_deadline_slots"] * layout.slot_ns / 1e9
    )
    worlds = min(max(int(PACKETS_A_STEP / min(max(queued, 1), layout.rows)), LEAST_WORLDS), MOST_WORLDS)
    n_steps = 8 if worlds == MOST_WORLDS else 16
    sizes = {"steps": 4_000_000, "worlds": worlds, "n_steps": n_steps, "batch_size": worlds * n_steps // 4}
    return sizes | {"network": _network(layout, "shared-actor"), "gamma": _gamma(layout)}


def dqn_settings(layout: Layout) -> dict[str, Any]:
    return {"network": _network(layout, "shared"), "gamma": _gamma(layout)}


def _network(layout: Layout, otherwise: str) -> str:
    return "classes" if any(field.name == "class" for field in layout.row_fields) else otherwise


def _gamma(layout: Layout) -> float:
    """A decision matters for about three times the mean packet's deadline."""
    rates = layout.constants["mean_rate_pps"]
    return 1 - 1 / (3 * float(rates / rates.sum() @ layout.constants["mean_deadline_slots"]) + 2)


def masks(layout: Layout, observations: np.ndarray, given: np.ndarray | None) -> np.ndarray:
    sendable = layout.field(observations, "airtime" if layout.constants["send_late"] else "feasible") > 0
    return np.concatenate((np.ones((len(observations), 1), bool), sendable), axis=1)
