"""Reading the files that users bring."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from ns3sched.errors import UserError


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Begin any refusal with the file or key that it is about."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from error


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """A file's contents, or its first ``limit`` bytes."""
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    except ValueError as error:
        raise UserError(f"{str(path)!r} is not a file name") from error


def read_text(path: Path) -> str:
    """A text file's contents: UTF-8, or what its byte-order mark says, with any system's line ends."""
    text: str = webencodings.decode(read_bytes(path), "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")
