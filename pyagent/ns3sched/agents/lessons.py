"""What an agent's own worlds get beyond the scenario: a rule to learn from, load, prices and head starts."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ns3sched.agents.settings import Settings
from ns3sched.bridge.worlds import Worlds
from ns3sched.cores import usable_cores
from ns3sched.experiments.played import Played, trial
from ns3sched.experiments.tuning import (
    MOST_PACKETS_A_SURVEY,
    best_tuned,
    contenders,
    ranked_baselines,
    shortened,
    tuned,
)

# Choosing a rule, or tuning them, would take longer than so short a training.
LEAST_STEPS, LEAST_STEPS_TO_TUNE = 20_000, 500_000
# Rarer misses say too little about which action caused them.
ENOUGH_MISSES = 0.02
# Small steps, since a long queue goes from rare misses to overload within a few percent of load.
FEWEST_LOAD_STEPS, LARGEST_LOAD_STEP = 4, 0.15
FINALISTS = 6
# What a budget in seconds counts as. The head starts take at most half as many steps as the training.
MOST_STEPS = 4_000_000


def plan_lessons(
    worlds: Worlds, settings: Settings, steps: int, seed: int, simulator: Mapping[str, Any]
) -> dict[str, Any]:
    """The options of ``Worlds.start`` for so many steps of training.

    :param simulator: options for the simulator that compares the baselines
    """
    layout, count = worlds.layout, worlds.count
    wanted = settings.imitation or settings.extra_load or settings.queue_price or settings.stagger
    if not wanted or steps < LEAST_STEPS or count == 1 or worlds.scenario.stack:
        return {}
    steps = min(steps, MOST_STEPS)
    packets = min(steps // 16, MOST_PACKETS_A_SURVEY)
    cores = min(simulator["processes"] or usable_cores(), count, max(packets // layout.packets, 1))
    with Worlds(shortened(worlds.scenario, packets), cores, **{**simulator, "processes": cores}) as judge:
        load, ranking = 1.0, ranked_baselines(judge, layout.baselines, seed, packets)
        step = 1 + min(settings.extra_load / FEWEST_LOAD_STEPS, LARGEST_LOAD_STEP)
        while ranking[0].miss_rate < ENOUGH_MISSES and load < 1 + settings.extra_load:
            load = min(load * step, 1 + settings.extra_load)
            ranking = ranked_baselines(judge, contenders(ranking), seed, packets, load)
        finalists = contenders(ranking)[:FINALISTS]
        if len(finalists) > 1:
            ranking = ranked_baselines(judge, finalists, seed, 4 * packets, load**0.5)
        best = ranking[0]
        advisers = [best.policy]
        if settings.imitation:
            advisers = [_best_adviser(judge, best, settings.tuned_rule, steps, seed, load**0.5)]
    if settings.untuned_adviser and load == 1 and best.policy not in advisers:
        advisers.append(best.policy)
    rng = np.random.default_rng(seed)
    lessons: dict[str, Any] = {"advisers": advisers}
    if load > 1:
        lessons["loads"] = np.where(np.arange(count) % 2, rng.uniform(1, load, count), 1).tolist()
    elif settings.queue_price:
        # Rare misses come from fades, not from load, and short queues would be the wrong aim.
        lessons["queue_price"] = settings.queue_price
    if settings.stagger:
        packets_a_step = best.rows["offered"].sum() / best.rows["decisions"].sum()
        most = min(layout.packets, packets_a_step * steps / count)
        lessons["head_starts"] = (rng.permutation(count) * (most / count)).astype(int).tolist()
    return lessons


def _best_adviser(judge: Worlds, untuned: Played, rule: str, steps: int, seed: int, load: float) -> str:
    """An agent stays near its adviser, so it would lose to a tuned rule that is much better than that."""
    # Each try takes at most a 32nd as many decisions as the training, however many a packet needs.
    episodes = math.ceil(steps / 32 / untuned.rows["decisions"].mean())
    if rule:
        rivals = [tuned(judge, rule, seed, episodes, load)]
    elif steps >= LEAST_STEPS_TO_TUNE:
        rivals = best_tuned(judge, seed, min(episodes, MOST_PACKETS_A_SURVEY // judge.layout.packets), load)
    else:
        rivals = []
    if not rivals:
        return untuned.policy
    # At the scenario's own load, where a rule that led at the raised one may be far worse.
    return min(untuned.policy, *rivals, key=lambda each: trial(judge, each, seed, 4 * episodes).standing())
