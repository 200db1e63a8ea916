"""The papers' networks: layers so small that torch's calls would take five times as long as the work."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch as th

from ns3sched.agents.features import Features
from ns3sched.agents.network import Network, Pass, refuse_tracing
from ns3sched.agents.packed import Packed
from ns3sched.native_policy import FORBIDDEN


class Activation(NamedTuple):
    """A function that works in place, and its slope where it gave an output."""

    apply: Callable[[np.ndarray], object]
    slope: Callable[[np.ndarray], np.ndarray]


TANH = Activation(lambda signal: np.tanh(signal, signal), lambda output: 1 - output * output)
RELU = Activation(lambda signal: np.maximum(signal, 0, out=signal), np.sign)


def leaky_relu(leak: float) -> Activation:
    return Activation(
        lambda signal: np.maximum(signal, leak * signal, out=signal),
        lambda output: np.maximum(np.sign(output), leak),
    )


class Chain:
    """Linear layers in a row, by their names in the network, with the activation between them."""

    def __init__(self, layers: Sequence[str], activation: Activation) -> None:
        self._names, self._activation = [(f"{name}.weight", f"{name}.bias") for name in layers], activation

    def forward(self, packed: Packed, signal: np.ndarray) -> list[np.ndarray]:
        """What each layer was given, and then the output."""
        signals, arrays = [signal], packed.arrays
        for weight, bias in self._names:
            if len(signals) > 1:
                self._activation.apply(signal)
            signal = signal.dot(arrays[weight].T)
            signal += arrays[bias]
            signals.append(signal)
        return signals

    def backward(self, packed: Packed, signals: list[np.ndarray], slope: np.ndarray) -> None:
        """Set these layers' gradient, given a loss's slope along the output."""
        ones = np.ones(len(slope), np.float32)
        for index in reversed(range(len(self._names))):
            weight, bias = self._names[index]
            slope.T.dot(signals[index], out=packed.slopes[weight])
            ones.dot(slope, out=packed.slopes[bias])
            if index:
                slope = slope.dot(packed.arrays[weight])
                slope *= self._activation.slope(signals[index])


class DenseNetwork(Network):
    """Made of chains. A subclass writes :meth:`differentiable`, and torch only holds its weights."""

    def evaluate(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        return self.differentiable(features)[:2]

    def assess(self, features: Features) -> tuple[th.Tensor, th.Tensor]:
        refuse_tracing()
        scores, values = self.evaluate(features)
        return th.from_numpy(scores), th.from_numpy(values)

    def differentiable(self, features: Features) -> Pass:
        raise NotImplementedError


def masked(scores: np.ndarray, features: Features) -> np.ndarray:
    return np.where(features.allowed, scores, np.float32(FORBIDDEN))
