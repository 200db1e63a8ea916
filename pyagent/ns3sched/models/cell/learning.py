"""How our agents learn the cell. ``models.plain.learning`` explains the names."""

from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.models.plain import learning as plain

NETWORKS = plain.NETWORKS | {"shared": f"{__package__}.network:UserNetwork"}
PAPER_NETWORKS: dict[str, str] = {}
# From this mean deadline on, in slots, one grant matters less than the critic's errors.
LONG_DEADLINE = 40


def actor_critic_settings(layout: Layout) -> dict[str, Any]:
    sizes = {"steps": 8_000_000, "worlds": 512, "n_steps": 16, "batch_size": 1024, "learning_rate": 0.008}
    # A slot holds several decisions, so an advantage must reach over more steps than on the downlink.
    # Giving up costs at once and pays later, so with less entropy the agent would soon stop trying it.
    settings = sizes | {"gae_lambda": 0.9, "ent_coef": 0.04}
    # The price would favour a heavy packet even while it has time to spare.
    if _mean_deadline(layout) >= LONG_DEADLINE and np.ptp(layout.weights) == 0:
        settings |= {"queue_price": 0.8, "anchor": 0.1}
    return settings | _every_agent(layout)


def dqn_settings(layout: Layout) -> dict[str, Any]:
    sizes = {"steps": 4_000_000, "worlds": 512, "return_steps": 8}
    return sizes | _every_agent(layout)


def _every_agent(layout: Layout) -> dict[str, Any]:
    return {"network": "shared", "extra_load": 0.3, "tuned_rule": "airtime-slack", "gamma": _gamma(layout)}


def _gamma(layout: Layout) -> float:
    """A decision matters for about twice the mean packet's deadline."""
    return 1 - 1 / (2 * _mean_deadline(layout) + 2)


def _mean_deadline(layout: Layout) -> float:
    constants = layout.constants
    return float(np.average(constants["mean_deadline_slots"], weights=constants["mean_rate_pps"]))


def masks(layout: Layout, observations: np.ndarray, given: np.ndarray | None) -> np.ndarray:
    def field(name: str) -> np.ndarray:
        return layout.field(observations, name)

    offsets = range(len(layout.constants["cqi_offsets"]))
    grants = [100 * field(f"grant_cqi_{index}") + field(f"grant_groups_{index}") for index in offsets]
    new = [(np.equal(grants[: index + 1], grants[index])).sum(axis=0) == 1 for index in offsets]
    band_bytes = layout.constants["grant_bytes"][field("cqi").astype(int), -1]
    worth_giving_up = 2 * np.rint(1000 * field("first_kb")) > band_bytes
    rows = np.stack([*new, worth_giving_up], axis=-1) & (field("present") > 0)[..., None]
    return np.concatenate((np.ones((len(rows), 1), bool), rows.reshape(len(rows), -1)), axis=1)
