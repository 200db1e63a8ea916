"""The C++ test suites, the examples, and the simulator without Python."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import ns3sched
from ns3sched.agents.trained import load_policy
from ns3sched.agents.training import train
from ns3sched.bridge.batch import OUTCOMES
from ns3sched.bridge.native import find_simulator
from playing import open_worlds, totals

STORED = Path(__file__).parent / "stored/1"


def run(*command, status=0, cwd=None):
    process = subprocess.run(command, capture_output=True, text=True, timeout=200, cwd=cwd)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stderr if status else process.stdout


@pytest.mark.parametrize("suite", ["channels", "devices", "traffic", "worlds"])
def test_cpp_suite(built, suite, tmp_path):
    assert run(
        built / "test/ns3sched-tests", f"--suite=ns3sched-{suite}", "--verbose", cwd=tmp_path
    ).startswith("PASS")


def udp_counts(built, *options):
    lines = run(built / "examples/udp-downlink", *options).splitlines()
    return {name: int(count) for name, count in map(str.split, lines)}


def test_flow_monitor_agrees_with_the_transmitter_under_udp(built):
    counts = udp_counts(built)
    assert counts["flow_monitor_sent"] == counts["offered"] == 2000
    assert counts["flow_monitor_received"] == counts["on_time"] + counts["late"]
    assert 2000 - counts["flow_monitor_received"] == counts["expired"] + counts["overflow"] > 0


def test_under_udp_a_trained_scheduler_delivers_more_than_edf(built, tmp_path):
    train("downlink-busy", "cppo", tmp_path / "an agent", steps=200_000, progress=False, plot=False)
    trained = udp_counts(built, f"--scheduler=ns3::TrainedScheduler[Folder={tmp_path}/an agent]")
    assert trained["late"] == 0
    assert trained["flow_monitor_received"] > udp_counts(built)["flow_monitor_received"] + 50


@pytest.mark.parametrize(("model", "scenario"), [("downlink", "downlink-busy"), ("streams", "streams-paper")])
def test_alone_the_simulator_plays_a_training_folder_as_python_does(model, scenario):
    folder = STORED / f"{model}-cppo"
    with open_worlds(scenario, 1, {"packets": 100}) as worlds:
        rows = totals(worlds, load_policy(folder, worlds.layout), 1)
    policy = f"--policy=ns3::TrainedScheduler[Folder={folder}]"
    printed = run(
        find_simulator(), f"--model={model}", policy, "--episodes=1", "--RngRun=0", "--set=packets=100"
    )
    assert int(printed.splitlines()[1].split()[-5]) == rows["on_time"][0]


def test_an_own_scheduler_is_chosen_by_name_and_does_what_it_says(built):
    def least_slack(observations, masks):
        good = masks[:, 1:] & (layout.field(observations, "good") == 1)
        slack = layout.field(observations, "time_left") - layout.field(observations, "airtime")
        return np.where(good.any(axis=1), np.where(good, slack, np.inf).argmin(axis=1) + 1, 0)

    with open_worlds("downlink-busy") as worlds:
        layout = worlds.layout
    policies = ["ns3::LeastSlack", least_slack, "good-only"]
    table = ns3sched.evaluate(
        "downlink-busy", policies, episodes=8, simulator=built / "examples/own-scheduler"
    )
    assert table["on_time"][0] == table["on_time"][1] != table["on_time"][2]


@pytest.mark.parametrize(("model", "scenario"), [("downlink", "downlink-busy"), ("streams", "streams-paper")])
def test_alone_the_simulator_plays_the_episodes_that_python_gets(model, scenario):
    options = [
        f"--model={model}",
        "--policy=spt",
        "--episodes=3",
        "--RngRun=2",
        "--simSeed=9",
        "--set=load=1.5",
    ]
    with open_worlds(scenario, 1, {"load": 1.5}) as worlds:
        rows = totals(worlds, "spt", 5, seed=9)[2:]
    printed = run(find_simulator(), *options).splitlines()[1].split()
    assert [int(count) for count in printed[1:6]] == [rows[name].sum() for name in ("offered", *OUTCOMES)]


def test_an_attribute_default_does_what_its_key_does():
    edf = (find_simulator(), "--policy=edf", "--episodes=2")
    by_attribute = run(
        *edf, "--ns3::GilbertElliottLink::BadRate=1Mbps", "--ns3::TrafficFlow::SizeBytes=uniform:9,2000"
    )
    by_key = run(*edf, "--set=users.0.bad_mbps=1", "--set=users.0.size_bytes.uniform=9,2000")
    assert by_attribute == by_key != run(*edf)


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("--set=users.0.cuont=2", "users.0.cuont"),
        ("--policy=max-weight", "last-chance"),
        ("--set=load", "KEY=VALUE"),
        ("--agent=nowhere", "nowhere"),
        ("--pool=dev", "train or test"),
        ("--policy=ns3::TrainedScheduler", "name a training folder"),
        (f"--policy=ns3::TrainedScheduler[Folder={STORED}]", "has no training.json"),
        (f"--policy=ns3::TrainedScheduler[Folder={STORED}/streams-cppo]", "trained with model = streams"),
    ],
)
def test_alone_a_mistake_exits_2_and_is_named(option, named):
    assert named in run(find_simulator(), option, status=2)
