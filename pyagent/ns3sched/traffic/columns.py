"""The quantities that a table's columns hold, and their units."""

from dataclasses import dataclass
from fractions import Fraction

_NANOSECONDS = {"s": Fraction(10**9), "ms": Fraction(10**6), "us": Fraction(10**3), "ns": Fraction(1)}

# What one of each unit is worth in the simulator's nanoseconds, bytes or bits a second.
UNITS = {
    "time": _NANOSECONDS,
    "gap": _NANOSECONDS,
    "deadline": _NANOSECONDS,
    "size": {"bytes": Fraction(1), "bits": Fraction(1, 8)},
    "rate": {"mbps": Fraction(10**6), "gbps": Fraction(10**9), "kbps": Fraction(10**3), "bps": Fraction(1)},
}
DEFAULT_UNITS = {"time": "s", "gap": "s", "deadline": "ms", "size": "bytes", "rate": "mbps"}


@dataclass(frozen=True)
class Column:
    """A column that the scenario asks for.

    :param place: its name in the header, or its number from 1
    :param unit: None where the scenario gives none
    :param optional: whether the file may lack it
    """

    place: str | int
    unit: str | None
    optional: bool = False
