"""The settings of the Q-learning agents, and their presets."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt

from ns3sched import models
from ns3sched.agents.settings import EVERY_TUNED, Settings, Share
lazy from ns3sched.bridge.layout import Layout


class QSettings(Settings, frozen=True):
    """A *round* is one step of every world.

    :param double: let the network choose the next action, and its target copy value it
    :param dueling: a Q-value is the decision's value plus the action's score, less the mean score
    :param action_gap: advantage learning: take this share of an action's shortfall off its target
    :param advice_gap: in packets. Advice is learnt as a softmax of the scores over this, so the adviser's
        action gains a lead of about this size, which a better action then has to overcome
    :param return_steps: rewards in a target before it falls back on the target network
    :param loss: of the TD error
    :param batch_size: transitions in an update
    :param buffer_size: transitions in the replay buffer
    :param learning_starts: transitions that the buffer holds before the first update
    :param train_freq: rounds between bursts of updates
    :param gradient_steps: updates in a burst
    :param target_interval: updates between moves of the target network
    :param tau: the share of the way to the network that it moves; 1 copies
    :param exploration: epsilon falls in a straight line over ``exploration_fraction`` of the budget, or
        geometrically, by ``epsilon_decay`` a burst
    :param priority: how transitions are drawn; see ``priorities`` for its three numbers
    """

    double: bool
    dueling: bool
    action_gap: Share
    advice_gap: float = Field(0.2, ge=1e-6, le=100)
    return_steps: int = Field(ge=1, le=1000)
    loss: Literal["squared", "huber"]
    batch_size: int = Field(ge=1, le=2**16)
    buffer_size: int = Field(ge=1, le=10**7)
    learning_starts: NonNegativeInt
    train_freq: PositiveInt
    gradient_steps: PositiveInt
    target_interval: PositiveInt
    tau: Share
    exploration: Literal["linear", "geometric"]
    epsilon_start: Share
    epsilon_end: Share
    exploration_fraction: float = Field(ge=1e-6, le=1)
    epsilon_decay: Share
    priority: Literal["uniform", "proportional", "rank"]
    priority_alpha: Share
    priority_beta: Share
    priority_epsilon: float = Field(ge=1e-9, le=1)

    @classmethod
    def from_preset(cls, agent: str, preset: str, layout: Layout) -> Self:
        algorithm: dict[str, Any] = {
            "double": agent != "dqn",
            "priority": "proportional" if agent == "ddqn-per" else "uniform",
        }
        learning = models.part(layout.model, "learning")
        if preset == "tuned":
            chosen = _tuned(layout.actions, learning.dqn_settings(layout))
        else:
            sharma = _SHARMA | ({"learning_rate": 8e-6, "priority": "rank"} if agent == "ddqn-per" else {})
            chosen = (_ROY_GROSS if agent == "dqn" else sharma) | {"network": learning.PAPER_NETWORKS[agent]}
        return cls(**_COMMON | algorithm | chosen)

    def epsilon(self, rounds: int, progress_remaining: float) -> float:
        """The chance of a random action after this many rounds, with this share of the budget left."""
        if self.exploration == "geometric":
            return max(
                self.epsilon_start * self.epsilon_decay ** (rounds // self.train_freq), self.epsilon_end
            )
        fallen = min((1 - progress_remaining) / self.exploration_fraction, 1)
        return self.epsilon_start + fallen * (self.epsilon_end - self.epsilon_start)


_COMMON: dict[str, Any] = {
    "anneal": False,
    "gamma": 0.99,
    "discount_by_time": False,
    "dueling": False,
    "action_gap": 0.0,
    "return_steps": 1,
    "train_freq": 1,
    "gradient_steps": 1,
    "target_interval": 1,
    "exploration": "linear",
    "epsilon_start": 1.0,
    "exploration_fraction": 0.1,
    # Sharma et al., Table I.
    "epsilon_decay": 0.9999,
    "priority_alpha": 0.6,
    "priority_beta": 0.4,
    "priority_epsilon": 0.001,
}

# Their Table I where it applies, and Stable-Baselines3's defaults elsewhere.
_ROY_GROSS: dict[str, Any] = {
    "steps": 100_000,
    "worlds": 1,
    "width": 64,
    "learning_rate": 0.001,
    "batch_size": 64,
    "loss": "huber",
    "max_grad_norm": 10.0,
    "buffer_size": 1_000_000,
    "learning_starts": 100,
    "train_freq": 4,
    "target_interval": 2500,  # 10,000 steps
    "tau": 1.0,
    "epsilon_end": 0.05,
}

_SHARMA: dict[str, Any] = {
    "width": 26,
    "learning_rate": 9e-6,
    "batch_size": 64,
    "loss": "squared",
    "max_grad_norm": 0.0,
    "buffer_size": 200_000,
    "exploration": "geometric",
    "epsilon_end": 0.0001,
    # The paper leaves these open, and the discount.
    "steps": 2_200_000,
    "worlds": 10,
    "train_freq": 2,  # about one update a packet
    "gamma": 0.98,
    "learning_starts": 1000,
    "tau": 0.0003,  # with a much faster target, it unlearns its routing once it stops exploring
    "checks": 8,
}


def _tuned(actions: int, models_own: dict[str, Any]) -> dict[str, Any]:
    """The model gives at least its network and its discount."""
    return {
        **EVERY_TUNED,
        "steps": 2_000_000,
        "worlds": 256,
        "width": 32,
        "learning_rate": 0.002,
        "anneal": True,
        "discount_by_time": True,
        "dueling": True,
        "action_gap": 0.9,
        "return_steps": 3,
        "batch_size": 512,
        "loss": "squared",
        "max_grad_norm": 0.0,
        # A transition stores a byte for each action, and many streams have thousands.
        "buffer_size": min(200_000, 10**8 // actions),
        "learning_starts": 5000,
        "tau": 0.05,
        # About one random action within the horizon: with more, it learns to schedule around its own slips.
        "epsilon_end": min(0.01, 1 - models_own["gamma"]),
        **models_own,
    }
