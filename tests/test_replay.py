"""The replay buffer and its priorities, against values worked out on paper."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ns3sched.agents.dqn.priorities import ProportionalPriorities, RankPriorities, SumTree
from ns3sched.agents.dqn.replay import ReplayMemory
from ns3sched.agents.features import Features
from ns3sched.agents.play import Step

NOTHING = np.zeros(0, np.int64)
DRAWS = 20_000


def prioritized(kind, errors, **numbers):
    priorities = kind(8, **numbers)
    priorities.replace(np.arange(len(errors)), NOTHING)
    priorities.update(np.arange(len(errors)), np.array(errors))
    return priorities


def frequencies_and_weights(priorities, stored):
    places, weights = priorities.draw(DRAWS, stored, np.random.default_rng(0))
    return np.bincount(places) / DRAWS, weights[np.unique(places, return_index=True)[1]]


def test_proportional_frequencies_and_weights():
    # Priorities 1, 4, 9 and 16 have square roots 1, 2, 3 and 4. A weight is (4 P)^-1/2.
    priorities = prioritized(ProportionalPriorities, [0, -3, 8, 15], alpha=0.5, beta=0.5, epsilon=1)
    frequencies, weights = frequencies_and_weights(priorities, 4)
    assert frequencies == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=1e-3)
    assert weights == pytest.approx([1.5811, 1.1180, 0.9129, 0.7906], abs=1e-4)


def test_rank_frequencies_and_weights():
    # Ranks 3, 1, 4 and 2 give priorities 4/12, 12/12, 3/12 and 6/12. A weight is 1 / (4 P).
    priorities = prioritized(RankPriorities, [0.2, -900, 0.1, 0.3], alpha=1, beta=1, epsilon=1)
    frequencies, weights = frequencies_and_weights(priorities, 4)
    assert frequencies == pytest.approx([4 / 25, 12 / 25, 3 / 25, 6 / 25], abs=1e-3)
    assert weights == pytest.approx([25 / 16, 25 / 48, 25 / 12, 25 / 24])


@pytest.mark.parametrize(
    ("kind", "errors", "priorities"),
    [(ProportionalPriorities, [1, 5, 2], [0, 6, 3, 6]), (RankPriorities, [1, 5, 2], [0, 1, 1 / 2, 1])],
)
def test_a_new_transition_has_the_highest_priority_and_a_forgotten_one_none(kind, errors, priorities):
    replay = prioritized(kind, errors, alpha=1, beta=1, epsilon=1)
    replay.replace(added=np.array([3]), removed=np.array([0]))
    assert frequencies_and_weights(replay, 3)[0] == pytest.approx(priorities / np.sum(priorities), abs=1e-3)


def test_between_sorts_an_error_takes_its_rank_among_the_sorted():
    priorities = RankPriorities(100, alpha=1, beta=1, epsilon=1)
    priorities.replace(np.arange(100), NOTHING)
    priorities.update(np.arange(100), 100.0 - np.arange(100))
    priorities.update(np.array([99]), np.array([96.5]))
    weights = frequencies_and_weights(priorities, 100)[1]
    assert weights[[1, 2, 99]] / weights[0] == pytest.approx([2, 3, 5])


@pytest.mark.parametrize("kind", [ProportionalPriorities, RankPriorities])
def test_alpha_zero_is_uniform(kind):
    frequencies, weights = frequencies_and_weights(
        prioritized(kind, [0, 7, 1, 30], alpha=0, beta=0.4, epsilon=0.001), 4
    )
    assert frequencies == pytest.approx([0.25] * 4, abs=1e-3)
    assert weights == pytest.approx([1] * 4)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from([1, 17, 1025, 20_000]), st.integers(0, 2**32))
def test_the_tree_finds_what_a_running_sum_does(size, seed):
    rng = np.random.default_rng(seed)
    tree, masses = SumTree(size), np.zeros(size)
    for _ in range(3):
        leaves = np.unique(rng.integers(size, size=200))
        masses[leaves] = 10 ** rng.uniform(-6, 6, len(leaves)) * (rng.random(len(leaves)) < 0.7)
        masses[leaves[0]] += 0.1
        tree.set(leaves, masses[leaves])
    shares = rng.random(100)
    assert (tree.find(shares) == masses.cumsum().searchsorted(shares * masses.sum(), side="right")).all()
    assert (masses[tree.find(np.array([0, np.nextafter(1, 0), 1]))] > 0).all()


def decisions(labels, counts=None):
    """Features whose every number is their decision's label."""
    labels = np.array(labels, np.float32)
    rows = None if counts is None else labels.repeat(counts)[:, None]
    return Features(labels[:, None], np.ones((len(labels), 41), bool), labels, rows, counts)


def memory_of(capacity, first, return_steps, priority="uniform"):
    numbers = {"priority_alpha": 0.6, "priority_beta": 0.4, "priority_epsilon": 0.001}
    chosen = SimpleNamespace(buffer_size=capacity, return_steps=return_steps, priority=priority, **numbers)
    return ReplayMemory(chosen, first)


def test_returns_stop_at_their_length_at_an_episodes_end_and_before_exploring():
    memory = memory_of(100, decisions([0, 10, 20]), return_steps=3)
    # World 1's episode ends with its second step. World 2 explores at its third.
    for step, reward in enumerate([1, 2, 4, 8]):
        explored = np.array([False, False, step == 2])
        discounts = np.array([0.5, 0 if step == 1 else 0.25, 0.5])
        after = decisions(np.array([1, 11, 21]) + step)
        memory.add(Step(None, np.full(3, step), np.full(3, reward), discounts, None, after), explored)
    sample = memory.sample(500, np.random.default_rng(0))
    columns = sample.before.outlook, sample.actions, sample.returns, sample.discounts, sample.after.outlook
    found = {before: tuple(rest) for before, *rest in zip(*columns, strict=True)}
    assert found[0] == (0, 1 + 2 / 2 + 4 / 4, 1 / 8, 3)
    assert found[1] == (1, 2 + 4 / 2 + 8 / 4, 1 / 8, 4)
    assert found[3] == (3, 8, 1 / 2, 4)
    assert found[10][:3] == (0, 1 + 2 / 4, 0)
    assert found[12] == (2, 4 + 8 / 4, 1 / 16, 14)
    assert found[20] == (0, 1 + 2 / 2, 1 / 4, 22)
    assert found[22] == (2, 4 + 8 / 2, 1 / 4, 24)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 60), st.integers(1, 3), st.integers(1, 4), st.sampled_from([1, 8, 40]), st.booleans())
def test_a_full_buffer_gives_only_whole_recent_transitions(
    capacity, worlds, return_steps, longest, by_priority
):
    def step(number):
        labels = number * worlds + np.arange(worlds)
        return decisions(labels, labels * 7 % (longest + 1))

    memory = memory_of(capacity, step(0), return_steps, "proportional" if by_priority else "uniform")
    ones = np.ones(worlds, np.int64)
    for number in range(1, 81):
        memory.add(Step(None, ones, ones, ones, None, step(number)), ones == 0)
    sample = memory.sample(2000, np.random.default_rng(0))

    end = 80 * worlds
    assert set(sample.before.outlook) == set(range(end - len(memory), end))
    assert len(memory) >= (capacity if longest <= 8 else worlds)
    assert (sample.returns == np.minimum(return_steps, 80 - sample.before.outlook // worlds)).all()
    assert (sample.after.outlook == sample.before.outlook + sample.returns * worlds).all()
    for features in (sample.before, sample.after):
        assert (features.counts == features.outlook * 7 % (longest + 1)).all()
        assert (features.rows[:, 0] == features.outlook.repeat(features.counts)).all()
