"""The downlink's rules, on cases worked out on paper."""

import numpy as np
import pytest

from playing import MS, fates, open_worlds, play_once, rows_of, scripted, steady_user, totals, trace


def downlink(packets, *users, **keys):
    return {"model": "downlink", "packets": packets, "users": list(users), **keys}


def test_airtime_rounds_up_and_the_link_is_free_at_the_next_slot():
    # 8,000 bits at 3 Mbit/s take 2,666,666.7 ns. Arrivals at 0.4 and 0.8 ms wait for slots 1 and 4.
    tables = play_once(downlink(2, steady_user(0.4, 1000, 10, mbps=3)), "edf")
    assert rows_of(tables["packets"], "arrival_ns", "deadline_ns") == [
        (400_000, 10_400_000),
        (800_000, 10_800_000),
    ]
    assert fates(tables) == [(0, MS, 3_666_667, "on_time"), (0, 4 * MS, 6_666_667, "on_time")]
    assert rows_of(tables["decisions"], "slot", "action", "packet", "reward") == [(1, 1, 0, 0), (4, 1, 1, 0)]


@pytest.mark.parametrize(("deadline_ms", "outcome"), [(2, "on_time"), (1.999999, "late")])
def test_one_nanosecond_parts_on_time_from_late(deadline_ms, outcome):
    tables = play_once(downlink(1, steady_user(1, 2000, deadline_ms)), "fifo")
    assert fates(tables) == [(0, MS, 3 * MS, outcome)]


def test_sizes_and_times_round_halves_up_and_load_divides_gaps():
    tables = play_once(downlink(2, steady_user(0.000005, 100.5, 2.0000005), load=2), "edf")
    assert rows_of(tables["packets"], "arrival_ns", "deadline_ns", "size_bytes") == [
        (3, 2_000_004, 101),
        (6, 2_000_007, 101),
    ]


def test_simultaneous_arrivals_go_by_user_and_precede_the_decision():
    # User 1's packet for 2 ms is drawn after user 0's, and the reverse at 4 ms. Five packets end the offer.
    tables = play_once(downlink(5, steady_user(2, 1, 9), steady_user(1, 1, 1)), "edf")
    assert rows_of(tables["packets"], "link", "arrival_ns") == [
        (1, MS),
        (0, 2 * MS),
        (1, 2 * MS),
        (1, 3 * MS),
        (0, 4 * MS),
    ]
    assert rows_of(tables["decisions"], "slot", "packet") == [(1, 0), (2, 2), (3, 3), (4, 1), (5, 4)]


def test_an_expiry_frees_its_place_for_an_arrival_at_that_instant():
    tables = play_once(downlink(3, steady_user(1, 100, 2, buffer_packets=1)), scripted())
    assert fates(tables) == [
        (0, -1, 3 * MS, "expired"),
        (0, -1, 2 * MS, "overflow"),
        (0, -1, 5 * MS, "expired"),
    ]
    assert rows_of(tables["decisions"], "slot", "reward") == [(1, -1), (2, -1), (3, 0), (4, -1)]


def test_the_packet_on_the_air_takes_no_buffer_space():
    tables = play_once(downlink(3, steady_user(1, 5000, 20, buffer_packets=1)), "edf")
    assert fates(tables) == [
        (0, MS, 6 * MS, "on_time"),
        (0, 6 * MS, 11 * MS, "on_time"),
        (0, -1, 3 * MS, "overflow"),
    ]


def test_one_long_urgent_packet_costs_edf_two_short_ones():
    scenario = downlink(3, steady_user(1, 3000, 3), steady_user(1, 1000, 3.5, count=2))
    assert [fate[3] for fate in fates(play_once(scenario, "edf"))] == ["on_time", "expired", "expired"]
    assert [fate[3] for fate in fates(play_once(scenario, "spt"))] == ["expired", "on_time", "on_time"]


def test_under_send_a_baseline_sends_a_hopeless_packet_once_its_deadline_is_reached():
    scenario = downlink(2, steady_user(10, 3000, 2), late_packets="send", reward="on-time")
    tables = play_once(scenario, "edf")
    # The second is still queued at the episode's latest deadline, which is its own.
    assert fates(tables) == [(0, 12 * MS, 15 * MS, "late"), (0, -1, 22 * MS, "expired")]
    assert rows_of(tables["decisions"], "slot", "action") == [(10, 0), (11, 0), (12, 1), (20, 0), (21, 0)]


def test_under_send_waiting_ends_at_the_latest_deadline():
    tables = play_once(
        downlink(2, steady_user(1, 10, 7.5), steady_user(1, 10, 2), late_packets="send"), scripted()
    )
    assert fates(tables) == [(0, -1, 8_500_000, "expired"), (1, -1, 8_500_000, "expired")]


def test_an_empty_place_and_a_rate_of_zero_both_wait():
    dead = steady_user(1, 100, 3, p_good_to_bad=1, p_bad_to_good=0)
    tables = play_once(downlink(1, dead), scripted(5, 1, 1))
    assert rows_of(tables["decisions"], "slot", "action", "packet") == [(1, 5, -1), (2, 1, -1), (3, 1, -1)]
    assert rows_of(tables["channel"], "slot", "rate_bps", "good") == [(0, 0, 0)]


@pytest.mark.parametrize("policy", ["edf", scripted(3)], ids=["baseline", "agent"])
def test_an_episode_without_decisions_gets_one(policy):
    tables = play_once(downlink(2, steady_user(1.1, 10, 0.5)), policy)
    assert [fate[2:] for fate in fates(tables)] == [(1_600_000, "expired"), (2_700_000, "expired")]
    assert rows_of(tables["decisions"], "packet", "reward") == [(-1, -2)]


def test_last_chance_takes_a_bad_link_only_with_little_to_spare():
    # 5 ms of airtime from 1 ms, and a deadline at 10 ms: 4, 3 and then 2 slots to spare.
    bad = steady_user(1, 1250, 9, bad_mbps=2, p_good_to_bad=1, p_bad_to_good=0)
    starts = {
        policy: fates(play_once(downlink(1, bad), policy))[0][1]
        for policy in (
            "last-chance",
            "last-chance[SpareSlots=4]",
            "last-chance[MaxAirtimeSlots=4.9]",
            "good-only",
            "channel-edf",
        )
    }
    assert list(starts.values()) == [3 * MS, 2 * MS, -1, -1, MS]


def test_a_rate_trace_is_read_at_slot_starts_and_is_good_from_its_average(tmp_path):
    # 8 for 1.5 ms, 2 for 2.5 ms and 5 for one mean gap, 2 ms: an average of 4.5, and a loop of 6 ms.
    (tmp_path / "rates.csv").write_text("time_s,rate_mbps\n0,8\n0.0015,2\n0.004,5\n")
    user = {"gap_ms": 3, "size_bytes": 1000, "deadline_ms": 9, "trace_start": "first"}
    tables = play_once(downlink(2, {**user, "rate_trace": str(tmp_path / "rates.csv")}), "edf")
    changes = rows_of(tables["channel"], "slot", "rate_bps", "good")
    assert changes[:4] == [(0, 8_000_000, 1), (2, 2_000_000, 0), (4, 5_000_000, 1), (6, 8_000_000, 1)]
    assert fates(tables) == [(0, 3 * MS, 7 * MS, "on_time"), (0, 7 * MS, 8 * MS, "on_time")]


def test_the_observation_names_what_was_worked_out():
    scenario = downlink(
        3, steady_user(1.5, 3000, 3), steady_user(1.25, 500, 9, buffer_packets=4), visible_packets=3
    )
    with open_worlds(scenario) as worlds:
        batch = worlds.start(0, "test")
        layout = worlds.layout
    seen = {
        field.name: layout.field(batch.observations[0], field.name).tolist() for field in layout.row_fields
    }
    assert seen == {
        "present": [1, 1, 0],
        "user": [0, 1, 0],
        "feasible": [0, 1, 0],
        "good": [1, 1, 0],
        "time_left": [2.5, 8.25, 0],
        "airtime": [3, 0.5, 0],
        "good_airtime": [3, 0.5, 0],
        "age": [0.5, 0.75, 0],
        "size_kb": [3, 0.5, 0],
        "buffer_free": [9, 3, 0],
    }
    assert layout.header(batch.observations[0]) == pytest.approx([0.002, 2, 2 / 3])
    assert batch.masks[0].tolist() == [True, False, True, False]


def test_traced_channels_have_gilbert_elliott_occupancy_and_bursts():
    with open_worlds("downlink-busy", overrides={"packets": 20_000}) as worlds:
        channel = trace(worlds, "edf")["channel"]
    for link in range(4):
        rows = channel["link"] == link
        bursts, good = np.diff(channel["slot"][rows]), channel["good"][rows][:-1] == 1
        assert bursts[good].mean() == pytest.approx(1 / 0.2, rel=0.05)
        assert bursts[~good].mean() == pytest.approx(1 / 0.3, rel=0.05)
        assert bursts[good].sum() / bursts.sum() == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("scenario", ["downlink-busy", "downlink-paper"])
def test_edf_over_observations_is_the_simulators(scenario):
    with open_worlds(scenario, 8) as worlds:

        def edf(observations, masks):
            feasible = worlds.layout.field(observations, "feasible") == 1
            overdue = masks[:, 1:] & (worlds.layout.field(observations, "time_left") <= 0)
            choices = np.where(feasible.any(axis=1, keepdims=True), feasible, overdue)
            return np.where(choices.any(axis=1), choices.argmax(axis=1) + 1, 0)

        assert np.array_equal(totals(worlds, edf, 8), totals(worlds, "edf", 8))
