"""A batch of decisions as a network reads them, and its compact storage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, slots=True)
class Features:
    """The features of N decisions.

    :param summary: float32 [N, C], the part of fixed size
    :param allowed: bool [N, actions], the actions that the agent chooses from
    :param outlook: float32 [N], the reward that is already certain to come. Learners add its change over a
        step to that step's reward (it is 0 once the episode is over), which moves each miss to the decision
        that made it certain, and leaves an episode's sum as it was but for a constant.
    :param rows: float32 [M, F], a row for each queued packet, decision after decision; or None
    :param counts: int64 [N], each decision's number of rows; or None
    """

    summary: np.ndarray
    allowed: np.ndarray
    outlook: np.ndarray
    rows: np.ndarray | None = None
    counts: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.summary)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """One batch of all the decisions, in order."""
        columns = ([getattr(batch, name) for batch in batches] for name in cls.__slots__)
        return cls(*(np.concatenate(column) for column in columns if column[0] is not None))

    def take(self, decisions: np.ndarray) -> "Features":
        """The decisions with these indices."""
        fixed = (array.take(decisions, axis=0) for array in (self.summary, self.allowed, self.outlook))
        summary, allowed, outlook = fixed
        if self.rows is None or self.counts is None:
            return Features(summary, allowed, outlook)
        counts = self.counts[decisions]
        rows = self.rows.take(spans(first_rows(self.counts)[decisions], counts), axis=0)
        return Features(summary, allowed, outlook, rows, counts)


def first_rows(counts: np.ndarray) -> np.ndarray:
    """Where each group starts when groups of these sizes lie end to end."""
    return counts.cumsum() - counts


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges from each start, of these lengths, end to end."""
    return np.arange(counts.sum()) + (starts - first_rows(counts)).repeat(counts)


def columns(*values: np.ndarray) -> np.ndarray:
    """Arrays of one shape as a float32 array with one more axis; several times faster than ``np.stack``."""
    table = np.empty((*values[0].shape, len(values)), dtype=np.float32)
    for index, value in enumerate(values):
        table[..., index] = value
    return table


def squash(values: np.ndarray) -> np.ndarray:
    """Linear near 0 and logarithmic far from it, so that no tail swamps a layer."""
    return np.arcsinh(values, dtype=np.float32)
