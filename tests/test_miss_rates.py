"""The baselines' miss rates against separate Python implementations of the same rules."""

import numpy as np
import pytest

from playing import miss_rates, open_worlds, totals

DOWNLINK = ("fifo", "edf", "spt", "channel-edf", "good-only", "last-chance")
STREAMS = (
    ("spt", {}),
    ("spt", {"spt_split": [1.9, 4]}),
    ("spt", {"spt_split": [1.6, 4.3]}),
    ("spt", {"outage": 0}),
    ("max-weight", {}),
    ("channel-edf", {}),
)
# Percent, and half the width of a 95% interval.
# fmt: off
REFERENCE = {
    "downlink-paper": [(1.78, 0.02), (0.79, 0.01), (2.08, 0.02), (1.07, 0.01), (21.90, 0.04), (1.14, 0.01)],
    "downlink-busy": [(27.4, 0.2), (10.62, 0.09), (9.86, 0.06), (6.61, 0.04), (2.94, 0.02), (2.63, 0.02)],
    "streams-paper": [(6.37, 0.07), (23.2, 0.1), (37.2, 0.1), (0.024, 0.003), (0.138, 0.009), (0.017, 0.002)],
    "streams-busy": [(19.6, 0.1), (32.0, 0.1), (40.9, 0.1), (1.99, 0.04), (2.82, 0.05), (1.44, 0.04)],
}
# fmt: on
EPISODES = {"downlink": 600, "streams": 100}


@pytest.mark.parametrize("column", range(6))
@pytest.mark.parametrize("scenario", REFERENCE)
def test_within_three_and_a_half_standard_errors(scenario, column):
    model = scenario.partition("-")[0]
    policy, overrides = (DOWNLINK[column], {}) if model == "downlink" else STREAMS[column]
    with open_worlds(scenario, 1, overrides) as worlds:
        percents = 100 * miss_rates(totals(worlds, policy, EPISODES[model]))
    expected, half_width = REFERENCE[scenario][column]
    error = np.hypot(half_width / 1.96, percents.std(ddof=1) / np.sqrt(len(percents)))
    assert percents.mean() == pytest.approx(expected, abs=3.5 * error)
