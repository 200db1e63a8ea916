"""From a network's name to a network: fresh, or with trained weights for any scenario that they fit."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch as th

from ns3sched import models
from ns3sched.agents.network import DEFINED, Network, one_thread
from ns3sched.agents.registry import check_agent
from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError
from ns3sched.training.checkpoint import Checkpoint, Tensors
from ns3sched.training.folder import TrainingFolder
from ns3sched.user_code import load_from_file

NetworkSource = str | type[Network]


def network_class(source: NetworkSource, model: str) -> type[Network]:
    """The class that the user names. This runs their code: for a folder's, see :func:`stored_network`."""
    found: Any = source
    if isinstance(source, str):
        place, _, name = source.rpartition(":")
        try:
            if place.lower().endswith(".py"):
                found = load_from_file(Path(place), name)
            else:
                found = resolve_name(source if place else models.part(model, "learning").NETWORKS[source])
        except (ImportError, AttributeError, KeyError, ValueError) as error:
            raise UserError(f"cannot load the network {source}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Network)):
        raise UserError(f"the network {source} is not a subclass of ns3sched.agents.Network")
    if isinstance(source, str) and ":" in source:
        found.setting = Path(source).name  # a shared folder should not tell where the file lay
        DEFINED[found.setting] = found
    return found


def stored_network(path: Path, manifest: Mapping[str, Any], given: NetworkSource | None) -> NetworkSource:
    """A folder's network. Nothing is imported because a folder names it: the user must have given it."""
    try:
        check_agent(manifest["agent"], manifest["preset"], manifest["settings"], manifest["model"])
    except UserError as error:
        raise UserError(f"{path} is damaged: {error}") from error
    name = manifest["settings"]["network"]
    if ":" not in name and given not in (None, name):
        raise UserError(f"{path}: its network is {name}, not {given}")
    if given is None and ":" in name and name not in DEFINED:
        raise UserError(
            f"{path} needs the network class {name!r}, and a folder's code is never run unasked. If you "
            "trust it, name it yourself: --policy 'DIR[network=FILE.py:Class]' to play it, "
            "--setting network=FILE.py:Class to resume, or network=Class in Python"
        )
    return given or DEFINED.get(name, name)


def build_network(kind: type[Network], layout: Layout, width: int) -> Network:
    """A network with fresh weights."""
    with one_thread():
        network = kind(layout, width).eval()
    if not isinstance(getattr(network, "value_head", None), th.nn.Linear):
        raise UserError(f"the network {kind.setting} must set value_head to the value's last layer, a Linear")
    return network


def load_policy(
    folder: str | os.PathLike[str], layout: Layout, network: NetworkSource | None = None
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A training folder's deterministic policy, from (observations, masks) to actions.

    :param network: the class, if the folder was trained with one of the user's own
    """
    stored = TrainingFolder(Path(folder))
    manifest = stored.manifest()
    kind = network_class(stored_network(stored.path, manifest, network), manifest["model"])
    fitted = fit_network(
        str(folder), manifest, kind, Checkpoint.read(stored, manifest["format"]).network, layout
    )
    stored.warn_if_unfinished()
    return fitted.act


def fit_network(
    source: str, description: Mapping[str, Any], kind: type[Network], weights: Tensors, layout: Layout
) -> Network:
    """The described network for a scenario, or a ``UserError`` that says why the two do not fit."""
    require_same(source, description, {"model": layout.model})
    try:
        # The weights that are drawn here must not disturb a run that is training in this process.
        with th.random.fork_rng(devices=[]):
            network = build_network(kind, layout, description["settings"]["width"])
    except UserError as error:
        raise UserError(f"{source} does not fit this scenario: {error}") from error
    require_same(source, description["fitted_to"], network.fitted_to())
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(f"{source}: the weights are not those of its network here: {error}") from error
    return network


def require_same(source: str, trained: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """Refuse a scenario whose given values are not those of training."""
    for name, value in given.items():
        if trained.get(name) != value:
            raise UserError(
                f"{source} does not fit this scenario: it was trained with {name} = {trained.get(name)}, "
                f"and this scenario has {value}"
            )
