"""The cell on ns-3's LTE: its tables, its grants, its own schedulers, and an ordinary program."""

import subprocess
from pathlib import Path

import gymnasium
import polars as pl
import pytest

import ns3sched
from cells import SHORT, cell, grants_of, tables_of, user
from ns3sched.agents.trained import load_policy
from ns3sched.agents.training import train
from ns3sched.cli import main
from ns3sched.traces.folder import open_trace
from ns3sched.traces.whatif import what_if
from playing import MS, open_worlds

ON_LTE = SHORT | {"stack": "lte"}


def printed(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell") / "agent"
    train("cell-xr", "cppo", folder, steps=200_000, progress=False, plot=False)
    return folder


def test_the_stored_sizes_and_error_curves_are_those_of_ns3(built):
    stored = Path(__file__).parents[1] / "ns3-scratch/model/cell-rates.inc"
    assert printed(built / "test/lte-rates") == stored.read_text()


@pytest.mark.parametrize("blocks", [6, 15, 25, 50, 75, 100])
def test_without_errors_the_stack_makes_the_models_grants_and_delivers_at_its_times(blocks):
    sizes = {"uniform": [1, 60 * blocks]}
    scenario = cell(150, user(sizes, 12, 4, count=3, snr_db=40), user(30, 9, 1.3), blocks=blocks)
    fast, stack = (tables_of(scenario, "random", {"stack": name}) for name in ("fast", "lte"))
    assert grants_of(stack, *stack["grants"].columns) == grants_of(fast, *fast["grants"].columns)
    assert stack["packets"].sort("packet").equals(fast["packets"].sort("packet"))


@pytest.mark.parametrize("policy", ["edf", "lte-pf"])
def test_a_saturated_user_gets_what_the_pf_test_suite_of_ns3_expects(policy):
    """It has 2,196,000 bytes a second for one user beside the eNB, on 25 blocks."""
    tables = tables_of(cell(60, user(10_000, 1000, 1), blocks=25, stack="lte"), policy)
    assert grants_of(tables, "slot", "bytes")[:250] == [(slot, 2196) for slot in range(1, 251)]
    seconds = (tables["packets"]["end_ns"].max() - 3 * MS) / 1e9
    assert 600_000 / seconds == pytest.approx(2_196_000, rel=0.01)


def test_episodes_do_not_depend_on_what_was_played_before():
    options = {"episodes": 3, "overrides": ON_LTE, "per_episode": True}
    one = ns3sched.evaluate("cell-xr", ["lte-cqa", "pf"], worlds=1, **options)
    three = ns3sched.evaluate("cell-xr", ["pf", "lte-cqa"], worlds=3, **options)
    assert sorted(one.rows()) == sorted(three.rows())


def test_a_stock_scheduler_is_at_its_best_setting_and_takes_attributes():
    policies = ["lte-cqa", "ns3::CqaFfMacScheduler[CqaMetric=CqaPf]", "lte-cqa[CqaMetric=CqaFf]"]
    best, named, plain = (grants_of(tables_of("cell-xr", each, ON_LTE), "slot", "link") for each in policies)
    assert best == named != plain


@pytest.mark.parametrize("name", ["FdBet", "TdBet", "FdMt", "TdMt", "Tta", "FdTbfq", "TdTbfq", "Pss", "Rr"])
def test_every_scheduler_of_ns3_plays(name):
    packets = tables_of("cell-xr", f"ns3::{name}FfMacScheduler", ON_LTE | {"packets": 60})["packets"]
    assert len(packets) == 60
    assert (packets["outcome"] == 0).sum() > 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cell-xr --policy lte-cqa", "unknown policy"),
        ("cell-5g --stack lte", "slot_ms: must be 1 on ns-3's LTE"),
        ("downlink-busy --stack lte", "the model downlink has no real stack"),
        ("cell-xr --stack lte --worlds 33", "from 1 to 32"),
    ],
)
def test_what_lte_cannot_play_is_refused(arguments, message, capsys):
    assert main(["run", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("stack", ["fast", "lte"])
def test_an_agent_plays_alike_in_python_and_in_the_simulator_and_its_trace_replays(agent, stack, tmp_path):
    with open_worlds("cell-xr", 1, SHORT) as worlds:
        policies = {"folder": agent, "python": load_policy(agent, worlds.layout), "random": "random"}
    options = {"episodes": 2, "overrides": SHORT, "stack": stack, "trace": tmp_path / "trace"}
    native, python, random = ns3sched.evaluate("cell-xr", policies, **options)["miss_rate"]
    assert native == python < random / 2
    replayed = what_if(open_trace(tmp_path / "trace"), "folder", 1, 20, replays=3)
    assert len(replayed.alternatives) == 3
    assert not replayed.pinned_decisions


def test_an_environment_steps_on_the_stack():
    with gymnasium.make("ns3sched/Cell-v0", stack="lte", overrides={"packets": 30}) as env:
        env.reset(seed=0)
        rewards, done = 0, False
        while not done:
            _, reward, done, _, info = env.step(0)
            rewards += reward
    assert -rewards == info["outcomes"]["expired"] == 30


@pytest.mark.parametrize("name", ["cppo", "ddqn-per"])
def test_an_agent_learns_on_the_stack(name, tmp_path):
    options = {"overrides": {"packets": 100}, "stack": "lte", "settings": {"worlds": 2}}
    result = train("cell-xr", name, tmp_path, steps=600, progress=False, plot=False, **options)
    assert result.episodes >= 2


def test_a_sweep_trains_on_the_fast_model_and_scores_on_the_stack(tmp_path):
    (tmp_path / "sweep.toml").write_text(
        'scenarios = "cell-xr"\nstack = "lte"\nbaselines = "lte-rr"\nagents = "ppo"\n'
        "seeds = 1\nepisodes = 1\n[training]\nsteps = 2000\n[set]\npackets = 50\n"
    )
    assert main(["sweep", str(tmp_path / "sweep.toml"), "--out", str(tmp_path / "out"), "--workers=1"]) == 0
    assert pl.read_csv(tmp_path / "out/summary.csv")["policy"].to_list() == ["lte-rr", "ppo"]
    (trained_on,) = tmp_path.glob("out/cells/*/training/scenario.toml")
    assert ns3sched.load_scenario(trained_on).stack is None


def test_a_trained_scheduler_runs_an_ordinary_lte_program(built, agent):
    lines = printed(built / "examples/lte-epc", f"--scheduler=ns3::TrainedScheduler[Folder={agent}]")
    counts = {name: int(count) for name, count in map(str.split, lines.splitlines())}
    assert counts["flow_monitor_sent"] == counts["offered"] == 800
    assert counts["flow_monitor_received"] == counts["on_time"] + counts["late"] > 700
