"""From an agent's actions to the ns3-gym protocol's containers.

A program casts an action to the container that it declared and reads all of it, without a check. Another
type, a missing part or too few values would crash it, so none of those is ever sent.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ns3sched.bridge import messages
from ns3sched.envs.ns3gym_spaces import ARRAYS, Undeclared
from ns3sched.errors import UserError


def check_action_space(space: spaces.Space[Any], declared: spaces.Space[Any]) -> None:
    """Refuse a space whose actions cannot be sent in the declared type."""
    match space, declared:
        case spaces.Tuple(), spaces.Tuple() if len(space) == len(declared):
            for pair in zip(space, declared, strict=True):
                check_action_space(*pair)
        case spaces.Dict(), spaces.Dict() if space.keys() == declared.keys():
            for name, part in space.items():
                check_action_space(part, declared[name])
        case spaces.Space(shape=tuple(shape)), spaces.Box() if math.prod(shape) >= declared.low.size:
            pass
        case spaces.Space(shape=tuple(shape)), spaces.Discrete() if math.prod(shape) == 1:
            pass
        case _:
            raise UserError(f"actions in {space} cannot fill the {declared} that the simulator declares")


def write_action(
    container: Any, action: Any, space: spaces.Space[Any], declared: spaces.Space[Any], *, doubles: bool
) -> None:
    """Fill a ``DataContainer`` with an action from the agent's space, in the declared space's type.

    :param doubles: send a float64 box as DOUBLE rather than FLOAT
    """
    match space, declared:
        case _, Undeclared():
            return
        case _, spaces.Discrete():
            container.type = messages.Discrete
            content = messages.DiscreteDataContainer(data=_index(action, space, declared))
        case _, spaces.Box():
            container.type = messages.Box
            dtype = {"i": messages.INT, "u": messages.UINT}.get(declared.low.dtype.kind, messages.FLOAT)
            if doubles and declared.dtype == np.float64:
                dtype = messages.DOUBLE
            field, sent_as = ARRAYS[dtype]
            values = _numbers(action, space, sent_as)
            content = messages.BoxDataContainer(dtype=dtype, shape=[len(values)], **{field: values})
        case spaces.Tuple(), spaces.Tuple() if _length(action) == len(space):
            container.type = messages.Tuple
            content = messages.TupleDataContainer()
            for parts in zip(action, space, declared, strict=True):
                write_action(content.element.add(), *parts, doubles=doubles)
        case spaces.Dict(), spaces.Dict() if isinstance(action, Mapping) and action.keys() == space.keys():
            container.type = messages.Dict
            content = messages.DictDataContainer()
            for name, part in declared.items():
                write_action(content.element.add(name=name), action[name], space[name], part, doubles=doubles)
        case _:
            raise _refusal(action, space, "its parts differ")
    container.data.Pack(content)


def _length(action: Any) -> int | None:
    is_array = isinstance(action, np.ndarray) and action.ndim > 0
    return len(action) if is_array or isinstance(action, tuple | list) else None


def _index(action: Any, space: spaces.Space[Any], declared: spaces.Discrete) -> int:
    """Unlike a Box's bounds, a Discrete's hold: programs index arrays with it."""
    (index,) = [action] if isinstance(action, int | np.integer) else _numbers(action, space, np.int32)
    allowed = space if isinstance(space, spaces.Discrete) else declared
    if not 0 <= int(index) - int(allowed.start) < allowed.n or (allowed is space and index != action):
        raise _refusal(action, allowed, "if the simulator takes it all the same, widen action_space=")
    return int(index)


def _numbers(action: Any, space: spaces.Space[Any], dtype: Any) -> list[Any]:
    """Flat, and rounded for an integer type. Bounds are not checked: ns3-gym's own agents exceed them."""
    size = math.prod(space.shape or ())
    try:
        values = np.asarray(action, np.float64).reshape(size)
    except TypeError, ValueError, OverflowError:
        raise _refusal(action, space, f"it takes {size} numbers") from None
    low, high = -math.inf, math.inf
    if issubclass(dtype, np.integer):
        values, low, high = values.round(), np.iinfo(dtype).min, np.iinfo(dtype).max
    if not np.all((low <= values) & (values <= high)):
        raise _refusal(action, space, f"the simulator takes numbers from {low} to {high}")
    return values.astype(dtype).tolist()


def _refusal(action: Any, space: spaces.Space[Any], reason: str) -> UserError:
    return UserError(f"the action {action!r} is not in {space}: {reason}")
