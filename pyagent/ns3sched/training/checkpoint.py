"""A checkpoint: one safetensors file, so it is replaced whole and loads without running anything."""

import json
import zlib
from collections.abc import Mapping
from typing import NamedTuple, Self

import safetensors.torch
import torch as th
from safetensors import SafetensorError

from ns3sched.errors import UserError
from ns3sched.training.folder import TrainingFolder

Tensors = Mapping[str, th.Tensor]


class Checkpoint(NamedTuple):
    """The network's weights, the rest of the learner's state, and how far training has come."""

    network: Tensors
    training: Tensors
    steps: int
    next_episode: int

    def to_bytes(self) -> bytes:
        """The file. It holds no time of day, so equal runs write equal bytes."""
        tensors = {"progress": th.tensor([self.steps, self.next_episode])}
        tensors |= {f"network.{name}": tensor for name, tensor in self.network.items()}
        tensors |= {f"training.{name}": tensor for name, tensor in self.training.items()}
        if not _finite(self.network):
            raise diverged(self.steps)
        # Copies, since a user's network may tie weights together, which the format cannot say.
        tensors = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
        _, data = _split(safetensors.torch.save(tensors))
        return safetensors.torch.save(tensors, {"crc32": str(zlib.crc32(data))})

    @classmethod
    def read(cls, folder: TrainingFolder, format_version: int) -> Self:
        """A folder's checkpoint, if it is whole. Format 1 had no checksum."""
        content = folder.checkpoint_bytes()
        try:
            tensors = safetensors.torch.load(content)
            header, data = _split(content)
            checksum = json.loads(header).get("__metadata__", {}).get("crc32")
            if (checksum or format_version > 1) and checksum != str(zlib.crc32(data)):
                raise ValueError("its checksum does not match")
            if not _finite(tensors):
                raise ValueError("some of its numbers are not finite")
            steps, next_episode = tensors["progress"].tolist()
        except (SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{folder.checkpoint_path} is damaged: {error}") from error
        return cls(under("network", tensors), under("training", tensors), steps, next_episode)


def diverged(steps: int) -> UserError:
    """The error for a loss or weights that are no longer finite."""
    return UserError(f"training diverged by step {steps:,}: lower the setting learning_rate")


def under(prefix: str, tensors: Tensors) -> dict[str, th.Tensor]:
    """The tensors named ``prefix.NAME``, by NAME."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


def _finite(tensors: Tensors) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors.values())


def _split(content: bytes) -> tuple[bytes, bytes]:
    """A safetensors file's JSON header, and the data after it."""
    end = 8 + int.from_bytes(content[:8], "little")
    return content[8:end], content[end:]
