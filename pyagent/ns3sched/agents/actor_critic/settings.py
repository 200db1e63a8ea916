"""The settings and presets of cppo, ca2c, ppo and a2c."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from ns3sched.agents.settings import Settings, between, horizon_slots, one_of

if TYPE_CHECKING:
    from ns3sched.bridge.layout import Layout

# Table I of Roy and Gross, then Stable-Baselines3's defaults for PPO.
PAPER = {
    "network": "places",
    "width": 64,
    "learning_rate": 0.001,
    "gamma": 0.99,
    "optimizer": "adam",
    "n_steps": 2048,
    "n_epochs": 10,
    "batch_size": 64,
    "steps": 400_000,
    "worlds": 1,
    "anneal": False,
    "discount_by_time": False,
    "gae_lambda": 0.95,
    "clip_range": 0.2,
    "ent_coef": 0.0,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
    "normalize_advantage": True,
    "advantage_floor": 1e-8,
    "normalize_values": False,
}
# Stable-Baselines3's A2C. With one epoch and one batch the ratio is 1, so PPO's gradient is A2C's.
PAPER_A2C = {"n_steps": 5, "n_epochs": 1, "batch_size": 0, "gae_lambda": 1.0, "normalize_advantage": False}

TUNED = PAPER | {
    "network": "shared-actor",
    "width": 32,
    "learning_rate": 0.005,
    "anneal": True,
    "discount_by_time": True,
    "n_epochs": 1,
    "gae_lambda": 0.8,
    "ent_coef": 0.01,
    "vf_coef": 4.0,
    "advantage_floor": 0.01,
    "normalize_values": True,
}
TUNED_A2C = {"n_steps": 4, "batch_size": 0}
MOST_WORLDS = 512
# One step's work for the network. Where a decision is more work, fewer worlds keep updates frequent.
PACKETS_A_STEP = 4096
ACTIONS_A_STEP = 2**18


@dataclass(frozen=True, kw_only=True)
class ActorCriticSettings(Settings):
    """Those not listed are Stable-Baselines3's, under its names.

    :param counterfactual: "none"; "paper" for Algorithm 2 of Roy and Gross; "all-actions" for ours
    :param batch_size: 0 for the whole rollout
    :param ent_coef: under ``anneal``, falls as the square of the learning rate
    :param advantage_floor: added to the deviation that normalises advantages. Without it, a rollout in
        which nothing was missed would blow the critic's noise up to full size.
    :param normalize_values: solve for the values' level, and learn them in units of the returns' deviation
    """

    counterfactual: str = one_of("none", "paper", "all-actions")
    optimizer: str = one_of("adam", "rmsprop")
    n_steps: int = between(1, 1_000_000)
    n_epochs: int = between(1)
    batch_size: int = between(0)
    gae_lambda: float = between(0, 1)
    clip_range: float = between(0)
    ent_coef: float = between(0)
    vf_coef: float = between(0)
    max_grad_norm: float = between(0)
    normalize_advantage: bool
    advantage_floor: float = between(1e-12)
    normalize_values: bool

    @classmethod
    def from_preset(cls, agent: str, preset: str, layout: "Layout") -> Self:
        is_paper = preset == "paper"
        values: dict[str, Any] = dict(PAPER) if is_paper else TUNED | _scaled(layout)
        if agent in ("a2c", "ca2c"):
            values |= PAPER_A2C if is_paper else TUNED_A2C
        term = "paper" if is_paper else "all-actions"
        return cls(**values, counterfactual=term if agent in ("cppo", "ca2c") else "none")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A change to the worlds alone keeps the rollout's size, which the other settings are made for."""
        self.check(changes)
        n_steps = max(self.n_steps * self.worlds // changes.get("worlds", self.worlds), 1)
        return super().changed({"n_steps": n_steps, **changes})


def _scaled(layout: "Layout") -> dict[str, Any]:
    """The tuned settings that follow from the scenario."""
    constants = layout.constants
    if layout.model == "streams":
        # Most slots decide little, so an update needs more of them.
        worlds = min(max(ACTIONS_A_STEP // layout.actions, 16), MOST_WORLDS)
        sizes = {"steps": 32_000 * worlds, "n_steps": 32, "batch_size": 4 * worlds}
        return sizes | {"worlds": worlds, "gamma": 1 - 1 / horizon_slots(layout, deadlines=1.5)}
    # Little's law, for packets that wait until their deadlines.
    queued = constants["mean_rate_pps"] @ constants["mean_deadline_slots"] * layout.slot_ns / 1e9
    worlds = min(max(int(PACKETS_A_STEP / min(max(queued, 1), layout.rows)), 128), MOST_WORLDS)
    n_steps = 8 if worlds == MOST_WORLDS else 16
    sizes = {"steps": 4_000_000, "n_steps": n_steps, "batch_size": worlds * n_steps // 4}
    return sizes | {"worlds": worlds, "gamma": 1 - 1 / horizon_slots(layout)}
