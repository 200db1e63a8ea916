"""What all result folders share: no overwriting, atomic files and a versioned manifest."""

import fcntl
import hashlib
import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError

LOCK = ".lock"


def claim_folder(folder: str | os.PathLike[str]) -> Path:
    """Create a folder for new results, refusing one that already holds anything."""
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        occupied = _holds_results(path)
    except OSError as error:
        raise UserError(f"{path}: cannot create the folder: {error.strerror}") from error
    if occupied:
        raise UserError(f"{path} is not empty, and results are never overwritten: name a new folder")
    return path


def _holds_results(folder: Path) -> bool:
    """What a killed or failed start leaves does not count: a lock, ``.*.partial``, and empty folders."""
    return any(
        entry.is_symlink() or not entry.is_dir() or _holds_results(entry)
        for entry in folder.iterdir()
        if entry.name != LOCK and not entry.match(".*.partial")
    )


@contextmanager
def locked(folder: Path, refusal: str) -> Iterator[None]:
    """Keep a second run out of a folder. The lock goes with the process, however that ends."""
    path = folder / LOCK
    # A file opened for writing, since NFS locks nothing else.
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A run that was just ending may have removed the file that this one opened.
            taken = not os.path.samestat(os.fstat(lock.fileno()), path.stat())
        except BlockingIOError, FileNotFoundError:
            taken = True
        except OSError:
            taken = False  # Some clusters' file systems have no locks.
        if taken:
            raise UserError(f"{refusal} in {folder}")
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace a file whole or not at all, whenever the process dies or the disk fills."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        if partial.is_file():
            partial.unlink()


def versions(*libraries: str) -> dict[str, str]:
    """The versions of Python, ns3sched, NumPy and the named distributions."""
    installed = {name: metadata.version(name) for name in ("ns3sched", "numpy", *libraries)}
    return {"python": platform.python_version(), **installed}


def write_manifest(path: Path, format_version: int, content: Mapping[str, Any]) -> None:
    """Write a folder's JSON description under its format's version, with a checksum from format 2 on."""
    manifest = json.loads(json.dumps({**content, "format": format_version}))  # as it will be read
    if format_version > 1:
        manifest["checksum"] = _checksum(manifest)
    write_atomically(path, json.dumps({"format": format_version, **manifest}, indent=2) + "\n")


def _checksum(manifest: Mapping[str, Any]) -> str:
    content = {key: value for key, value in manifest.items() if key not in ("format", "checksum")}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def read_manifest(path: Path, format_version: int, kind: str) -> dict[str, Any]:
    """Read what :func:`write_manifest` wrote.

    :param format_version: the newest version that the caller understands
    :param kind: what the folder should be, for messages, such as "training folder"
    """
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path.parent} is not a {kind}: {path.name}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
    if not isinstance(manifest, dict) or type(manifest.get("format")) is not int or manifest["format"] < 1:
        raise UserError(f"{path} is damaged: it states no format")
    if manifest["format"] > format_version:
        raise UserError(
            f"{path} has format {manifest['format']}, and this ns3sched reads up to {format_version}: "
            "upgrade ns3sched"
        )
    if (manifest["format"] > 1 or "checksum" in manifest) and manifest.get("checksum") != _checksum(manifest):
        raise UserError(f"{path} is damaged or was changed: its checksum does not match")
    return manifest
