"""A network's weights end to end in one tensor, so that a whole update takes one call."""

import numpy as np
import torch as th


class Packed:
    """Makes each of a module's weights a view of ``weights``. ``gradient`` is laid out alike.

    :ivar arrays: the weights by name, as NumPy views
    :ivar slopes: the same for the gradient
    """

    def __init__(self, module: th.nn.Module) -> None:
        named = dict(module.named_parameters())
        self.parameters = list(named.values())
        self.weights = th.nn.utils.parameters_to_vector(self.parameters).detach()
        th.nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.gradient = th.zeros_like(self.weights)
        self.arrays, self.slopes = (
            dict(zip(named, map(th.Tensor.numpy, self.split(whole)), strict=True))
            for whole in (self.weights, self.gradient)
        )
        self._addresses = list(map(th.Tensor.data_ptr, self.parameters))

    def holds(self) -> bool:
        """False once a weight has new memory, as after a copy or ``load_from_vector``."""
        return self._addresses == list(map(th.Tensor.data_ptr, self.parameters))

    def split(self, whole: th.Tensor) -> list[th.Tensor]:
        """Views of a tensor that is laid out like the weights, one for each."""
        parts = whole.split([each.numel() for each in self.parameters])
        return [part.view_as(each) for part, each in zip(parts, self.parameters, strict=True)]

    def differentiate(self, outputs: tuple[th.Tensor, ...], slopes: tuple[np.ndarray, ...]) -> None:
        """Set the gradient of a loss that has these slopes along the outputs."""
        learned = [each for each in self.parameters if each.requires_grad]
        ends = [(each, th.from_numpy(own)) for each, own in zip(outputs, slopes, strict=True)]
        moved, given = zip(*(end for end in ends if end[0].requires_grad), strict=True)
        found = iter(th.autograd.grad(moved, learned, given, materialize_grads=True))
        parts = [next(found) if each.requires_grad else th.zeros_like(each) for each in self.parameters]
        th.cat([part.ravel() for part in parts], out=self.gradient)
