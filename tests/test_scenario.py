import json
import pickle
import tomllib

import numpy as np
import pytest

from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.scenario import bundled_scenarios, load_scenario, parse_assignment, read_toml

TRACED = """# Café: one measured user
model = "downlink"

[[users]]
trace = 'data\\voice.csv'
rate_trace = { file = "data/rates.csv" }
"""


@pytest.fixture
def traced(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/voice.csv").write_text(
        "time_s,size_bytes,deadline_ms\n0,10,1.5\n0.000000007,20,2\n1,30,3\n"
    )
    (tmp_path / "data/rates.csv").write_text("time_s,rate_mbps\n0,0.000001\n0.25,0\n")
    (tmp_path / "my.toml").write_text(TRACED)
    return tmp_path / "my.toml"


def test_settings_are_flat_text():
    scenario = load_scenario(
        {"format": 1, "load": 2.0, "rates": (1.6, np.float64(2)), "gap": {"pareto": {"shape": np.int64(2)}}}
        | {"users": [{"on": True}, {}], "none": [], "huge": float("inf")}
    )
    assert scenario.settings() == {
        "load": "2",
        "rates": "1.6,2",
        "gap.pareto.shape": "2",
        "users.0.on": "true",
        "users.1": "{}",
        "none": "[]",
        "huge": "inf",
    }


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("k=8", 8),
        ("k = send", "send"),
        ("k=my data/a=b.csv", "my data/a=b.csv"),
        ("k=2024-01-01", "2024-01-01"),
        ("k={uniform=[1,2.5]}", {"uniform": [1, 2.5]}),
    ],
)
def test_an_assignment_takes_toml_or_a_bare_word(assignment, value):
    assert parse_assignment(assignment) == ("k", value)


@pytest.mark.parametrize("assignment", ["k", "k=", "=1", "k={uniform=[1,", "k='a"])
def test_a_broken_assignment_is_refused(assignment):
    with pytest.raises(UserError, match="--set"):
        parse_assignment(assignment)


def test_indices_count_the_entries_as_the_file_has_them():
    source = {"users": [{"count": 1}, {"count": 2}, {"count": 3, "x": 1}]}
    overrides = {"users.2.count": 9, "users.3": {"count": 4}}
    scenario = load_scenario(source, overrides, ["users.0", "users.1", "users.2.x"])
    assert scenario.document == {"users": [{"count": 9}, {"count": 4}]}
    assert source["users"][2] == {"count": 3, "x": 1}


@pytest.mark.parametrize(
    ("overrides", "unset", "message"),
    [
        ({"users.1.count": 1}, [], "users is an array of 1"),
        ({"users.count": 1}, [], r"as in users\.0"),
        ({"a..b": 1}, [], "not a key"),
        ({"load": None}, [], "load is None"),
        ({"format": 3}, [], "upgrade ns3sched"),
        ({"format": True}, [], "from 1 to 2"),
        ({}, ["users.0.cuont"], r"cannot unset users\.0\.cuont"),
        ({}, ["packets.x"], r"cannot unset packets\.x"),
        ({}, ["users.0", "users.0.count"], r"users\.0 is already unset"),
    ],
)
def test_a_bad_edit_names_the_scenario_and_the_key(overrides, unset, message):
    with pytest.raises(UserError, match=f"downlink-busy: .*{message}"):
        load_scenario("downlink-busy", overrides, unset)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_scenario(traced, encoding):
    clean = load_scenario(traced)
    traced.write_text(TRACED, encoding=encoding, newline="\r\n")
    assert load_scenario(traced) == clean


def test_bad_files_are_named(tmp_path):
    with pytest.raises(UserError, match=r"downlink-bsuy is neither.*downlink-busy"):
        load_scenario("downlink-bsuy")
    (tmp_path / "bad.toml").write_text('model = "downlink"\ntrace = "C:\\data"\n')
    with pytest.raises(UserError, match=r"bad\.toml is not valid TOML.*line 2.*single quotes"):
        load_scenario(tmp_path / "bad.toml")


def test_paths_count_from_the_file_and_in_overrides_from_the_working_folder(traced, monkeypatch):
    monkeypatch.chdir(traced.parent / "data")
    (traced.parent / "data/other.csv").write_text("time_s,size_bytes\n0,5\n1,6\n")
    assert load_scenario(traced).recordings["users.0.trace"].size_bytes.tolist() == [10, 20, 30]
    other = load_scenario(traced, {"users.0.trace": "other.csv", "users.0.trace.time_unit": "ms"})
    assert other.recordings["users.0.trace"].gap_ns.tolist() == [1_000_000, 1_000_000]
    assert other.settings()["users.0.trace"] == "other.csv"


def test_a_scenario_needs_its_files_no_more_and_saves_itself_whole(traced, tmp_path_factory):
    scenario = pickle.loads(pickle.dumps(load_scenario(traced)))
    for file in (traced.parent / "data").iterdir():
        file.unlink()
    resolved = load_scenario(scenario, {"load": 2}).with_defaults({"users.0.trace_start": '"random"'})
    folder = tmp_path_factory.mktemp("saved")
    assert resolved.save(folder) == ["scenario.toml", "users.0.trace.csv", "users.0.rate_trace.csv"]
    saved = load_scenario(folder / "scenario.toml")
    assert saved.recordings == scenario.recordings
    assert saved.document["users"][0]["trace_start"] == "random"
    assert saved.fingerprint() == resolved.fingerprint() != scenario.fingerprint()


def test_a_recording_is_stored_once(traced, tmp_path):
    scenario = load_scenario(traced, {"users.1": {"trace": tmp_path / "data/voice.csv"}})
    for name in "abc":
        (tmp_path / name).mkdir()
    assert len(scenario.save(tmp_path / "a")) == len(list((tmp_path / "a").iterdir())) == 3
    names = scenario.save(tmp_path / "b", recordings=tmp_path / "recordings")
    written = {file: file.stat().st_ino for file in (tmp_path / "recordings").iterdir()}
    assert scenario.save(tmp_path / "c", recordings=tmp_path / "recordings") == names
    assert {file: file.stat().st_ino for file in written} == written
    assert set(names) == {"scenario.toml", *(f"../recordings/{file.name}" for file in written)}
    for name in "abc":
        assert load_scenario(tmp_path / name / "scenario.toml").recordings == scenario.recordings


def test_each_recording_is_described(traced):
    (traced.parent / "data/rates.csv").write_text("time_s,rate_mbps\n0,8\n3,0\n4,2\n")
    assert load_scenario(traced).describe_recordings() == [
        "users.0.trace: voice.csv, 3 records over 1.5 s, 2 packets/s, mean rate 0.00032 Mbit/s",
        "users.0.rate_trace: rates.csv, 3 records over 6 s, mean rate 4.667 Mbit/s",
    ]


@pytest.mark.parametrize(
    "line",
    ["a = " + "[" * 2000 + "]" * 2000, "a = " + "{a=" * 2000 + "1" + "}" * 2000, "a" + ".a" * 2000 + " = 1"],
    ids=["arrays", "tables", "dots"],
)
def test_deep_nesting_is_refused_with_its_limit(line, tmp_path):
    (tmp_path / "deep.toml").write_text(line)
    with pytest.raises(UserError, match=r"deep\.toml: .*at most 32 deep"):
        read_toml(tmp_path / "deep.toml")
    with pytest.raises(UserError, match="at most 32 deep"):
        load_scenario("downlink-busy", dict([parse_assignment(line)]))


def test_a_mapping_that_holds_itself_is_refused():
    mapping = {}
    mapping["users"] = [mapping]
    with pytest.raises(UserError, match="at most 32 deep"):
        load_scenario(mapping)


def test_the_fingerprint_notices_a_changed_recording(traced):
    before = load_scenario(traced).fingerprint()
    (traced.parent / "data/rates.csv").write_text("time_s,rate_mbps\n0,0.000002\n0.25,0\n")
    assert load_scenario(traced).fingerprint() != before


def test_the_command_lists_and_prints_the_bundled_scenarios(capsys):
    assert main(["scenarios", "--json"]) == 0
    listed = [entry["name"] for entry in json.loads(capsys.readouterr().out)["scenarios"]]
    assert listed == list(bundled_scenarios())
    assert {"downlink-paper", "downlink-busy", "streams-paper", "streams-busy"} < set(listed)
    assert main(["scenarios", "streams-busy"]) == 0
    assert tomllib.loads(capsys.readouterr().out)["size_bytes"] == {"uniform": [300, 1500]}
    assert main(["scenarios", "nope"]) == 2
    assert "downlink-busy" in capsys.readouterr().err
