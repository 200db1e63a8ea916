"""How many replays a few seconds pay for, and which alternatives get them.

Costs are reckoned from the recorded episode and never timed, so that an answer is the same on any machine.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ns3sched.bridge.batch import Wait
from ns3sched.bridge.layout import Layout
from ns3sched.traces.tables import PolicyTables, one

# In units of what the simulator spends on a packet or a decision when queues are short.
_WORK = 12_000_000
_LEAST_REPLAYS = 4
_STACK_SLOWDOWN = 100
# These bound the memory: the choices that are listed, and the numbers that all worlds hold together.
_MOST_CHOICES = 2**20
_MOST_NUMBERS = 2**19
_MOST_WORLDS = 1024


@dataclass(frozen=True)
class Load:
    """The size of a recorded episode.

    :param misses: by class
    :param queued: the packets that an arrival finds, on average
    :param queued_meanwhile: the mean number of packets during the watched one's life
    """

    decisions: int
    misses: tuple[int, ...]
    queued: float
    queued_meanwhile: float

    @classmethod
    def read(cls, tables: PolicyTables, episode: int, life: tuple[int, int]) -> Self:
        """Go through the episode a window at a time."""
        arrival, end = pl.col("arrival_ns"), pl.col("end_ns")
        parts, layout = [], tables.layout
        misses = np.zeros(len(layout.classes), np.int64)
        for first in range(0, tables.layout.packets, 2**20):
            within = {"episode": one(episode), "packet": range(first, first + 2**20)}
            rows = tables.rows("packets", "arrival_ns", "end_ns", "link", "outcome", **within)
            np.add.at(misses, layout.link_classes[rows.filter(pl.col("outcome") != "on_time")["link"]], 1)
            parts.append(
                rows.select(
                    queued=(pl.int_range(1, pl.len() + 1) - end.sort().search_sorted(arrival.sort())).sum(),
                    meanwhile=(end.clip(*life) - arrival.clip(*life)).cast(pl.Float64).sum(),
                )
            )
        queued, meanwhile = pl.concat(parts).sum().row(0)
        decisions = tables.last_decision(episode)["decision"].item() + 1
        return cls(
            decisions, tuple(misses.tolist()), queued / layout.packets, meanwhile / max(life[1] - life[0], 1)
        )

    def replays(self, layout: Layout, act: object, on_stack: bool = False) -> int:
        """How many fit in the budget."""
        # A baseline scans the queue, Python is sent each observation, and an agent scores what it sees.
        if isinstance(act, str):
            decision = 1 + self.queued / 50 + layout.actions / 100
        elif callable(act):
            decision = 4 + (layout.size + layout.actions) / 25
        else:
            decision = 4 + min(self.queued, layout.rows) + layout.actions / 10
        work = _WORK / (_STACK_SLOWDOWN if on_stack else 1)
        return max(_LEAST_REPLAYS, int(work / (layout.packets + self.decisions * decision)))

    def most_decisions(self, layout: Layout, replays: int) -> int:
        """How many decisions can have their choices listed."""
        return math.ceil(max(_MOST_CHOICES, 2 * replays) / (self.queued_meanwhile + layout.actions))

    def most_worlds(self, layout: Layout) -> int:
        """How many replays can run side by side."""
        numbers = layout.size + layout.actions + layout.links + 8 * self.queued
        return int(np.clip(_MOST_NUMBERS / numbers, 2, _MOST_WORLDS))


def spread(count: int) -> np.ndarray:
    """The numbers below ``count``, so ordered that any first few cover the range: ends, middle, quarters."""
    numbers = np.arange(count)
    coarseness = numbers & -numbers
    coarseness[:1] = coarseness[-1:] = count
    # Among equals the order is scattered, lest a budget that ends there favour the early ones.
    return np.lexsort((numbers * (math.sqrt(5) - 1) / 2 % 1, -coarseness))


def most_telling(waits: Sequence[Wait], ranks: Sequence[np.ndarray], count: int) -> list[tuple[int, int]]:
    """The alternatives of lowest rank, spread over the decisions: places in ``waits`` and in ``allowed``."""
    if not waits:
        return []
    places = [np.flatnonzero(np.array(wait.allowed) != wait.action) for wait in waits]
    which = np.repeat(np.arange(len(waits)), [len(each) for each in places])
    rank = np.concatenate([each[place] for each, place in zip(ranks, places, strict=True)])
    chosen = np.sort(np.lexsort((np.argsort(spread(len(waits)))[which], rank))[:count])
    return list(zip(which[chosen].tolist(), np.concatenate(places)[chosen].tolist(), strict=True))
