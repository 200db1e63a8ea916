"""The trace folder: its files, and opening one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ns3sched.bridge.layout import Layout
from ns3sched.checksums import verify
from ns3sched.errors import UserError
from ns3sched.models import part
from ns3sched.scenario import Scenario, load_scenario
from ns3sched.scenario.scenario import SAVED_NAME
from ns3sched.storage import read_manifest
lazy from ns3sched.models.plain.analysis import Analysis
lazy from ns3sched.traces.first_format import open_first_format

FORMAT = 2
MANIFEST = "trace.json"
TABLES = ("packets", "channel", "decisions")

Extents = dict[str, tuple[Any, Any]]
"""The least and greatest values in a row group, by column."""


def table_file(table: str) -> str:
    """A table's file in the folder."""
    return f"{table}.parquet"


@dataclass(frozen=True)
class Trace:
    """A finished trace. Every policy played episodes 0 to ``episodes - 1`` of one seed and pool.

    :param name: the scenario's
    :param sources: by policy, in the order played, what rebuilds it; None for one that was a Python object
    :param simulator: the user's own build, if that was used. Its path, and a source's, count from ``folder``
    :param own_tables: those that the model adds to the three of every trace
    :param extents: by table, those of each row group, if the footers' are not to be trusted
    """

    folder: Path
    name: str
    seed: int
    pool: Literal["train", "test"]
    episodes: int
    sources: dict[str, str | None]
    simulator: str | None
    layout: Layout
    versions: dict[str, str]
    own_tables: tuple[str, ...] = ()
    extents: dict[str, list[Extents]] = field(default_factory=dict, repr=False)

    @property
    def policies(self) -> list[str]:
        """Their names, in the order played."""
        return list(self.sources)

    @cached_property
    def scenario(self) -> Scenario:
        """The resolved scenario, with its recordings."""
        return load_scenario(self.folder / SAVED_NAME)

    @cached_property
    def analysis(self) -> Analysis:
        """What is particular to the scenario's model."""
        return part(self.layout.model, "analysis").Analysis(self.layout)

    @property
    def tables(self) -> dict[str, Path]:
        """The Parquet files, by table."""
        return {table: self.folder / table_file(table) for table in (*TABLES, *self.own_tables)}


def open_trace(folder: str | os.PathLike[str]) -> Trace:
    """Open a trace folder, refusing one that is unfinished or damaged."""
    path = Path(folder)
    manifest = read_manifest(path / MANIFEST, FORMAT, "trace folder")
    if manifest.get("finished") is not True:
        raise UserError(f"{path} is an unfinished trace: its run was interrupted, or is still going")
    if manifest["format"] == 1:
        return open_first_format(path, manifest)
    verify(path, manifest["checksums"])
    return described_trace(path, manifest)


def described_trace(folder: Path, manifest: Mapping[str, Any]) -> Trace:
    """The trace that a manifest of the newest format describes."""
    return Trace(
        folder=folder,
        name=manifest["scenario"],
        sources=manifest["policies"],
        layout=Layout.from_json(manifest["layout"]),
        own_tables=tuple(manifest.get("own_tables", ())),
        **{key: manifest[key] for key in ("seed", "pool", "episodes", "simulator", "versions")},
    )
