"""Checksums of stored files, so that damage is an error and never a wrong figure."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from ns3sched.errors import UserError


def checksums(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The SHA-256 of each of a folder's files, by name."""
    digests = {}
    for name in names:
        with (folder / name).open("rb") as file:
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def verify(folder: Path, expected: Mapping[str, str]) -> None:
    """Refuse a folder whose files are not those that :func:`checksums` saw."""
    for name, digest in expected.items():
        if not (folder / name).is_file():
            raise UserError(f"{folder} is not whole: {name} is missing")
        if checksums(folder, [name])[name] != digest:
            raise UserError(f"{folder / name} is damaged or was changed: its checksum does not match")
