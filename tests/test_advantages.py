"""The advantages against values worked out on paper, and the bias of each use of counterfactual rewards."""

import numpy as np
import pytest
import torch as th
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from stable_baselines3.common.buffers import RolloutBuffer

from ns3sched.agents.actor_critic.advantages import ControlVariate, centred_term, paper_term
from ns3sched.agents.actor_critic.rollout import Rollout
from ns3sched.agents.actor_critic.settings import PAPER, ActorCriticSettings
from ns3sched.agents.actor_critic.value_units import ValueUnits, level_error
from ns3sched.agents.features import Features
from ns3sched.agents.play import Step

SPACES = spaces.Box(0, 1, (1,)), spaces.Discrete(4)

# Three steps of one world, in which action 0 is not allowed. The last state's value is 4.
ACTIONS = [1, 3, 2]
REWARDS = [1.0, 0.0, 1.0]
VALUES = [2.0, 1.0, 3.0]
COUNTERFACTUALS = [[9, 1, 1, 1], [9, 1, 0, 0], [9, 0, 1, 0]]


def filled(gae_lambda, *, discounts=(0.5, 0.5, 0.5), moments=(0, 0), counterfactual="none"):
    buffer = Rollout(ActorCriticSettings(**PAPER, network="places", counterfactual=counterfactual))
    buffer.control.moments = np.array(moments)
    features = Features(np.zeros((1, 1)), np.array([[False, True, True, True]]), np.zeros(1))
    for action, *numbers, value in zip(ACTIONS, REWARDS, discounts, COUNTERFACTUALS, VALUES, strict=True):
        step = Step(features, np.array([action]), *(np.float32([each]) for each in numbers), features)
        buffer.add(step, np.float32([[0, 0.5, 0.25, 0.25]]), np.float32([value]))
    buffer.finish(np.float32([4]), gae_lambda)
    return buffer


def test_lambda_zero_is_algorithm_two():
    # TD errors: 1 + 0.5 - 2, 0 + 1.5 - 1, 1 + 2 - 3. Terms: 2/3, 1/3, 0.
    buffer = filled(0, counterfactual="paper")
    assert buffer.advantages.ravel() == pytest.approx([-0.5 - 2 / 3, 0.5 - 1 / 3, 0])
    assert buffer.returns.ravel() == pytest.approx([1.5, 1.5, 3])


def test_the_term_comes_off_each_td_error_and_stays_out_of_the_targets():
    buffer = filled(0.5, counterfactual="paper")
    assert buffer.advantages.ravel() == pytest.approx([-7 / 6 + 0.25 / 6, 1 / 6, 0])
    assert buffer.returns.ravel() == pytest.approx([2 - 0.5 + 0.25 * 0.5, 1.5, 3])


def test_without_the_term_the_advantages_are_stable_baselines():
    starts = (1, 0, 1)
    stock = RolloutBuffer(3, *SPACES, gamma=0.5, gae_lambda=0.7)
    for action, reward, start, value in zip(ACTIONS, REWARDS, starts, VALUES, strict=True):
        stock.add(np.zeros(1), np.array([action]), reward, start, th.tensor([value]), th.zeros(1))
    stock.compute_returns_and_advantage(th.tensor([4.0]), np.array([False]))
    ours = filled(0.7, discounts=(0.5, 0, 0.5))
    np.testing.assert_allclose(ours.advantages, stock.advantages, atol=1e-6)
    np.testing.assert_allclose(ours.returns, stock.returns, atol=1e-6)


def test_each_step_has_its_own_discount():
    buffer = filled(0, discounts=(1 / 2, 1 / 8, 1 / 4))
    assert buffer.returns.ravel() == pytest.approx([1 + 1 / 2, 0 + 3 / 8, 1 + 4 / 4])


def test_new_value_units_leave_the_values_as_they_were():
    units, head, inputs = ValueUnits(), th.nn.Linear(3, 1).requires_grad_(False), th.eye(3)
    before = units.values(head(inputs))
    units.adapt(np.array([-90.0, -10.0]), head)
    assert units.mean == -5
    th.testing.assert_close(units.values(head(inputs)), before)


def test_the_all_actions_form_takes_off_the_weighted_centred_reward():
    # The policy expects 1, 1/2 and 1/4; the actions taken gave 1, 0 and 1. The weight is 1/2.
    buffer = filled(0, counterfactual="all-actions", moments=(1, 2))
    assert buffer.advantages.ravel() == pytest.approx([-0.5, 0.5 + 0.25, -0.375])
    (batch,) = buffer.minibatches(0)
    scale = 1 / buffer.advantages.std(ddof=1)
    assert batch.action_rewards[batch.actions.tolist().index(3), 1:].tolist() == pytest.approx(
        [scale / 2, 0, 0]
    )
    assert buffer.returns.ravel() == pytest.approx([1.5, 1.5, 3])


def test_the_level_of_a_steady_loss_is_its_discounted_sum():
    # A packet is lost each slot, at 0.5 a slot: steps of 1 and 2 slots lose 1 and 1.5, and all is worth -2.
    assert level_error(np.array([-1, -1.5]), np.array([0.5, 0.25])) == -2


def test_algorithm_two_is_biased_and_the_centred_term_is_not():
    rewards, policy = np.tile([1.0, 0.0], (2, 1)), np.full((2, 2), 0.5)
    scores = np.eye(2) - policy
    term = paper_term(rewards, np.arange(2), np.ones((2, 2), bool))
    assert policy[0] * term @ scores == pytest.approx([-0.125, 0.125])
    assert policy[0] @ centred_term(rewards, np.arange(2), policy) == 0


@settings(derandomize=True, max_examples=20, deadline=None)
@given(arrays(float, 8, elements=st.floats(-3, 3), unique=True), st.floats(-0.9, 0.9))
def test_the_weight_is_the_slope_of_the_advantage(terms, slope):
    control = ControlVariate()
    assert control.weight == 0
    control.observe(terms + 4, slope * (terms + 4))
    assert control.weight == pytest.approx(slope, abs=1e-9)
