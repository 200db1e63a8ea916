"""The benchmark's bookkeeping. Its figures are judged by running it, never here."""

import json
import os

import numpy as np
import pytest

from ns3sched import UserError, evaluate
from ns3sched.bench.harness import time_command
from ns3sched.bench.rows import Row, at_least, at_most
from ns3sched.bench.stepping import first_allowed, steady_rate
from ns3sched.cli import main


def test_a_peers_command_is_run_on_all_cores_and_on_one_and_sets_the_target(capsys):
    cores = os.sched_getaffinity(0)
    assert main(["bench", "single", "--scale=0.01", "--json", "--peer=ns3-gym=echo hello; nproc"]) == 0
    rows = {row["label"]: row for row in json.loads(capsys.readouterr().out)["rows"]}
    assert (rows["ns3-gym"]["value"], rows["ns3-gym, one core"]["value"]) == (len(cores), 1)
    assert rows["`gymnasium.make`, one core"]["target"]["bound"] == 1
    assert all(row["value"] > 0 for row in rows.values())
    assert os.sched_getaffinity(0) == cores


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("speed", "choose from"),
        ("--peer=ns3-gym", "NAME=COMMAND"),
        ("--peer=a=echo fast", "decisions a second"),
        ("--peer=a=echo broken; exit 1", "broken"),
    ],
)
def test_mistakes_are_refused(argument, complaint, capsys):
    assert main(["bench", argument]) == 2
    assert complaint in capsys.readouterr().err


def test_a_failed_command_gives_no_figure():
    with pytest.raises(UserError, match="no-such-scenario"):
        time_command("run", "no-such-scenario")


def test_the_timed_agent_is_edf():
    results = evaluate("downlink-busy", ["edf", lambda _, masks: first_allowed(masks)], episodes=2)
    assert results["on_time"][0] == results["on_time"][1]


def test_a_rate_covers_an_ending_in_each_world():
    endings = iter([0, 0, 1, 0, 2, 0])
    assert steady_rate(endings.__next__, worlds=3, seconds=0) > 0
    assert list(endings) == [0]


def test_rows_judge_their_targets():
    assert [Row("", 2, "", target).met for target in (at_least(3), at_most(3), None)] == [False, True, None]
    cells = Row("x", np.float64(1_234_567), "/s", at_most(0.012345, "why")).cells()
    assert (cells["Measured"], cells["Target"], cells["Met"]) == ("1,230,000", "at most 0.0123 (why)", "NO")
