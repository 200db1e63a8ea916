"""How our agents learn the streams. ``models.plain.learning`` explains the names."""

from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.models.plain import learning as plain

NETWORKS = plain.NETWORKS | {
    "shared": f"{__package__}.stream_network:StreamNetwork",
    "shared-actor": f"{__package__}.stream_network:StreamActorNetwork",
    "sharma": f"{__package__}.sharma_network:SharmaNetwork",
    "sharma-scaled": f"{__package__}.sharma_network:ScaledSharmaNetwork",
}
PAPER_NETWORKS = dict.fromkeys(("ddqn", "ddqn-per"), "sharma-scaled")

LEAST_WORLDS, MOST_WORLDS = 16, 512
# One step's work for the network. Where a decision is more work, fewer worlds keep updates frequent.
ACTIONS_A_STEP = 2**18
# Where the link serves so many within a deadline, misses come too late to show which queue was the right one.
MANY_PACKETS = 10
# Where each stream does, one choice matters less than the critic's errors, which lead the policy astray.
LONG_QUEUE = 25


def actor_critic_settings(layout: Layout) -> dict[str, Any]:
    worlds = min(max(ACTIONS_A_STEP // layout.actions, LEAST_WORLDS), MOST_WORLDS)
    # Most slots decide little, so an update needs more of them than on the downlink.
    sizes = {"steps": 32_000 * worlds, "worlds": worlds, "n_steps": 32, "batch_size": 4 * worlds}
    settings = {"network": "shared-actor", "imitation": 0.03, "gamma": _gamma(layout, deadlines=1.5)}
    if packets_a_deadline(layout) > LONG_QUEUE * layout.links:
        settings["anchor"] = 0.02
    return _every_agent(layout) | sizes | settings


def dqn_settings(layout: Layout) -> dict[str, Any]:
    settings = {"network": "shared", "advice_gap": 0.02, "gamma": _gamma(layout, deadlines=2)}
    return _every_agent(layout) | settings


def _every_agent(layout: Layout) -> dict[str, Any]:
    price = 1.0 if packets_a_deadline(layout) > MANY_PACKETS else 0.0
    # The rules are mostly far from the best here, so an anchor, or much advice, would hold an agent back.
    return {"extra_load": 1.0, "anchor": 0.0, "work_price": price}


def packets_a_deadline(layout: Layout) -> float:
    """How many mean packets all the streams serve within a deadline, were there no outage."""
    constants = layout.constants
    bits = constants["split_rates"][0].sum() * constants["bits_per_rate"] * constants["deadline_slots"]
    return float(bits / (8 * constants["mean_size_bytes"]))


def _gamma(layout: Layout, deadlines: float) -> float:
    """A decision matters for about so many deadlines."""
    return 1 - 1 / (deadlines * float(layout.constants["deadline_slots"]) + 2)


def masks(layout: Layout, observations: np.ndarray, given: np.ndarray | None) -> np.ndarray:
    first_queue = np.arange(layout.actions) < len(layout.constants["split_rates"])
    return (layout.field(observations, "arrivals")[:, None] > 0) | first_queue
