"""What the simulator refuses, and the defaults that it fills in."""

import math
import re

import pytest

from ns3sched import UserError
from playing import open_worlds, totals

DOWNLINK_MISTAKES = [
    ({"model": "uplink"}, "model: must be cell, downlink or streams"),
    ({"pakets": 5}, "pakets: unknown key; allowed here: model, packets,"),
    ({"users.0.size_byte": 5}, "users.0.size_byte: unknown key"),
    ({"streams": 2}, "streams: unknown key"),
    ({"packets": 0}, "packets: must be a whole number from 1"),
    ({"packets": 2.5}, "packets: must be a whole number"),
    ({"packets": True}, "packets: must be a whole number"),
    ({"packets": {"uniform": [1, 2]}}, "packets: must be a whole number"),
    ({"load": 0}, "load: must be a number"),
    ({"load": math.nan}, "load: must be a number"),
    ({"slot_ms": math.inf}, "slot_ms: must be a number"),
    ({"late_packets": "keep"}, "late_packets: must be drop or send, not keep"),
    ({"reward": "on-time"}, 'reward: on-time needs late_packets = "send"'),
    ({"users": []}, "users: must be one or more [[users]] tables"),
    ({"users": {"count": 2}}, "users: must be one or more [[users]] tables"),
    ({"users.0.count": 10**6}, "users.0.count: must be a whole number from 1 to 4096"),
    ({"users.0.buffer_packets": 0}, "users.0.buffer_packets"),
    ({"visible_packets": 10**9}, "visible_packets"),
    ({"users.0.gap_ms": 5}, "users.0.gap_ms: stands beside rate_pps"),
    ({"users.0.rate_pps": 0}, "users.0.rate_pps: must be a number above 0"),
    ({"users.0.rate_pps": {"uniform": [0, 0]}}, "users.0.rate_pps: uniform takes"),
    ({"users.0.rate_pps": 1e-12}, "too long for the clock"),
    ({"users.0.rate_pps": 1e300}, "users.0.rate_pps"),
    ({"users.0.size_bytes": {"uniform": [9, 1]}}, "users.0.size_bytes: uniform takes [low, high]"),
    ({"users.0.size_bytes": {"triangular": [1, 2]}}, "users.0.size_bytes: triangular takes"),
    ({"users.0.size_bytes": {"normal": [1, 2]}}, "users.0.size_bytes.normal: unknown key"),
    ({"users.0.size_bytes": {"pareto": {"shape": 2}}}, "users.0.size_bytes: pareto takes"),
    ({"users.0.size_bytes": {"uniform": [1, 2], "exponential": 3}}, "takes one distribution"),
    ({"users.0.size_bytes": [1, 2]}, "users.0.size_bytes: must be a number above 0 or a distribution"),
    ({"users.0.size_bytes": 1e12}, "users.0.size_bytes: must be at most"),
    ({"users.0.deadline_ms": {"uniform": [0, 5]}}, "users.0.deadline_ms: can be 0"),
    ({"users.0.deadline_ms": {"exponential": 5}}, "users.0.deadline_ms: can be 0"),
    ({"users.0.good_mbps": 0}, "users.0.good_mbps"),
    ({"users.0.p_good_to_bad": 1.5}, "users.0.p_good_to_bad: must be a number from 0 to 1"),
    ({"users.0.p_good_to_bad": 0, "users.0.p_bad_to_good": 0}, "cannot both be 0"),
]
STREAMS_MISTAKES = [
    ({"outage": 1}, "outage: must be below 1"),
    ({"deadline_ms": 8}, "deadline_ms: must be at least slot_ms"),
    ({"deadline_ms": {"uniform": [100, 200]}}, "deadline_ms: must be one number"),
    ({"bandwidth_khz": 0.01}, "rates: the least rate serves no bit"),
    ({"rates": []}, "rates: must be a list of numbers"),
    ({"rates": [1, -2]}, "rates: must be a list of numbers"),
    ({"streams": 200}, "rates: streams times splits must be at most 65536"),
    ({"spt_split": [3, 2.9]}, "spt_split: must give each of the 2 streams"),
    ({"fading": "rice"}, "fading: must be iid or clarke"),
    ({"fading": "clarke", "oscillators": 0}, "oscillators"),
    ({"gap_ms": 0}, "gap_ms: must be a number above 0"),
]


@pytest.mark.parametrize(
    ("scenario", "overrides", "message"),
    [("downlink-busy", *case) for case in DOWNLINK_MISTAKES]
    + [("streams-busy", *case) for case in STREAMS_MISTAKES],
)
def test_a_mistake_is_refused_with_its_key(scenario, overrides, message):
    with pytest.raises(UserError, match=f"{scenario}.*{re.escape(message)}"):
        open_worlds(scenario, 1, overrides)


@pytest.mark.parametrize("key", ["model", "users.0.rate_pps", "users.0.size_bytes", "users.0.deadline_ms"])
def test_a_key_without_a_default_is_asked_for(key):
    with pytest.raises(UserError, match=f"{key}: missing"):
        open_worlds("downlink-busy", unset=[key])


@pytest.mark.parametrize("scenario", ["downlink-busy", "streams-paper"])
def test_the_resolved_scenario_states_every_default(scenario):
    with open_worlds(scenario) as whole:
        document = whole.scenario.document
    required = {"model", "rate_pps", "gap_ms", "size_bytes", "deadline_ms", "count"}
    bare = {key: value for key, value in document.items() if key in required}
    if "users" in document:
        bare["users"] = [{key: value for key, value in document["users"][0].items() if key in required}]
    with open_worlds(bare) as worlds:
        assert worlds.scenario.document == document


def test_a_heavy_tail_that_passes_the_clock_is_a_mistake_and_not_an_overflow():
    worlds = open_worlds("streams-busy", 1, {"gap_ms": {"pareto": {"shape": 0.05, "scale": 1}}})
    with worlds, pytest.raises(UserError, match="too long for the clock"):
        totals(worlds, "spt", 1)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("max-weight", "use random, fifo, edf,"),
        ("ns3::StreamsSpt", "no policy 'ns3::StreamsSpt' for downlink"),
        ("ns3::Node", "no policy"),
        ("last-chance[Spare=1]", "takes MaxAirtimeSlots=VALUE or SpareSlots=VALUE"),
        ("last-chance[SpareSlots=1x]", "SpareSlots must be"),
        ("last-chance[SpareSlots=-1]", "SpareSlots must be"),
    ],
)
def test_a_bad_baseline_is_refused_and_the_simulator_goes_on(policy, message):
    with open_worlds("downlink-busy") as worlds:
        with pytest.raises(UserError, match=re.escape(message)):
            totals(worlds, policy, 1)
        assert totals(worlds, "edf", 1)["offered"].tolist() == [1000]
