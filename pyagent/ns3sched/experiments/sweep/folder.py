"""A sweep's folder: a subfolder for each finished cell, its recordings, and the tables and plots."""

import contextlib
import itertools
import json
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
lazy import polars as pl

from ns3sched.checksums import checksums, verify
from ns3sched.errors import UserError
from ns3sched.experiments.sweep.cell import TRAINING, Cell, Job, Outcome, files_under, write_files
from ns3sched.experiments.sweep.provenance import differences, digest
from ns3sched.scenario.scenario import SAVED_NAME
from ns3sched.spreadsheets import table_as_csv
from ns3sched.storage import claim_folder, locked, read_manifest, write_atomically, write_manifest

FORMAT = 2
MANIFEST = "sweep.json"
SUMMARY = "summary.csv"
RECORD = "cell.json"
CHECKSUMS = "checksums.json"

_FileName = Annotated[str, Field(pattern="^[^/]+$")]
_CHECKSUMS = TypeAdapter(Annotated[dict[str, str], Field(min_length=1)])


class _Manifest(BaseModel):
    """The tables and plots, and the cells that they show, by label. Format 1 has no checksums."""

    outputs: list[_FileName] = []
    checksums: dict[_FileName, str] = {}
    cells: dict[str, _FileName] = {}


class SweepFolder:
    """Holds the results of the given cells. Those of cells that the sweep no longer has stay on disk."""

    def __init__(self, path: Path, cells: Sequence[Cell]) -> None:
        self.path = path
        if not (path / MANIFEST).exists():
            # If it was lost, nothing says which cells the tables show.
            outputs = [file.name for suffix in ("csv", "png", "pdf") for file in path.glob(f"*.{suffix}")]
            self._describe(_Manifest(outputs=outputs, cells={"": "unknown"} if outputs else {}))
        self._manifest = _read_manifest(path)
        self._cells = path / "cells"
        self._cells.mkdir(exist_ok=True)
        self._trained_alike = defaultdict(list)
        for stored in sorted(self._cells.iterdir()):
            self._trained_alike[stored.name.partition("-")[0]].append(stored)
        self._recordings = self._keep_recordings(cells)
        self._local_names: dict[str, str] = {}
        self._name_a_change(cells)

    def cell_path(self, cell: Cell) -> Path:
        return self._cells / self._local_names.get(cell.key, cell.key)

    def has(self, cell: Cell) -> bool:
        """Whether what playing the cell would give is already here."""
        return not cell.local and self._is_whole(self.cell_path(cell))

    def record(self, cell: Cell) -> dict[str, Any]:
        """The description of a finished cell."""
        return _read_record(self.cell_path(cell))

    def job(self, cell: Cell) -> Job:
        """What a worker needs to play a missing cell."""
        trained = {}
        if earlier := self._earlier_training(cell):
            copied = checksums(earlier / TRAINING, files_under(earlier / TRAINING)).items()
            own = [name for name, checksum in copied if checksum not in self._recordings]
            trained = {name: (earlier / TRAINING / name).read_bytes() for name in own}
        return Job(cell, set(self._recordings), trained)

    def store(self, cell: Cell, outcome: Outcome) -> None:
        """Keep a cell whole or not at all."""
        partial = self._cells / ".cell.partial"
        shutil.rmtree(partial, ignore_errors=True)
        write_files(partial, outcome.files)
        cell.point.scenario.save(partial, recordings=self.path / "recordings")
        for name, checksum in outcome.recordings.items():
            # A link takes no room, and yet the training folder can be copied away alone.
            try:
                (partial / name).hardlink_to(self._recordings[checksum])
            except OSError:
                shutil.copy(self._recordings[checksum], partial / name)
        record: dict[str, Any] = {"label": cell.label, "identity": cell.identity(), "versions": cell.versions}
        record |= {"training_cpu_seconds": outcome.training_cpu_seconds, "result": outcome.result}
        if earlier := self._earlier_training(cell):
            record["training_cpu_seconds"] = _read_record(earlier)["training_cpu_seconds"]
        write_atomically(partial / RECORD, json.dumps(record, indent=2))
        written = checksums(partial, [RECORD, SAVED_NAME, *sorted(outcome.files)]) | outcome.recordings
        write_atomically(partial / CHECKSUMS, json.dumps(written, indent=2))
        if cell.local:
            self._local_names[cell.key] = digest(written)
        if self._is_whole(self.cell_path(cell)):
            shutil.rmtree(partial)
        else:
            partial.rename(self.cell_path(cell))

    def begin_outputs(self, cells: Sequence[Cell]) -> None:
        """Make way for these cells' tables and plots, setting aside earlier ones that show other cells."""
        earlier, names = self._manifest, {cell.label: self.cell_path(cell).name for cell in cells}
        if earlier.cells.items() <= names.items():
            self._manifest = self._describe(earlier.model_copy(update={"cells": names}))
            return
        if outputs := [name for name in earlier.outputs if (self.path / name).exists()]:
            aside = self._new_folder("earlier")
            shutil.copy(self.path / MANIFEST, aside)
            for name in outputs:
                (self.path / name).rename(aside / name)
            print(f"The earlier tables and plots are now in {aside}.", file=sys.stderr)
        self._manifest = self._describe(_Manifest(cells=names))

    def write_output(self, name: str, content: bytes | pl.DataFrame) -> None:
        """Write a plot or a table."""
        if name not in self._manifest.outputs:
            self._manifest.outputs.append(name)
            self._describe(self._manifest)
        write_atomically(self.path / name, content if isinstance(content, bytes) else table_as_csv(content))
        self._manifest.checksums |= checksums(self.path, [name])
        self._describe(self._manifest)

    def _is_whole(self, cell_path: Path) -> bool:
        """A cell that is here but not whole is moved out of the way."""
        if not cell_path.exists():
            return False
        try:
            verify(cell_path, _CHECKSUMS.validate_json((cell_path / CHECKSUMS).read_bytes()))
        except (OSError, ValidationError, UserError) as error:
            cause = error if isinstance(error, UserError) else f"{cell_path / CHECKSUMS} cannot be read"
            aside = cell_path.rename(self._new_folder("damaged") / cell_path.name)
            print(f"{cause}. The cell is not used, and is now in {aside}.", file=sys.stderr)
            return False
        return True

    def _earlier_training(self, cell: Cell) -> Path | None:
        alike = [] if cell.local else self._trained_alike[cell.key.partition("-")[0]]
        return next(filter(self._is_whole, alike), None)

    def _keep_recordings(self, cells: Sequence[Cell]) -> dict[str, Path]:
        """Store each recording once, mending a damaged copy, and give their files by checksum."""
        scenarios = (cell.point.scenario for cell in cells if cell.point.scenario.recordings)
        fresh, kept = self.path / ".recordings.partial", self.path / "recordings"
        shutil.rmtree(fresh, ignore_errors=True)
        names = set()
        for scenario in {tuple(map(id, each.recordings.values())): each for each in scenarios}.values():
            kept.mkdir(exist_ok=True)
            names.update(scenario.save(fresh, recordings=fresh)[1:])
        right = checksums(fresh, names)
        for name, checksum in right.items():
            if not (kept / name).exists() or checksums(kept, [name])[name] != checksum:
                (fresh / name).replace(kept / name)
        shutil.rmtree(fresh, ignore_errors=True)
        return {checksum: kept / name for name, checksum in right.items()}

    def _name_a_change(self, cells: Sequence[Cell]) -> None:
        shown = self._manifest.cells
        changed = [cell for cell in cells if not cell.local and shown.get(cell.label, cell.key) != cell.key]
        if changed:
            cell, what = changed[0], "the code"
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
                before = _read_record(self._cells / shown[cell.label])
                what = differences(cell.identity() | cell.versions, before["identity"] | before["versions"])
            print(
                f"Something changed in {len(changed)} of the cells, so their earlier results are not used. "
                f"In ({cell.label}): {what}.",
                file=sys.stderr,
            )

    def _new_folder(self, parent: str) -> Path:
        places = (self.path / parent / str(number) for number in itertools.count(1))
        return claim_folder(next(place for place in places if not place.exists()))

    def _describe(self, manifest: _Manifest) -> _Manifest:
        write_manifest(self.path / MANIFEST, FORMAT, manifest.model_dump())
        return manifest


@contextlib.contextmanager
def open_sweep_folder(folder: str | os.PathLike[str], cells: Sequence[Cell]) -> Iterator[SweepFolder]:
    """Take a new folder, or a sweep's own, and keep other sweeps out of it."""
    path = Path(folder)
    if not (path / MANIFEST).exists() and not any(path.glob(f"cells/*/{CHECKSUMS}")):
        claim_folder(path)
    with locked(path, "another sweep is running"):
        yield SweepFolder(path, cells)


def stored_tables(path: Path) -> dict[str, pl.DataFrame]:
    """The summary, and the classes and capacities if there are any, as a sweep of any format wrote them."""

    manifest, tables = _read_manifest(path), {}
    if not (path / SUMMARY).exists():
        raise UserError(f"{path} has no {SUMMARY} yet: start its sweep again to finish it")
    for name in (SUMMARY, *(each for each in ("classes.csv", "capacity.csv") if each in manifest.outputs)):
        verify(path, {each: checksum for each, checksum in manifest.checksums.items() if each == name})
        try:
            tables[name.removesuffix(".csv")] = pl.read_csv(path / name, infer_schema_length=None)
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{path / name} is damaged: {error}") from error
    return tables


def _read_manifest(folder: Path) -> _Manifest:
    try:
        return _Manifest.model_validate(read_manifest(folder / MANIFEST, FORMAT, "sweep folder"))
    except ValidationError as error:
        raise UserError(f"{folder / MANIFEST} is damaged: see its {error.errors()[0]['loc'][0]}") from error


def _read_record(cell_path: Path) -> dict[str, Any]:
    return dict(json.loads((cell_path / RECORD).read_bytes()))
