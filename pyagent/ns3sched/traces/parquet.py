"""One table of a trace, written a row group at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ns3sched.bridge.batch import OUTCOMES
from ns3sched.bridge.layout import Layout

Columns = Mapping[str, np.ndarray]

# The simulator writes -1 for these columns' nulls.
NULLABLE = {"packets": "start_ns", "decisions": "packet"}
CHANNEL_KEYS = ("episode", "slot", "link")
# Readers skip row groups by these.
_INDEXED = ("policy", "episode", "packet", "decision", "slot", "start_ns", "end_ns")


class TableFile:
    """A Parquet file with the simulator's columns after ``policy``."""

    def __init__(self, path: Path, table: str, layout: Layout) -> None:
        self._layout = layout
        self.path = path
        self._table = table
        self._nullable = NULLABLE.get(table)
        self._writer: pq.ParquetWriter | None = None

    def write_group(self, policy: str, chunks: Sequence[Columns]) -> None:
        """Write chunks of rows as one row group."""
        columns = {name: self._array(name, [chunk[name] for chunk in chunks]) for name in chunks[0]}
        rows = len(columns["episode"])
        columns = {"policy": _labels(np.zeros(rows, np.int32), [policy]), **columns}
        if self._table == "packets":
            classes = self._layout.link_classes.astype(np.int32)[columns["link"].to_numpy()]
            columns["class"] = _labels(classes, [each.name for each in self._layout.classes])
        schema = pa.schema(
            pa.field(name, array.type, name == self._nullable) for name, array in columns.items()
        )
        self._writer = self._writer or self._open(schema)
        if rows:
            self._writer.write_table(pa.table(columns, schema=schema), row_group_size=rows)

    def close(self) -> None:
        """Write the footer, without which no reader takes the file."""
        if self._writer:
            self._writer.close()

    def _array(self, name: str, parts: list[np.ndarray]) -> pa.Array:
        if (self._table, name) == ("packets", "outcome"):
            return _labels(np.concatenate(parts, dtype=np.int32), OUTCOMES)
        if parts[0].dtype in (bool, np.uint8):
            return pa.array(np.concatenate(parts) != 0)
        # 64 bits with a sign, so that users' arithmetic on the columns cannot wrap around.
        values = np.concatenate(parts, dtype=np.float64 if parts[0].dtype.kind == "f" else np.int64)
        return pa.array(values, mask=values < 0 if name == self._nullable else None)

    def _open(self, schema: pa.Schema) -> pq.ParquetWriter:
        whole = [field.name for field in schema if field.type == pa.int64()]
        # Differences pack counters and times into a few bits each, faster than any compressor.
        # A channel's whole numbers, such as rates, rather take a few values again and again.
        deltas = CHANNEL_KEYS if self._table == "channel" else whole
        return pq.ParquetWriter(
            self.path,
            schema,
            use_dictionary=[
                name for name in ("policy", "class", "outcome", "reward", *whole) if name not in deltas
            ],
            column_encoding=dict.fromkeys(deltas, "DELTA_BINARY_PACKED"),
            compression="none",
            write_statistics=[name for name in _INDEXED if name in ("policy", *deltas)],
            write_batch_size=16384,
            # Readers then see the labels as plain strings.
            store_schema=False,
        )


def _labels(indices: np.ndarray, labels: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(indices, list(labels), safe=False)
