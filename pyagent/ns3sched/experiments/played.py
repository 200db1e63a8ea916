"""A policy's episodes, as they finish."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ns3sched.bridge.batch import COUNTS, Batch
from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Worlds
from ns3sched.experiments.classes import ClassTally, standing
from ns3sched.experiments.comparison import Score
from ns3sched.experiments.recordings import distinct_episodes

EPISODE_ROW = np.dtype([*((name, np.int64) for name in (*COUNTS, "decisions")), ("reward", np.float64)])


@dataclass(frozen=True)
class Played:
    """Row n is episode n, with the fields of ``EPISODE_ROW``.

    :param distinct: the scenario's ``distinct_episodes``
    """

    policy: str
    rows: np.ndarray
    classes: ClassTally
    distinct: float

    @classmethod
    def begin(cls, policy: str, layout: Layout, episodes: int, distinct: float) -> Self:
        return cls(policy, np.zeros(episodes, EPISODE_ROW), ClassTally(layout, episodes), distinct)

    def add(self, batch: Batch) -> None:
        if len(batch.finished):
            self.rows[batch.finished["episode"]] = batch.finished[list(EPISODE_ROW.names or ())]
            self.classes.add_finished(batch)

    @property
    def missed(self) -> int:
        return int(self.classes.missed.sum())

    @property
    def miss_rate(self) -> float:
        return self.missed / int(self.rows["offered"].sum())

    def standing(self) -> tuple[float, float]:
        """What ranks policies: the less the better."""
        return standing(self.classes.counts())

    def score(self) -> Score:
        return Score.from_episodes(self.policy, self.rows, self.classes, self.distinct)


def trial(worlds: Worlds, policy: Any, seed: int, episodes: int, load: float = 1) -> Played:
    """Episodes of the training pool, under anything that ``Worlds.play`` takes."""
    name = policy if isinstance(policy, str) else "agent"
    played = Played.begin(name, worlds.layout, episodes, distinct_episodes(worlds.scenario, "train"))
    for batch in worlds.play(policy, seed, "train", episodes=episodes, loads=[load] * worlds.count):
        played.add(batch)
    return played
