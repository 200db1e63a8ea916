"""The trace folder: its files, and opening one."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ns3sched.bridge.layout import Layout
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario, load_scenario
from ns3sched.scenario.scenario import SAVED_NAME
from ns3sched.storage import read_manifest

FORMAT = 1
MANIFEST = "trace.json"
TABLES = ("packets", "channel", "decisions")


def table_path(folder: Path, table: str) -> Path:
    """Where a finished trace keeps one of ``TABLES``."""
    return folder / f"{table}.parquet"


@dataclass(frozen=True)
class Trace:
    """A finished trace. Every policy played episodes 0 to ``episodes - 1`` of one seed and pool.

    :param name: the scenario's, as the user gave it
    :param policies: their names, in the order played
    :param sources: what rebuilds each policy; None for one that was a Python object
    :param simulator: the user's own build, if that was used
    """

    folder: Path
    name: str
    seed: int
    pool: str
    episodes: int
    policies: list[str]
    sources: dict[str, str | None]
    simulator: str | None
    layout: Layout
    versions: dict[str, str]

    @cached_property
    def scenario(self) -> Scenario:
        """The resolved scenario, with its recordings."""
        return load_scenario(self.folder / SAVED_NAME)

    @property
    def tables(self) -> dict[str, Path]:
        """The Parquet files, by table."""
        return {table: table_path(self.folder, table) for table in TABLES}


def open_trace(folder: str | os.PathLike[str]) -> Trace:
    """Open a trace folder, refusing one that is unfinished or has lost a part."""
    path = Path(folder)
    manifest = read_manifest(path / MANIFEST, FORMAT, "trace folder")
    if manifest.get("finished") is not True:
        raise UserError(f"{path} is an unfinished trace: its run was interrupted, or is still going")
    try:
        _check_tables(path, manifest["table_bytes"])
        return Trace(
            folder=path,
            name=manifest["scenario"],
            policies=list(manifest["policies"]),
            sources=dict(manifest["policies"]),
            layout=Layout.from_json(manifest["layout"]),
            **{key: manifest[key] for key in ("seed", "pool", "episodes", "simulator", "versions")},
        )
    except (KeyError, TypeError) as error:
        raise UserError(f"{path / MANIFEST} is damaged: {error!r}") from error


def _check_tables(folder: Path, sizes: dict[str, Any]) -> None:
    for table in TABLES:
        path = table_path(folder, table)
        if not path.is_file():
            raise UserError(f"{folder} is not a whole trace: {path.name} is missing")
        if path.stat().st_size != sizes[table]:
            raise UserError(f"{folder} is not a whole trace: {path.name} was cut short or changed")
