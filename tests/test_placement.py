"""A lone world shares the agent's core only where that is faster."""

import os
from itertools import count

import gymnasium
import pytest

from ns3sched.bridge import placement

CORES = os.sched_getaffinity(0)


@pytest.mark.skipif(len(CORES) < 2, reason="there is only one core")
@pytest.mark.parametrize("seconds_when_sharing", [0.5, 2])
def test_the_faster_placement_is_kept_and_the_caller_is_left_free(monkeypatch, seconds_when_sharing):
    with gymnasium.make("ns3sched/Downlink-v0") as env:
        env.reset(seed=0)
        (simulator,) = env.unwrapped.worlds.pids
        ends = count()

        def clock():
            """Every second reading ends an exchange."""
            return next(ends) % 2 * (seconds_when_sharing if len(os.sched_getaffinity(simulator)) == 1 else 1)

        monkeypatch.setattr(placement, "perf_counter", clock)
        for _ in range(2 * placement.TurnTaking.TRIAL + 1):
            env.step(1)
            assert os.sched_getaffinity(0) == CORES
        serving = placement.threads_of(simulator)
        assert {len(os.sched_getaffinity(each)) for each in serving} == {
            1 if seconds_when_sharing < 1 else len(CORES)
        }
