"""The learning curve's files: CSV tables and a TensorBoard log."""

import csv
import io
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ns3sched.bridge.batch import COUNTS
from ns3sched.errors import UserError
from ns3sched.storage import write_atomically

CURVE_COLUMNS = ("step", "seconds", "episodes", "packets", "missed", "miss_rate")
CLASS_CURVE, CLASS_COLUMNS = "classes.csv", ("step", "class", "packets", "missed", "miss_rate", "weight")
CHECKS, CHECK_COLUMNS = "checks.csv", ("step", "packets", "missed", "miss_rate")
EPISODE_FIELDS = ("episode", *COUNTS, "decisions", "reward")


class Table:
    """A CSV file that grows with training. Its first column is the step."""

    def __init__(self, path: Path, columns: Sequence[str], step: int) -> None:
        """Start the file, or cut it back to a checkpoint's step: what came later is played again."""
        self.path = path
        try:
            kept = [line for line in _whole_lines(path) if int(line.partition(b",")[0]) <= step]
        except ValueError as error:
            raise UserError(f"{path} is damaged: {error}") from error
        write_atomically(path, b"".join([",".join(columns).encode(), b"\n", *kept]))

    def append(self, rows: Iterable[Sequence[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        _append(self.path, text.getvalue().encode())


class TensorBoardLog:
    """Scalars for TensorBoard, written at once: its own writer's thread would swallow a full disk."""

    def __init__(self, folder: Path, step: int) -> None:
        self.path = folder / f"events.out.tfevents.{time.time_ns()}"
        # A restart tells TensorBoard to forget what an earlier file says from this step on.
        restart = Event(wall_time=time.time(), step=step + 1, session_log=SessionLog(status=SessionLog.START))
        self._write(Event(wall_time=time.time(), file_version="brain.Event:2"), restart)

    def append(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()]
        self._write(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))

    def _write(self, *events: Event) -> None:
        records = io.BytesIO()
        for event in events:
            RecordWriter(records).write(event.SerializeToString())
        _append(self.path, records.getvalue())


def read_curve(folder: Path, name: str = "curve.csv", columns: Sequence[str] = CURVE_COLUMNS) -> np.ndarray:
    """A training folder's curve or its checks, as a structured array; empty if it has none."""
    path = folder / name
    try:
        points = [tuple(map(float, line.split(b","))) for line in _whole_lines(path)]
        return np.array(points, [(column, float) for column in columns])
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from error


def _whole_lines(path: Path) -> list[bytes]:
    """Without the header, and without a last line that a kill cut short."""
    lines = path.read_bytes().splitlines(keepends=True)[1:] if path.is_file() else []
    return [line for line in lines if line.endswith(b"\n")]


def _append(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error
