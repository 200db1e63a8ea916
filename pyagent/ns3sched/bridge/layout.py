"""What the numbers in an observation mean."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

"""A NumPy array or a torch tensor, with observations along its last axis."""


@dataclass(frozen=True)
class Field:
    """One number of an observation."""

    name: str
    unit: str
    description: str
    low: float
    high: float


@dataclass(frozen=True)
class TrafficClass:
    """Links whose packets matter alike.

    :param weight: what a miss costs
    :param target: the share that should be on time, if there is one
    """

    name: str
    weight: float
    target: float | None
    links: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    """A scenario as an agent meets it.

    An observation is the header's fields, then ``rows`` rows: one for each packet, user or stream
    that the model shows. Unused ones are zeros, and come last.

    :param packets: offered in an episode
    :param links: users or streams
    :param baselines: the names of the model's in-simulator policies
    :param tunable: by baseline, the attributes that are real numbers, with their defaults
    :param constants: what never changes in the scenario, such as each user's rates or each split's bits
    """

    model: str
    slot_ns: int
    packets: int
    links: int
    actions: int
    rows: int
    header_fields: tuple[Field, ...]
    row_fields: tuple[Field, ...]
    baselines: tuple[str, ...]
    constants: dict[str, np.ndarray]
    classes: tuple[TrafficClass, ...]
    tunable: dict[str, dict[str, float]]

    @cached_property
    def size(self) -> int:
        """The length of an observation."""
        return len(self.header_fields) + self.rows * len(self.row_fields)

    @cached_property
    def link_classes(self) -> np.ndarray:
        """Each link's index in ``classes``."""
        indices = np.zeros(self.links, np.int64)
        for index, each in enumerate(self.classes):
            indices[list(each.links)] = index
        return indices

    @cached_property
    def weights(self) -> np.ndarray:
        """Each class's."""
        return np.array([each.weight for each in self.classes])

    def header[Array: Any](self, observations: Array) -> Array:
        """A view of shape ``[..., header fields]``."""
        return observations[..., : len(self.header_fields)]

    def table[Array: Any](self, observations: Array) -> Array:
        """A view of shape ``[..., rows, row fields]``."""
        shape = (*observations.shape[:-1], self.rows, len(self.row_fields))
        return observations[..., len(self.header_fields) :].reshape(shape)

    def field[Array: Any](self, observations: Array, name: str) -> Array:
        """A view of one field: ``[...]`` for the header's, and ``[..., rows]`` for a row's."""
        if name not in self._places:
            raise KeyError(f"{self.model} observations have no {name!r}, only {', '.join(self._places)}")
        return observations[..., self._places[name]]

    @cached_property
    def _places(self) -> dict[str, int | slice]:
        first, width = len(self.header_fields), len(self.row_fields)
        return {
            **{field.name: index for index, field in enumerate(self.header_fields)},
            **{field.name: slice(first + index, None, width) for index, field in enumerate(self.row_fields)},
        }

    def to_json(self) -> dict[str, Any]:
        """Plain values, for :meth:`from_json`."""
        constants = {name: values.tolist() for name, values in self.constants.items()}
        return {**dataclasses.asdict(self), "constants": constants}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        """The layout that :meth:`to_json` described."""
        return cls(
            **{name: content[name] for name in ("model", "slot_ns", "packets", "links", "actions", "rows")},
            header_fields=tuple(Field(**field) for field in content["header_fields"]),
            row_fields=tuple(Field(**field) for field in content["row_fields"]),
            baselines=tuple(content["baselines"]),
            constants={name: np.array(values, float) for name, values in content["constants"].items()},
            classes=tuple(
                TrafficClass(**each | {"links": tuple(each["links"])}) for each in content["classes"]
            ),
            tunable=content["tunable"],
        )

    @classmethod
    def from_message(cls, message: Any) -> Self:
        """The layout that the simulator sent."""

        def fields(messages: Any) -> tuple[Field, ...]:
            return tuple(Field(m.name, m.unit, m.description, m.low, m.high) for m in messages)

        tunable: dict[str, dict[str, float]] = {}
        for each in message.tunable:
            tunable.setdefault(each.baseline, {})[each.attribute] = each.value
        return cls(
            message.model,
            message.slot_ns,
            message.packets,
            message.links,
            message.actions,
            message.rows,
            fields(message.header_fields),
            fields(message.row_fields),
            tuple(message.baselines),
            {
                array.name: np.frombuffer(array.data, array.dtype).reshape(tuple(array.shape)).copy()
                for array in message.constants
            },
            tuple(TrafficClass(m.name, m.weight, m.target or None, tuple(m.links)) for m in message.classes),
            tunable,
        )
