import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ns3sched.experiments.statistics import mean_interval, paired_interval, rate_interval

PACKETS = 1000
RARE = 0.0002
TRIALS = 1000
# Three standard errors under 95%, for that many trials.
LEAST_COVERAGE = 0.929


def bursts(random, episodes, rate, size):
    return random.poisson(rate * PACKETS / size, episodes) * size


def geometric_bursts(random, episodes, rate, mean):
    count = random.poisson(rate * PACKETS / mean, episodes)
    return count + (count > 0) * random.negative_binomial(np.maximum(count, 1), 1 / mean)


MISSES = {
    "independent": lambda random, n, rate: random.binomial(PACKETS, rate, n),
    "bursts of 10": lambda random, n, rate: bursts(random, n, rate, 10),
    "bursts of 5 on average": lambda random, n, rate: geometric_bursts(random, n, rate, 5),
    "half alone, half in bursts": lambda random, n, rate: (
        bursts(random, n, rate / 2, 1) + geometric_bursts(random, n, rate / 2, 10)
    ),
    "load drawn for each episode": lambda random, n, rate: random.binomial(
        PACKETS, rate * random.exponential(1, n)
    ),
}


def coverage(intervals, truth):
    return np.mean([interval.low <= truth <= interval.high for interval in intervals])


@pytest.mark.parametrize("episodes", [1, 2, 10, 100, 1000])
@pytest.mark.parametrize("kind", MISSES)
def test_the_interval_covers_a_rare_rate(kind, episodes):
    random = np.random.default_rng(1)
    intervals = [rate_interval(MISSES[kind](random, episodes, RARE), PACKETS) for _ in range(TRIALS)]
    assert coverage(intervals, RARE) >= LEAST_COVERAGE


@pytest.mark.parametrize("episodes", [1, 5, 100])
@pytest.mark.parametrize("kind", MISSES)
def test_the_interval_covers_a_common_rate(kind, episodes):
    random = np.random.default_rng(2)
    intervals = [rate_interval(MISSES[kind](random, episodes, 0.03), PACKETS) for _ in range(TRIALS)]
    assert coverage(intervals, 0.03) >= LEAST_COVERAGE


@pytest.mark.parametrize("episodes", [1, 10, 100])
@pytest.mark.parametrize("kind", ["independent", "bursts of 10"])
def test_the_paired_interval_covers_a_rare_difference(kind, episodes):
    random = np.random.default_rng(3)

    def draw():
        common = random.binomial(PACKETS // 2, 0.05 * random.exponential(1, episodes))
        first, second = (common + MISSES[kind](random, episodes, rate) for rate in (2 * RARE, RARE))
        return paired_interval(first, second, PACKETS)

    assert coverage([draw() for _ in range(TRIALS // 2)], RARE) >= LEAST_COVERAGE


def test_no_misses_leave_room_for_unseen_bursts():
    # Clopper and Pearson's limit for none in n is 1 - 0.025^(1/n); here n counts bursts of ten packets.
    assert rate_interval([0] * 100, PACKETS) == pytest.approx((0, 0, 1 - 0.025 ** (1 / 10_000)))


def test_one_episode_is_one_observation():
    assert rate_interval([0], PACKETS) == pytest.approx((0, 0, 0.975))
    assert rate_interval([PACKETS], PACKETS) == pytest.approx((1, 0.025, 1))


def test_episodes_of_one_packet_give_the_published_clopper_pearson_limits():
    # Newcombe, Statistics in Medicine 17 (1998): 81 of 263, and 1 of 29.
    assert rate_interval([1] * 81 + [0] * 182, 1)[1:] == pytest.approx((0.2527, 0.3676), abs=5e-5)
    assert rate_interval([1] + [0] * 28, 1)[1:] == pytest.approx((0.0009, 0.1776), abs=5e-5)


def test_many_misses_give_about_students_interval_over_episodes():
    misses = np.random.default_rng(4).poisson(np.linspace(10, 60, 2000))
    ours, students = rate_interval(misses, PACKETS), mean_interval(misses / PACKETS)
    assert ours.high - ours.low == pytest.approx(students.high - students.low, rel=0.03)


def test_pairing_removes_what_the_episodes_share():
    random = np.random.default_rng(5)
    reference = random.integers(0, 300, 200)
    paired = paired_interval(reference + random.poisson(2, 200), reference, PACKETS)
    alone = rate_interval(reference, PACKETS)
    assert 0 < paired.low < 0.002 < paired.high
    assert paired.high - paired.low < (alone.high - alone.low) / 20


def test_policies_that_never_differed_are_not_proven_equal():
    value, low, high = paired_interval([3, 1, 4], [3, 1, 4], PACKETS)
    assert low < value == 0 < high


def test_students_interval_across_seeds():
    assert mean_interval([1, 2, 3]) == pytest.approx((2, 2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5), abs=1e-4)
    assert math.isnan(mean_interval([1]).low)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.integers(0, 10**7)), min_size=1, max_size=20))
def test_intervals_are_finite_and_hold_their_estimates(units):
    first, second, offered = np.array(units).T
    first, second = np.round(first * offered), np.round(second * offered)
    value, low, high = rate_interval(first, offered)
    assert 0 <= low <= value <= high <= 1 and low < high
    value, low, high = paired_interval(first, second, offered)
    assert -1 <= low <= value <= high <= 1
