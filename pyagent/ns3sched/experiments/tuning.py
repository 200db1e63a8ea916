"""Rank the baselines and tune their attributes for a scenario, on episodes of the training pool."""

import functools
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import permutations, product, zip_longest

from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError
from ns3sched.experiments.played import Played, trial
from ns3sched.progress import progress_bar
from ns3sched.scenario import Scenario, load_scenario

# Attributes are times in slots, or exponents: each is tried over this whole range, and then more finely.
COARSE = [0.0, *(2.0**power for power in range(-2, 13))]
ROUGH, SHORT = (2, 8, 32, 128, 512), (4, 8, 16, 32)
FINE_FACTORS = [2 ** (1 / 2**step) for step in range(1, 5)]
SCREENING, FINALISTS = 12, 8
# Enough for so many of the misses that the strictest target allows, within these numbers of packets.
ALLOWED_MISSES, LEAST_PACKETS, MOST_PACKETS = 300, 100_000, 1_500_000


# With many streams, a survey of the baselines would otherwise take longer than training.
MOST_PACKETS_A_SURVEY, MOST_WORK_A_SURVEY = 32_000, 2**22  # and packets times actions


def shortened(scenario: Scenario, packets: int) -> Scenario:
    """With episodes of at most so many packets."""
    return load_scenario(scenario, {"packets": max(min(int(scenario.settings()["packets"]), packets), 1)})


def ranked_baselines(
    worlds: Worlds, baselines: Iterable[str], seed: int, packets: int, load: float = 1
) -> list[Played]:
    """The best first, after about so many packets each."""
    layout = worlds.layout
    episodes = max(min(packets, MOST_WORK_A_SURVEY // layout.actions) // layout.packets, 1)
    return sorted((trial(worlds, each, seed, episodes, load) for each in baselines), key=Played.standing)


def contenders(ranking: list[Played]) -> list[str]:
    """Those of a ranking that more packets might put first."""
    most = 1.5 * ranking[0].missed + 20
    return [each.policy for each in ranking if each.missed <= most]


def rough_variants(worlds: Worlds, seed: int, packets: int, load: float) -> list[str]:
    """The most promising of the baselines with other attributes: a small part of the work of tuning."""

    def most_promising(variants: Iterable[str]) -> list[str]:
        played = []
        for variant in variants:
            with suppress(UserError):  # out of an attribute's range
                played += ranked_baselines(worlds, [variant], seed, packets, load)
        return [each.policy for each in sorted(played, key=Played.standing)[:FINALISTS]]

    rules = worlds.layout.tunable.items()
    singles = (f"{name}[{own}={value}]" for name, keys in rules for own, value in product(keys, ROUGH))
    # One limit may hide what another does, until it is lifted.
    pairs = (
        f"{name}[{own}={value}|{other}={COARSE[-1]:g}]"
        for name, keys in rules
        for (own, other), value in product(permutations(keys, 2), SHORT)
    )
    return most_promising(singles) + most_promising(pairs)


def episodes_to_judge(layout: Layout) -> int:
    """How many episodes tell policies apart, also by the classes' targets."""
    strictest = max(each.target or 0 for each in layout.classes)
    packets = min(max(ALLOWED_MISSES / (1 - strictest), LEAST_PACKETS), MOST_PACKETS)
    return math.ceil(packets / layout.packets)


def all_tuned(worlds: Worlds, baselines: Sequence[str], seed: int, *, progress: bool) -> dict[str, str]:
    """Each baseline's tuned form."""
    forms = {}
    with progress_bar("tuning", len(baselines), "baselines", show=progress) as bar:
        for baseline in baselines:
            forms[baseline] = tuned(worlds, baseline, seed)
            bar.update()
    return forms


def tuned(worlds: Worlds, baseline: str, seed: int, episodes: int = 0, load: float = 1) -> str:
    """The baseline with the best attributes found, as ``--policy`` takes it. Those that it names are kept.

    :param episodes: for each try; by default, :func:`episodes_to_judge`
    """
    layout, (name, _, rest) = worlds.layout, baseline.partition("[")
    given = [each for each in rest.removesuffix("]").split("|") if each]
    best = {
        attribute: value
        for attribute, value in layout.tunable.get(name, {}).items()
        if not any(each.startswith(f"{attribute}=") for each in given)
    }

    if not best:
        return baseline

    def spelled(values: dict[str, float]) -> str:
        return f"{name}[{'|'.join([*given, *(f'{key}={value:.3g}' for key, value in values.items())])}]"

    @functools.cache
    def judged(policy: str, episodes: int) -> tuple[float, float]:
        try:
            return trial(worlds, policy, seed, episodes, load).standing()
        except UserError:  # out of an attribute's range
            return math.inf, math.inf

    def ranked(tries: list[dict[str, float]], episodes: int) -> list[dict[str, float]]:
        return sorted(tries, key=lambda values: judged(spelled(values), episodes))

    episodes, attributes = episodes or episodes_to_judge(layout), list(best)
    # Attributes act together, so two at a time go through a grid, at first on a few episodes.
    for pair in zip_longest(attributes[::2], attributes[1::2]):
        names = list(filter(None, pair))
        grid = [best | dict(zip(names, each, strict=True)) for each in product(COARSE, repeat=len(names))]
        finalists = ranked(grid, math.ceil(episodes / SCREENING))[:FINALISTS]
        best = ranked([best, *finalists], episodes)[0]
    for factor in FINE_FACTORS:
        while True:
            nearby = [
                best | {each: best[each] * step} for each in attributes for step in (1 / factor, factor)
            ]
            if (found := ranked([best, *nearby], episodes)[0]) is best:
                break
            best = found
    return spelled(best)
