"""A batch of decisions as a network reads them, and its compact storage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ns3sched.bridge.batch import Batch
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError


class Unpadded(NamedTuple):
    """A caller's observations, also in the compact form in which a ``Batch`` holds the simulator's."""

    observations: np.ndarray
    masks: np.ndarray
    headers: np.ndarray
    rows: np.ndarray
    row_counts: np.ndarray

    @classmethod
    def of(cls, layout: Layout, observations: np.ndarray, masks: np.ndarray) -> Self:
        """Unused rows are zeros, and come last."""
        table = layout.table(observations)
        counts = (table.any(axis=2) * np.arange(1, layout.rows + 1)).max(axis=1, initial=0)
        rows = table[np.arange(layout.rows) < counts[:, None]]
        return cls(observations, masks, layout.header(observations), rows, counts)


Decisions = Batch | Unpadded


@dataclass(frozen=True, slots=True)
class Features:
    """The features of N decisions.

    :param summary: float32 [N, C], the part of fixed size
    :param allowed: bool [N, actions], the actions that the agent chooses from
    :param outlook: float32 [N], the reward that is already certain to come. Learners add its change over a
        step to that step's reward (it is 0 once the episode is over), which moves each miss to the decision
        that made it certain, and leaves an episode's sum as it was but for a constant.
    :param rows: float32 [M, F], rows of which a decision has any number, one after another; or None
    :param counts: int64 [N], each decision's number of rows; or None
    :param choices: int64, shaped as ``allowed``: the simulator's action for each of the agent's; or None if
        they are the same
    """

    summary: np.ndarray
    allowed: np.ndarray
    outlook: np.ndarray
    rows: np.ndarray | None = None
    counts: np.ndarray | None = None
    choices: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.summary)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """One batch of all the decisions, in order."""
        if len(batches) == 1:
            return batches[0]
        columns = ([getattr(batch, name) for batch in batches] for name in cls.__slots__)
        return cls(*(np.concatenate(column) for column in columns if column[0] is not None))

    def take(self, decisions: np.ndarray) -> Features:
        """The decisions with these indices."""
        fixed = (array.take(decisions, axis=0) for array in (self.summary, self.allowed, self.outlook))
        summary, allowed, outlook = fixed
        if self.rows is None or self.counts is None:
            return Features(summary, allowed, outlook)
        counts = self.counts[decisions]
        rows = self.rows.take(spans(first_rows(self.counts)[decisions], counts), axis=0)
        return Features(summary, allowed, outlook, rows, counts)

    def part(self, first: int, end: int) -> Features:
        """A view of consecutive decisions, for a network without rows."""
        assert self.rows is None
        return Features(self.summary[first:end], self.allowed[first:end], self.outlook[first:end])

    def for_simulator(self, actions: np.ndarray) -> np.ndarray:
        """The agent's actions, one for each decision, as the simulator numbers them."""
        return actions if self.choices is None else of_actions(self.choices, actions)

    def for_agent(self, actions: np.ndarray) -> np.ndarray:
        """The reverse, with -1 for an action that the agent may not choose."""
        if self.choices is None:
            own = np.minimum(actions, self.allowed.shape[1] - 1).astype(np.int64)
        else:
            own = (self.choices == actions[:, None]).argmax(axis=1)
        return np.where((self.for_simulator(own) == actions) & of_actions(self.allowed, own), own, -1)

    def by_choice(self, table: np.ndarray) -> np.ndarray:
        """From a column for each of the simulator's actions to one for each of the agent's."""
        if self.choices is None or not table.size:
            return table
        return table.take(self.choices + np.arange(0, table.size, table.shape[1])[:, None])

    def obeying(self, simulators: np.ndarray, callers: np.ndarray) -> Features:
        """Where a caller's mask is stricter than the simulator's, with only the actions that both allow.

        Elsewhere the network's own choice stands, since the papers' networks have no masks.
        """
        both = simulators & callers
        stricter = (both != simulators).any(axis=1)
        if (stricter & ~both.any(axis=1)).any():
            raise UserError("the action mask forbids every action that the simulator allows")
        if self.choices is None:
            return replace(self, allowed=np.where(stricter[:, None], both, self.allowed))
        # Should a mask forbid a whole shortlist, the first action that it allows stands in for waiting.
        allowed, choices = self.allowed & self.by_choice(both), self.choices.copy()
        stuck = ~allowed.any(axis=1)
        allowed[stuck, 0], choices[stuck, 0] = True, both[stuck].argmax(axis=1)
        return replace(self, allowed=allowed, choices=choices)


def of_actions(table: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Each row's entry for its action."""
    return table[np.arange(len(actions)), actions]


def first_rows(counts: np.ndarray) -> np.ndarray:
    """Where each group starts when groups of these sizes lie end to end."""
    return counts.cumsum() - counts


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges from each start, of these lengths, end to end."""
    return np.arange(counts.sum()) + (starts - first_rows(counts)).repeat(counts)
