import json
import tomllib
from pathlib import Path

import pytest

from ns3sched import evaluate
from ns3sched.scenario import bundled_scenarios, load_scenario

STORED = Path(__file__).with_name("stored")
USERS = [
    {"gap_ms": 4},
    {"gap_ms": {"uniform": [1, 2]}, "phase": "random"},
    {"trace": STORED / "2/traffic.csv"},
    {"rate_pps": 5, "rate_trace": STORED / "2/rates.csv"},
]
OLD = {"format": 1, "users": USERS}


def new_keys(scenario):
    names = ("held_out", "phase", "channel_draws")
    return {key: value for key, value in scenario.settings().items() if key.endswith(names)}


def test_format_1_keeps_its_meaning_and_is_saved_as_format_2(tmp_path):
    scenario = load_scenario(OLD)
    assert new_keys(scenario) == {
        "channel_draws": "packed",
        "users.0.phase": "aligned",
        "users.1.phase": "random",
        "users.2.held_out": "0",
        "users.3.held_out": "0",
    }
    scenario.save(tmp_path)
    assert tomllib.loads((tmp_path / "scenario.toml").read_text())["format"] == 2
    saved = load_scenario(tmp_path / "scenario.toml")
    assert (new_keys(saved), saved.fingerprint()) == (new_keys(scenario), scenario.fingerprint())
    assert new_keys(load_scenario({"format": 1, "gap_ms": 4})) == {"phase": "aligned"}


@pytest.mark.parametrize(("source", "overrides"), [({"users": USERS}, {}), (OLD, {"format": 2})])
def test_the_newest_format_gains_no_keys(source, overrides):
    scenario = load_scenario(source, overrides)
    assert new_keys(scenario) == {"users.1.phase": "random"}
    assert scenario.fingerprint() != load_scenario(OLD).fingerprint()


def test_the_migration_follows_later_overrides():
    overrides = {"users.3.gap_ms": 2, "users.2.held_out": 0.5}
    unset = ["users.0.gap_ms", "users.3.rate_trace", "users.3.rate_pps"]
    scenario = load_scenario(load_scenario(OLD), overrides, unset)
    assert scenario == load_scenario(OLD, overrides, unset)
    assert new_keys(scenario) == {
        "users.1.phase": "random",
        "users.2.held_out": "0.5",
        "users.3.phase": "aligned",
    }


@pytest.mark.parametrize("folder", ["downlink-cppo", "streams-cppo"])
def test_a_stored_scenario_keeps_its_fingerprint(folder):
    recorded = json.loads((STORED / "1" / folder / "training.json").read_text())["scenario"]["fingerprint"]
    assert load_scenario(STORED / "1" / folder / "scenario.toml").fingerprint() == recorded


def test_the_bundled_scenarios_are_of_the_newest_format():
    assert {tomllib.loads(path.read_text())["format"] for path in bundled_scenarios().values()} == {2}


@pytest.mark.parametrize(
    ("name", "policy", "on_time"), [("downlink", "edf", [38, 33, 34, 28]), ("streams", "spt", [7, 4, 5, 6])]
)
def test_the_stored_files_of_format_2_give_the_same_episodes(name, policy, on_time):
    result = evaluate(STORED / "2" / f"{name}.toml", policy, episodes=4, per_episode=True, progress=False)
    assert result["on_time"].to_list() == on_time
