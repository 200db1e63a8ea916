"""The table with a row for each policy and episode, and its CSV file."""

import csv
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import numpy as np

from ns3sched.bridge.batch import COUNTS
from ns3sched.errors import UserError
from ns3sched.spreadsheets import as_text

COLUMNS = ("episode", *COUNTS, "miss_rate", "decisions", "reward")
ROWS_AT_ONCE = 10_000


def episode_columns(rows: np.ndarray, first_episode: int = 0) -> dict[str, np.ndarray]:
    """One policy's rows, by column."""
    derived = {
        "episode": np.arange(first_episode, first_episode + len(rows)),
        "miss_rate": (rows["offered"] - rows["on_time"]) / rows["offered"],
    }
    return {name: derived[name] if name in derived else rows[name].copy() for name in COLUMNS}


@contextmanager
def episode_file(file: str | os.PathLike[str]) -> Iterator[Callable[[str, np.ndarray], None]]:
    """Give a function that writes a policy's rows. The file appears under its name only when whole."""
    path = Path(file)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        stream = partial.open("w", newline="", encoding="utf-8")
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error
    writer = csv.writer(stream, lineterminator="\n")

    def write_rows(policy: str, rows: np.ndarray) -> None:
        for first in range(0, len(rows), ROWS_AT_ONCE):
            columns = episode_columns(rows[first : first + ROWS_AT_ONCE], first)
            try:
                writer.writerows(
                    zip(repeat(as_text(policy)), *(column.tolist() for column in columns.values()))
                )
                stream.flush()
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from error

    try:
        with stream:
            writer.writerow(("policy", *COLUMNS))
            yield write_rows
        refuse_existing(path)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_existing(path: Path) -> None:
    """Raise if results would overwrite something."""
    if os.path.lexists(path):
        raise UserError(f"{path} exists, and results are never overwritten: name a new file")
