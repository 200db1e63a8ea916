"""What an agent needs from a network, whatever the model and the preset."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name

import numpy as np
import torch as th
from torch import nn

from ns3sched.agents.features import Features
from ns3sched.agents.settings import NETWORKS
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError

# Finite, so that a forbidden action's probability times its logarithm is 0 and not NaN.
FORBIDDEN = -1e9


class Network(nn.Module):
    """Turns observations into features, and those into a score for each action and a value.

    The scores are an actor's logits or a Q-network's values. ``value_head`` is the value's last layer.
    """

    value_head: nn.Linear

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self.layout = layout

    def encode(self, observations: np.ndarray) -> Features:
        """The features of a batch of observations. Nothing in them is learned, so they can be stored."""
        raise NotImplementedError

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        """The scores [N, actions], allowed or not, and the values [N]."""
        raise NotImplementedError

    def fitted_to(self) -> dict[str, object]:
        """What a scenario must share with this one for the weights to mean the same, by name."""
        return {}

    def forward(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        """As :meth:`assess`, with ``FORBIDDEN`` as the score of each action that is not allowed."""
        scores, values = self.assess(features)
        return th.where(th.from_numpy(features.allowed), scores, FORBIDDEN), values

    def best_actions(self, features: Features) -> np.ndarray:
        """The action that the trained policy takes at each decision."""
        with th.inference_mode():
            return self(features)[0].numpy().argmax(axis=1)

    def act(self, observations: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
        """The deterministic policy. It needs no masks: the features hold what they say."""
        with one_thread():
            return self.best_actions(self.encode(observations))


def build_network(name: str, layout: Layout, width: int) -> Network:
    """A network with fresh weights."""
    if layout.model not in NETWORKS[name]:
        raise UserError(f"the network {name!r} does not read the {layout.model} model")
    return resolve_name(f"ns3sched.models.{NETWORKS[name][layout.model]}")(layout, width)


def linear(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    """A layer initialised as Stable-Baselines3 does an actor-critic's."""
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from a second thread, which would spin on the simulator's core.

    One thread also keeps sums in one order, and so the weights the same on any number of cores.
    """
    threads = th.get_num_threads()
    th.set_num_threads(1)
    try:
        yield
    finally:
        th.set_num_threads(threads)
