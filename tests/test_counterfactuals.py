"""Properties under any actions: counterfactual rewards agree with replays, and no packet is lost count of."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ns3sched.bridge.batch import OUTCOMES
from playing import open_worlds, totals

CROWDED = {"packets": 25, "load": 4, "users.0.buffer_packets": 2}
CASES = {
    "drop": ("downlink-busy", CROWDED),
    "drop, dead when bad": ("downlink-busy", {**CROWDED, "users.0.bad_mbps": 0, "visible_packets": 3}),
    "send, losses": ("downlink-busy", {**CROWDED, "late_packets": "send", "users.0.deadline_ms": 3}),
    "send, on-time": ("downlink-busy", {**CROWDED, "late_packets": "send", "reward": "on-time"}),
    "streams": ("streams-busy", {"packets": 8, "load": 8, "deadline_ms": 60, "size_bytes": 70}),
    "streams, one slot": ("streams-busy", {"packets": 25, "load": 40, "deadline_ms": 9, "size_bytes": 12}),
}


def replay_each_action(worlds, seed, history):
    """World a replays the history and then takes action a. Gives that step, and each world's tables."""
    batch = worlds.start(seed, "test", interventions=[None] * worlds.count, trace=True)
    for action in history:
        batch = worlds.step(np.full(worlds.count, action))
    step = batch = worlds.step(np.arange(worlds.count))
    packets = {}
    while True:
        for table, columns in batch.trace:
            if table == "packets":
                for index, world in enumerate(batch.finished["world"]):
                    rows = slice(index * worlds.layout.packets, (index + 1) * worlds.layout.packets)
                    packets[world] = {name: values[rows] for name, values in columns.items()}
        if not batch.active.any():
            return step, packets
        batch = worlds.step(np.zeros(worlds.count, int))


@pytest.mark.parametrize("case", CASES)
def test_each_counterfactual_reward_agrees_with_a_replay(case):
    source, overrides = CASES[case]
    with open_worlds(source, 1, overrides) as probe:
        layout = probe.layout
    seen = set()
    with open_worlds(source, layout.actions, overrides) as worlds:
        for seed in range(3):
            random = np.random.default_rng(seed)
            history, slot = [], None
            while True:
                step, packets = replay_each_action(worlds, seed, history)
                if slot is None:
                    slot = -(-packets[0]["arrival_ns"][0] // layout.slot_ns)
                now = slot * layout.slot_ns
                for action, fate in packets.items():
                    # The replay's reward, without the misses of packets that arrived after the decision.
                    later = (fate["arrival_ns"] > now) & (fate["outcome"] != 0)
                    later &= fate["end_ns"] <= now + step.elapsed_slots[action] * layout.slot_ns
                    if layout.model == "streams" or overrides.get("reward") == "on-time":
                        later = np.zeros(1)
                    earlier = (fate["outcome"] != 0) & (fate["end_ns"] <= now)
                    unrelated = later.sum() + (earlier.sum() if not history and later.size > 1 else 0)
                    assert (step.counterfactual_rewards[:, action] == step.rewards[action] + unrelated).all()
                seen.update(step.counterfactual_rewards[0].tolist())
                history.append(random.integers(min(layout.actions, 4) if layout.model == "downlink" else 16))
                slot += step.elapsed_slots[history[-1]]
                if step.terminated[history[-1]]:
                    break
    assert len(seen) > 1


@pytest.fixture(scope="module", params=CASES)
def worlds(request):
    source, overrides = CASES[request.param]
    with open_worlds(source, 4, overrides) as worlds:
        yield worlds


@given(seed=st.integers(0, 2**64 - 1), pattern=st.lists(st.integers(0, 15), min_size=1, max_size=12))
def test_offered_packets_are_the_sum_of_the_outcomes_under_any_actions(worlds, seed, pattern):
    batch = worlds.start(seed, "train", episodes=4)
    rewards, finished, steps = np.zeros(4), [], 0
    while batch.active.any():
        batch = worlds.step(np.resize(np.roll(pattern, steps), 4) % worlds.layout.actions)
        rewards += batch.rewards
        finished.extend(batch.finished)
        steps += 1
    assert len(finished) == 4
    on_time_reward = worlds.layout.constants.get("on_time_reward", 0)
    for row in finished:
        assert row["offered"] == worlds.layout.packets == sum(row[outcome] for outcome in OUTCOMES)
        assert rewards[row["world"]] == row["on_time"] - (0 if on_time_reward else row["offered"])


@pytest.mark.parametrize("scenario", ["downlink-paper", "downlink-busy"])
def test_an_agent_that_only_waits_finishes(scenario):
    with open_worlds(scenario, 2, {"packets": 100}) as worlds:
        rows = totals(worlds, lambda observations, masks: np.zeros(len(masks), int), 2)
    assert (rows["expired"] + rows["overflow"]).tolist() == [100, 100]
