"""How our agents learn a model that brings no Python: a plain network on the observations as they are.

A model's own ``learning`` module has these same five names. It must not import torch.
"""

from typing import Any

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError

#: The classes of the networks that the setting ``network`` can name.
NETWORKS = {"mlp": f"{__package__}.network:PlainNetwork"}
#: The network of each agent that has a paper about this model.
PAPER_NETWORKS: dict[str, str] = {}

_EVERY_AGENT = {"network": "mlp", "width": 64, "gamma": 0.99, "steps": 1_000_000}


def actor_critic_settings(layout: Layout) -> dict[str, Any]:
    """What the tuned preset of cppo, ca2c, ppo and a2c leaves to the model."""
    return _EVERY_AGENT | {"worlds": 128, "n_steps": 16, "batch_size": 512, "learning_rate": 0.002}


def dqn_settings(layout: Layout) -> dict[str, Any]:
    """What the tuned preset of dqn, ddqn and ddqn-per leaves to the model."""
    return _EVERY_AGENT | {"buffer_size": min(200_000, 10**8 // (4 * layout.size + layout.actions))}


def masks(layout: Layout, observations: np.ndarray, given: np.ndarray | None) -> np.ndarray:
    """The simulator's masks for observations that a caller brings, perhaps with masks of their own."""
    if given is None:
        raise UserError(
            f"the {layout.model} model's observations do not say which actions are allowed: "
            "give action_masks, as sb3-contrib's MaskableEvalCallback does"
        )
    return given
