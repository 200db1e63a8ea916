"""The training folder: what was trained on what. Reading it needs no torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError
from ns3sched.scenario import Scenario, load_scenario
from ns3sched.storage import read_manifest, write_manifest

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
        if not {"network", "width"} <= manifest["settings"].keys():
            raise UserError(f"{self.manifest_path} is damaged: it names no network and width")
        return manifest

    def write_manifest(self, description: Mapping[str, Any], **more: Any) -> None:
        """Describe the agent, with anything more that the caller knows."""
        write_manifest(self.manifest_path, FORMAT, {**description, **more})

    def scenario(self) -> Scenario:
        """The resolved scenario that the agent was trained on."""
        return load_scenario(self.path / "scenario.toml")
