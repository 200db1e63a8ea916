"""What an episode draws: phases, held-out records, and channels that leave each other alone."""

import numpy as np
import pytest
from scipy import stats

from ns3sched import UserError
from playing import MS, open_worlds, rows_of, steady_user, trace


def downlink(*users, **keys):
    return {"model": "downlink", "packets": 40, "users": list(users), **keys}


def first_arrivals(phase):
    user = {key: value for key, value in steady_user(4, 100, 5, count=4).items() if key != "phase"}
    with open_worlds(downlink(user | phase, packets=4)) as worlds:
        return trace(worlds, "edf", 200)["packets"]["arrival_ns"]


def test_a_constant_gap_begins_anywhere_in_it_unless_it_is_aligned():
    arrivals = first_arrivals({})
    assert len(set(arrivals)) > 790
    assert np.histogram(arrivals, 4, (0, 4 * MS))[0] == pytest.approx([200] * 4, abs=45)
    assert set(first_arrivals({"phase": "aligned"})) == {4 * MS}


@pytest.fixture
def rates(tmp_path):
    path = tmp_path / "rates.csv"
    path.write_text("time_s,rate_mbps\n" + "".join(f"{i / 500},{1 + i}\n" for i in range(8)))
    return str(path)


def test_a_rate_trace_leaves_the_later_users_channels_alone(rates):
    user = {"rate_pps": 200, "size_bytes": 500, "deadline_ms": 10}

    def last_channel(first, **keys):
        with open_worlds(downlink(user | first, user, **keys)) as worlds:
            rows = rows_of(trace(worlds, "edf")["channel"], "link", "slot", "good")
        return [row for row in rows if row[0] == 1][:15]

    assert last_channel({"rate_trace": rates}) == last_channel({})
    assert last_channel({"rate_trace": rates}, format=1) != last_channel({})


@pytest.mark.parametrize(
    ("keys", "train", "test"),
    [
        ({}, range(1, 5), range(5, 9)),
        ({"held_out": 0.25}, range(1, 7), range(7, 9)),
        ({"held_out": 0}, range(1, 9), range(1, 9)),
        ({"trace_start": "first"}, range(1, 9), range(1, 9)),
    ],
)
def test_each_pool_plays_its_own_part_of_a_rate_trace(rates, keys, train, test):
    user = {"rate_pps": 200, "size_bytes": 500, "deadline_ms": 10, "rate_trace": rates, **keys}
    with open_worlds(downlink(user)) as worlds:
        for pool, expected in (("train", train), ("test", test)):
            tables = [
                each for batch in worlds.play("edf", 0, pool, episodes=5, trace=True) for each in batch.trace
            ]
            seen = {rate for name, columns in tables if name == "channel" for rate in columns["rate_bps"]}
            assert seen == {10**6 * mbps for mbps in expected}


def test_a_trace_of_a_nearly_idle_link_holds_only_its_busy_slots():
    with open_worlds("downlink-busy", 1, {"load": 1e-6, "packets": 10}) as worlds:
        tables = trace(worlds, "edf")
    assert tables["packets"]["end_ns"].max() > 10**6 * MS
    assert len(tables["channel"]["slot"]) < 1000


def test_a_trace_of_millions_of_slots_in_one_send_is_refused_with_its_limit():
    user = {"gap_ms": 1, "size_bytes": 10**6, "deadline_ms": 10**6}
    with (
        open_worlds(downlink(user, slot_ms=1e-5, packets=2)) as worlds,
        pytest.raises(UserError, match="at most 4194304 channel rows"),
    ):
        trace(worlds, "edf")


@pytest.mark.parametrize("limits", [{}, {"low": 600, "high": 1500}])
def test_a_lognormal_has_its_mean_before_the_limits_and_is_held_within_them(limits):
    user = steady_user(10, {"lognormal": {"mean": 1000, "sigma": 0.5, **limits}}, 5)
    with open_worlds(downlink(user, packets=20_000)) as worlds:
        sizes, stated = (
            trace(worlds, "edf")["packets"]["size_bytes"],
            worlds.layout.constants["mean_size_bytes"],
        )
    shares = (np.arange(100_000) + 0.5) / 100_000
    expected = stats.lognorm(0.5, scale=1000 * np.exp(-0.125)).ppf(shares).clip(*limits.values() or (0, None))
    assert stats.ks_2samp(sizes, expected.round()).statistic < 0.012
    assert stated[0] == pytest.approx(expected.mean(), rel=1e-4)
