"""Training to targets, and the capacity that a sweep finds."""

import csv
import json

import pytest

import ns3sched
from ns3sched.agents import CPPO, targets
from ns3sched.agents.training import train
from ns3sched.agents.trials import Trials
from ns3sched.cli import main
from ns3sched.experiments import tuning
from ns3sched.experiments.played import Played
from ns3sched.training.checkpoint import Checkpoint
from ns3sched.training.folder import TrainingFolder

SCENARIO = """
model = "downlink"
packets = 300
[[users]]
name = "=bulk"
count = 3
rate_pps = 110
size_bytes = 1000
deadline_ms = 4
p_good_to_bad = 0
[[users]]
name = "$alarm"
target = 0.85
rate_pps = 60
size_bytes = 5000
deadline_ms = 7
p_good_to_bad = 0
"""


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    """The class with the target has the long packets, which a policy without weights gives up first."""
    monkeypatch.setattr(targets, "CHECKS", 8)
    monkeypatch.setattr(tuning, "LEAST_PACKETS", 15_000)
    (tmp_path / "two.toml").write_text(SCENARIO)
    return tmp_path / "two.toml"


@pytest.mark.parametrize("agent", ["cppo", "ddqn-per"])
def test_training_finds_a_weight_at_which_the_target_is_met(scenario, tmp_path, agent):
    options = {"steps": 120_000, "settings": {"worlds": 128}, "progress": False, "plot": False}
    result = train(scenario, agent, tmp_path / "agent", **options)
    table = ns3sched.evaluate(scenario, [tmp_path / "agent", "spt"], episodes=60)
    ours, shortest = table["classes"].to_list()
    assert (ours[1]["target_met"], shortest[1]["target_met"]) == (True, False)
    first = ns3sched.evaluate(scenario, "priority", episodes=60, overrides={"users.1.weight": 2})
    assert ours[0]["miss_rate"] < first["classes"][0][0]["miss_rate"]
    assert [each["target_met"] for each in result.classes] == [None, True]
    assert result.classes[0]["weight_found"] == 1 != result.classes[1]["weight_found"]
    settings = TrainingFolder(tmp_path / "agent").manifest()["settings"]
    assert settings["imitation"] == settings["extra_load"] == 0


def test_a_target_out_of_reach_is_named_with_its_shortfall_and_the_run_can_go_on(scenario, tmp_path, capsys):
    out = tmp_path / "agent"
    command = ["train", str(scenario), "--set=users.1.target=0.99", "--agent=cppo", f"--out={out}"]
    assert main([*command, "--steps=30000", "--setting=worlds=64", "--setting=n_steps=16"]) == 0
    (_, alarm) = json.loads((out / "training.json").read_text())["classes"]
    assert (
        f"$alarm falls short of its target by {100 * alarm['miss_rate'] - 1:.2f} points"
        in capsys.readouterr().out
    )
    assert alarm["weight_found"] > 20
    assert {row["class"] for row in csv.DictReader((out / "classes.csv").open())} == {"'=bulk", "$alarm"}

    kept = Checkpoint.read(TrainingFolder(out), 2)
    assert all(weights.equal(kept.training[f"best.{name}"]) for name, weights in kept.network.items())
    assert main([*command, "--steps=32000", "--resume", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["classes"][1]["weight_found"] >= alarm["weight_found"]


def test_a_weight_that_buys_nothing_is_taken_back(scenario, tmp_path, monkeypatch):
    monkeypatch.setattr(targets, "MOST_FACTOR", 16.0)
    # A fifth of the alarms are too long to be on time, and the link is all but idle.
    overrides = {"load": 0.05, "users.1.size_bytes": {"uniform": [500, 11_000]}, "users.1.target": 0.99}
    options = {"steps": 30_000, "settings": {"worlds": 64, "n_steps": 16}, "progress": False, "plot": False}
    result = train(scenario, "cppo", tmp_path / "agent", overrides=overrides, **options)
    weights = [float(row["weight"]) for row in csv.DictReader((result.folder / "classes.csv").open())]
    assert max(weights) == 16 > result.classes[1]["weight_found"]


@pytest.mark.parametrize(
    ("alarms_missed", "kept"),
    [((330, 300), False), ((600, 300), True), ((155, 140), True)],
    ids=["out of reach, and as near", "out of reach, and much nearer", "met"],
)
def test_a_policy_that_costs_the_others_more_is_kept_only_for_a_real_gain(scenario, alarms_missed, kept):
    agent = CPPO(scenario, settings={"worlds": 2})
    agent.env.close()
    seeker = targets.TargetSeeker(Trials(agent, {}))
    for missed in zip((100, 900), alarms_missed, strict=True):
        played = Played.begin("agent", agent.layout, episodes=1, distinct=1)
        played.classes.offered[0], played.classes.missed[0] = 1000, missed
        last = seeker._keeps(played)
    assert last == kept


def test_a_sweep_over_a_user_count_gives_each_policys_capacity(tmp_path, capsys):
    # Each user needs 2 ms in every 10, all at once, so five fit. With a limit of one slot, none is served.
    (tmp_path / "xr.toml").write_text(
        'model = "downlink"\npackets = 168\n[[users]]\nname = "xr"\ntarget = 0.99\ngap_ms = 10\n'
        'phase = "aligned"\nsize_bytes = 2500\ndeadline_ms = 10\np_good_to_bad = 0\n'
    )
    (tmp_path / "sweep.toml").write_text(
        'scenarios = ["xr.toml"]\nbaselines = ["edf", "pf[MaxAirtimeSlots=1]"]\nseeds = 1\nepisodes = 1\n'
        '[grid]\n"users.0.count" = [4, 5, 6]\n"users.0.good_mbps" = [10, 20]\n'
    )
    out = tmp_path / "out"
    assert main(["sweep", str(tmp_path / "sweep.toml"), f"--out={out}", "--workers=1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    found = [
        [row[key] for key in ("users.0.good_mbps", "capacity", "or_more")] for row in printed["capacity"]
    ]
    assert found == [[10, 5, False], [10, 0, False], [20, 6, True], [20, 6, True]]
    (crowded,) = [row for row in printed["classes"] if list(row.values())[1:4] == [6, 10, "edf"]]
    assert (crowded["satisfied_users"], crowded["target_met"]) == (pytest.approx(5 / 6), False)
    assert {"capacity.png", "capacity.csv", "classes.png", "classes.csv"} <= {
        path.name for path in out.iterdir()
    }
    assert main(["sweep", str(out)]) == 0
    assert "6 or more" in capsys.readouterr().out
