"""Between Gymnasium's spaces and values and the ns3-gym protocol's descriptions and containers."""

import math
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ns3sched.bridge import messages
from ns3sched.errors import SimulatorError, UserError

# A container's dtype selects the one array that it fills; any other dtype means float.
_ARRAYS: dict[int, tuple[str, Any]] = {
    messages.INT: ("intData", np.int32),
    messages.UINT: ("uintData", np.uint32),
    messages.FLOAT: ("floatData", np.float32),
    messages.DOUBLE: ("doubleData", np.float64),
}
_MOST_BOX_ELEMENTS = 2**28


def read_space(description: Any) -> spaces.Space[Any]:
    """The space that a ``SpaceDescription`` describes. An absent one has the single value 0."""
    content = description.space.value
    match description.type:
        case messages.NoSpaceType:
            return spaces.Discrete(1)
        case messages.Discrete:
            count = messages.parse(messages.DiscreteSpace, content).n
            if count < 1:
                raise SimulatorError(f"the simulator declares an empty space, Discrete({count})")
            return spaces.Discrete(count)
        case messages.Box:
            return _read_box_space(messages.parse(messages.BoxSpace, content))
        case messages.Tuple:
            return spaces.Tuple(map(read_space, messages.parse(messages.TupleSpace, content).element))
        case messages.Dict:
            parts = messages.parse(messages.DictSpace, content).element
            return spaces.Dict({part.name: read_space(part) for part in parts})
    raise SimulatorError(f"the simulator declares a space of unknown type {description.type}")


def read_observation(container: Any, space: spaces.Space[Any]) -> Any:
    """A ``DataContainer``'s value in the shape of its space. Values out of bounds pass unchanged."""
    content = container.data.value
    match container.type, space:
        case messages.Box, spaces.Box():
            return _read_box(messages.parse(messages.BoxDataContainer, content), space)
        case messages.Discrete, spaces.Discrete():
            return np.int64(messages.parse(messages.DiscreteDataContainer, content).data)
        case messages.Tuple, spaces.Tuple():
            parts = messages.parse(messages.TupleDataContainer, content).element
            if len(parts) == len(space):
                return tuple(map(read_observation, parts, space))
        case messages.Dict, spaces.Dict():
            named = {part.name: part for part in messages.parse(messages.DictDataContainer, content).element}
            if named.keys() == space.keys():
                return {name: read_observation(named[name], part) for name, part in space.items()}
        case messages.NoSpaceType, _:
            return _blank(space)
    raise _misfit("an observation of another structure", space)


def write_action(container: Any, action: Any, space: spaces.Space[Any], *, doubles: bool) -> None:
    """Fill a ``DataContainer`` with an action, which must belong to the space.

    :param doubles: send a float64 box as DOUBLE rather than FLOAT
    """
    match space:
        case spaces.Discrete():
            container.type = messages.Discrete
            content = messages.DiscreteDataContainer(data=_checked_index(action, space))
        case spaces.Box():
            container.type = messages.Box
            content = _write_box(_checked_array(action, space), space, doubles)
        case spaces.Tuple() if isinstance(action, tuple | list) and len(action) == len(space):
            container.type = messages.Tuple
            content = messages.TupleDataContainer()
            for value, part in zip(action, space, strict=True):
                write_action(content.element.add(), value, part, doubles=doubles)
        case spaces.Dict() if isinstance(action, Mapping) and action.keys() == space.keys():
            container.type = messages.Dict
            content = messages.DictDataContainer()
            for name, part in space.items():
                write_action(content.element.add(name=name), action[name], part, doubles=doubles)
        case _:
            raise _refusal(action, space)
    container.data.Pack(content)


def _read_box_space(box: Any) -> spaces.Box:
    _, dtype = _ARRAYS.get(box.dtype, _ARRAYS[messages.FLOAT])
    # Bounds given for each element do not fit the protocol, and arrive as 0 and 0.
    low, high = (-math.inf, math.inf) if box.low == box.high == 0 else (box.low, box.high)
    if issubclass(dtype, np.integer):
        # Bounds travel as float32, which rounds 2**32 - 1 up and out of range.
        low, high = np.clip([np.ceil(low), np.floor(high)], np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= high or not 0 < math.prod(box.shape) <= _MOST_BOX_ELEMENTS:
        raise SimulatorError(
            f"the simulator declares an impossible Box: {box.low} to {box.high}, shape {tuple(box.shape)}"
        )
    return spaces.Box(dtype(low), dtype(high), tuple(box.shape), dtype)


def _read_box(box: Any, space: spaces.Box) -> np.ndarray:
    field, dtype = _ARRAYS.get(box.dtype, _ARRAYS[messages.FLOAT])
    values = np.array(getattr(box, field), dtype)
    if values.size != space.low.size:
        raise _misfit(f"{values.size} values", space)
    values = values.reshape(space.shape)
    if values.dtype == space.dtype:
        return values
    with np.errstate(invalid="ignore"):
        converted = values.astype(space.dtype)
    if converted.dtype.kind != "f" and not np.array_equal(converted, values):
        raise _misfit(f"the {values.dtype} values {values}", space)
    return converted


def _blank(space: spaces.Space[Any]) -> Any:
    """Zeros, or what is nearest to them in the space."""
    match space:
        case spaces.Box():
            return np.clip(np.zeros_like(space.low), space.low, space.high)
        case spaces.Tuple():
            return tuple(map(_blank, space))
        case spaces.Dict():
            return {name: _blank(part) for name, part in space.items()}
    return np.int64(0)


def _write_box(values: np.ndarray, space: spaces.Box, doubles: bool) -> Any:
    dtype = {"i": messages.INT, "u": messages.UINT}.get(space.low.dtype.kind, messages.FLOAT)
    if doubles and space.dtype == np.float64:
        dtype = messages.DOUBLE
    field, _ = _ARRAYS[dtype]
    return messages.BoxDataContainer(dtype=dtype, shape=[values.size], **{field: values.ravel().tolist()})


def _checked_index(action: Any, space: spaces.Discrete) -> int:
    try:
        index = operator.index(action)
    except TypeError:
        raise _refusal(action, space) from None
    if not 0 <= index - int(space.start) < space.n:
        raise _refusal(action, space)
    return index


def _checked_array(action: Any, space: spaces.Box) -> np.ndarray:
    try:
        given = np.asarray(action, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise _refusal(action, space) from None
    with np.errstate(invalid="ignore", over="ignore"):
        values = given.astype(space.dtype)
    exact = values.dtype.kind == "f" or np.array_equal(values, given)
    if not (exact and space.contains(values)):
        raise _refusal(action, space)
    return values


def _refusal(action: Any, space: spaces.Space[Any]) -> UserError:
    return UserError(f"the action {action!r} is not in {space}")


def _misfit(what: str, space: spaces.Space[Any]) -> SimulatorError:
    return SimulatorError(
        f"the simulator sent {what} for {space}; if it declares the wrong space, pass observation_space="
    )
