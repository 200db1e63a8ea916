import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ns3sched
from ns3sched.bridge.worlds import Worlds
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.experiments.policies import resolve_policy
from ns3sched.scenario import load_scenario
from ns3sched.storage import write_manifest
from ns3sched.traces import budget
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if
from ns3sched.traces.writer import TraceWriter
from playing import trace as trace_of
from test_trace_damage import as_first_format

AGENT = Path(__file__).with_name("stored") / "1/downlink-cppo"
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


@pytest.mark.parametrize(
    "source", ["../other.py:pick", f"{AGENT}[network=../other.py:Net]", ".[network=os:abort]"]
)
def test_a_trace_chooses_no_code_to_run(blocked, tmp_path, capsys, source):
    folder = shutil.copytree(blocked / "trace", tmp_path / "trace")
    manifest = json.loads((folder / "trace.json").read_text())
    (tmp_path / "other.py").write_text("raise SystemExit('ran')")
    manifest["policies"]["edf"] = source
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


@pytest.fixture(scope="module")
def held_up(tmp_path_factory):
    """Packet 0 is on the air from 0 to 5 ms. The buffer has two places."""
    folder = tmp_path_factory.mktemp("held")
    (folder / "x.csv").write_text(
        "time_s,size_bytes,deadline_ms\n"
        "0,5000,9\n"
        "0,1000,20\n"
        "0.0005,1000,2\n"  # arrives and expires meanwhile
        "0.001,1000,20\n"  # finds the two before it in the buffer
        "0.0031,10,0.5\n"  # lives through no slot start, so nothing could have sent it
    )
    user = {"trace": folder / "x.csv", "trace_start": "first", "good_mbps": 8, "bad_mbps": 8}
    scenario = {"model": "downlink", "packets": 5, "users": [{**user, "buffer_packets": 2}]}
    ns3sched.evaluate(scenario, "edf", episodes=1, trace=folder / "trace")
    return open_trace(folder / "trace")


def test_a_packet_that_met_no_decision_gets_the_one_that_blocked_it(held_up, capsys):
    expired, overflowed, hopeless = (what_if(held_up, "edf", 0, packet) for packet in (2, 3, 4))
    assert (expired.decisions, expired.blocking_decision, overflowed.blocking_decision) == (0, 0, 0)
    assert [(each.description, each.outcome, each.end_ns) for each in expired.alternatives] == [
        ("wait", "overflow", 500_000),
        ("send 1", "on_time", 2_000_000),
    ]
    assert [each.description for each in what_if(held_up, "edf", 0, 3, replays=1).alternatives] == ["send 1"]
    assert (hopeless.blocking_decision, hopeless.alternatives) == (None, [])
    assert "decision 0 blocked it" in whatif(capsys, held_up.folder, "edf", 2)[1]


def test_a_long_wait_gets_the_most_telling_alternatives_and_counts_the_rest(tmp_path, monkeypatch, capsys):
    overrides = {"packets": 60, "load": 6, "users.0.buffer_packets": 60, "users.0.deadline_ms": 40}
    ns3sched.evaluate("downlink-busy", "edf", overrides=overrides, episodes=1, trace=tmp_path)
    trace = open_trace(tmp_path)
    whole = what_if(trace, "edf", 0, 50)
    sending_it = [each for each in whole.alternatives if each.description == "send 50"]
    assert len(whole.alternatives) > 20 * len(sending_it) > 100 and whole.alternatives_left_out == 0
    assert what_if(trace, "edf", 0, 50, replays=len(sending_it)).alternatives == sending_it

    monkeypatch.setattr(budget, "_WORK", 0)
    few = what_if(trace, "edf", 0, 50)
    assert len(few.alternatives) == 4 == len(whole.alternatives) - few.alternatives_left_out
    assert few.alternatives[0] == sending_it[0] and all(each in sending_it for each in few.alternatives)

    monkeypatch.setattr(budget, "_MOST_CHOICES", 300)
    status, printed = whatif(capsys, tmp_path, "edf", 50)
    assert status == 0 and "less telling alternatives and" in printed and "--replays" in printed
    status, printed = whatif(capsys, tmp_path, "edf", 50, "--replays", "10000")
    assert f"Alternatives: {len(whole.alternatives)};" in printed and "Left out" not in printed


def test_the_budget_follows_the_cost_of_an_episode(held_up):
    def replays(act, packets=1000, queued=2, **layout):
        load = budget.Load(packets, 0, queued, queued)
        return load.replays(dataclasses.replace(held_up.layout, packets=packets, **layout), act)

    usual = replays("edf")
    assert usual > 1000 and replays("edf", packets=200_000) == pytest.approx(usual / 200, rel=0.1)
    assert max(replays("edf", queued=1000), replays("edf", actions=4000), replays(whimsical)) < usual / 2


def test_on_streams_the_splits_that_serve_the_packet_come_first(tmp_path):
    ns3sched.evaluate("streams-busy", "spt", overrides={"packets": 30}, episodes=1, trace=tmp_path)
    trace = open_trace(tmp_path)
    packet = pl.read_parquet(trace.tables["packets"]).filter(outcome="expired").row(0, named=True)
    gains = pl.read_parquet(trace.tables["channel"]).filter(link=packet["link"])
    bits, least = (
        trace.layout.constants[name][:, packet["link"]] for name in ("split_bits", "split_min_gain")
    )
    chosen = what_if(trace, "spt", 0, packet["packet"], replays=10).alternatives
    later = [each for each in chosen if each.slot * trace.layout.slot_ns > packet["arrival_ns"]]
    assert len({each.slot for each in later}) >= 8
    for each in later:
        served = bits * (gains.filter(slot=each.slot)["gain"].item() >= least)
        assert served[each.action % len(bits)] == served.max()


def test_an_agent_replays_after_it_was_moved_or_trained_further(tmp_path, capsys):
    agent = shutil.copytree(AGENT, tmp_path / "agent")
    ns3sched.evaluate("downlink-busy", agent, overrides={"packets": 30}, episodes=1, trace=tmp_path / "trace")
    before = whatif(capsys, tmp_path / "trace", str(agent), 9)
    (agent / "checkpoint.safetensors").write_bytes(b"another")
    assert whatif(capsys, (tmp_path / "trace").rename(tmp_path / "moved"), "agent", 9) == before
    assert before[0] == 0 and "Alternatives" in before[1]


@pytest.mark.parametrize("departures", [1, 2])
def test_a_near_tie_is_pinned_but_a_changed_agent_is_refused(tmp_path, departures):
    """The recorded agent waits where this one sends, as it might have after rounding another way."""
    with Worlds(load_scenario("downlink-busy", {"packets": 40})) as worlds:
        act, pins = resolve_policy(AGENT, worlds.layout).act, []
        for _ in range(departures):
            rows = trace_of(worlds, act, pins=pins)["decisions"]
            pins.append((rows["decision"][rows["packet"] >= 0][5 + 5 * len(pins)], 0))
        sources = {"agent": str(AGENT)}
        with TraceWriter(tmp_path, worlds.scenario, worlds.layout, 0, "test", sources=sources) as writer:
            for batch in worlds.play(act, 0, "test", episodes=1, trace=True, pins=pins):
                writer.write("agent", batch)
    trace = open_trace(as_first_format(tmp_path, policies=sources))
    if departures == 1:
        found = what_if(trace, "agent", 0, 20)
        assert found.pinned_decisions == [pins[0][0]] and found.alternatives
    else:
        with pytest.raises(UserError, match=f"departs .* at decision {pins[1][0]}:"):
            what_if(trace, "agent", 0, 20)


def test_a_policy_that_mixes_its_worlds_is_refused(tmp_path):
    def crowd_shy(observations, masks):
        return whimsical(observations, masks) * (len(masks) == 1)

    ns3sched.evaluate("downlink-busy", crowd_shy, overrides={"packets": 12}, episodes=1, trace=tmp_path)
    with pytest.raises(UserError, match="when played beside others"):
        what_if(open_trace(tmp_path), "crowd_shy", 0, 6, act=crowd_shy)
