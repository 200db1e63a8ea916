"""What an agent needs from a network, whatever the model and the preset."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch as th
from torch import nn

from ns3sched import models
from ns3sched.agents.features import Decisions, Features, Unpadded
from ns3sched.agents.packed import Packed
from ns3sched.bridge.batch import Batch
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError
from ns3sched.native_policy import FORBIDDEN, NativeNetwork

#: The network classes that this process has defined, by the name that a training folder would give them.
DEFINED: dict[str, type[Network]] = {}


class Pass(NamedTuple):
    """A network's outputs. Given a loss's slopes along both, ``backward`` sets the network's gradient."""

    scores: np.ndarray
    values: np.ndarray
    backward: Callable[[np.ndarray, np.ndarray], None]


class Network(nn.Module):
    """Turns decisions into features, and those into a score for each action and a value.

    The scores are an actor's logits or a Q-network's values. A subclass writes :meth:`assess`, and sets
    ``value_head`` to the value's last layer. It always runs in evaluation mode.
    """

    setting: ClassVar[str] = "ns3sched.agents:Network"
    #: Whether it picks the rows that it scores, so that it gains from being shown a whole queue.
    shortlists: ClassVar[bool] = False
    #: Whether action 0 is waiting, against any number of actions that may be alike.
    waits: ClassVar[bool] = False
    value_head: nn.Linear

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.setting = f"{cls.__module__}:{cls.__qualname__}"
        DEFINED[cls.setting] = cls

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self.layout = layout
        self._packed: Packed | None = None

    @property
    def packed(self) -> Packed:
        """The weights and their gradient."""
        if not (self._packed and self._packed.holds()):
            self._packed = Packed(self)
        return self._packed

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

    def backlog(self, features: Features) -> np.ndarray | float:
        """A guess at the misses that the queued work will cause, for the setting ``work_price``."""
        return 0

    def advice(self, features: Features, batch: Batch) -> np.ndarray:
        """The adviser's actions as this network numbers them, with -1 where it has none like it."""
        return features.for_agent(batch.actions)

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

    def differentiable(self, features: Features) -> Pass:
        """As :meth:`evaluate`, for an update."""
        packed, outputs = self.packed, self(features)
        scores, values = (each.detach().numpy() for each in outputs)
        return Pass(scores, values, lambda *slopes: packed.differentiate(outputs, slopes))

    def features_of(self, observations: np.ndarray, masks: np.ndarray | None = None) -> Features:
        """The features of a caller's observations, under the caller's masks if there are any."""
        refuse_tracing()
        layout, observations = self.layout, np.asarray(observations, np.float32)
        if self.shortlists and observations.ndim:
            # It may have trained on more rows than the caller's environment shows.
            rows = (observations.shape[-1] - len(layout.header_fields)) // len(layout.row_fields)
            layout = replace(layout, rows=rows, actions=rows + 1) if 0 < rows < layout.rows else layout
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
            features = self.features_of(observations, masks)
            return features.for_simulator(self.evaluate(features)[0].argmax(axis=1))


class BuiltInNetwork(Network):
    """One that the simulator can play too. Its features, and its passes without a gradient, are C++."""

    native_name: ClassVar[str] = "shared"

    #: Whether the simulator's copy scores actions as this one does.
    explores_alone: ClassVar[bool] = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.native, self.width = NativeNetwork(layout, self.native_name, width), width

    def encode(self, decisions: Decisions) -> Features:
        encoded = self.native.encode(decisions.headers, decisions.rows, decisions.row_counts)
        features = Features(encoded.summary, decisions.masks, *encoded[1:])
        if encoded.choices is None:
            return features
        allowed = features.by_choice(decisions.masks)
        allowed[:, 1:] &= encoded.choices[:, 1:] > 0
        return replace(features, allowed=allowed)

    def reweigh(self, weights: np.ndarray) -> None:
        constants = self.layout.constants | {"reward_weight": weights[self.layout.link_classes]}
        self.native = NativeNetwork(replace(self.layout, constants=constants), self.native_name, self.width)

    def scored_actions(self, features: Features) -> int:
        """How many of the actions get a score."""
        return self.layout.actions

    def evaluate(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        refuse_tracing()
        self.native.load(self.packed.arrays)
        return self.native.assess(features, features.allowed[:, : self.scored_actions(features)])


def refuse_tracing() -> None:
    """A trace would record what NumPy or C++ computed as a constant."""
    if th.compiler.is_compiling():
        raise UserError(
            "an agent cannot be compiled or exported, since torch does not compute its features: "
            "to run it without Python, see docs/deploy.md"
        )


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
