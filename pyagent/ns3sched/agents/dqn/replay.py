"""A replay buffer of features, for many worlds, with returns over several steps."""

from typing import NamedTuple

import numpy as np

from ns3sched.agents.dqn.priorities import PRIORITIES, ProportionalPriorities
from ns3sched.agents.dqn.settings import QSettings
from ns3sched.agents.features import Features, first_rows, spans
from ns3sched.agents.play import Step

# Room for this many rows a decision. More of them shorten the memory instead of enlarging it.
ROWS_A_DECISION = 8


class Transitions(NamedTuple):
    """A sample. An action's target is its return plus its discount times the value of what came after."""

    places: np.ndarray
    before: Features
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    after: Features
    weights: np.ndarray
    advice: np.ndarray | None = None


class FeatureRing:
    """The features of the latest decisions. Decision n, counted from the first ever, is at place n % size."""

    def __init__(self, size: int, example: Features, least_steps: int) -> None:
        self.size = size
        self.oldest = self.end = 0
        self._worlds = len(example)
        fixed = (example.summary, example.allowed, example.outlook)
        self._fixed = [np.zeros((size, *array.shape[1:]), array.dtype) for array in fixed]
        self._rows = None
        if example.rows is not None:
            room = max(size * ROWS_A_DECISION, least_steps * example.allowed.size)
            self._rows = np.zeros((room, example.rows.shape[1]), example.rows.dtype)
            self._first_rows, self._counts = np.zeros((2, size), np.int64)
            self._rows_end = 0

    def append(self, features: Features) -> None:
        """Add one decision of each world, and forget the oldest if it needs their room."""
        places = slice(self.end % self.size, self.end % self.size + self._worlds)
        self.end += self._worlds
        self.oldest = max(self.oldest, self.end - self.size)
        for ring, array in zip(
            self._fixed, (features.summary, features.allowed, features.outlook), strict=True
        ):
            ring[places] = array
        if self._rows is not None:
            assert features.rows is not None and features.counts is not None
            self._first_rows[places] = self._rows_end + first_rows(features.counts)
            self._counts[places] = features.counts
            self._rows[(self._rows_end + np.arange(len(features.rows))) % len(self._rows)] = features.rows
            self._rows_end += len(features.rows)
            while self._rows_end - self._first_rows[self.oldest % self.size] > len(self._rows):
                self.oldest += self._worlds

    def take(self, places: np.ndarray) -> Features:
        summary, allowed, outlook = (ring.take(places, axis=0) for ring in self._fixed)
        if self._rows is None:
            return Features(summary, allowed, outlook)
        counts = self._counts[places]
        rows = self._rows.take(spans(self._first_rows[places], counts) % len(self._rows), axis=0)
        return Features(summary, allowed, outlook, rows, counts)


class ReplayMemory:
    """Stores each decision's features once, for the transitions that leave it and those that reach it.

    A return gathers ``return_steps`` rewards, or fewer where an episode ends or the agent explores.

    :param first: the decision that each world faces now
    """

    def __init__(self, settings: QSettings, first: Features) -> None:
        self.latest, self.added = first, 0
        self._worlds, self._return_steps = worlds, return_steps = len(first), settings.return_steps
        # Whole steps of all worlds, enough for a return, and one more for the decisions now faced.
        size = (max(-(-settings.buffer_size // worlds), return_steps) + 1) * worlds
        self.priorities: ProportionalPriorities | None = None
        if settings.priority in PRIORITIES:
            numbers = settings.priority_alpha, settings.priority_beta, settings.priority_epsilon
            self.priorities = PRIORITIES[settings.priority](size, *numbers)
        self._features = FeatureRing(size, first, least_steps=return_steps + 1)
        self._features.append(first)
        self._actions, self._after, self._advice = np.zeros((3, size), np.int64)
        self._returns, self._discounts = np.zeros((2, size), np.float32)
        self._gathering = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return self._features.end - self._worlds - self._features.oldest

    def add(self, step: Step, explored: np.ndarray) -> None:
        """Record a step. Earlier returns stop short of an action that ``explored``."""
        rewards, discounts = step.rewards, step.discounts
        self.latest, self.added = step.after, self.added + self._worlds
        ring, worlds = self._features, self._worlds
        first, oldest = ring.end - worlds, ring.oldest
        ring.append(step.after)
        decisions = np.arange(first, first + worlds)
        places = decisions % ring.size
        self._actions[places] = step.actions
        self._advice[places] = -1 if step.advice is None else step.advice
        self._returns[places] = rewards
        self._discounts[places] = discounts
        self._after[places] = after_places = (decisions + worlds) % ring.size
        if self._return_steps > 1:
            earlier = self._gathering[self._gathering >= first - (self._return_steps - 1) * worlds]
            earlier = earlier[~explored[earlier % worlds]]
            self._gathering = np.concatenate((earlier, decisions))
            open_places, world = earlier % ring.size, earlier % worlds
            self._returns[open_places] += self._discounts[open_places] * rewards[world]
            self._discounts[open_places] *= discounts[world]
            self._after[open_places] = after_places[world]
        if self.priorities is not None:
            self.priorities.replace(places, np.arange(oldest, ring.oldest) % ring.size)

    def prioritize(self, places: np.ndarray, errors: np.ndarray) -> None:
        """Take in the TD errors of a sample."""
        if self.priorities is not None:
            self.priorities.update(places, errors)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        ring = self._features
        if self.priorities is None:
            places = (ring.oldest + rng.integers(len(self), size=count)) % ring.size
            weights = np.ones(count, np.float32)
        else:
            places, weights = self.priorities.draw(count, len(self), rng)
        return Transitions(
            places,
            ring.take(places),
            self._actions[places],
            self._returns[places],
            self._discounts[places],
            ring.take(self._after[places]),
            weights,
            self._advice[places],
        )
