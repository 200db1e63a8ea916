"""Writing a trace folder as the episodes are played."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ns3sched.bridge.batch import Batch
from ns3sched.bridge.layout import Layout
from ns3sched.bridge.native import find_simulator
from ns3sched.checksums import checksums
from ns3sched.errors import SimulatorError, UserError
from ns3sched.scenario import Scenario
from ns3sched.storage import claim_folder, versions, write_manifest
from ns3sched.traces.folder import FORMAT, MANIFEST, TABLES, table_file
from ns3sched.traces.names import Source, shared_names
from ns3sched.traces.parquet import Columns, TableFile

ROW_GROUP_ROWS = 2**18
# All of a training folder but its learning curve.
_POLICY_FILES = ("training.json", "checkpoint.safetensors", "scenario.toml", "*trace.csv")
_TRAINED_SCHEDULER = re.compile(r"ns3::TrainedScheduler\[Folder=([^|]*)\]")


class TraceWriter:
    """A context manager that leaves a whole trace or, after an exception, nothing.

    The tables get their names and the manifest its ``finished`` only at the end, so what a killed process
    leaves is no trace either.

    :param scenario: the resolved scenario
    :param sources: by policy name, what ``whatif`` rebuilds it from
    :param simulator: the user's own build, which ``whatif`` will need too
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        scenario: Scenario,
        layout: Layout,
        seed: int,
        pool: str,
        *,
        sources: Mapping[str, str | None] | None = None,
        simulator: str | os.PathLike[str] | None = None,
    ) -> None:
        self.folder = claim_folder(folder)
        self._scenario = scenario
        self._sources = dict(sources or {})
        self._manifest: dict[str, Any] = {
            "scenario": shared_names([scenario.name])[scenario.name],
            "seed": int(seed),
            "pool": pool,
            "simulator": simulator and self._relative(find_simulator(simulator)),
            "versions": versions("pyarrow"),
            "layout": layout.to_json(),
        }
        self._layout = layout
        self._files: dict[str, TableFile] = {}
        self._chunks: dict[str, list[Columns]] = {}
        self._rows: Counter[str] = Counter()
        self._episodes: Counter[str] = Counter()
        self._policy = ""
        self._captures: dict[str, Path] = {}
        self._saved: list[str] = []
        # Arrow encodes without the GIL, so the simulators need not wait for it.
        self._encoder = ThreadPoolExecutor(1)
        self._encoding: list[Future[None]] = []

    def __enter__(self) -> Self:
        try:
            write_manifest(self.folder / MANIFEST, FORMAT, {"finished": False, **self._manifest})
            self._saved += self._scenario.save(self.folder)
            for policy, source in self._sources.items():
                self._sources[policy] = source and self._keep(policy, source)
        except BaseException:
            self._saved = [path.name for path in self.folder.iterdir() if path.is_file()]
            self._discard()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        finished = False
        try:
            if kind is None:
                self._finish()
                finished = True
        finally:
            self._encoder.shutdown(cancel_futures=True)
            if not finished:
                self._discard()

    def write(self, policy: str, batch: Batch) -> None:
        """Add a batch's rows under a policy's name."""
        if policy != self._policy:
            self._flush_all()
            self._policy = policy
        self._episodes[policy] += len(batch.finished)
        for table, columns in batch.trace:
            if table not in self._files:
                if not table.isidentifier():
                    raise SimulatorError(f"the simulator sent a table named {table!r}")
                self._files[table] = TableFile(self.folder / f".{table}.partial", table, self._layout)
            self._chunks.setdefault(table, []).append(columns)
            self._rows[table] += len(columns["episode"])
            if self._rows[table] >= ROW_GROUP_ROWS:
                self._flush(table)

    def pcap_prefix(self, policy: str) -> str:
        """Where the simulator is to write a policy's captures: a folder of their own under ``pcap``."""
        if policy not in self._captures:
            self._captures[policy] = self._new_folder("pcap", policy)
        return f"{self._captures[policy].resolve()}{os.sep}"

    def _new_folder(self, parent: str, policy: str) -> Path:
        shared = shared_names([policy])[policy]
        name = re.sub(r"[^\w-]+", "_", shared, flags=re.ASCII).strip("_")[-100:] or "policy"
        while (path := self.folder / parent / name).exists():
            name += "_"
        path.mkdir(parents=True)
        return path

    def _keep(self, policy: str, text: str) -> str:
        """The source as the manifest holds it. An agent is copied, since it may move or train on."""
        source = Source.parse(text).with_file(self._relative)
        scheduler = _TRAINED_SCHEDULER.fullmatch(source.player)
        agent = Path(scheduler[1] if scheduler else source.player)
        if not (agent.is_absolute() and agent.is_dir()):
            return str(source)
        copy = self._new_folder("policies", policy)
        for pattern in _POLICY_FILES:
            for path in agent.glob(pattern):
                self._saved.append(self._relative(shutil.copyfile(path, copy / path.name)))
        return str(source._replace(player=self._relative(copy)))

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path.parent.resolve() / path.name, self.folder.resolve())

    def _flush(self, table: str) -> None:
        chunks, self._chunks[table], self._rows[table] = self._chunks[table], [], 0
        if chunks:
            self._wait_for_encoder(backlog=len(self._files) - 1)
            self._encoding.append(self._encoder.submit(self._files[table].write_group, self._policy, chunks))

    def _flush_all(self) -> None:
        for table in self._files:
            self._flush(table)

    def _wait_for_encoder(self, backlog: int) -> None:
        while len(self._encoding) > backlog:
            try:
                self._encoding.pop(0).result()
            except OSError as error:
                raise self._cannot_write(error) from error

    def _finish(self) -> None:
        self._flush_all()
        self._wait_for_encoder(backlog=0)
        try:
            for table, file in self._files.items():
                file.close()
                file.path.rename(self.folder / table_file(table))
        except OSError as error:
            raise self._cannot_write(error) from error
        manifest = {
            "finished": True,
            "episodes": self._episodes[self._policy],
            "policies": {policy: self._sources.get(policy) for policy in self._episodes},
            "captures": {policy: f"pcap/{path.name}" for policy, path in self._captures.items()},
            "own_tables": [table for table in self._files if table not in TABLES],
            "checksums": checksums(self.folder, [*map(table_file, self._files), *self._saved]),
            **self._manifest,
        }
        write_manifest(self.folder / MANIFEST, FORMAT, manifest)

    def _discard(self) -> None:
        """Half a trace is of no use, and would stand in the way of running the command again."""
        for file in self._files.values():
            with suppress(OSError):
                file.close()
            file.path.unlink(missing_ok=True)
        for name in (MANIFEST, *map(table_file, self._files), *self._saved):
            (self.folder / name).unlink(missing_ok=True)
        for name in ("pcap", "policies"):
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def _cannot_write(self, error: OSError) -> UserError:
        reason = os.strerror(error.errno) if error.errno else error
        return UserError(f"{self.folder}: cannot write the trace: {reason}")
