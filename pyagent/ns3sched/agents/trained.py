"""A trained network, for any scenario that it fits."""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch as th

from ns3sched.agents.network import Network, build_network
from ns3sched.agents.registry import check_agent
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError
from ns3sched.training.checkpoint import read_checkpoint
from ns3sched.training.folder import TrainingFolder


def checked_manifest(folder: TrainingFolder) -> dict[str, Any]:
    """A folder's manifest, if it describes an agent that exists."""
    manifest = folder.manifest()
    try:
        check_agent(manifest["agent"], manifest["preset"], manifest["settings"])
    except UserError as error:
        raise UserError(f"{folder.manifest_path} is damaged: {error}") from error
    return manifest


def load_policy(
    folder: str | os.PathLike[str], layout: Layout
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A training folder's deterministic policy, from (observations, masks) to actions."""
    stored = TrainingFolder(Path(folder))
    manifest, checkpoint = checked_manifest(stored), read_checkpoint(stored.checkpoint_path)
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
    load_weights(source, description, weights, network)
    return network


def load_weights(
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
