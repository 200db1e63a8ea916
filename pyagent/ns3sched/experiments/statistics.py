"""95% intervals whose independent unit is an episode or a seed, never a packet.

Misses come in bursts and each episode draws its own load, so packets are far from independent.

Korn and Graubard, Survey Methodology 24 (1998): the Clopper-Pearson interval at the effective size
of a clustered sample. Fay and Feuer, Statistics in Medicine 16 (1997): an upper limit that allows
for one more event of the largest weight. Zou and Donner, Statistics in Medicine 27 (2008): the
interval of a difference from those of its two terms.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

TAIL = 0.025
NORMAL_QUANTILE = 1.959963984540054
# A run may have met none of a rare kind of burst, so upper limits allow for one more. It is taken to be of
# the first size while no unit has a miss, and shrinks to the second as more units show how misses come.
LARGEST_UNSEEN_BURST = 200
LEAST_UNSEEN_BURST = 10
# Units with equal counts are taken for repeats where independent misses would agree more rarely than this.
COINCIDENCE = 1e-9


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def observations(counts: ArrayLike, offered: ArrayLike, distinct: float = math.inf) -> int:
    """How many independent units there are among those of :func:`rate_interval`."""
    hits, sizes = _as_floats(counts, offered)
    units = int(np.count_nonzero(sizes))
    if units > 1 and hits.min() == hits.max():
        likeliest_count = (1 + 2 * math.pi * hits[0] * (1 - hits[0] / sizes.mean())) ** -0.5
        if likeliest_count ** (units - 1) < COINCIDENCE:
            return 1
    return int(min(units, distinct))


def rate_interval(counts: ArrayLike, offered: ArrayLike, distinct: float = math.inf) -> Estimate:
    """The share of the offered packets that ``counts`` make up, such as the miss rate.

    :param counts: one for each unit: an episode, or a seed
    :param offered: the packets of each unit, or one number for all. A link may have none in an episode.
    :param distinct: how many different units there can be, where they repeat
    """
    hits, sizes = _as_floats(counts, offered)
    return _interval(hits, sizes, observations(hits, sizes, distinct), hits)


def _interval(hits: np.ndarray, sizes: np.ndarray, units: int, events: np.ndarray) -> Estimate:
    """:param events: the counts that show what bursts are like: the hits, or more"""
    if units == 0:
        return Estimate(0.0, 0.0, 1.0)
    rate = float(hits.sum() / sizes.sum())
    if rate > 0.5:
        rest = _interval(sizes - hits, sizes, units, sizes - hits)
        return Estimate(rate, 1 - rest.high, 1 - rest.low)

    share = units / np.count_nonzero(sizes)  # of the units that are not repeats
    total = sizes.sum() * share
    # A cluster is the number of packets that are worth one independent observation: at worst a whole unit.
    cluster = burst = total / units
    if units > 1:
        residuals = hits - rate * sizes
        variance = np.square(residuals).sum() * share * units / (units - 1)
        design_effect = max(variance / (total * rate * (1 - rate)), 1.0) if rate else 1.0
        cluster = min(cluster, design_effect * (_t_quantile(units) / NORMAL_QUANTILE) ** 2)
        eventful = np.count_nonzero(events) * share
        # The largest of a few bursts is seldom the largest that can come.
        worst = (events - sizes * events.sum() / sizes.sum()).max() * (1 + 2 / max(eventful, 1))
        burst = min(burst, max(cluster, worst, LEAST_UNSEEN_BURST, LARGEST_UNSEEN_BURST / (1 + eventful)))
    effective_size = total / cluster
    effective_hits = rate * effective_size
    low = betaincinv(effective_hits, effective_size - effective_hits + 1, TAIL) if rate else 0.0

    # Clopper-Pearson's upper limit adds one cluster to the count. Add a burst, matching two moments.
    extra = burst / cluster
    scale = (effective_hits + extra**2) / (effective_hits + extra)
    high = betaincinv((effective_hits + extra) / scale, (effective_size - effective_hits) / scale, 1 - TAIL)
    return Estimate(rate, float(low), float(high))


def paired_interval(
    counts: ArrayLike, reference_counts: ArrayLike, offered: ArrayLike, distinct: float = math.inf
) -> Estimate:
    """One rate minus another, both counted on the same units.

    The difference is the rate of the excess over the reference less that of the shortfall. Each has
    an interval that holds with few events, so policies that rarely differ don't get one of no width.
    """
    first, second, sizes = _as_floats(counts, reference_counts, offered)
    units = min(observations(each, sizes, distinct) for each in (first, second))
    excess, shortfall = np.maximum(first - second, 0), np.maximum(second - first, 0)
    more, fewer = (_interval(each, sizes, units, excess + shortfall) for each in (excess, shortfall))
    correlation = np.corrcoef(excess, shortfall)[0, 1] if excess.any() and shortfall.any() else 0.0

    def combined(first: float, second: float) -> float:
        return math.sqrt(first**2 + second**2 - 2 * correlation * first * second)

    value = more.value - fewer.value
    low = value - combined(more.value - more.low, fewer.high - fewer.value)
    high = value + combined(more.high - more.value, fewer.value - fewer.low)
    return Estimate(value, max(low, -1.0), min(high, 1.0))


def mean_interval(values: ArrayLike) -> Estimate:
    """Student's interval for the mean of one value for each seed. One seed has NaN for its limits."""
    sample = np.asarray(values, np.float64)
    mean = float(sample.mean())
    if sample.size < 2:
        return Estimate(mean, math.nan, math.nan)
    margin = _t_quantile(sample.size) * float(sample.std(ddof=1)) / math.sqrt(sample.size)
    return Estimate(mean, mean - margin, mean + margin)


def _as_floats(*arrays: ArrayLike) -> tuple[np.ndarray, ...]:
    return np.broadcast_arrays(*(np.asarray(array, np.float64) for array in arrays))


def _t_quantile(units: int) -> float:
    return float(stdtrit(units - 1, 1 - TAIL))
