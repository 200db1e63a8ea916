"""The quantities that a table's columns hold, their units, and the names that they go by."""

import re
from dataclasses import dataclass

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

# What one of each unit is worth in nanoseconds, bits or bits a second. The first is the default.
UNITS = {
    "time": _NANOSECONDS,
    "gap": _NANOSECONDS,
    "deadline": {"ms": 10**6} | _NANOSECONDS,
    "size": {"bytes": 8, "bits": 1},
    "rate": {"mbps": 10**6, "gbps": 10**9, "kbps": 10**3, "bps": 1},
}
_NAMES = {"time": "time|timestamp|date_?time", "size": "size|length", "rate": "rate|bitrate|throughput"}
_SPELLINGS = {"bps": "bits?_s", "ms": "m(illi)?SEC", "us": "(u|micro)SEC", "ns": "n(ano)?SEC", "s": "SEC"}


@dataclass(frozen=True)
class Column:
    """A column to read. Where the scenario says nothing, ``place`` or ``unit`` is None.

    :param place: its name in the header, or its number from 1
    """

    quantity: str
    place: str | int | None = None
    unit: str | None = None

    def __str__(self) -> str:
        return str(self.place or f"{self.quantity}_{next(iter(UNITS[self.quantity]))}")

    @property
    def optional(self) -> bool:
        return self.quantity == "deadline" and not self.place

    def find(self, names: list[str]) -> list[int]:
        """The indices of the best matches among a header's names: by the exact name, then with a unit."""
        if isinstance(self.place, int):
            return [self.place - 1] if self.place <= len(names) else []
        patterns = [words(str(self))]
        if not self.place and (known := _NAMES.get(self.quantity)):
            patterns += [f"(({known})_)?({'|'.join(UNITS[self.quantity])})(?<!^s)", known]
        matches = ([at for at, name in enumerate(names) if re.fullmatch(form, name)] for form in patterns)
        return next(filter(None, matches), [])


def words(name: str) -> str:
    """``Time (s)``, ``TIME_S`` and ``time sec`` are one name."""
    name = "_".join(re.findall(r"[^\W_]+", name.casefold().replace("\u03bc", "u")))
    for unit, spelling in _SPELLINGS.items():
        name = re.sub(spelling.replace("SEC", "sec(ond)?s?") + "$", unit, name)
    return name
