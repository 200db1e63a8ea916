"""Small scenarios, and ways to play them, for the tests of the models."""

import numpy as np

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.bridge.worlds import Worlds
from ns3sched.scenario import load_scenario

MS = 1_000_000


def open_worlds(source, count=1, overrides=None, unset=(), **options):
    return Worlds(load_scenario(source, overrides, unset), count, **options)


def steady_user(gap_ms, size_bytes, deadline_ms, mbps=8, **keys):
    """Regular packets on a link that is always good. At 8 Mbit/s a byte takes a microsecond."""
    link = {"good_mbps": mbps, "bad_mbps": 0, "p_good_to_bad": 0, "p_bad_to_good": 1}
    return {
        "gap_ms": gap_ms,
        "size_bytes": size_bytes,
        "deadline_ms": deadline_ms,
        "phase": "aligned",
        **link,
        **keys,
    }


def scripted(*actions):
    """A policy for one world: these actions, and then action 0."""
    remaining = iter(actions)
    return lambda observations, masks: [next(remaining, 0)]


def totals(worlds, policy, episodes, seed=0, pool="test"):
    """A row for each episode, in order, without the world that played it."""
    rows = np.concatenate([batch.finished for batch in worlds.play(policy, seed, pool, episodes=episodes)])
    rows["world"] = 0
    return np.sort(rows, order="episode")


def miss_rates(rows):
    return 1 - rows["on_time"] / rows["offered"]


def trace(worlds, policy, episodes=1, seed=0, **options):
    """The three tables, each as columns by name."""
    chunks = {}
    for batch in worlds.play(policy, seed, "test", episodes=episodes, trace=True, **options):
        for table, columns in batch.trace:
            chunks.setdefault(table, []).append(columns)
    return {
        table: {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        for table, parts in chunks.items()
    }


def play_once(document, policy):
    with open_worlds(document) as worlds:
        return trace(worlds, policy)


def rows_of(table, *names):
    return list(zip(*(table[name].tolist() for name in names), strict=True))


def fates(tables):
    """(link, start, end, outcome) of each packet."""
    rows = rows_of(tables["packets"], "link", "start_ns", "end_ns", "outcome")
    return [(*row[:3], OUTCOMES[row[3]]) for row in rows]
