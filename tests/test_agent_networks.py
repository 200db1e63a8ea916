"""The features and networks, on observations from the simulator."""

import itertools

import numpy as np
import pytest
import torch as th
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from ns3sched.agents.features import Features
from ns3sched.agents.network import FORBIDDEN
from ns3sched.agents.trained import build_network, network_class
from ns3sched.bridge.worlds import Worlds
from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario

SEND = {"late_packets": "send"}
SCENARIOS = {
    "overload": ("downlink-busy", {"load": 4, "users.0.buffer_packets": 3}),
    "dead links": ("downlink-busy", {"users.0.bad_mbps": 0, "visible_packets": 2, **SEND}),
    "bad is faster": ("downlink-busy", {"users.0.bad_mbps": 30, "users.0.p_bad_to_good": 1}),
    "on-time": ("downlink-busy", {"reward": "on-time", "load": 2, **SEND}),
    "streams": ("streams-busy", {"load": 3, "deadline_ms": 90}),
    "three streams": ("streams-busy", {"streams": 3, "outage": 0, "load": 20, "spt_split": [1.6, 1.9, 2.4]}),
}


def played(name, overrides, worlds=8):
    """The layout and every batch of a few short episodes under random actions, masked or not."""
    random = np.random.default_rng(0)
    with Worlds(load_scenario(name, {"packets": 40, **overrides}), worlds) as simulator:
        batches = [simulator.start(0, "train", episodes=worlds)]
        while batches[-1].active.any():
            choices = 3 if simulator.layout.model == "downlink" else simulator.layout.actions
            batches.append(simulator.step(random.integers(choices, size=worlds)))
        return simulator.layout, batches


def built(name, layout):
    return build_network(network_class(name, layout.model), layout, 8)


def scrambled(name, layout):
    th.manual_seed(0)
    network = built(name, layout)
    for parameter in network.parameters():
        th.nn.init.normal_(parameter, std=0.4)
    return network.requires_grad_(False)


@pytest.fixture(scope="module", params=SCENARIOS)
def episodes(request):
    layout, batches = played(*SCENARIOS[request.param])
    return scrambled("shared-actor", layout), batches


def test_features_are_bounded_and_allow_what_the_simulator_does(episodes):
    network, batches = episodes
    features = network.features_of(np.concatenate([batch.observations[batch.active] for batch in batches]))
    masks = np.concatenate([batch.masks[batch.active] for batch in batches])
    assert np.array_equal(features.allowed, masks)
    assert np.isfinite(features.summary).all()
    assert features.rows is None or abs(features.rows).max() < 8
    scores, _ = network(features)
    assert np.array_equal(scores.numpy() == FORBIDDEN, ~masks[:, : scores.shape[1]])
    assert not masks[:, scores.shape[1] :].any()


def test_a_decision_is_scored_alike_in_any_batch(episodes):
    network, batches = episodes
    stored = Features.concatenate([network.encode(batch) for batch in batches[:20]])
    observations = np.concatenate([batch.observations for batch in batches[:20]])
    chosen = np.random.default_rng(0).permutation(len(stored))[:10]
    for together, decision in zip(zip(*network(stored.take(chosen)), strict=True), chosen, strict=True):
        scores, values = network(network.features_of(observations[[decision]]))
        alone = functional.pad(scores[0], (0, len(together[0]) - scores.shape[1]), value=FORBIDDEN)
        th.testing.assert_close((alone, values[0]), together, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", ["overload", "on-time"])
def test_with_the_outlook_either_reward_counts_each_miss_once(name):
    layout, batches = played(*SCENARIOS[name], worlds=1)
    network = built("shared", layout)
    outlooks = [network.encode(batch).outlook[0] for batch in batches[:-1]]
    shaped = np.diff([*outlooks, 0]) + [batch.rewards[0] for batch in batches[1:]]
    (episode,) = batches[-1].finished
    lost_before_the_first_decision = 40 * (name == "on-time") - outlooks[0]
    assert shaped.max() == 0
    assert lost_before_the_first_decision - shaped.sum() == 40 - episode["on_time"] > 0


def test_the_paper_state_lists_places_user_by_user_and_each_action_keeps_its_place():
    layout, _ = played("downlink-paper", {"users.0.buffer_packets": 2})
    observation = np.zeros((1, layout.size), np.float32)
    layout.field(observation, "present")[0, :3] = 1
    layout.field(observation, "time_s")[:] = 0.5
    by_deadline = {
        "user": [1, 0, 1],
        "age": [0, 1, 2],
        "time_left": [-4, 2.5, 3],
        "airtime": [0.2, 1.5, 1],
        "good": [1, 0, 1],
    }
    for name, values in by_deadline.items():
        layout.field(observation, name)[0, :3] = values
    network = scrambled("places", layout)
    features = network.features_of(observation)
    state = [2.5, 2, 0.5, 0, *[0] * 4, 3, 1, 0.5, 1, 0, 1, 0.5, 1]
    assert features.summary[0, :16].tolist() == state
    scores = network(features)[0][0]
    assert scores[0] == FORBIDDEN
    first, second, last = network.actor.values()
    th.testing.assert_close(scores[1:], last(second(first(th.tensor(state)).tanh()).tanh())[[3, 0, 2, 1]])


@pytest.mark.parametrize(
    ("scenario", "name", "activation"),
    [
        ("downlink-paper", "places", th.tanh),
        ("downlink-paper", "relu-places", th.relu),
        ("streams-paper", "sharma-scaled", functional.leaky_relu),
    ],
)
def test_the_papers_networks_have_torchs_outputs_and_gradient(scenario, name, activation):
    def through(layers, signal):
        for layer in layers:
            signal = activation(layer(signal))
        return signal

    layout, batches = played(scenario, {"load": 3})
    network = scrambled(name, layout).requires_grad_(True)
    features = network.encode(batches[5])
    summary = th.from_numpy(features.summary)
    if scenario == "streams-paper":
        hidden = through(network.layers[:-1], summary)
        scores, values = network.layers[-1](hidden), network.value_head(hidden.detach())
    else:
        (*hidden, last), state = network.actor.values(), summary[:, :80]
        scores = last(through(hidden, state)).gather(1, summary[:, 80:].long())
        values = network.value_head(through(network.critic.values(), state))
    ours = network.differentiable(features)
    th.testing.assert_close(th.from_numpy(ours.scores[:, 1:]), scores[:, 1:])
    slopes = (th.randn(scores.shape) * th.from_numpy(features.allowed)).numpy(), th.randn(8).numpy()
    ours.backward(*slopes)
    by_hand = network.packed.gradient.clone()
    network.packed.differentiate((scores, values[:, 0]), slopes)
    th.testing.assert_close(by_hand, network.packed.gradient, atol=1e-4, rtol=1e-4)


def test_sharmas_hidden_layers_start_as_a_linear_map():
    layout, _ = played("streams-paper", {})
    layers = build_network(network_class("sharma-scaled", "streams"), layout, 26).layers[:-1]
    first, second = signal = th.randn(2, 5, generator=th.Generator().manual_seed(0))
    signal = th.stack((first, second, first + second))
    for layer in layers:
        signal = functional.leaky_relu(before := layer(signal))
    assert before.abs().max() > 0.1
    th.testing.assert_close(before[0] + before[1], before[2])


def test_the_paper_network_needs_every_place_visible():
    layout, _ = played("downlink-paper", {"visible_packets": 5})
    with pytest.raises(UserError, match="set visible_packets to 20"):
        built("places", layout)


def test_a_split_is_scored_by_the_bits_that_the_simulator_then_serves():
    scenario = load_scenario("streams-busy", {"load": 3, "deadline_ms": 5000})
    with Worlds(scenario, 16) as worlds:
        layout = worlds.layout
        network = scrambled("shared", layout)
        network.stream_head.weight.zero_()
        network.stream_head.bias.copy_(th.tensor([0.0, 1.0]))
        share_kibit = layout.constants["split_bits"][0].sum() / layout.links / 1024
        before = worlds.start(0, "train").observations
        for step in range(40):
            features = network.features_of(before)
            actions = (np.arange(16) + step) % features.allowed.sum(axis=1)
            after = worlds.step(actions).observations
            drained = (layout.field(before, "backlog_kibit") - layout.field(after, "backlog_kibit")).sum(
                axis=1
            )
            served = (drained + layout.field(before, "arrival_kibit")) / share_kibit
            np.testing.assert_allclose(network(features)[0][np.arange(16), actions], served, atol=0.01)
            before = after


def test_swapping_streams_leaves_the_value_and_permutes_the_scores():
    layout, batches = played(*SCENARIOS["three streams"])
    network, observations = scrambled("shared-actor", layout), batches[3].observations
    scores, values = network.assess(network.features_of(observations))
    for order in itertools.permutations(range(3)):
        swapped = observations.copy()
        layout.table(swapped)[:] = layout.table(observations)[:, order]
        other_scores, other_values = network.assess(network.features_of(swapped))
        th.testing.assert_close(other_values, values, rtol=1e-3, atol=1e-3)
        th.testing.assert_close(other_scores.sort().values, scores.sort().values, rtol=1e-3, atol=1e-2)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=8), st.data())
def test_taking_decisions_takes_their_own_rows(counts, data):
    numbers = np.arange(len(counts))
    features = Features(numbers, numbers, numbers, numbers.repeat(counts), np.array(counts))
    chosen = np.array(data.draw(st.lists(st.sampled_from(numbers.tolist()), min_size=1)))
    assert features.take(chosen).rows.tolist() == [number for number in chosen for _ in range(counts[number])]
