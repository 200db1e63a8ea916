"""Sizes past the limits, meaningless numbers and unwritable places get a short message and exit 2."""

import pytest

from ns3sched.cli import main

NOT_NUMBERS = ("nan", "inf", "-inf", "-1")
DOWNLINK_KEYS = ("packets", "load", "slot_ms", "visible_packets")
USER_KEYS = (
    *("count", "rate_pps", "size_bytes", "deadline_ms", "buffer_packets"),
    *("good_mbps", "bad_mbps", "p_good_to_bad", "p_bad_to_good"),
)
STREAMS_KEYS = ("streams", "bandwidth_khz", "outage", "gap_ms", "size_bytes", "deadline_ms")


def refusal(capsys, *arguments):
    assert main([str(argument) for argument in arguments]) == 2
    output, complaint = capsys.readouterr()
    assert not output
    assert len(complaint) < 500
    return complaint


@pytest.mark.parametrize(
    ("scenario", "key"),
    [
        *(("downlink-busy", key) for key in DOWNLINK_KEYS),
        *(("downlink-busy", f"users.0.{key}") for key in USER_KEYS),
        *(("streams-busy", key) for key in STREAMS_KEYS),
    ],
)
def test_meaningless_numbers_are_refused_by_key(scenario, key, capsys):
    for value in NOT_NUMBERS:
        assert key in refusal(capsys, "run", scenario, "--episodes=1", "--set", f"{key}={value}")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("downlink-busy --set users.0.count=1000000", "users.0.count"),
        ("downlink-busy --set users.0.buffer_packets=10000000000", "users.0.buffer_packets"),
        ("downlink-busy --set users.0.rate_pps=0", "users.0.rate_pps"),
        ("downlink-busy --set users.0.rate_pps={uniform=[0,0]}", "users.0.rate_pps"),
        ("downlink-busy --set users.0.size_bytes={triangular=[1,nan,3]}", "users.0.size_bytes"),
        ("downlink-busy --set load=0", "load"),
        ("downlink-busy --episodes 100000 --worlds 100000", "worlds"),
        ("downlink-busy --episodes 1000 --worlds 1000 --set users.0.count=4000", "worlds"),
        ("streams-busy --set streams=100000", "streams"),
        ("streams-busy --unset spt_split --set streams=12 --set rates=[1,2,4,8,16,3,5,7,9,11]", "splits"),
        ("streams-busy --set rates=[1,nan]", "rates"),
    ],
)
def test_sizes_past_the_limits_are_refused(arguments, named, capsys):
    assert named in refusal(capsys, "run", *arguments.split())


@pytest.mark.parametrize(
    "command",
    [
        "run downlink-busy --episodes=1 --csv",
        "run downlink-busy --episodes=1 --trace",
        "train downlink-busy --agent=cppo --steps=1 --out",
        "sweep load --out",
        "demo --out",
    ],
)
def test_a_place_that_cannot_be_written_is_named(command, tmp_path, capsys):
    # Under a file, since root may write in any folder.
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in refusal(capsys, *command.split(), tmp_path / "file" / "results")
