"""The streams' rules, on cases worked out on paper."""

import numpy as np
import pytest
from scipy.special import j0

from playing import MS, fates, open_worlds, play_once, rows_of, scripted, totals, trace


def streams(packets, gap_ms, size_bytes, deadline_ms, **keys):
    """No outage, and 10 ms slots of 100 bits for each bit/s/Hz. Splits: (0, 3) (1, 2) (2, 1) (3, 0)."""
    channel = {"slot_ms": 10, "streams": 2, "bandwidth_khz": 10, "rates": [1, 2], "outage": 0}
    traffic = {"gap_ms": gap_ms, "size_bytes": size_bytes, "deadline_ms": deadline_ms}
    return {"model": "streams", "packets": packets, **channel, **traffic, **keys}


def constants(scenario, **overrides):
    with open_worlds(scenario, overrides=overrides) as worlds:
        return worlds.layout.constants


def test_the_papers_three_rates_give_its_eight_splits():
    paper = constants("streams-paper")
    firsts = [0, 1.6, 1.9, 2.4, 3.5, 4, 4.3, 5.9]
    assert paper["split_rates"].tolist() == [list(pair) for pair in zip(firsts, firsts[::-1], strict=True)]
    assert paper["split_bits"][:, 0].tolist() == [0, 144, 171, 216, 315, 360, 387, 531]
    assert paper["deadline_slots"] == 55
    assert paper["spt_split"] == 3


def test_splits_are_equal_in_exact_decimals_and_bits_round_halves_up():
    table = constants(streams(1, 1, 1, 10, rates=[0.1, 0.2, 0.3], bandwidth_khz=1.5))
    assert table["split_rates"][:, 0].tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert table["split_bits"][:, 0].tolist() == [0, 2, 3, 5, 6, 8, 9]
    assert table["spt_split"] == 3


def test_service_crosses_packet_borders_and_ends_with_its_slot():
    # Two packets of 400 bits, drawn at 4 and 8 ms, join queue 0 in slot 1, and it serves 300 bits a slot.
    tables = play_once(streams(2, 4, 50, 100), scripted(3, 3, 3))
    assert rows_of(tables["packets"], "arrival_ns", "deadline_ns") == [(10 * MS, 110 * MS)] * 2
    assert fates(tables) == [(0, 10 * MS, 30 * MS, "on_time"), (0, 20 * MS, 40 * MS, "on_time")]
    assert rows_of(tables["decisions"], "slot", "packet") == [(1, 0), (2, -1), (3, -1)]


@pytest.mark.parametrize(
    ("deadline_ms", "end_ms", "outcome"), [(30, 40, "on_time"), (29.999999, 30, "expired")]
)
def test_a_packet_has_the_slots_that_end_by_its_deadline(deadline_ms, end_ms, outcome):
    tables = play_once(streams(1, 10, 75, deadline_ms), scripted(4 + 1, 1, 1))
    assert fates(tables) == [(1, 10 * MS, end_ms * MS, outcome)]


def test_an_unserved_packet_expires_after_55_slots():
    with open_worlds("streams-paper", overrides={"packets": 1}) as worlds:
        tables = trace(worlds, scripted())
    assert (tables["packets"]["end_ns"] - tables["packets"]["arrival_ns"]).tolist() == [55 * 9 * MS]
    assert tables["decisions"]["reward"].tolist() == [0] * 54 + [-1]


def test_spt_routes_by_time_to_finish_and_breaks_ties_downwards():
    # 400 bits a packet, at 100 and 200 bits a slot: 4 against 2 slots, 4 against 3, and 4 against 4.
    assert [fate[0] for fate in fates(play_once(streams(3, 10, 50, 500), "spt"))] == [1, 1, 0]
    only_second = streams(3, 10, 50, 500, spt_split=[0, 3])
    assert [fate[0] for fate in fates(play_once(only_second, "spt"))] == [1, 1, 1]


@pytest.mark.parametrize(("policy", "actions"), [("max-weight", [3, 4 + 0]), ("channel-edf", [3, 4 + 3])])
def test_adaptive_baselines_serve_the_longest_or_the_most_urgent(policy, actions):
    # In slot 2 queue 0 holds 500 older bits, and queue 1 gets 800.
    assert play_once(streams(2, 10, 100, 500), policy)["decisions"]["action"][:2].tolist() == actions


def test_a_stream_serves_exactly_when_its_gain_reaches_the_outage_threshold():
    scenario = streams(400, 10, 1, 10, streams=1, outage=0.1)
    tables = play_once(scenario, "spt")
    gains = tables["channel"]["gain"][tables["packets"]["arrival_ns"] // (10 * MS)]
    served = gains >= -np.log(0.9) * (2**3 - 1) / (2**1 - 1)
    assert 150 < served.sum() < 230  # 400 * 0.9 ** 7 = 191
    assert np.array_equal(tables["packets"]["outcome"] == 0, served)


def test_traced_clarke_gains_have_the_autocovariance_j0_squared():
    overrides = {"fading": "clarke", "doppler_hz": 10, "packets": 40}
    with open_worlds("streams-paper", overrides=overrides) as worlds:
        channel = trace(worlds, "spt", episodes=60)["channel"]
    gains = channel["gain"][channel["slot"] < 440].reshape(60, 440, 2)
    assert gains.mean() == pytest.approx(1, abs=0.03)
    for lag in (1, 2, 4, 7):
        correlation = np.corrcoef(gains[:, :-lag].ravel(), gains[:, lag:].ravel())[0, 1]
        assert correlation == pytest.approx(j0(2 * np.pi * 10 * 0.009 * lag) ** 2, abs=0.05)
    assert abs(np.corrcoef(gains[..., 0].ravel(), gains[..., 1].ravel())[0, 1]) < 0.03


def test_without_an_arrival_the_mask_allows_queue_0_only():
    with open_worlds(streams(1, 10, 100, 50)) as worlds:
        first = worlds.start(0, "test")
        second = worlds.step([4 + 1])
        field = worlds.layout.field
    assert first.masks[0].all()
    assert second.masks[0].tolist() == [True] * 4 + [False] * 4
    assert field(first.observations[0], "arrival_kibit") * 1024 == 800
    assert (field(second.observations[0], "backlog_kibit") * 1024).tolist() == [0, 600]
    assert field(second.observations[0], "life_0") == pytest.approx([0, 4 / 5])
    assert field(second.observations[0], "needed_rate").tolist() == [0, 1.5]
    assert field(second.observations[0], "max_rate").tolist() == [3, 3]


@pytest.mark.parametrize("overrides", [{}, {"streams": 3, "spt_split": [0, 1.9, 4]}])
def test_spt_over_observations_is_the_simulators(overrides):
    with open_worlds("streams-busy", 8, {"packets": 100, **overrides}) as worlds:
        layout = worlds.layout
        split = int(layout.constants["spt_split"])

        def spt(observations, masks):
            arriving = layout.field(observations, "arrival_kibit")
            work = layout.field(observations, "backlog_kibit").astype(float) + arriving[:, None]
            with np.errstate(divide="ignore", invalid="ignore"):
                queues = (work / layout.constants["split_bits"][split]).argmin(axis=1)
            return np.where(arriving > 0, queues, 0) * len(layout.constants["split_bits"]) + split

        assert np.array_equal(totals(worlds, spt, 8), totals(worlds, "spt", 8))
