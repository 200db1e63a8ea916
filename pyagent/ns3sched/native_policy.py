"""The built-in networks' features and forward pass, from the C++ that the simulator plays them with."""

import ctypes
import functools
import weakref
from collections.abc import Mapping
from ctypes import c_bool, c_char_p, c_float, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple

import numpy as np

from ns3sched.bridge.layout import Layout
from ns3sched.bridge.native import native_file
from ns3sched.errors import UserError

# Finite, so that a forbidden action's probability times its logarithm is 0 and not NaN.
FORBIDDEN = -1e9

# The result and then the arguments of each function of ns3-scratch/policy/binding/policy-binding.cc.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "is_built_in": (c_bool, c_char_p, c_char_p),
    "new": (c_void_p, c_char_p, c_int64, c_int64, c_uint32, c_uint32, c_uint32),
    "delete": (None, c_void_p),
    "add_field": (None, c_void_p, c_bool, c_char_p),
    "add_constant": (None, c_void_p, c_char_p, c_void_p, c_size_t, c_void_p, c_size_t),
    "build": (c_char_p, c_void_p, c_char_p, c_size_t, c_void_p),
    "describe_layer": (c_char_p, c_void_p, c_size_t, c_void_p),
    "load": (c_char_p, c_void_p, c_void_p),
    "encode": (c_char_p, c_void_p, c_size_t, c_size_t, *[c_void_p] * 7),
    "assess": (c_char_p, c_void_p, *[c_size_t] * 3, *[c_void_p] * 4, c_float, c_void_p, c_void_p),
}


class Encoded(NamedTuple):
    """The features of N decisions. A network that reads no rows has no ``rows`` and ``counts``.

    :param choices: if it shortlists, the simulator's action for each of its own
    """

    summary: np.ndarray
    outlook: np.ndarray
    rows: np.ndarray | None
    counts: np.ndarray | None
    choices: np.ndarray | None


def is_built_in(model: str, network: str) -> bool:
    """Whether C++ has this network, so that the simulator can play it."""
    return bool(_library().ns3sched_is_built_in(model.encode(), network.encode()))


class NativeNetwork:
    """A built-in network for one scenario. Its calls release the GIL, and it serves one thread at a time."""

    def __init__(self, layout: Layout, network: str, width: int) -> None:
        self._arguments = layout, network, width
        self._layout, library = layout, _library()
        sizes = layout.slot_ns, layout.packets, layout.links, layout.actions, layout.rows
        self._handle = handle = library.ns3sched_new(layout.model.encode(), *sizes)
        weakref.finalize(self, library.ns3sched_delete, handle)
        for of_rows, fields in enumerate((layout.header_fields, layout.row_fields)):
            for field in fields:
                library.ns3sched_add_field(handle, of_rows, field.name.encode())
        for name, constant in layout.constants.items():
            values, shape = np.asarray(constant, float).tobytes(), constant.ctypes.shape_as(c_int64)
            library.ns3sched_add_constant(handle, name.encode(), values, constant.size, shape, constant.ndim)
        answer = (c_size_t * 4)()
        _check(library.ns3sched_build(handle, network.encode(), width, answer))
        self.summary_size, self.row_size, layers, self.most_shortlisted = answer
        self._shapes: dict[str, tuple[int, ...]] = {}
        for index in range(layers):
            name = library.ns3sched_describe_layer(handle, index, answer).decode()
            self._shapes |= {f"{name}.weight": (answer[0], answer[1]), f"{name}.bias": (answer[0],)}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets C++ memory of its own, and no weights."""
        return type(self), self._arguments

    def pack(self, weights: Mapping[str, np.ndarray]) -> bytes:
        """The weights as C++ reads them, given by their names in the torch network's ``state_dict``."""
        return b"".join([_shaped(name, weights[name], shape).data for name, shape in self._shapes.items()])

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        """Copy the weights."""
        _check(_library().ns3sched_load(self._handle, self.pack(weights)))

    def encode(self, headers: np.ndarray, rows: np.ndarray, row_counts: np.ndarray) -> Encoded:
        """The features of a batch, from the rows that are in use, decision after decision."""
        count, layout = len(headers), self._layout
        headers = _shaped("headers", headers, (count, len(layout.header_fields)))
        rows = _shaped("rows", rows, (len(rows), len(layout.row_fields)))
        counts = _shaped("row counts", row_counts, (count,), np.int64).copy()
        summary, outlook = np.empty((count, self.summary_size), np.float32), np.empty(count, np.float32)
        encoded = np.empty((len(rows), self.row_size), np.float32)
        choices = np.zeros((count, 1 + self.most_shortlisted), np.int64) if self.most_shortlisted else None
        arrays = _addresses(headers, rows, counts, summary, outlook, encoded, choices)
        _check(_library().ns3sched_encode(self._handle, count, len(rows), *arrays))
        if not self.row_size:
            return Encoded(summary, outlook, None, None, None)
        return Encoded(
            summary,
            outlook,
            encoded[: counts.sum()].copy() if self.most_shortlisted else encoded,
            counts,
            choices,
        )

    def assess(self, features: Any, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores [N, actions], which are ``FORBIDDEN`` where not allowed, and the values [N].

        :param features: anything with the ``summary``, ``rows`` and ``counts`` that :meth:`encode` gave
        :param allowed: the masks. They, and so the scores, may leave out the actions beyond the longest queue
        """
        count, columns = allowed.shape
        row_count, rows, counts = 0, None, None
        summary = _shaped("summary", features.summary, (count, self.summary_size))
        allowed = np.ascontiguousarray(allowed, np.bool_)
        if self.row_size:
            row_count = len(features.rows)
            rows = _shaped("rows", features.rows, (row_count, self.row_size))
            counts = _shaped("row counts", features.counts, (count,), np.int64)
        scores, values = np.empty(allowed.shape, np.float32), np.empty(count, np.float32)
        arguments = *_addresses(summary, rows, counts, allowed), FORBIDDEN, *_addresses(scores, values)
        _check(_library().ns3sched_assess(self._handle, count, row_count, columns, *arguments))
        return scores, values


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(native_file("libns3sched-policy.so")))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"ns3sched_{name}")
        function.restype, function.argtypes = result, arguments
    return library


def _shaped(name: str, values: np.ndarray, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """The array as C++ will read it, since it trusts the size."""
    if values.shape != shape:
        raise UserError(f"the {name} must have the shape {shape}, not {values.shape}")
    return np.ascontiguousarray(values, dtype)


def _addresses(*arrays: np.ndarray | None) -> list[int | None]:
    return [None if array is None else array.ctypes.data for array in arrays]


def _check(failure: bytes | None) -> None:
    if failure:
        raise UserError(failure.decode())
