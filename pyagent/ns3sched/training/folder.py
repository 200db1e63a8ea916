"""The training folder: what was trained on what. Reading it needs no torch."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import pydantic

from ns3sched.checksums import verify
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario, load_scenario
from ns3sched.storage import read_manifest, write_atomically, write_manifest

FORMAT = 2


class Budget(pydantic.BaseModel, frozen=True):
    """How long to train in all, over every resumption."""

    unit: Literal["steps", "seconds", "episodes"]
    amount: int | float = pydantic.Field(gt=0, allow_inf_nan=False)


class _Manifest(pydantic.BaseModel):
    """What is read of training.json. Only ``train`` writes the budget and what follows it."""

    class Network(pydantic.BaseModel):
        network: str
        width: int

    agent: str
    preset: str
    seed: int | None
    settings: Network
    model: str
    fitted_to: dict[str, Any]
    checksums: dict[str, str] = {}
    budget: Budget | None = None
    baselines: dict[str, float] = {}
    finished: bool = True


class TrainingFolder:
    """The files of one trained agent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / "training.json"
        self.checkpoint_path = path / "checkpoint.safetensors"

    def manifest(self) -> dict[str, Any]:
        """What :meth:`write_manifest` wrote, unless it, the scenario or a recording has changed since."""
        manifest = read_manifest(self.manifest_path, FORMAT, "training folder")
        try:
            verify(self.path, _Manifest.model_validate(manifest).checksums)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise UserError(f"{self.manifest_path} is damaged: {key}: {fault['msg']}") from error
        return manifest

    def write_manifest(self, content: Mapping[str, Any]) -> None:
        """Describe the agent."""
        write_manifest(self.manifest_path, FORMAT, content)

    def scenario(self) -> Scenario:
        """The resolved scenario that the agent was trained on."""
        return load_scenario(self.path / "scenario.toml")

    def checkpoint_bytes(self) -> bytes:
        """The checkpoint, unchecked."""
        try:
            return self.checkpoint_path.read_bytes()
        except OSError as error:
            raise UserError(f"{self.checkpoint_path}: cannot read: {error.strerror}") from error

    def write_checkpoint(self, content: bytes) -> None:
        """Replace the checkpoint, whole or not at all."""
        write_atomically(self.checkpoint_path, content)

    def warn_if_unfinished(self) -> None:
        """Tell whoever plays this folder that they play a checkpoint from the middle of a run."""
        if read_manifest(self.manifest_path, FORMAT, "training folder").get("finished") is False:
            message = "%s has not finished training: using its latest checkpoint"
            logging.getLogger(__name__).warning(message, self.path)
