"""From the ns3-gym protocol's spaces and observations to Gymnasium's."""

import contextlib
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from ns3sched.bridge import messages
from ns3sched.errors import SimulatorError

ARRAYS: dict[int, tuple[str, Any]] = {
    messages.INT: ("intData", np.int32),
    messages.UINT: ("uintData", np.uint32),
    messages.FLOAT: ("floatData", np.float32),
    messages.DOUBLE: ("doubleData", np.float64),
}
"""A container's dtype selects the one array that it fills; any other dtype means float."""

_MOST_BOX_ELEMENTS = 2**28


class Undeclared(spaces.Discrete):
    """Stands for a space that the program leaves out, as ``Discrete(1)``."""


class _MisfitError(Exception):
    pass


def read_space(description: Any) -> spaces.Space[Any]:
    """The space that a ``SpaceDescription`` describes."""
    content = description.space.value
    match description.type:
        case messages.Discrete:
            return spaces.Discrete(max(1, messages.parse(messages.DiscreteSpace, content).n))
        case messages.Box:
            return _read_box_space(messages.parse(messages.BoxSpace, content))
        case messages.Tuple:
            return spaces.Tuple(map(read_space, messages.parse(messages.TupleSpace, content).element))
        case messages.Dict:
            parts = messages.parse(messages.DictSpace, content).element
            return spaces.Dict({part.name: read_space(part) for part in parts})
    return Undeclared(1)


def read_observation(container: Any, space: spaces.Space[Any]) -> Any:
    """A ``DataContainer``'s value in the form of its space if it has that form, and otherwise as it came."""
    value = _decode(container)
    try:
        return _fit(value, space)
    except _MisfitError:
        warnings.warn(
            f"the simulator's observations lack the form of {space}, so they pass as they came: "
            "give the right observation_space=",
            stacklevel=1,
        )
        return value


def _read_box_space(box: Any) -> spaces.Box:
    _, dtype = ARRAYS.get(box.dtype, ARRAYS[messages.FLOAT])
    if math.prod(box.shape) > _MOST_BOX_ELEMENTS:
        raise SimulatorError(f"the simulator declares a Box of over {_MOST_BOX_ELEMENTS:,} values")
    # Bounds given for each element do not fit the protocol, and arrive as 0 and 0.
    bounded = box.low <= box.high and (box.low, box.high) != (0, 0)
    low, high = (box.low, box.high) if bounded else (-math.inf, math.inf)
    if issubclass(dtype, np.integer):
        # Bounds travel as float32, which rounds 2**32 - 1 up and out of range.
        low, high = sorted(np.clip([np.ceil(low), np.floor(high)], np.iinfo(dtype).min, np.iinfo(dtype).max))
    return spaces.Box(dtype(low), dtype(high), tuple(box.shape), dtype)


def _decode(container: Any) -> Any:
    """None stands for an absent value, and an empty Box is one."""
    content = container.data.value
    match container.type:
        case messages.Box:
            box = messages.parse(messages.BoxDataContainer, content)
            field, dtype = ARRAYS.get(box.dtype, ARRAYS[messages.FLOAT])
            values = getattr(box, field)
            return np.fromiter(values, dtype, len(values)) if values else None
        case messages.Discrete:
            return np.int64(messages.parse(messages.DiscreteDataContainer, content).data)
        case messages.Tuple:
            return tuple(map(_decode, messages.parse(messages.TupleDataContainer, content).element))
        case messages.Dict:
            parts = messages.parse(messages.DictDataContainer, content).element
            return {part.name: _decode(part) for part in parts}
    return None


def _fit(value: Any, space: spaces.Space[Any]) -> Any:
    """An absent value becomes zeros, or what is nearest to them. Values out of bounds pass unchanged."""
    match value, space:
        case np.ndarray() | np.integer(), spaces.Space(shape=tuple(shape)) if value.size == math.prod(shape):
            return _convert(np.asarray(value).reshape(shape), space)[()]
        case tuple(), spaces.Tuple() if len(value) == len(space):
            return tuple(map(_fit, value, space, strict=True))
        case dict(), spaces.Dict() if value.keys() <= space.keys():
            return {name: _fit(value.get(name), part) for name, part in space.items()}
        case tuple(), spaces.Dict() if len(value) == len(space):
            # The protocol sorts a Dict's keys, so positions prove nothing: only a form can name a part.
            homes = [list(_homes(part, space)) for part in value]
            if all(len(names) == 1 for names in homes) and len({name for (name,) in homes}) == len(space):
                return _fit({name: part for (name,), part in zip(homes, value, strict=True)}, space)
        case None, spaces.Tuple():
            return _fit((None,) * len(space), space)
        case None, spaces.Dict():
            return _fit({}, space)
        case None, spaces.Box():
            return np.clip(np.zeros_like(space.low), space.low, space.high)
        case None, spaces.Space(shape=tuple(shape)):
            return np.zeros(shape, space.dtype)[()]
    raise _MisfitError


def _homes(value: Any, space: spaces.Dict) -> Iterator[str]:
    for name, part in space.items():
        with contextlib.suppress(_MisfitError):
            _fit(value, part)
            yield name


def _convert(values: np.ndarray, space: spaces.Space[Any]) -> np.ndarray:
    if values.dtype == space.dtype:
        return values
    with np.errstate(invalid="ignore"):
        converted = values.astype(space.dtype)
    if converted.dtype.kind != "f" and not np.array_equal(converted, values):
        raise _MisfitError
    return converted
