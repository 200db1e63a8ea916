"""Reduce one policy's packets, window by window, to the figures of its summary."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from ns3sched.analysis.causes import ON_TIME
from ns3sched.bridge.batch import COUNTS, OUTCOMES
from ns3sched.bridge.layout import Layout
from ns3sched.experiments.classes import ClassTally
from ns3sched.experiments.comparison import Score
from ns3sched.experiments.statistics import rate_interval

PERCENTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999, "max": 1.0}
CCDF_POINTS = 80


class Tally:
    """Counts by episode and link, each delivered packet's delay, and the runs of consecutive misses."""

    def __init__(self, policy: str, layout: Layout, causes: list[str], distinct_episodes: float) -> None:
        self.policy = policy
        self._layout, self._links = layout, layout.links
        self._distinct = distinct_episodes
        self._counts: list[pl.DataFrame] = []
        self._runs: list[pl.DataFrame] = []
        self._delays_ns: dict[int, list[np.ndarray]] = defaultdict(list)
        self._cause_keys = causes
        self._causes = np.zeros((layout.links, len(causes)), np.int64)

    def add(self, packets: pl.DataFrame, causes: np.ndarray) -> None:
        """Take the next window's packets, in order, with the cause of each."""
        outcome = pl.col("outcome")
        on_time = outcome == OUTCOMES.index("on_time")
        counts = packets.group_by("episode", "link").agg(
            pl.len().alias("offered"),
            *((outcome == index).sum().alias(name) for index, name in enumerate(OUTCOMES)),
            (pl.col("size_bytes") * on_time).sum().alias("on_time_bytes"),
            pl.col("end_ns").max(),
        )
        # Polars counts in 32 bits, which do for a window but not for the sums over an episode.
        counts = counts.cast(pl.Int64)
        # A run of misses is known by the number of on-time packets before it on its link.
        runs = (
            packets.with_columns(run=on_time.cum_sum().over("episode", "link"))
            .filter(~on_time)
            .group_by("episode", "link", "run")
            .len("length")
            .cast(pl.Int64)
        )
        if packets["packet"][0] > 0:
            earlier = self._counts.pop()
            before = earlier.select("link", "on_time")
            runs = runs.join(before, on="link", how="left").select(
                "episode", "link", pl.col("run") + pl.col("on_time").fill_null(0), "length"
            )
            counts = (
                pl.concat([earlier, counts])
                .group_by("episode", "link")
                .agg(pl.col(*COUNTS, "on_time_bytes").sum(), pl.col("end_ns").max())
            )
        self._counts.append(counts)
        self._runs.append(runs)

        missed = causes != ON_TIME
        np.add.at(self._causes, (packets["link"].to_numpy()[missed], causes[missed]), 1)
        delivered = packets.filter(on_time | (outcome == OUTCOMES.index("late")))
        delays = delivered.select("link", delay_ns=pl.col("end_ns") - pl.col("arrival_ns"))
        for (link,), rows in delays.partition_by("link", as_dict=True).items():
            self._delays_ns[link].append(rows["delay_ns"].to_numpy())

    def finish(self) -> tuple[Score, dict[str, Any]]:
        """The score for the comparison, and the figures of the whole policy with those of its ``links``."""
        counts = pl.concat(self._counts)
        episodes = (
            counts.group_by("episode")
            .agg(pl.col(*COUNTS, "on_time_bytes").sum(), pl.col("end_ns").max())
            .sort("episode")
        )
        seconds = episodes["end_ns"].to_numpy().sum(dtype=np.float64) / 1e9
        runs = pl.concat(self._runs).group_by("episode", "link", "run").agg(pl.col("length").sum())
        delays = [
            np.concatenate(self._delays_ns.pop(link, [np.empty(0, np.int64)])) for link in range(self._links)
        ]
        link_counts = counts.sort("episode").partition_by("link", as_dict=True)
        link_runs = runs.partition_by("link", as_dict=True)
        links = [
            {
                "link": link,
                "class": self._layout.classes[self._layout.link_classes[link]].name,
                **_outcome_figures(link_counts.get((link,), counts.clear()), seconds, self._distinct),
                **_miss_figures(
                    self._cause_keys, self._causes[link], link_runs.get((link,), runs.clear())["length"]
                ),
                **_delay_figures(delays[link]),
            }
            for link in range(self._links)
        ]
        used = [link for link in links if link["offered"]]
        classes = ClassTally(self._layout, len(episodes))
        classes.add(
            *counts.select("episode", "link", "offered", missed=pl.col("offered") - pl.col("on_time"))
            .to_numpy()
            .T
        )
        score = Score.from_episodes(self.policy, episodes, classes, self._distinct)
        for figures, each in zip(score.classes, self._layout.classes, strict=True):
            own = runs.filter(pl.col("link").is_in(each.links))["length"]
            figures |= _miss_figures(self._cause_keys, self._causes[list(each.links)].sum(axis=0), own)
            figures |= _delay_figures(np.concatenate([delays[link] for link in each.links]))
        return score, {
            **_outcome_figures(episodes, seconds, self._distinct),
            **_miss_figures(self._cause_keys, self._causes.sum(axis=0), runs["length"]),
            **_delay_figures(np.concatenate(delays)),
            "jain_fairness": jain_index([link["on_time"] / link["offered"] for link in used]),
            "jain_fairness_goodput": jain_index([link["goodput_bps"] for link in used]),
            "links": links,
        }


def jain_index(shares: list[float]) -> float | None:
    """1 when all shares are equal, 1/n when one has everything, None when all are 0."""
    squares = sum(share**2 for share in shares)
    return sum(shares) ** 2 / (len(shares) * squares) if squares else None


def _outcome_figures(episodes: pl.DataFrame, seconds: float, distinct: float) -> dict[str, Any]:
    offered, on_time = episodes["offered"].to_numpy(), episodes["on_time"].to_numpy()
    rate = rate_interval(offered - on_time, offered, distinct)
    return {
        **{name: int(episodes[name].sum()) for name in COUNTS},
        "miss_rate": rate.value if len(offered) else None,
        "miss_rate_ci95": [rate.low, rate.high],
        "goodput_bps": float(8 * int(episodes["on_time_bytes"].sum()) / seconds) if seconds else 0.0,
    }


def _miss_figures(keys: list[str], causes: np.ndarray, runs: pl.Series) -> dict[str, Any]:
    return {
        "causes": dict(zip(keys, causes.tolist(), strict=True)),
        "miss_runs": {
            "count": len(runs),
            "median": runs.median(),
            "mean": runs.mean(),
            "longest": runs.max() or 0,
        },
    }


def _delay_figures(delays_ns: np.ndarray) -> dict[str, Any]:
    """Nearest-rank percentiles and exact points of the CCDF. Sorts its argument, to spare a copy."""
    count = len(delays_ns)
    if count == 0:
        return {"delay_ms": dict.fromkeys(PERCENTILES), "delay_ccdf": {"delay_ms": [], "share": []}}
    delays_ns.sort()
    ranks = {name: -(-count * round(1000 * share) // 1000) for name, share in PERCENTILES.items()}
    # Points evenly spaced along both axes of a logarithmic plot.
    by_share = count - np.geomspace(1, count, CCDF_POINTS // 2).round().astype(np.int64)
    by_delay = np.searchsorted(delays_ns, np.linspace(delays_ns[0], delays_ns[-1], CCDF_POINTS // 2))
    points = np.unique(delays_ns[np.minimum(np.append(by_share, by_delay), count - 1)])
    return {
        "delay_ms": {name: int(delays_ns[rank - 1]) / 1e6 for name, rank in ranks.items()},
        "delay_ccdf": {
            "delay_ms": (points / 1e6).tolist(),
            "share": (1 - np.searchsorted(delays_ns, points) / count).tolist(),
        },
    }
