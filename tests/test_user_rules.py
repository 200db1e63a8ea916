"""The rules that rank users, on cases worked out on paper, and tuning a rule's attributes."""

import pytest

import ns3sched
from ns3sched.bridge.worlds import Worlds
from ns3sched.cli import main
from playing import MS, play_once, steady_user


def order_served(policy, users, packets):
    """The users in the order of their sends."""
    sent = play_once({"model": "downlink", "packets": packets, "users": users}, policy)["packets"]
    return [link for start, link in sorted(zip(sent["start_ns"], sent["link"], strict=True)) if start >= 0]


def saturated(mbps, deadline_ms=1000, **keys):
    """A packet in every slot, which takes that whole slot."""
    return steady_user(1, 125 * mbps, deadline_ms, mbps, buffer_packets=100, **keys)


def test_round_robin_takes_turns_whatever_the_deadlines():
    users = [saturated(8, 900), saturated(8, 50), saturated(8, 300)]
    assert order_served("round-robin", users, 9) == [0, 1, 2] * 3
    assert order_served("edf", users, 9) == [1] * 3 + [2] * 3 + [0] * 3


def test_priority_goes_by_weight_and_then_by_deadline():
    users = [saturated(8, 50), saturated(8, 900, weight=2), saturated(8, 300, weight=2)]
    assert order_served("priority", users, 6) == [2, 2, 1, 1, 0, 0]


def test_pf_sets_the_rate_against_the_average_served():
    # Both have packets of 1,000 bytes and one slot; user 1's link is twice as fast. With u = 0.01 x 8 Mbit/s:
    # slot  R0/u   R1/u   8/R0 : 16/R1
    #  1    0      0      the faster, user 1
    #  2    0      1      user 0
    #  3    1      0.99   8 : 16.2, user 1
    #  4    0.99   1.98   8.0808 : 8.0804, user 0
    #  5    1.98   1.96   4.04 : 8.16, user 1
    #  6    1.96   2.94   4.08 : 5.44, user 1
    #  7    1.94   3.91   4.12 : 4.09, user 0
    users = [steady_user(1, 1000, 900, mbps, buffer_packets=100) for mbps in (8, 16)]
    assert order_served("pf", users, 40)[:7] == [1, 0, 1, 0, 1, 1, 0]


def test_pf_spreads_a_long_send_over_its_slots():
    # User 0 sends for two slots, which leaves R0 = 0.0199 r. User 1 has 0.01 r after one send and 0.0199 r
    # after two, by when R0 has fallen to 0.0195 r.
    users = [steady_user(1, size, 900, buffer_packets=100) for size in (2000, 1000)]
    assert order_served("pf", users, 40)[:6] == [0, 1, 1, 0, 1, 1]


def first_of_two(policy, waits, first, second):
    """Whom a rule serves when a third user frees the link at 100 ms. Neither has been served before."""
    blocker = steady_user(80, 20_000, 1000)
    users = [steady_user(100 - wait, 100, **keys) for wait, keys in zip(waits, (first, second), strict=True)]
    sent = play_once({"model": "downlink", "packets": 3, "users": [*users, blocker]}, policy)["packets"]
    return int(sent["link"][sent["start_ns"] == 100 * MS][0])


@pytest.mark.parametrize(
    ("policy", "first", "second", "served"),
    [
        # aW is 2 x 10/50 = 0.4 for user 0. For user 1 it is 2 x 5/20 = 0.5, or with 30 ms 0.33.
        ("m-lwdf", {"deadline_ms": 50}, {"deadline_ms": 20}, 1),
        ("m-lwdf", {"deadline_ms": 50}, {"deadline_ms": 30}, 0),
        # Three nines make the first 0.6.
        ("m-lwdf", {"deadline_ms": 50, "target": 0.999}, {"deadline_ms": 20}, 0),
        # A rate of 1.24 or 1.26 times the other's, against 0.5 / 0.4.
        ("m-lwdf", {"deadline_ms": 50, "mbps": 9.92}, {"deadline_ms": 20}, 1),
        ("m-lwdf", {"deadline_ms": 50, "mbps": 10.08}, {"deadline_ms": 20}, 0),
        # The mean aW is 0.45, so the ranks differ by exp(0.1 / (1 + sqrt(0.45))) = 1.0617.
        ("exp-pf", {"deadline_ms": 50, "mbps": 8.48}, {"deadline_ms": 20}, 1),
        ("exp-pf", {"deadline_ms": 50, "mbps": 8.51}, {"deadline_ms": 20}, 0),
        ("pf", {"deadline_ms": 50, "mbps": 8.01}, {"deadline_ms": 20}, 0),
    ],
)
def test_the_delay_rules_weigh_waits_targets_and_rates(policy, first, second, served):
    assert first_of_two(policy, (10, 5), first, second) == served


@pytest.mark.parametrize("policy", ["round-robin", "priority", "pf", "m-lwdf", "exp-pf"])
def test_a_rule_sends_no_hopeless_packet_and_can_pass_over_long_ones(policy):
    users = [steady_user(10, 3000, 2), steady_user(10, 3000, 9), steady_user(10, 2000, 9)]
    assert sorted(order_served(policy, users, 3)) == [1, 2]
    assert order_served(f"{policy}[MaxAirtimeSlots=2]", users, 3) == [2]


SLOW = {"slot_ms": 0.25, "users.0.p_good_to_bad": 0.05, "users.0.p_bad_to_good": 0.075, "packets": 500}


def test_tuning_beats_the_defaults_on_fresh_episodes_and_names_what_it_found(monkeypatch):
    monkeypatch.setattr("ns3sched.experiments.tuning.LEAST_PACKETS", 60_000)
    options = {"overrides": SLOW, "episodes": 40}
    tuned = ns3sched.evaluate("downlink-busy", ["last-chance", "edf"], tune=True, **options)
    name = tuned["policy"][0]
    assert name.startswith("last-chance[MaxAirtimeSlots=")
    again = ns3sched.evaluate("downlink-busy", [name, "edf", "last-chance"], **options)
    assert again["on_time"].to_list()[:2] == tuned["on_time"].to_list()
    assert again["difference_from_best_ci95"][2][0] > 0


def test_tuning_keeps_what_the_user_gave_and_looks_only_at_the_training_pool(monkeypatch, capsys):
    played, play = [], Worlds.play
    monkeypatch.setattr("ns3sched.experiments.tuning.LEAST_PACKETS", 1000)
    monkeypatch.setattr(
        Worlds, "play", lambda *given, **more: played.append(given[3]) or play(*given, **more)
    )
    assert main(["run", "downlink-busy", "--policy=last-chance[SpareSlots=1]", "--episodes=2", "--tune"]) == 0
    assert "last-chance[SpareSlots=1|MaxAirtimeSlots=" in capsys.readouterr().out
    assert played == ["train"] * (len(played) - 1) + ["test"]
