"""What an agent needs from a network, whatever the model and the preset."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch as th
from torch import nn

from ns3sched import models
from ns3sched.agents.features import Decisions, Features, Unpadded
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError
from ns3sched.native_policy import FORBIDDEN, NativeNetwork

#: The network classes that this process has defined, by the name that a training folder would give them.
DEFINED: dict[str, type["Network"]] = {}


class Network(nn.Module):
    """Turns decisions into features, and those into a score for each action and a value.

    The scores are an actor's logits or a Q-network's values. A subclass writes :meth:`assess`, and sets
    ``value_head`` to the value's last layer. It always runs in evaluation mode.
    """

    setting: ClassVar[str] = "ns3sched.agents:Network"
    value_head: nn.Linear

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.setting = f"{cls.__module__}:{cls.__qualname__}"
        DEFINED[cls.setting] = cls

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self.layout = layout

    def encode(self, decisions: Decisions) -> Features:
        """The features, by default the observations. Nothing in them is learned, so they can be stored."""
        observations = decisions.observations
        return Features(observations, decisions.masks, np.zeros(len(observations), np.float32))

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        """The scores [N, actions] and the values [N]. The scores may stop after the last allowed action."""
        raise NotImplementedError

    def fitted_to(self) -> dict[str, object]:
        """What a scenario must share with this one for the weights to mean the same, by name."""
        return {}

    def reweigh(self, weights: np.ndarray) -> None:
        """Called when the rewards begin to weigh the classes so. A network with an outlook must follow."""

    def forward(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        """As :meth:`assess`, with ``FORBIDDEN`` as the score of each action that is not allowed."""
        refuse_tracing()
        scores, values = self.assess(features)
        return th.where(th.from_numpy(features.allowed[:, : scores.shape[1]]), scores, FORBIDDEN), values

    def evaluate(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """As :meth:`forward`, where no gradient is wanted."""
        with th.no_grad():
            scores, values = self(features)
        return scores.numpy(), values.numpy()

    def features_of(self, observations: np.ndarray, masks: np.ndarray | None = None) -> Features:
        """The features of a caller's observations, under the caller's masks if there are any."""
        refuse_tracing()
        layout = self.layout
        observations = np.asarray(observations, np.float32)
        if observations.shape[-1:] != (layout.size,):
            raise UserError(f"expected observations of {layout.size} numbers, not {observations.shape}")
        observations = observations.reshape(-1, layout.size)
        if masks is not None:
            if np.size(masks) != len(observations) * layout.actions:
                raise UserError(f"expected a mask of {layout.actions} flags for each observation")
            masks = np.asarray(masks, bool).reshape(-1, layout.actions)
        own = models.part(layout.model, "learning").masks(layout, observations, masks)
        features = self.encode(Unpadded.of(layout, observations, own))
        return features if masks is None else features.obeying(own, masks)

    def act(self, observations: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
        """The deterministic policy."""
        with one_thread():
            return self.evaluate(self.features_of(observations, masks))[0].argmax(axis=1)


class BuiltInNetwork(Network):
    """One that the simulator can play too. Its features, and its passes without a gradient, are C++."""

    native_name: ClassVar[str] = "shared"

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.native, self.width = NativeNetwork(layout, self.native_name, width), width
        self._weights: dict[str, nn.Parameter] = {}
        self._addresses: list[int] = []

    def encode(self, decisions: Decisions) -> Features:
        encoded = self.native.encode(decisions.headers, decisions.rows, decisions.row_counts)
        return Features(encoded.summary, decisions.masks, encoded.outlook, encoded.rows, encoded.counts)

    def reweigh(self, weights: np.ndarray) -> None:
        constants = self.layout.constants | {"reward_weight": weights[self.layout.link_classes]}
        self.native = NativeNetwork(replace(self.layout, constants=constants), self.native_name, self.width)

    def scored_actions(self, features: Features) -> int:
        """How many of the actions get a score."""
        return self.layout.actions

    def evaluate(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        refuse_tracing()
        # Walking the modules would take as long as the pass. Views serve until a weight gets new memory.
        if not self._weights or self._addresses != [weight.data_ptr() for weight in self._weights.values()]:
            self._weights = dict(self.named_parameters())
            self._addresses = [weight.data_ptr() for weight in self._weights.values()]
            self._views = {name: weight.detach().numpy() for name, weight in self._weights.items()}
        self.native.load(self._views)
        return self.native.assess(features, features.allowed[:, : self.scored_actions(features)])


def refuse_tracing() -> None:
    """A trace would record what NumPy or C++ computed as a constant."""
    if th.jit.is_tracing() or th.compiler.is_compiling():
        raise UserError(
            "an agent cannot be traced or exported, since torch does not compute its features: "
            "to run it without Python, see docs/deploy.md"
        )


def linear(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    """A layer initialised as Stable-Baselines3 does an actor-critic's."""
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def of_actions(table: th.Tensor, actions: np.ndarray) -> th.Tensor:
    """Each row's entry for its action."""
    return table.gather(1, th.from_numpy(actions).unsqueeze(1)).squeeze(1)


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
