"""The benchmark's bookkeeping. Its figures are judged by running it, never here."""

import json
import os
import runpy
import sys
from pathlib import Path

import pytest

from ns3sched import UserError, evaluate
from ns3sched.bench.environments import first_allowed, steady_rate
from ns3sched.bench.timing import median, time_command
from ns3sched.cli import main
from ns3sched.cli.bench import rounded
from ns3sched.experiments.sweep.file import load_sweep

BENCH = Path(__file__).resolve().parents[1] / "bench"


@pytest.fixture
def judge(tmp_path, monkeypatch, capsys):
    def run(report):
        (tmp_path / "report.json").write_text(json.dumps(report))
        monkeypatch.setattr(sys, "argv", ["targets.py", str(tmp_path / "report.json")])
        with pytest.raises(SystemExit) as ending:
            runpy.run_path(str(BENCH / "targets.py"), run_name="__main__")
        lines = capsys.readouterr().out.splitlines()[2:]
        return ending.value.code, [" ".join(line.split()) for line in lines if "not measured" not in line]

    return run


def test_a_sweep_without_baselines_is_judged_by_its_agents_alone(judge):
    report = {"results": [{"scenario": "downlink-paper", "policy": "ppo", "miss_rate": 0.008}]}
    status, (line,) = judge(report)
    assert not status and line.startswith("`ppo` on downlink-paper: missed") and line.endswith("yes")


def test_a_peer_is_run_on_all_cores_and_on_one_and_a_ratio_says_what_it_compares(capsys, judge):
    cores = os.sched_getaffinity(0)
    peer = "--peer=ns3-gym=echo hello; echo $(($(env -u OMP_NUM_THREADS nproc) * 1000000000))"
    assert main(["bench", "vector", "--scale=0.005", "--json", peer]) == 0
    report = json.loads(capsys.readouterr().out)
    rows = {row["label"]: row["value"] for row in report["rows"]}
    assert rows["ns3-gym, one core"] == 1e9 <= rows["ns3-gym"]
    ratio = rows["`make_vec` over ns3-gym: a batch against one world"]
    assert ratio == rows["`make_vec` at its best"] / rows["ns3-gym"]
    assert all(value > 0 for value in rows.values())
    assert os.sched_getaffinity(0) == cores
    assert judge(report) == ("the targets suppose --scale 1", [])
    status, lines = judge(report | {"scale": 1})
    assert status == 1
    assert f"`make_vec` over ns3-gym: a batch against one world {rounded(ratio)} at least 30 NO" in lines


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
    assert main(["bench", "single", argument]) == 2
    assert complaint in capsys.readouterr().err


def test_a_failed_command_gives_no_figure():
    with pytest.raises(UserError, match="no-such-scenario"):
        time_command("run", "no-such-scenario")


def test_the_timed_agent_is_edf():
    results = evaluate("downlink-busy", ["edf", lambda _, masks: first_allowed(masks)], episodes=2)
    assert results["on_time"][0] == results["on_time"][1]


def test_each_try_at_a_rate_covers_an_ending_in_each_world():
    endings = iter([0, 0, 1, 0, 2] * 3 + [0])
    assert steady_rate(endings.__next__, worlds=3, seconds=0) > 0
    assert list(endings) == [0]


def test_a_figure_is_the_median_of_three_tries_unless_one_is_slow():
    assert median(iter([[9, 1], [2, 5], [4, 3]]).__next__, longest_s=float("inf")) == [4, 3]
    assert median(iter([9, 2, 4]).__next__, longest_s=-1) == 9


def test_figures_have_three_digits():
    assert [rounded(value) for value in (1_234_567, 0.012345, 0)] == ["1,230,000", "0.0123", "0"]


def test_a_target_may_follow_from_another_row(judge):
    rows = {"`run`, `edf`, 10,000 episodes": 3e6, "`run`, 64 users": 1.1e6}
    status, lines = judge({"rows": [{"label": label, "value": value} for label, value in rows.items()]})
    assert (status, lines[1]) == (0, "`run`, 64 users 1,100,000 at least 1,000,000 yes")


def test_an_agent_is_judged_against_its_own_scenarios_best_baseline(judge):
    missed = [
        ("rural.toml", "cppo", 0.06),
        ("rural.toml", "edf", 0.1),
        ("rural.toml", "good-only", 0.05),
        ("other", "edf", 0.01),
    ]
    results = [dict(zip(("scenario", "policy", "miss_rate"), row, strict=True)) for row in missed]
    assert judge({"results": results}) == (
        1,
        ["`cppo` on rural.toml over the best baseline 1.2 at most 1 NO"],
    )


@pytest.mark.parametrize("model", ["downlink", "streams"])
def test_the_agents_sweeps_load(model):
    assert len(load_sweep(BENCH / f"agents-{model}.toml").seeds) == 3
