"""Tuned agents play inside the simulator, with the results that they have in Python."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import ns3sched
from ns3sched.agents import CPPO
from ns3sched.agents.trained import load_policy
from ns3sched.experiments.policies import resolve_policy
from playing import open_worlds

STORED = Path(__file__).parent / "stored/1"
FEW = {"episodes": 4, "overrides": {"packets": 100}, "per_episode": True}


def assert_same_episodes(scenario, first, *others):
    table = ns3sched.evaluate(scenario, [first, *others], **FEW).drop("policy")
    assert table.rows() == table.head(FEW["episodes"]).rows() * (1 + len(others))


@pytest.mark.parametrize("agent", ["cppo", "ddqn-per"])
@pytest.mark.parametrize("model", ["downlink", "streams"])
def test_a_folder_plays_as_its_torch_network_does(model, agent):
    folder = STORED / f"{model}-{agent}"
    scenario = "downlink-busy" if model == "downlink" else folder / "scenario.toml"
    with open_worlds(scenario, overrides=FEW["overrides"]) as worlds:
        assert resolve_policy(folder, worlds.layout).in_simulator
        in_python = load_policy(folder, worlds.layout)
    assert_same_episodes(scenario, in_python, folder, f"ns3::TrainedScheduler[Folder={folder}]")


@pytest.mark.parametrize("preset", ["tuned", "paper"])
def test_an_agent_in_memory_plays_in_the_simulator_unless_its_network_is_the_papers(preset):
    with closing(ns3sched.make_sb3_env("downlink-paper", 2, overrides=FEW["overrides"])) as env:
        agent = CPPO(env, preset=preset, seed=0)
    assert resolve_policy(agent, env.layout).in_simulator == (preset == "tuned")
    assert_same_episodes("downlink-paper", agent.policy_for(env.layout), agent)


def test_an_unfinished_folder_plays_with_a_warning_and_without_torch(tmp_path):
    folder = shutil.copytree(STORED / "downlink-cppo", tmp_path / "agent")
    manifest = json.loads((folder / "training.json").read_text())
    (folder / "training.json").write_text(json.dumps(manifest | {"finished": False}))
    script = "import sys, ns3sched.cli as cli; assert cli.main() == 0 and 'torch' not in sys.modules"
    arguments = ["run", "downlink-busy", "--episodes", "2", "--policy", folder]
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "has not finished training" in result.stderr
