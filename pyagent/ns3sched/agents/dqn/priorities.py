"""Prioritized replay (Sharma et al., section III-C): which transitions to replay, and their weights."""

import numpy as np

# Each level costs a few NumPy calls whatever its width, so the tree is wide and shallow.
FAN_OUT = 16
MAX_ROOTS = 1024


class SumTree:
    """Non-negative masses, changed and searched a batch at a time."""

    def __init__(self, size: int) -> None:
        roots, depth = size, 0
        while roots > MAX_ROOTS:
            roots, depth = -(-roots // FAN_OUT), depth + 1
        self._levels = [np.zeros(roots * FAN_OUT**level) for level in range(depth + 1)]
        self._children = [level.reshape(-1, FAN_OUT) for level in self._levels[1:]]
        self.masses = self._levels[-1]

    def total(self) -> float:
        return float(self._levels[0].sum())

    def set(self, leaves: np.ndarray, masses: np.ndarray | float) -> None:
        self.masses[leaves] = masses
        nodes = leaves
        for parents, children in zip(self._levels[-2::-1], self._children[::-1], strict=True):
            nodes = nodes // FAN_OUT
            # Summing afresh, instead of adding differences, keeps rounding errors from building up.
            parents[nodes] = children.take(nodes, axis=0).sum(axis=1)

    def find(self, shares: np.ndarray) -> np.ndarray:
        """The leaves at these shares, in [0, 1), of the cumulative mass; never a leaf without mass."""
        roots = self._levels[0]
        ends = roots.cumsum()
        points = np.minimum(shares * ends[-1], np.nextafter(ends[-1], 0))
        nodes = ends.searchsorted(points, side="right")
        points -= ends[nodes] - roots[nodes]
        batch = np.arange(len(shares))
        for children in self._children:
            masses = children.take(nodes, axis=0)
            ends = masses.cumsum(axis=1)
            # Rounding can leave a point just outside its node.
            points = np.minimum(np.maximum(points, 0), np.nextafter(ends[:, -1], 0))
            child = (ends > points[:, None]).argmax(axis=1)
            points -= (ends - masses)[batch, child]
            nodes = nodes * FAN_OUT + child
        return nodes


class ProportionalPriorities:
    """Priority |TD error| + epsilon.

    :param size: places in the replay buffer
    :param alpha: a transition is drawn in proportion to its priority to this power; 0 is uniform
    :param beta: exponent of the importance weights; 1 removes all the bias of drawing by priority
    :param epsilon: keeps a transition without error in play
    """

    def __init__(self, size: int, alpha: float, beta: float, epsilon: float) -> None:
        self.alpha = alpha
        self.beta = beta
        self.epsilon = epsilon
        self._tree = SumTree(size)
        self._highest_mass = 1.0

    def replace(self, added: np.ndarray, removed: np.ndarray) -> None:
        """New transitions get the highest priority so far, so that they are replayed soon."""
        masses = np.zeros(len(added) + len(removed))
        masses[: len(added)] = self._highest_mass
        self._tree.set(np.concatenate([added, removed]), masses)

    def update(self, places: np.ndarray, errors: np.ndarray) -> None:
        masses = (np.abs(errors) + self.epsilon) ** self.alpha
        self._highest_mass = max(self._highest_mass, float(masses.max()))
        self._tree.set(places, masses)

    def draw(self, count: int, stored: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Places by equation 4, one from each of `count` equal strata, and their weights by equation 5."""
        places = self._tree.find((np.arange(count) + rng.random(count)) / count)
        weights = (self._tree.masses[places] * (stored / self._tree.total())) ** -self.beta
        return places, weights.astype(np.float32)


class RankPriorities(ProportionalPriorities):
    """Priority 1 / rank of |TD error|. Equal errors share their best rank, and new transitions rank first.

    Sorting at every update would cost more than the update. The errors are sorted again once a quarter
    as many as are stored have changed; until then a new error takes its rank among the sorted ones.
    """

    def __init__(self, size: int, alpha: float, beta: float, epsilon: float) -> None:
        super().__init__(size, alpha, beta, epsilon)
        self._errors = np.full(size, np.nan, dtype=np.float32)
        self._sorted_errors = self._errors[:0]
        self._changes = 0

    def replace(self, added: np.ndarray, removed: np.ndarray) -> None:
        super().replace(added, removed)
        self._errors[added] = np.inf
        self._errors[removed] = np.nan
        self._changes += len(added)

    def update(self, places: np.ndarray, errors: np.ndarray) -> None:
        self._errors[places] = np.abs(errors)
        self._changes += len(places)
        if 4 * self._changes >= len(self._sorted_errors):
            stored = np.flatnonzero(~np.isnan(self._errors))
            places = stored[self._errors[stored].argsort()]
            self._sorted_errors = self._errors[places]
            self._changes = 0
        not_greater = self._sorted_errors.searchsorted(self._errors[places], side="right")
        ranks = len(self._sorted_errors) - not_greater + 1.0
        self._tree.set(places, ranks**-self.alpha)


PRIORITIES = {"proportional": ProportionalPriorities, "rank": RankPriorities}
