"""What an agent's own worlds get beyond the scenario: a rule to learn from, more load, and head starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ns3sched.agents.settings import Settings
from ns3sched.bridge.worlds import Worlds
from ns3sched.experiments.tuning import MOST_PACKETS_A_SURVEY, ranked_baselines, shortened

# Choosing a rule would take longer than so short a training.
LEAST_STEPS = 20_000
# Rarer misses say too little about which action caused them.
ENOUGH_MISSES = 0.02
LOAD_STEP = 1.15
MOST_HEAD_START_STEPS = 2_000_000


def plan_lessons(
    worlds: Worlds, settings: Settings, steps: int, seed: int, simulator: Mapping[str, Any]
) -> dict[str, Any]:
    """The options of ``Worlds.start`` for so many steps of training.

    :param simulator: options for the simulator that compares the baselines
    """
    layout, count = worlds.layout, worlds.count
    wanted = settings.imitation or settings.extra_load or settings.stagger
    if not wanted or steps < LEAST_STEPS or count == 1 or worlds.scenario.stack:
        return {}
    packets = min(steps // 16, MOST_PACKETS_A_SURVEY)
    with Worlds(shortened(worlds.scenario, packets), **simulator) as judge:
        load, ranking = 1.0, ranked_baselines(judge, layout.baselines, seed, packets)
        while ranking[0].miss_rate < ENOUGH_MISSES and load < 1 + settings.extra_load:
            load = min(load * LOAD_STEP, 1 + settings.extra_load)
            # Rules that miss next to nothing cannot be told apart yet.
            close = [each.name for each in ranking if each.missed <= 2 * ranking[0].missed + 20]
            ranking = ranked_baselines(judge, close, seed, packets, load)
    best, rng = ranking[0], np.random.default_rng(seed)
    lessons: dict[str, Any] = {"adviser": best.name}
    if load > 1:
        lessons["loads"] = np.where(np.arange(count) % 2, rng.uniform(1, load, count), 1).tolist()
    if settings.stagger:
        most = min(layout.packets, MOST_HEAD_START_STEPS / count / best.decisions * best.offered)
        lessons["head_starts"] = (rng.permutation(count) * (most / count)).astype(int).tolist()
    return lessons
