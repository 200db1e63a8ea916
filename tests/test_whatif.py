import json
import shutil

import numpy as np
import polars as pl
import pytest

import ns3sched
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.storage import write_manifest
from ns3sched.traces import budget
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if

FIRST_ALLOWED = "def pick(observations, masks):\n    return masks[:, 1:].argmax(axis=1) + 1\n"


def whatif(capsys, folder, policy, packet, *options):
    status = main(
        ["whatif", str(folder), "--policy", policy, "--episode", "0", "--packet", str(packet), *options]
    )
    printed = capsys.readouterr()
    return status, printed.out + printed.err


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    """A long urgent packet (3 ms of air, due at 3) costs two short ones (1 ms each, due at 3.5)."""
    folder = tmp_path_factory.mktemp("whatif")
    (folder / "x.csv").write_text(
        "time_s,size_bytes,deadline_ms\n0,3000,3\n0,1000,3.5\n0,1000,3.5\n0,1,9\n1,1,9\n"
    )
    (folder / "mine.py").write_text(FIRST_ALLOWED)
    user = {
        "trace": folder / "x.csv",
        "trace_start": "first",
        "good_mbps": 8,
        "bad_mbps": 8,
        "buffer_packets": 3,
    }
    scenario = {"model": "downlink", "packets": 4, "users": [user]}
    ns3sched.evaluate(scenario, ["edf", f"{folder}/mine.py:pick"], episodes=1, trace=folder / "trace")
    (folder / "x.csv").unlink()
    return folder


def test_alternatives_worked_out_on_paper(blocked, capsys):
    status, printed = whatif(capsys, blocked / "trace", "edf", 1, "--json")
    found = json.loads(printed)
    assert (status, found["packet"]["outcome"], found["misses"], found["decisions"]) == (0, "expired", 3, 2)
    keys = ("slot", "taken_description", "description", "delivered", "end_ns", "change_in_misses")
    assert [tuple(alternative[key] for key in keys) for alternative in found["alternatives"]] == [
        (0, "send 0", "wait", True, 2_000_000, -1),
        (0, "send 0", "send 1", True, 1_000_000, -1),
        (0, "send 0", "send 2", True, 2_000_000, -1),
    ]


def test_the_text_names_the_alternatives_or_why_there_are_none(blocked, capsys):
    status, printed = whatif(capsys, blocked / "trace", "edf", 1)
    assert status == 0 and "expired at 3.500 ms" in printed and printed.count("2 (-1)") == 3
    status, printed = whatif(capsys, blocked / "trace", "edf", 3)
    assert status == 0 and "met a full buffer" in printed and "no alternative" in printed


def test_a_python_policy_is_found_after_a_move_and_refused_after_a_change(blocked, tmp_path, capsys):
    shutil.copy(blocked / "mine.py", tmp_path)
    status, printed = whatif(capsys, blocked / "trace", f"{tmp_path}/mine.py:pick", 1)
    assert status == 0 and printed.count("2 (-1)") == 3
    (tmp_path / "mine.py").write_text(FIRST_ALLOWED.replace("+ 1", "+ 2"))
    status, printed = whatif(capsys, blocked / "trace", f"{tmp_path}/mine.py:pick", 1)
    assert status == 2 and "departs from the recorded episode 0 at decision 0" in printed


def test_what_a_policy_prints_stays_out_of_the_json(blocked, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(f"print('loading')\n{FIRST_ALLOWED}")
    place = ["--episode", "0", "--packet", "1", "--json"]
    assert main(["whatif", str(blocked / "trace"), "--policy", f"{tmp_path}/mine.py:pick", *place]) == 0
    assert json.loads(capsys.readouterr().out)["misses"] == 3


def test_a_trace_chooses_no_code_to_run(blocked, tmp_path, capsys):
    folder = shutil.copytree(blocked / "trace", tmp_path / "trace")
    manifest = json.loads((folder / "trace.json").read_text())
    (tmp_path / "other.py").write_text("raise SystemExit('ran')")
    manifest["policies"]["edf"] = f"{tmp_path}/other.py:pick"
    write_manifest(folder / "trace.json", 2, manifest)
    status, printed = whatif(capsys, folder, "edf", 1)
    assert status == 2 and "if you trust that" in printed


def test_a_renamed_baseline_is_replayed_with_its_attributes(tmp_path, capsys):
    ns3sched.evaluate("downlink-busy", {"mine": "last-chance[MaxAirtimeSlots=1]"}, episodes=1, trace=tmp_path)
    status, printed = whatif(capsys, tmp_path, "mine", 1)
    assert status == 0 and "The replay matches the trace" in printed


def test_what_the_trace_lacks_is_named(blocked, capsys):
    status, printed = whatif(capsys, blocked / "trace", "spt", 1)
    assert status == 2 and "has no policy spt, only edf" in printed
    trace = open_trace(blocked / "trace")
    with pytest.raises(UserError, match=r"episode must be .* from 0 to 0"):
        what_if(trace, "edf", 1, 0)
    with pytest.raises(UserError, match=r"packet must be .* from 0 to 3"):
        what_if(trace, "edf", 0, 4)


def whimsical(observations, masks):
    return np.minimum(masks.sum(axis=1) - 1, 3)


@pytest.mark.parametrize("scenario", ["downlink-mixed", "streams-busy"])
def test_an_alternative_equals_a_run_that_takes_that_action(tmp_path, monkeypatch, scenario):
    options = {"seed": 5, "overrides": {"packets": 12, "load": 1.2}, "episodes": 1}
    ns3sched.evaluate(scenario, [whimsical, "random"], trace=tmp_path / "actual", **options)
    trace = open_trace(tmp_path / "actual")
    assert what_if(trace, "random", 0, 6).alternatives
    side_by_side = what_if(trace, "whimsical", 0, 6, act=whimsical)
    monkeypatch.setattr(budget, "_MOST_WORLDS", len(side_by_side.alternatives) // 2 + 1)
    assert what_if(trace, "whimsical", 0, 6, act=whimsical) == side_by_side

    alternative = max(
        side_by_side.alternatives, key=lambda each: abs(each.end_ns - side_by_side.packet["end_ns"])
    )
    assert alternative.end_ns != side_by_side.packet["end_ns"]
    decisions = iter(range(10**6))

    def deviating(observations, masks):
        return (
            np.array([alternative.action])
            if next(decisions) == alternative.decision
            else whimsical(None, masks)
        )

    ns3sched.evaluate(scenario, deviating, trace=tmp_path / "other", **options)
    packets = pl.read_parquet(tmp_path / "other/packets.parquet")
    assert packets.filter(packet=6).select("outcome", "end_ns").row(0) == (
        alternative.outcome,
        alternative.end_ns,
    )
    assert (packets["outcome"] != "on_time").sum() == alternative.misses
