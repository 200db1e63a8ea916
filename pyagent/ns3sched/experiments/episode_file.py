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
from ns3sched.experiments.classes import ClassTally
from ns3sched.spreadsheets import as_text

COLUMNS = ("episode", *COUNTS, "miss_rate", "decisions", "reward")
ROWS_AT_ONCE = 10_000


def episode_columns(rows: np.ndarray, classes: ClassTally) -> dict[str, np.ndarray]:
    """One policy's rows, by column. Several classes have two columns each."""
    derived = {
        "episode": np.arange(len(rows)),
        "miss_rate": (rows["offered"] - rows["on_time"]) / rows["offered"],
    }
    columns = {name: derived[name] if name in derived else rows[name] for name in COLUMNS}
    for index, each in enumerate(classes.layout.classes if len(classes.layout.classes) > 1 else ()):
        columns[f"offered:{each.name}"] = classes.offered[:, index]
        columns[f"missed:{each.name}"] = classes.missed[:, index]
    return columns


@contextmanager
def episode_file(file: str | os.PathLike[str]) -> Iterator[Callable[[str, np.ndarray, ClassTally], None]]:
    """Give a function that writes a policy's rows. The file appears under its name only when whole."""
    path = Path(file)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        stream = partial.open("w", newline="", encoding="utf-8")
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error
    writer = csv.writer(stream, lineterminator="\n")

    def write_rows(policy: str, rows: np.ndarray, classes: ClassTally) -> None:
        columns = episode_columns(rows, classes)
        try:
            if not stream.tell():
                writer.writerow(("policy", *columns))
            for first in range(0, len(rows), ROWS_AT_ONCE):
                parts = (column[first : first + ROWS_AT_ONCE].tolist() for column in columns.values())
                writer.writerows(zip(repeat(as_text(policy)), *parts))
            stream.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error

    try:
        with stream:
            yield write_rows
        refuse_existing(path)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_existing(path: Path) -> None:
    """Raise if results would overwrite something."""
    if os.path.lexists(path):
        raise UserError(f"{path} exists, and results are never overwritten: name a new file")
