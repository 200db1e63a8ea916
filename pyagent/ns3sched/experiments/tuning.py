"""Tune a baseline's attributes for a scenario, on episodes of the training pool."""

import functools
import math
from contextlib import suppress

from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError
from ns3sched.experiments.classes import ClassTally, standing

# Attributes are times in slots, or exponents: each is tried over this whole range, and then more finely.
COARSE = [0.0, *(2.0**power for power in range(-2, 13))]
FINE_FACTORS = [2 ** (1 / 2**step) for step in range(1, 5)]
# Enough for so many of the misses that the strictest target allows, within these numbers of packets.
ALLOWED_MISSES, LEAST_PACKETS, MOST_PACKETS = 300, 100_000, 1_500_000


def episodes_to_judge(layout: Layout) -> int:
    """How many episodes tell policies apart, also by the classes' targets."""
    strictest = max(each.target or 0 for each in layout.classes)
    packets = min(max(ALLOWED_MISSES / (1 - strictest), LEAST_PACKETS), MOST_PACKETS)
    return math.ceil(packets / layout.packets)


def tuned(worlds: Worlds, baseline: str, seed: int) -> str:
    """The baseline with the best attributes found, as ``--policy`` takes it. Those that it names are kept."""
    layout, (name, _, rest) = worlds.layout, baseline.partition("[")
    given = [each for each in rest.removesuffix("]").split("|") if each]
    best = {
        attribute: value
        for attribute, value in layout.tunable.get(name, {}).items()
        if not any(each.startswith(f"{attribute}=") for each in given)
    }

    def spelled(values: dict[str, float]) -> str:
        return f"{name}[{'|'.join([*given, *(f'{key}={value:.3g}' for key, value in values.items())])}]"

    @functools.cache
    def judged(policy: str) -> tuple[float, float]:
        tally = ClassTally(layout, episodes := episodes_to_judge(layout))
        for batch in worlds.play(policy, seed, "train", episodes=episodes):
            tally.add_finished(batch)
        return standing(tally.counts())

    def improve(attribute: str, values: list[float]) -> None:
        for value in values:
            with suppress(UserError):  # out of the attribute's range
                if judged(spelled(best | {attribute: value})) < judged(spelled(best)):
                    best[attribute] = value

    for attribute in [*best, *best][: 2 * len(best) - 1]:
        improve(attribute, COARSE)
    for factor in FINE_FACTORS:
        for attribute in best:
            improve(attribute, [best[attribute] / factor, best[attribute] * factor])
    return spelled(best) if best else baseline
