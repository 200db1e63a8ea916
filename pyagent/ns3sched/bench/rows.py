"""A measured figure and its target, and how the table shows them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """A bound on a figure, with the reason for it where it derives from another figure."""

    bound: float
    is_floor: bool
    reason: str = ""


def at_least(bound: float, reason: str = "") -> Target:
    return Target(bound, True, reason)


def at_most(bound: float, reason: str = "") -> Target:
    return Target(bound, False, reason)


@dataclass(frozen=True)
class Row:
    label: str
    value: float
    unit: str
    target: Target | None = None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.value >= self.target.bound if self.target.is_floor else self.value <= self.target.bound

    def cells(self) -> dict[str, str]:
        target = ""
        if self.target:
            reason = f" ({self.target.reason})" if self.target.reason else ""
            target = (
                f"{'at least' if self.target.is_floor else 'at most'} {_rounded(self.target.bound)}{reason}"
            )
        return {
            "What": self.label,
            "Measured": _rounded(self.value),
            "Unit": self.unit,
            "Target": target,
            "Met": {True: "yes", False: "NO", None: ""}[self.met],
        }


def _rounded(value: float) -> str:
    """Three significant digits: repeats differ by more than that."""
    decimals = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"
