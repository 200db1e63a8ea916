"""One cell of a sweep: all that a worker needs to play it, and the files that it sends back."""

import hashlib
import json
import os
import tempfile
import threading
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ns3sched.errors import SimulatorError
from ns3sched.experiments.comparison import compare
from ns3sched.experiments.evaluate import Pool, play_policies
from ns3sched.scenario import Scenario
from ns3sched.storage import versions

RECORD = "cell.json"
EPISODES = "episodes.csv"
TRAINING = "training"
VERSION = metadata.version("ns3sched")

Files = dict[str, bytes]

# Agents seed torch and NumPy for the whole process, so two cells in one would spoil each other's results.
_one_cell_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Baseline:
    """A scheduler inside the simulator."""

    scheduler: str

    def identity(self) -> dict[str, Any]:
        return asdict(self)

    def prepare(self, scenario: Scenario, seed: int, scratch: Path, results: Path) -> str:
        return self.scheduler


@dataclass(frozen=True)
class OwnPolicy:
    """A training folder or a Python file, carried to the worker.

    :param entry: the policy as ``run`` would take it, in a folder that holds the files
    """

    entry: str
    files: Files

    def identity(self) -> dict[str, Any]:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        return {"entry": self.entry, "files": digests}

    def prepare(self, scenario: Scenario, seed: int, scratch: Path, results: Path) -> str:
        for name, content in self.files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        return f"{scratch}/{self.entry}"


@dataclass(frozen=True)
class Training:
    """An agent that each cell trains anew. The fields are keywords of ``train``."""

    agent: str
    preset: str = "tuned"
    steps: int | None = None
    episodes: int | None = None
    seconds: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def identity(self) -> dict[str, Any]:
        return asdict(self)

    def prepare(self, scenario: Scenario, seed: int, scratch: Path, results: Path) -> str:
        from ns3sched.agents.training import train

        out = results / TRAINING
        train(scenario, out=out, seed=seed, progress=False, plot=False, processes=1, **asdict(self))
        return str(out)


CellPolicy = Baseline | OwnPolicy | Training


@dataclass(frozen=True)
class Point:
    """A scenario at one place in the grid.

    :param values: the grid's values there, by dotted key
    """

    scenario: Scenario
    values: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        return self.scenario.fingerprint()


@dataclass(frozen=True)
class Cell:
    """One policy and seed at one point. The seed serves both the training and the scoring."""

    point: Point
    policy_name: str
    policy: CellPolicy
    seed: int
    episodes: int
    pool: Pool
    version: str = VERSION

    @property
    def label(self) -> str:
        """The cell's place in the sweep, for people."""
        values = [f"{key} = {value_text(value)}" for key, value in self.point.values.items()]
        return ", ".join([self.point.scenario.name, *values, self.policy_name, f"seed {self.seed}"])

    def identity(self) -> dict[str, Any]:
        """Everything that decides the result, and no name."""
        return {
            "scenario": self.point.fingerprint,
            "policy": self.policy.identity(),
            "seed": self.seed,
            "episodes": self.episodes,
            "pool": self.pool,
            "version": self.version,
        }

    @cached_property
    def key(self) -> str:
        """The name of the cell's folder, so that a result is found only by a cell that would repeat it."""
        return hashlib.sha256(json.dumps(self.identity(), sort_keys=True).encode()).hexdigest()[:16]


def value_text(value: Any) -> str:
    """A grid value as tables and plots show it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def read_files(folder: Path) -> Files:
    """Every file under a folder, by its path from there."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def play_cell(cell: Cell) -> Files:
    """Train and score on one core of a worker, and give the files of the cell's folder."""
    from distributed import get_worker

    if cell.version != VERSION:
        raise SimulatorError(f"a worker has ns3sched {VERSION}, and the sweep was started by {cell.version}")
    # The default lock is a semaphore, which a stopped worker would leak with a warning.
    tqdm.set_lock(threading.RLock())
    # Dask clears a worker's own folder even after a kill.
    with _one_cell_at_a_time, tempfile.TemporaryDirectory(dir=get_worker().local_directory) as temporary:
        results = Path(temporary, "results")
        results.mkdir()
        cell.point.scenario.save(results)
        if isinstance(cell.policy, Training):
            _load_learning_libraries()
        started = _cpu_seconds()
        policy = cell.policy.prepare(cell.point.scenario, cell.seed, Path(temporary, "policy"), results)
        training_cpu_seconds = _cpu_seconds() - started
        played = play_policies(
            cell.point.scenario,
            {cell.policy_name: policy},
            episodes=cell.episodes,
            seed=cell.seed,
            pool=cell.pool,
            csv=results / EPISODES,
            progress=False,
            processes=1,
        )
        record = {
            "label": cell.label,
            "identity": cell.identity(),
            "versions": versions(),
            "training_cpu_seconds": round(training_cpu_seconds, 2),
            "result": compare([each.score() for each in played])[0],
        }
        return {**read_files(results), RECORD: json.dumps(record, indent=2).encode()}


def _load_learning_libraries() -> None:
    """Pay for the imports before the clock starts, or a worker's first training would seem the slowest."""
    import torch

    import ns3sched.agents.training  # noqa: F401

    # The first optimizer imports as much again.
    torch.optim.Adam([torch.zeros(1)])


def _cpu_seconds() -> float:
    """Of this process and of the simulators that it has closed."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
