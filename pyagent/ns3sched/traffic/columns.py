"""The quantities that a table's columns hold, their units, and the names that they go by."""

import re
from dataclasses import dataclass

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

# What one of each unit is worth in the whole numbers kept, or for sizes in bits. The first is the default.
UNITS = {
    "time": _NANOSECONDS,
    "gap": _NANOSECONDS,
    "deadline": {"ms": 10**6} | _NANOSECONDS,
    "size": {"bytes": 8, "bits": 1},
    "rate": {"mbps": 10**6, "gbps": 10**9, "kbps": 10**3, "bps": 1},
    "snr": {"db": 1000, "mdb": 1},
    "cqi": {"index": 1},
}
_NAMES = {
    "time": "time|timestamp|date_?time",
    "size": "size|length",
    "rate": "rate|bitrate|throughput",
    "snr": "snr|sinr",
}
_SPELLINGS = {"ms": "m(illi)?SEC", "us": "(u|micro)SEC", "ns": "n(ano)?SEC", "s": "SEC", "bps": "bits?_s"}


@dataclass(frozen=True)
class Column:
    """A column to read, with ``place`` (a name, or number from 1) and ``unit`` if the user gave them."""

    quantity: str
    place: str | int | None = None
    unit: str | None = None

    def __str__(self) -> str:
        return str(self.place or f"{self.quantity}_{next(iter(UNITS[self.quantity]))}")

    @property
    def optional(self) -> bool:
        return self.quantity == "deadline" and not self.place

    def stated_unit(self, heading: str) -> str | None:
        """The scenario's unit; failing that, the one that ends the column's name, as in ``time_ms``."""
        suffix = heading.rpartition("_")[2]
        return self.unit or (suffix if suffix in UNITS[self.quantity] else None)

    def find(self, names: list[str], *, loosely: bool) -> list[int]:
        """The indices of the best matches in a header. ``loosely`` takes single words, as a title has too."""
        if isinstance(self.place, int):
            return [self.place - 1] if self.place <= len(names) else []
        patterns, units = [words(str(self))], "|".join(UNITS[self.quantity])
        if not self.place and (known := _NAMES.get(self.quantity)):
            alone = known if self.quantity == "time" else f"{known}|{units}"
            patterns += [f"({known})_({units})", *([alone] if loosely else [])]
            # A table of a channel may have either.
            patterns += ["snr|sinr", "cqi"] if self.quantity == "snr" else []
        matches = ([at for at, name in enumerate(names) if re.fullmatch(form, name)] for form in patterns)
        return next(filter(None, matches), [])


def words(name: str) -> str:
    """``Time (s)``, ``TIME_S`` and ``time sec`` are one name."""
    name = "_".join(re.findall(r"[^\W_]+", name.casefold().replace("\u03bc", "u")))
    for unit, spelling in _SPELLINGS.items():
        name = re.sub(spelling.replace("SEC", "sec(ond)?s?") + "$", unit, name)
    return name
