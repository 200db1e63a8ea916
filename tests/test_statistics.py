import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ns3sched.experiments.classes import ClassTally
from ns3sched.experiments.comparison import Score, compare
from ns3sched.experiments.played import EPISODE_ROW
from ns3sched.experiments.statistics import mean_interval, observations, paired_interval, rate_interval
from playing import open_worlds

PACKETS = 1000
RARE = 0.0002
TRIALS = 500
# Three standard errors under 95%, for that many trials.
LEAST_COVERAGE = 0.92


def bursts(random, episodes, rate, size):
    return random.poisson(rate * PACKETS / size, episodes) * size


def geometric_bursts(random, episodes, rate, mean):
    count = random.poisson(rate * PACKETS / mean, episodes)
    return count + (count > 0) * random.negative_binomial(np.maximum(count, 1), 1 / mean)


MISSES = {
    "bursts of 50": lambda random, n, rate: bursts(random, n, rate, 50),
    "bursts of 200": lambda random, n, rate: np.minimum(bursts(random, n, rate, 200), PACKETS),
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


@pytest.mark.parametrize("episodes", [2, 100, 300, 1000])
@pytest.mark.parametrize("kind", MISSES)
def test_the_interval_covers_a_rare_rate(kind, episodes):
    random = np.random.default_rng(1)
    intervals = [rate_interval(MISSES[kind](random, episodes, RARE), PACKETS) for _ in range(TRIALS)]
    assert coverage(intervals, RARE) >= LEAST_COVERAGE


@pytest.mark.parametrize("episodes", [5, 100])
@pytest.mark.parametrize("kind", MISSES)
def test_the_interval_covers_a_common_rate(kind, episodes):
    random = np.random.default_rng(2)
    intervals = [rate_interval(MISSES[kind](random, episodes, 0.03), PACKETS) for _ in range(TRIALS)]
    assert coverage(intervals, 0.03) >= LEAST_COVERAGE


@pytest.mark.parametrize("episodes", [10, 300])
@pytest.mark.parametrize("kind", ["independent", "bursts of 10", "bursts of 200"])
def test_the_paired_interval_covers_a_rare_difference(kind, episodes):
    random = np.random.default_rng(3)

    def draw():
        common = random.binomial(PACKETS // 2, 0.05 * random.exponential(1, episodes))
        first, second = (common + MISSES[kind](random, episodes, rate) for rate in (2 * RARE, RARE))
        return paired_interval(first, second, PACKETS)

    assert coverage([draw() for _ in range(TRIALS // 2)], RARE) >= LEAST_COVERAGE


def test_no_misses_leave_room_for_unseen_bursts():
    # Clopper and Pearson's limit for none in n is 1 - 0.025^(1/n); here n counts bursts of 200 packets.
    assert rate_interval([0] * 100, PACKETS) == pytest.approx((0, 0, 1 - 0.025 ** (1 / 500)))


def test_one_episode_is_one_observation():
    assert rate_interval([0], PACKETS) == pytest.approx((0, 0, 0.975))
    assert rate_interval([PACKETS], PACKETS) == pytest.approx((1, 0.025, 1))


def test_equal_counts_are_repeats_only_where_chance_cannot_explain_them():
    assert rate_interval([170] * 100, PACKETS) == pytest.approx(rate_interval([170], PACKETS))
    assert [observations(counts, PACKETS) for counts in ([170] * 3, [0] * 100, [PACKETS] * 100)] == [
        3,
        100,
        100,
    ]


def test_playing_a_few_distinct_episodes_more_often_tells_no_more():
    few = [10, 40, 25, 31]
    assert rate_interval(few * 50, PACKETS, distinct=4) == pytest.approx(rate_interval(few, PACKETS))


def test_counts_beyond_32_bits_keep_their_value():
    rows = np.zeros(2, EPISODE_ROW)
    rows["offered"], rows["on_time"], rows["expired"] = 10**10, 5 * 10**9, 5 * 10**9
    with open_worlds("streams-busy") as worlds:
        classes = ClassTally(worlds.layout, len(rows["offered"]))
    classes.offered[:, 0], classes.missed[:, 0] = rows["offered"], rows["offered"] - rows["on_time"]
    (result,) = compare([Score.from_episodes("edf", rows, classes, np.inf)])
    assert (result["offered"], result["miss_rate"]) == (2 * 10**10, 0.5)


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
