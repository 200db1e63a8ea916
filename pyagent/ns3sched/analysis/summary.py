"""The figures of a whole trace."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ns3sched.analysis.causes import find_causes
from ns3sched.analysis.tally import Tally
from ns3sched.experiments.comparison import compare
from ns3sched.experiments.recordings import distinct_episodes
from ns3sched.progress import progress_bar
from ns3sched.traces.folder import Trace
from ns3sched.traces.tables import PolicyTables


@dataclass(frozen=True)
class Summary:
    """A trace's figures.

    :param figures: what ``analyze --json`` prints: ``run``'s object, with more in each result
    :param worst_episode: the first with most misses over all policies
    """

    figures: dict[str, Any]
    worst_episode: int


def summarize(trace: Trace, *, progress: bool = True) -> Summary:
    """Read the trace once and work out the figures of each policy and link."""
    scores, details = [], []
    causes = [cause.key for cause in trace.analysis.causes]
    distinct = distinct_episodes(trace.scenario, trace.pool)
    total = len(trace.policies) * trace.episodes * trace.layout.packets
    with progress_bar("analyzing", total, "packets", show=progress) as bar:
        for policy in trace.policies:
            tables = PolicyTables(trace, policy)
            tally = Tally(policy, trace.layout, causes, distinct)
            for window in tables.windows():
                packets = tables.packets(window)
                tally.add(packets, find_causes(trace.analysis, tables, window, packets))
                bar.update(len(packets))
            score, detail = tally.finish()
            scores.append(score)
            details.append(detail)
    figures = {
        "scenario": trace.name,
        "model": trace.layout.model,
        "episodes": trace.episodes,
        "seed": trace.seed,
        "pool": trace.pool,
        "results": [result | detail for result, detail in zip(compare(scores), details, strict=True)],
    }
    return Summary(figures, int(np.sum([score.misses for score in scores], axis=0).argmax()))
