"""A sweep's folder: a subfolder for each finished cell, and the tables and plots made of them."""

import contextlib
import itertools
import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError
from ns3sched.experiments.sweep.cell import RECORD, Cell, Files
from ns3sched.storage import claim_folder, locked, read_manifest, write_atomically, write_manifest

FORMAT = 1
MANIFEST = "sweep.json"


class SweepFolder:
    """Holds the results of the given cells. Those of cells that the sweep no longer has stay on disk."""

    def __init__(self, path: Path, cells: Sequence[Cell]) -> None:
        self.path = path
        self._keys = {cell.label: cell.key for cell in cells}
        self._outputs: list[str] = []
        if (path / MANIFEST).exists():
            self._take_over(read_manifest(path / MANIFEST, FORMAT, "sweep folder"))
        self._write_manifest()

    def cell_path(self, cell: Cell) -> Path:
        return self.path / "cells" / cell.key

    def has(self, cell: Cell) -> bool:
        return self.cell_path(cell).is_dir()

    def record(self, cell: Cell) -> dict[str, Any]:
        """What the worker reported of a finished cell."""
        path = self.cell_path(cell)
        try:
            return dict(json.loads((path / RECORD).read_bytes()))
        except (OSError, ValueError) as error:
            raise UserError(
                f"{path} is damaged ({error}): remove it, and the cell is played again"
            ) from error

    def store(self, cell: Cell, files: Files) -> None:
        """Keep a cell whole or not at all."""
        partial = self.path / "cells" / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        for name, content in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(partial / name, content)
        partial.rename(self.cell_path(cell))

    def write_output(self, name: str, content: bytes | str) -> None:
        """Write a table or a plot. It replaces only one that was made of the same cells, or of fewer."""
        if name not in self._outputs:
            self._outputs.append(name)
            self._write_manifest()
        write_atomically(self.path / name, content)

    def _take_over(self, manifest: dict[str, Any]) -> None:
        """Go on from an earlier start, setting its outputs aside if they show what ours will not."""
        earlier, self._outputs = manifest.get("cells", {}), manifest.get("outputs", [])
        if earlier.items() <= self._keys.items():
            return
        changed = [label for label, key in earlier.items() if self._keys.get(label, key) != key]
        if changed:
            print(
                f"The scenario, policy, episodes or version changed in {len(changed)} of the cells, such as "
                f"({changed[0]}): their earlier results are not used.",
                file=sys.stderr,
            )
        outputs = [name for name in self._outputs if (self.path / name).exists()]
        self._outputs = []
        if outputs:
            places = (self.path / "earlier" / str(number) for number in itertools.count(1))
            aside = claim_folder(next(place for place in places if not place.exists()))
            shutil.copy(self.path / MANIFEST, aside)
            for name in outputs:
                (self.path / name).rename(aside / name)
            print(f"The earlier tables and plots are now in {aside}.", file=sys.stderr)

    def _write_manifest(self) -> None:
        write_manifest(self.path / MANIFEST, FORMAT, {"outputs": self._outputs, "cells": self._keys})


@contextlib.contextmanager
def open_sweep_folder(folder: str | os.PathLike[str], cells: Sequence[Cell]) -> Iterator[SweepFolder]:
    """Take a new folder, or a sweep's own, and keep other sweeps out of it."""
    path = Path(folder)
    if not (path / MANIFEST).exists():
        claim_folder(path)
    with locked(path, "another sweep is running"):
        yield SweepFolder(path, cells)
