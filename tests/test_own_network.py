"""A user's own network class, and the plain one that serves any model."""

import dataclasses
import sys
from contextlib import closing

import numpy as np
import pytest
import torch as th

import ns3sched
from ns3sched import models
from ns3sched.agents import CPPO, DDQN, Network
from ns3sched.agents.network import DEFINED
from ns3sched.agents.trained import build_network, network_class
from ns3sched.agents.training import train
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario

SCENARIO = load_scenario("downlink-busy", {"packets": 20})
SMALL = {CPPO: {"worlds": 4, "n_steps": 8}, DDQN: {"worlds": 4, "learning_starts": 8, "batch_size": 8}}
SOURCE = """
import pathlib, torch
from ns3sched.agents import Network

pathlib.Path("ran").touch()

class Mine(Network):
    def __init__(self, layout, width):
        super().__init__(layout, width)
        self.scores = torch.nn.Linear(layout.size, layout.actions)
        self.value_head = torch.nn.Linear(layout.size, 1)

    def assess(self, features):
        observations = torch.from_numpy(features.summary)
        return self.scores(observations), self.value_head(observations).squeeze(1)
"""


class Latest(Network):
    """Prefers the last allowed action, by a margin that it learns."""

    def __init__(self, layout, width):
        super().__init__(layout, width)
        self.margin = th.nn.Parameter(th.ones(()))
        self.value_head = th.nn.Linear(1, 1)

    def assess(self, features):
        ones = th.ones(len(features), 1)
        return self.margin * ones * th.arange(self.layout.actions), self.value_head(ones).squeeze(1)


def last_allowed(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@pytest.mark.parametrize("kind", SMALL)
def test_a_class_trains_saves_loads_and_scores(kind, tmp_path):
    agent = kind(SCENARIO, seed=0, network=Latest, settings=SMALL[kind]).learn(64)
    agent.save(tmp_path)
    loaded = kind.load(tmp_path, agent.env)
    agent.env.close()
    assert loaded.network.margin == agent.network.margin != 1
    table = ns3sched.evaluate(SCENARIO, [agent, tmp_path, last_allowed, "edf"], episodes=8, progress=False)
    ours, stored, by_hand, other = table["miss_rate"]
    assert ours == stored == by_hand != other


@pytest.mark.parametrize("named", ["own_net.py:Mine", "own_net:Mine"])
def test_a_folders_code_runs_only_at_the_users_word(named, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_net.py").write_text(SOURCE)
    options = {"plot": False, "progress": False, "resume": True}
    train(SCENARIO, "cppo", "run", steps=32, settings=SMALL[CPPO] | {"network": named}, **options)
    del DEFINED[named]
    sys.modules.pop("own_net", None)
    (tmp_path / "ran").unlink()

    playing = ["run", "run/scenario.toml", "--episodes", "2", "--policy"]
    assert main([*playing, "run"]) == 2
    assert "never run unasked" in capsys.readouterr().err
    for opening in (lambda: CPPO.load("run"), lambda: train(SCENARIO, "cppo", "run", steps=64, **options)):
        with pytest.raises(UserError, match="never run unasked"):
            opening()
    assert not (tmp_path / "ran").exists()

    assert main([*playing, f"run[network={named}]"]) == 0
    assert train(SCENARIO, "cppo", "run", steps=64, settings={"network": named}, **options).steps == 64


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("nowhere:Net", "cannot load the network"),
        ("nowhere.py:Net", "there is no file"),
        (th.nn.Linear, "not a subclass"),
        (Network, "must set value_head"),
        ("sharma", "has no network 'sharma'"),
    ],
)
def test_what_is_no_network_is_refused(network, message):
    with pytest.raises(UserError, match=message):
        CPPO(SCENARIO, worlds=1, network=network)


@pytest.mark.parametrize("kind", SMALL)
def test_a_model_without_python_gets_the_plain_network(kind, monkeypatch):
    monkeypatch.setitem(models._packages, "streams", "ns3sched.models.plain")
    agent = kind("streams-busy", seed=0, settings=SMALL[kind])
    before = agent.policy.parameters_to_vector()
    with closing(agent.env):
        batch = agent.learn(64).scheduling_env.batch
    assert agent.settings.network == "mlp"
    assert (agent.policy.parameters_to_vector() != before).any()
    assert batch.masks[np.arange(4), agent.predict(batch.observations, action_masks=batch.masks)[0]].all()
    with pytest.raises(UserError, match="give action_masks"):
        agent.predict(batch.observations)

    no_rows = dataclasses.replace(agent.layout, rows=0, row_fields=())
    network = build_network(network_class("mlp", "streams"), no_rows, 8)
    only_the_last = np.eye(no_rows.actions, dtype=bool)[[-1] * 4]
    assert network.act(batch.headers, only_the_last).tolist() == [no_rows.actions - 1] * 4
