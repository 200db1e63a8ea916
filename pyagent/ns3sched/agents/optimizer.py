"""torch's Adam and RMSprop without its optimizer classes, which take a second to import its compiler."""

from typing import Any

import torch as th
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

from ns3sched.training.checkpoint import Tensors

_STATE = {"adam": ("exp_avg", "exp_avg_sq", "step"), "rmsprop": ("square_avg", "step")}


class Optimizer:
    """Moves a network's weights down a loss's gradient. ``kind`` is "adam" or "rmsprop"."""

    def __init__(self, network: th.nn.Module, kind: str, epsilon: float) -> None:
        self.kind, self.epsilon = kind, epsilon
        self._weights = list(network.parameters())
        self._state = {
            name: [th.zeros(() if name == "step" else weight.shape) for weight in self._weights]
            for name in _STATE[kind]
        }

    def descend(self, loss: th.Tensor, learning_rate: float, max_grad_norm: float) -> None:
        """Take one step. A ``max_grad_norm`` of 0 shortens no gradient."""
        for weight in self._weights:
            weight.grad = None
        loss.backward()
        used = {index: weight.grad for index, weight in enumerate(self._weights) if weight.grad is not None}
        weights: list[th.Tensor] = [self._weights[index] for index in used]
        state = [[every[index] for index in used] for every in self._state.values()]
        gradients = list(used.values())
        with th.no_grad():
            if max_grad_norm:
                norm = float(th.cat([gradient.ravel() for gradient in gradients]).norm())
                if norm > max_grad_norm:
                    th._foreach_mul_(gradients, max_grad_norm / (norm + 1e-6))
            shared: dict[str, Any] = {"lr": learning_rate, "eps": self.epsilon, "weight_decay": 0}
            if self.kind == "adam":
                means, squares, steps = state
                shared |= {"beta1": 0.9, "beta2": 0.999, "amsgrad": False, "maximize": False, "fused": True}
                adam(weights, gradients, means, squares, [], steps, **shared)
            else:
                squares, steps = state
                shared |= {"alpha": 0.99, "momentum": 0, "centered": False}
                rmsprop(weights, gradients, squares, [], [], steps, **shared)

    def state_dict(self) -> dict[str, th.Tensor]:
        """The moments and step counts, as ``PARAMETER.NAME``."""
        return {
            f"{at}.{name}": value for name, every in self._state.items() for at, value in enumerate(every)
        }

    def load_state_dict(self, tensors: Tensors, strict: bool = True) -> None:
        """Take back what :meth:`state_dict` gave. Format 1 left out the weights that had had no gradient."""
        own = self.state_dict()
        for name, value in tensors.items():
            own[name].copy_(value)
