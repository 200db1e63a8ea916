"""Reading the files that users bring."""

import gzip
import mmap
import zlib
from pathlib import Path

import webencodings

from ns3sched.errors import UserError

Contents = bytes | mmap.mmap
_MOST_IN_MEMORY = 2**28


def read_bytes(path: Path) -> Contents:
    """A file's contents, unpacked if its name ends in ``.gz``."""
    packed = path.suffix.lower() == ".gz"
    try:
        with gzip.open(path) if packed else path.open("rb") as file:
            if not packed and path.stat().st_size > _MOST_IN_MEMORY:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            data = file.read(_MOST_IN_MEMORY + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file: {error}") from error
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: cannot read: {getattr(error, 'strerror', error)}") from error
    if len(data) > _MOST_IN_MEMORY:
        raise UserError(f"{path} gives more than {_MOST_IN_MEMORY >> 20} MiB: unpack it into a file first")
    return data


def as_text(data: Contents) -> str:
    """UTF-8, or what a byte-order mark says, with any system's line ends."""
    text: str = webencodings.decode(data[:], "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")
