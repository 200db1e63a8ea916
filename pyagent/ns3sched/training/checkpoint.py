"""A checkpoint: one safetensors file, so it is replaced whole and loads without running anything."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch as th
from safetensors import SafetensorError

from ns3sched.errors import UserError
from ns3sched.storage import write_atomically


class Checkpoint(NamedTuple):
    """The network's weights, the rest of the learner's state, and how far training has come."""

    network: Mapping[str, th.Tensor]
    training: Mapping[str, th.Tensor]
    steps: int
    next_episode: int


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Replace the file. It holds no time of day, so equal runs write equal bytes."""
    tensors = {"progress": th.tensor([checkpoint.steps, checkpoint.next_episode])}
    tensors |= {f"network.{name}": tensor for name, tensor in checkpoint.network.items()}
    tensors |= {f"training.{name}": tensor for name, tensor in checkpoint.training.items()}
    if not all(tensor.isfinite().all() for tensor in checkpoint.network.values()):
        raise UserError(f"training diverged by step {checkpoint.steps:,}: lower the setting learning_rate")
    write_atomically(path, safetensors.torch.save({name: t.contiguous() for name, t in tensors.items()}))


def read_checkpoint(path: Path) -> Checkpoint:
    """Read what :func:`write_checkpoint` wrote."""
    try:
        tensors = safetensors.torch.load(path.read_bytes())
        steps, next_episode = tensors["progress"].tolist()
    except FileNotFoundError as error:
        raise UserError(f"{path.parent} has no checkpoint yet: go on with train --resume") from error
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    except (SafetensorError, KeyError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
    return Checkpoint(under("network", tensors), under("training", tensors), steps, next_episode)


def under(prefix: str, tensors: Mapping[str, th.Tensor]) -> dict[str, th.Tensor]:
    """The tensors named ``prefix.NAME``, by NAME."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


def optimizer_tensors(optimizer: th.optim.Optimizer) -> dict[str, th.Tensor]:
    """An optimizer's moments and step counts, as ``optimizer.PARAMETER.NAME``."""
    state = optimizer.state_dict()["state"]
    return {f"optimizer.{index}.{name}": value for index in state for name, value in state[index].items()}


def restore_optimizer(optimizer: th.optim.Optimizer, tensors: Mapping[str, th.Tensor]) -> None:
    """Take back what :func:`optimizer_tensors` gave."""
    state: dict[int, dict[str, th.Tensor]] = {}
    for key, tensor in under("optimizer", tensors).items():
        index, name = key.split(".")
        state.setdefault(int(index), {})[name] = tensor.clone()
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
