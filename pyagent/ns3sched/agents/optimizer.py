"""torch's Adam and RMSprop without its optimizer classes, which take a second to import its compiler."""

import math

import torch as th
from torch.optim.rmsprop import rmsprop

from ns3sched.agents.network import Network
from ns3sched.training.checkpoint import Tensors

_MOMENTS = {"adam": ("exp_avg", "exp_avg_sq"), "rmsprop": ("square_avg",)}


class Optimizer:
    """Moves a network's weights down the gradient that it holds. ``kind`` is "adam" or "rmsprop"."""

    def __init__(self, network: Network, kind: str, epsilon: float) -> None:
        self.kind, self.epsilon, self._network = kind, epsilon, network
        self._moments = [th.zeros_like(network.packed.weights) for _ in _MOMENTS[kind]]
        self._steps = th.zeros(())

    def descend(self, learning_rate: float, max_grad_norm: float) -> bool:
        """Take one step, unless the gradient is not finite. A ``max_grad_norm`` of 0 shortens no gradient."""
        packed = self._network.packed
        slopes = packed.gradient.numpy()
        if not math.isfinite(norm := math.sqrt(slopes @ slopes)):
            return False
        if norm > max_grad_norm > 0:
            slopes *= max_grad_norm / (norm + 1e-6)
        tensors = [packed.weights], [packed.gradient], *([moment] for moment in self._moments)
        shared = {"lr": learning_rate, "eps": self.epsilon, "weight_decay": 0}
        if self.kind == "adam":
            # torch's own wrapper of this call takes longer than the call.
            self._steps.numpy()[...] += 1
            th._fused_adam_(
                *tensors, [], [self._steps], beta1=0.9, beta2=0.999, amsgrad=False, maximize=False, **shared
            )  # type: ignore[call-overload]
        else:
            rmsprop(*tensors, [], [], [self._steps], alpha=0.99, momentum=0, centered=False, **shared)  # type: ignore[arg-type, misc]
        return True

    def state_dict(self) -> dict[str, th.Tensor]:
        """Each weight's moments and step count, as ``WEIGHT.NAME``."""
        packed = self._network.packed
        named = dict(zip(_MOMENTS[self.kind], map(packed.split, self._moments), strict=True))
        named["step"] = [self._steps] * len(packed.parameters)
        return {f"{at}.{name}": value for name, every in named.items() for at, value in enumerate(every)}

    def load_state_dict(self, tensors: Tensors, strict: bool = True) -> None:
        """Take back what :meth:`state_dict` gave. Weights that never had a gradient may count no steps."""
        own = self.state_dict()
        for name, value in tensors.items():
            own[name].copy_(value)
        self._steps.fill_(max((float(tensors[name]) for name in tensors if name.endswith("step")), default=0))
