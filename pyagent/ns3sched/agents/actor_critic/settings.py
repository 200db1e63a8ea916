"""The settings and presets of cppo, ca2c, ppo and a2c."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from ns3sched import models
from ns3sched.agents.settings import EVERY_TUNED, Settings, Share
lazy from ns3sched.bridge.layout import Layout

# Table I of Roy and Gross, then Stable-Baselines3's defaults for PPO.
PAPER: dict[str, Any] = {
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

# The model adds its network, its discount, the budget and the sizes of a rollout.
TUNED = PAPER | {
    **EVERY_TUNED,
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


class ActorCriticSettings(Settings, frozen=True):
    """Those not listed are Stable-Baselines3's, under its names.

    :param counterfactual: "none"; "paper" for Algorithm 2 of Roy and Gross; "all-actions" for ours
    :param batch_size: 0 for the whole rollout
    :param ent_coef: under ``anneal``, falls as the square of the learning rate
    :param advantage_floor: added to the deviation that normalises advantages. Without it, a rollout in
        which nothing was missed would blow the critic's noise up to full size.
    :param normalize_values: solve for the values' level, and learn them in units of the returns' deviation
    :param advised_waiting: advice to wait, at this share of the adviser's weight. A policy that copies a rule
        that never waits would otherwise stop trying it
    """

    counterfactual: Literal["none", "paper", "all-actions"]
    optimizer: Literal["adam", "rmsprop"]
    n_steps: int = Field(ge=1, le=1_000_000)
    n_epochs: PositiveInt
    batch_size: NonNegativeInt
    gae_lambda: Share
    clip_range: NonNegativeFloat
    ent_coef: NonNegativeFloat
    vf_coef: NonNegativeFloat
    normalize_advantage: bool
    advantage_floor: float = Field(ge=1e-12)
    normalize_values: bool
    advised_waiting: Share = 0.0

    @classmethod
    def from_preset(cls, agent: str, preset: str, layout: Layout) -> Self:
        learning, is_paper = models.part(layout.model, "learning"), preset == "paper"
        if is_paper:
            values = PAPER | {"network": learning.PAPER_NETWORKS[agent]}
        else:
            values = TUNED | learning.actor_critic_settings(layout)
        if agent in ("a2c", "ca2c"):
            values |= PAPER_A2C if is_paper else TUNED_A2C
        term = "paper" if is_paper else "all-actions"
        return cls.model_validate(values | {"counterfactual": term if agent in ("cppo", "ca2c") else "none"})

    def for_budget(self, steps: int) -> Self:
        """The batches shrink with the worlds."""
        fitted = super().for_budget(steps)
        return fitted.model_copy(update={"batch_size": self.batch_size * fitted.worlds // self.worlds})

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A change to the worlds alone keeps the rollout's size, which the other settings are made for."""
        n_steps = max(self.n_steps * self.worlds // changes.get("worlds", self.worlds), 1)
        return super().changed({"n_steps": n_steps, **changes})
