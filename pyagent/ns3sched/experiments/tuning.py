"""Rank the baselines and tune their attributes for a scenario, on episodes of the training pool."""

import functools
import math
from collections.abc import Iterable, Sequence
from itertools import batched, product
from typing import Self

from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError
from ns3sched.experiments.played import Played, trial
from ns3sched.progress import progress_bar
from ns3sched.scenario import Scenario, load_scenario

type Attributes = dict[str, float]

# Attributes are times in slots, or exponents: each is tried over this whole range, and then more finely.
COARSE = [0.0, *(2.0**power for power in range(-2, 13))]
FINE_FACTORS = [2 ** (1 / 2**step) for step in range(1, 5)]
SCREENING, FINALISTS = 12, 8
# A brief search has time for a close look at a lone attribute, but only for a rough one at two.
CLOSE, ROUGH = [2 ** (power / 2) for power in range(15)], [0, 2, 4, 8, 16, 32, 128, 4096]
ROUGH_SCREENING, ROUGH_FINALISTS, REFINED_RULES = 6, 4, 2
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
    search = Search(worlds, baseline, seed, episodes or episodes_to_judge(worlds.layout), load)
    return search.scan(COARSE, SCREENING, FINALISTS).refine().policy() if search.best else baseline


def best_tuned(worlds: Worlds, seed: int, episodes: int, load: float) -> list[str]:
    """The most promising baselines, after a brief search through the attributes of all."""
    searches = [Search(worlds, name, seed, episodes, load) for name in worlds.layout.tunable]
    for each in searches:
        each.scan(CLOSE if len(each.best) == 1 else ROUGH, ROUGH_SCREENING, ROUGH_FINALISTS)
    return [each.refine().policy() for each in sorted(searches, key=Search.standing)[:REFINED_RULES]]


class Search:
    """For one baseline's best attributes.

    :ivar best: so far, without those that ``baseline`` names
    """

    def __init__(self, worlds: Worlds, baseline: str, seed: int, episodes: int, load: float) -> None:
        self._worlds, self._seed, self._episodes, self._load = worlds, seed, episodes, load
        self._name, _, rest = baseline.partition("[")
        self._given = [each for each in rest.removesuffix("]").split("|") if each]
        self._judged = functools.cache(self._play)
        self.best = {
            attribute: value
            for attribute, value in worlds.layout.tunable.get(self._name, {}).items()
            if not any(each.startswith(f"{attribute}=") for each in self._given)
        }

    def policy(self) -> str:
        return self._spelled(self.best)

    def standing(self) -> tuple[float, float]:
        return self._judged(self.policy(), self._episodes)

    def scan(self, values: Sequence[float], screening: int, finalists: int) -> Self:
        """Attributes act together, so two at a time go through a grid, at first on a few episodes."""
        for names in batched(list(self.best), 2, strict=False):
            pairs = product(values, repeat=len(names))
            grid = [self.best | dict(zip(names, each, strict=True)) for each in pairs]
            screened = self._ranked(grid, math.ceil(self._episodes / screening))
            self.best = self._best_of(screened[:finalists])
        return self

    def refine(self) -> Self:
        for factor in FINE_FACTORS:
            while (found := self._best_of(self._nearby(factor))) is not self.best:
                self.best = found
        return self

    def _nearby(self, factor: float) -> list[Attributes]:
        steps = product(self.best.items(), (1 / factor, factor))
        return [self.best | {attribute: value * step} for (attribute, value), step in steps]

    def _best_of(self, tries: list[Attributes]) -> Attributes:
        return self._ranked([self.best, *tries], self._episodes)[0]

    def _ranked(self, tries: list[Attributes], episodes: int) -> list[Attributes]:
        return sorted(tries, key=lambda each: self._judged(self._spelled(each), episodes))

    def _spelled(self, attributes: Attributes) -> str:
        chosen = (f"{key}={value:.3g}" for key, value in attributes.items())
        return f"{self._name}[{'|'.join([*self._given, *chosen])}]"

    def _play(self, policy: str, episodes: int) -> tuple[float, float]:
        try:
            return trial(self._worlds, policy, self._seed, episodes, self._load).standing()
        except UserError:  # out of an attribute's range
            return math.inf, math.inf
