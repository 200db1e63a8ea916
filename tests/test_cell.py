"""The cell's rules, on cases worked out on paper. Most hold on ns-3's LTE as they do on the fast model."""

import numpy as np
import polars as pl
import pytest

import ns3sched
from cells import SHORT, cell, dips, ends_ms, grants_of, tables_of, user
from ns3sched.agents.registry import AGENTS
from ns3sched.agents.training import train
from ns3sched.analysis.report import analyze
from ns3sched.bridge.batch import OUTCOMES
from ns3sched.models.cell.learning import masks
from playing import MS, open_worlds, scripted

both_stacks = pytest.mark.parametrize("stack", ["fast", "lte"])
# 3GPP TS 36.213, table 7.1.7.2.1-1: the largest transport block on 48 resource blocks.
BAND_BYTES = 35160 // 8


def outcomes(tables):
    return [OUTCOMES[index] for index in tables["packets"].sort("packet")["outcome"]]


@both_stacks
def test_a_packet_arrives_three_slots_after_its_grant_at_the_lowest_cqi_that_carries_it(stack):
    tables = tables_of(cell(2, user(80, gap_ms=10.5), stack=stack), "edf")
    assert tables["packets"]["arrival_ns"].to_list() == [11 * MS, 21 * MS]
    assert tables["packets"]["deadline_ns"].to_list() == [61 * MS, 71 * MS]
    assert ends_ms(tables) == [14, 24]
    assert grants_of(tables, "slot", "groups", "cqi", "bytes") == [(11, 1, 8, 93), (21, 1, 8, 93)]


@both_stacks
@pytest.mark.parametrize(("size", "slots"), [(BAND_BYTES - 15, 1), (BAND_BYTES - 14, 2), (20_000, 5)])
def test_headers_take_their_bytes(stack, size, slots):
    """Four pieces take 2 bytes each, the grant 2, and three length fields 5."""
    assert ends_ms(tables_of(cell(1, user(size), stack=stack), "edf")) == [102 + slots]


@both_stacks
def test_a_failed_grant_is_resent_and_later_ones_wait_for_it(stack, tmp_path):
    tables = tables_of(cell(3, user(1000, gap_ms=1, **dips(tmp_path, 3)), stack=stack), "edf")
    assert grants_of(tables, "slot", "transmission", "failed") == [(1, 1, 1), (2, 1, 0), (3, 1, 0), (8, 2, 0)]
    assert ends_ms(tables) == [11, 11, 11]


@both_stacks
def test_after_four_failures_the_next_grant_waits_for_the_timer(stack, tmp_path):
    keys = dips(tmp_path, 42, 49, 56, 63, snr_db=-30)
    tables = tables_of(cell(2, user(1000, gap_ms=40, **keys), stack=stack), "edf")
    assert grants_of(tables, "slot", "failed") == [(40, 1), (47, 1), (54, 1), (61, 1), (80, 0)]
    assert (outcomes(tables), ends_ms(tables)) == (["expired", "on_time"], [90, 83 + 22])


@both_stacks
def test_a_retransmission_goes_first_and_keeps_its_user_from_another_grant(stack, tmp_path):
    scenario = cell(4, user(1000, gap_ms=7, **dips(tmp_path, 9)), user(4300, gap_ms=7), stack=stack)
    grants = tables_of(scenario, "edf")["grants"].filter(slot=14).sort("link")
    assert grants.select("link", "transmission").rows() == [(0, 2), (1, 1)]
    assert grants["groups"].sum() == 16


@both_stacks
def test_a_packet_is_dropped_once_it_cannot_arrive_on_time(stack):
    tables = tables_of(cell(1, user(80, deadline_ms=10, snr_db=-10), stack=stack), "edf")
    assert (outcomes(tables), ends_ms(tables)) == (["expired"], [108])


@both_stacks
def test_the_rest_of_a_piece_is_sent_even_after_its_packet_is_given_up(stack):
    tables = tables_of(cell(2, user(5000, gap_ms=20), stack=stack), scripted(1, 6, 1, 1))
    assert (outcomes(tables), ends_ms(tables)) == (["expired", "on_time"], [21, 44])
    assert grants_of(tables, "slot", "first_packet") == [(20, 0), (40, 1), (41, 1)]


def test_reports_come_five_slots_late_and_hold_for_two(tmp_path):
    with open_worlds(cell(1, user(80, **dips(tmp_path, 105, snr_db=-30)))) as worlds:
        seen = [batch.row_counts[0] for batch in worlds.play(scripted(), 0, "test", episodes=1)]
    assert [slot for slot in range(20) if not seen[slot]] == [10, 11]


def test_the_cqi_thresholds_are_those_of_ns3():
    expected = [-4.1, -2.1, 0.3, 2.6, 4.7, 6.5, 8.0, 9.9, 11.8, 13.0, 15.0, 16.9, 18.9, 20.8, 22.1]
    snrs = [each + step for each in expected for step in (-0.06, 0.06)]
    channel = tables_of(cell(1, user(80, count=30, snr_db=snrs)), "edf")["channel"]
    assert channel["cqi"].to_list() == [(index + 1) // 2 for index in range(30)]


@pytest.mark.parametrize(
    ("scenario", "keys"),
    [
        ("cell-xr", {"users.0.weight": 3, "load": 2}),
        ("cell-xr", {"blocks": 6}),
        ("cell-5g", {"transmissions": 1}),
    ],
)
def test_counterfactual_rewards_and_masks_are_exact_under_random_play(scenario, keys):
    random, zero_slots = np.random.default_rng(0), 0
    with open_worlds(scenario, 8, SHORT | keys) as worlds:
        layout, batch = worlds.layout, worlds.start(0, "test", episodes=8)
        total = np.zeros(8)
        while (active := batch.active).any():
            assert (masks(layout, batch.observations, None) == batch.masks)[active].all()
            # Now and then an action that the mask forbids.
            actions = (random.random(batch.masks.shape) * (batch.masks + 0.3)).argmax(axis=1)
            batch = worlds.step(actions)
            assert batch.counterfactual_rewards[range(8), actions].tolist() == batch.rewards.tolist()
            total += batch.rewards
            zero_slots += (batch.elapsed_slots[active] == 0).sum()
            for world, reward in batch.finished[["world", "reward"]]:
                assert total[world] == reward < 0
    assert zero_slots > 100


@both_stacks
@pytest.mark.parametrize("policy", ["random", "airtime-slack", "pf"])
def test_no_slot_gives_more_than_the_band_or_a_user_two_grants(stack, policy):
    tables = tables_of("cell-xr", policy, SHORT | {"stack": stack, "users.0.doppler_hz": 80})
    grants, packets = tables["grants"], tables["packets"]
    assert grants.group_by("slot").agg(pl.col("groups").sum())["groups"].max() == 16
    assert not grants.select("slot", "link").is_duplicated().any()
    resent = grants.filter(pl.col("failed") > 0, pl.col("transmission") < 4)
    expected = resent.with_columns(pl.col("slot") + 7, pl.col("transmission") + 1).drop("failed")
    assert sorted(expected.rows()) == sorted(grants.filter(pl.col("transmission") > 1).drop("failed").rows())
    assert len(resent) > 10
    assert sorted(packets["packet"]) == list(range(200))
    delivered = packets.filter(pl.col("outcome") <= OUTCOMES.index("late")).sort("packet")
    assert all(each["end_ns"].is_sorted() for each in delivered.partition_by("link"))


def test_every_policy_and_stack_meets_the_same_arrivals_and_channels():
    first, *others = (
        tables_of("cell-xr", policy, SHORT | {"stack": stack})
        for policy, stack in (("edf", "fast"), ("random", "fast"), ("lte-rr", "lte"))
    )
    offered = ["packet", "link", "size_bytes", "arrival_ns", "deadline_ns"]
    for other in others:
        assert (
            other["packets"]
            .select(offered)
            .sort("packet")
            .equals(first["packets"].select(offered).sort("packet"))
        )
        assert other["channel"].head(2000).equals(first["channel"].head(2000))


def test_a_users_kind_of_channel_leaves_the_others_as_they_are(tmp_path):
    chain = {"gap_ms": 5, "size_bytes": 80, "deadline_ms": 20, "p_good_to_bad": 0.2}
    kinds = [user(80), user(80, doppler_hz=30), user(80, **dips(tmp_path, 3)), chain]
    channels = [tables_of(cell(20, kind, user(80, doppler_hz=10)), "edf")["channel"] for kind in kinds]
    assert len({tuple(each.filter(link=1)["snr_db"].head(50)) for each in channels}) == 1
    assert set(channels[-1].filter(link=0)["snr_db"].round(3)) == {5, 20}


def test_a_uniform_snr_is_drawn_for_each_user_and_episode():
    scenario = cell(1, user(80, count=4, snr_db={"uniform": [-3, 9]}))
    snrs = tables_of(scenario, "edf", episodes=5)["channel"]["snr_db"]
    assert snrs.n_unique() == 20
    assert -3 <= snrs.min() < 0 < 6 < snrs.max() <= 9


@pytest.mark.parametrize(
    ("text", "keys", "cqis"),
    [
        ("time_ms,SINR (dB)\n0,-4.5\n1,-4\n2,30\n3,12\n", {}, [0, 1, 15, 9]),
        ("Time (ms);CQI\r\n0;0\r\n1;1\r\n2;15\r\n3;9\r\n", {}, [0, 1, 15, 9]),
        ("13,12\n14,12\n14,9\n13,7\n", {"interval_ms": 1, "cqi": 2}, [12, 12, 9, 7]),
    ],
)
def test_a_recording_gives_snrs_or_cqis_and_is_kept_with_a_trace(tmp_path, text, keys, cqis):
    (tmp_path / "channel.csv").write_text(text)
    source = {"snr_trace": {"file": str(tmp_path / "channel.csv"), **keys}, "trace_start": "first"}
    ns3sched.evaluate(cell(1, user(80, **source)), "edf", episodes=1, trace=tmp_path / "trace")
    channel = tables_of(tmp_path / "trace/scenario.toml", "edf")["channel"]
    assert [channel.filter(pl.col("slot") <= slot)["cqi"][-1] for slot in range(4)] == cqis


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"blocks": 20}, "blocks: must be 6, 15"),
        ({"users.0.count": 3}, "users.0.snr_db: has 4 numbers for 3 users"),
        ({"users.0.deadline_ms": {"uniform": [5, 9]}}, "users.0.deadline_ms: must be one number"),
        ({"users.0.deadline_ms": 2}, "users.0.deadline_ms: must be at least 3"),
        ({"users.0.bad_snr_db": 2}, "users.0.bad_snr_db: stands beside doppler_hz"),
        ({"retransmit_slots": 2}, "retransmit_slots: must be above"),
        ({"stack": "nr"}, "stack: must be fast or lte"),
        ({"stack": "lte", "slot_ms": 0.5}, "slot_ms: must be 1 on ns-3's LTE"),
        ({"stack": "lte", "transmissions": 2}, "transmissions: must be 4 on ns-3's LTE"),
    ],
)
def test_a_mistake_is_refused_with_its_key(keys, message):
    with pytest.raises(ns3sched.UserError, match=message):
        open_worlds("cell-xr", 1, keys)


@both_stacks
def test_each_cause_of_a_miss(stack, tmp_path):
    def causes(name, policy, packets, *users):
        ns3sched.evaluate(cell(packets, *users), policy, episodes=1, stack=stack, trace=tmp_path / name)
        (result,) = analyze(tmp_path / name, progress=False)["results"]
        return {cause: count for cause, count in result["causes"].items() if count}

    assert causes("a", "edf", 1, user(20_000, 5)) == {"no_chance": 1}
    assert causes("b", "edf", 2, user(4000, 3, count=2)) == {"served_others": 1}
    assert causes("c", lambda observations, masks: [6], 1, user(4000)) == {"given_up": 1}
    failing = user(1000, 8, gap_ms=1, **dips(tmp_path, 3))
    assert causes("d", "edf", 3, failing) == {"block_error": 1, "wait_for_order": 1}


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_learns_the_cell(agent, tmp_path):
    scenario = cell(100, user(3000, 12, 5, count=3, snr_db=20, doppler_hz=10))
    train(scenario, agent, tmp_path, steps=20_000, progress=False, plot=False)
    learned, random = ns3sched.evaluate(scenario, [tmp_path, "random"], episodes=20)["miss_rate"]
    assert learned < 0.8 * random
