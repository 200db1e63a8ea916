"""The training folder: what was trained on what, its checkpoint, and whether it fits another scenario."""

import dataclasses
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch as th

from ns3sched.agents.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from ns3sched.agents.network import Network, build_network
from ns3sched.agents.registry import check_agent
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario, load_scenario
from ns3sched.storage import claim_folder, read_manifest, versions, write_manifest

if TYPE_CHECKING:
    from ns3sched.agents.base import Agent

FORMAT = 1
REQUIRED = {"agent": str, "preset": str, "settings": dict, "model": str, "fitted_to": dict, "scenario": dict}


class TrainingFolder:
    """The files of one trained agent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / "training.json"
        self.checkpoint_path = path / "checkpoint.safetensors"

    def manifest(self) -> dict[str, Any]:
        """The description that :meth:`write_manifest` wrote."""
        manifest = read_manifest(self.manifest_path, FORMAT, "training folder")
        for key, kind in REQUIRED.items():
            if not isinstance(manifest.get(key), kind):
                raise UserError(f"{self.manifest_path} is damaged: it has no {key}")
        try:
            if not {"network", "width"} <= manifest["settings"].keys():
                raise UserError("it names no network and width")
            check_agent(manifest["agent"], manifest["preset"], manifest["settings"])
        except UserError as error:
            raise UserError(f"{self.manifest_path} is damaged: {error}") from error
        return manifest

    def write_manifest(self, agent: "Agent", **more: Any) -> None:
        """Describe the agent, with anything more that the caller knows."""
        write_manifest(self.manifest_path, FORMAT, describe(agent) | more)

    def scenario(self) -> Scenario:
        """The resolved scenario that the agent was trained on."""
        return load_scenario(self.path / "scenario.toml")

    def save(self, agent: "Agent") -> None:
        """Write an agent that is trained from Python. It may replace only what an earlier ``save`` wrote."""
        if not (self.manifest_path.is_file() and "budget" not in self.manifest()):
            claim_folder(self.path)
        self.write_manifest(agent)
        agent.scheduling_env.scenario.save(self.path)
        self.write_checkpoint(agent)

    def write_checkpoint(self, agent: "Agent") -> None:
        """Replace the checkpoint, whole or not at all."""
        state = agent.network.state_dict(), agent.training_state()
        write_checkpoint(self.checkpoint_path, Checkpoint(*state, agent.num_timesteps, agent.next_episode))

    def restore(self, agent: "Agent") -> None:
        """Put a new agent where the checkpoint left off, on episodes that it has not met."""
        checkpoint = read_checkpoint(self.checkpoint_path)
        _fit(str(self.path), self.manifest(), checkpoint.network, agent.network)
        agent.num_timesteps = checkpoint.steps
        agent.restore_training_state(checkpoint.training)
        agent.scheduling_env.first_episode = checkpoint.next_episode
        agent.next_episode = checkpoint.next_episode + agent.n_envs
        agent.set_random_seed(agent.seed)


def describe(agent: "Agent") -> dict[str, Any]:
    """All that defines an agent but its weights."""
    scenario = agent.scheduling_env.scenario
    return {
        "agent": agent.name,
        "preset": agent.preset,
        "seed": agent.seed,
        "settings": dataclasses.asdict(agent.settings),
        "scenario": {"name": scenario.name, "fingerprint": scenario.fingerprint()},
        "model": agent.layout.model,
        "fitted_to": agent.network.fitted_to(),
        "versions": versions("torch", "stable-baselines3", "sb3-contrib", "gymnasium"),
    }


def load_policy(
    folder: str | os.PathLike[str], layout: Layout
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A training folder's deterministic policy, from (observations, masks) to actions."""
    stored = TrainingFolder(Path(folder))
    manifest, checkpoint = stored.manifest(), read_checkpoint(stored.checkpoint_path)
    network = fit_network(str(folder), manifest, checkpoint.network, layout)
    if manifest.get("finished") is False:
        message = "%s has not finished training: using its checkpoint from step %s"
        logging.getLogger(__name__).warning(message, folder, f"{checkpoint.steps:,}")
    return network.act


def fit_network(
    source: str, description: Mapping[str, Any], weights: Mapping[str, th.Tensor], layout: Layout
) -> Network:
    """The described network for a scenario, or a ``UserError`` that says why the two do not fit."""
    settings = description["settings"]
    _require_same(source, {"model": description["model"]}, {"model": layout.model})
    try:
        # The weights that are drawn here must not disturb a run that is training in this process.
        with th.random.fork_rng(devices=[]):
            network = build_network(settings["network"], layout, settings["width"])
    except UserError as error:
        raise UserError(f"{source} does not fit this scenario: {error}") from error
    _fit(source, description, weights, network)
    return network


def _fit(
    source: str, description: Mapping[str, Any], weights: Mapping[str, th.Tensor], network: Network
) -> None:
    trained = {"model": description["model"], **description["fitted_to"]}
    _require_same(source, trained, {"model": network.layout.model, **network.fitted_to()})
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(f"{source}: the weights are not those of the network that it describes") from error


def _require_same(source: str, trained: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    for name, value in given.items():
        if trained.get(name) != value:
            raise UserError(
                f"{source} does not fit this scenario: it was trained with {name} = {trained.get(name)}, "
                f"and this scenario has {value}"
            )
