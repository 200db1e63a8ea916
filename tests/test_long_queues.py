"""A long queue is indexed, and a baseline must choose from it as it would by reading all of it."""

import numpy as np
import pytest

from playing import open_worlds, totals

OVERLOAD = {
    "packets": 1500,
    "load": 30,
    "visible_packets": 1500,
    "users.0.buffer_packets": 1000,
    "users.0.deadline_ms": {"uniform": [5, 900]},
}
KEYS = {
    "edf": lambda field: 0,
    "fifo": lambda field: -field("age"),
    "spt": lambda field: field("airtime"),
    "channel-edf": lambda field: -field("good"),
    "good-only": lambda field: np.where(field("good"), 0, np.inf),
}


@pytest.mark.parametrize("baseline", KEYS)
def test_a_baseline_chooses_what_a_scan_of_the_queue_would(baseline):
    longest = 0

    def scan(observations, masks):
        nonlocal longest
        longest = max(longest, worlds.layout.field(observations, "queued").max())
        allowed = worlds.layout.field(observations, "present" if baseline == "fifo" else "feasible")
        keys = np.where(allowed, KEYS[baseline](lambda name: worlds.layout.field(observations, name)), np.inf)
        return np.where(np.isfinite(keys).any(axis=1), keys.argmin(axis=1) + 1, 0)

    with open_worlds("downlink-busy", 1, OVERLOAD) as worlds:
        np.testing.assert_array_equal(totals(worlds, scan, 1), totals(worlds, baseline, 1))
    assert longest > 1000
