"""One cell of a sweep: what decides its result, and all that a worker needs to play it."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ns3sched.experiments.evaluate import Pool
from ns3sched.experiments.sweep.provenance import SCORING, Versions, digest
from ns3sched.scenario import Scenario
from ns3sched.storage import write_atomically

EPISODES = "episodes.csv"
TRAINING = "training"

Files = dict[str, bytes]


@dataclass(frozen=True)
class Baseline:
    """A scheduler inside the simulator, whose attributes each cell may tune anew."""

    scheduler: str
    tune: bool = False


@dataclass(frozen=True)
class Carried:
    """A training folder or a self-contained Python file, which travels to the workers.

    :param entry: the policy as ``run`` would take it, in a folder that holds the files
    """

    entry: str
    files: Files

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}


@dataclass(frozen=True)
class InPlace:
    """A policy in the user's Python, as ``run`` would take it in any folder of this machine."""

    source: str


@dataclass(frozen=True)
class Training:
    """An agent that each cell trains anew. The fields are keywords of ``train``."""

    agent: str
    preset: str = "tuned"
    steps: int | None = None
    episodes: int | None = None
    seconds: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)


CellPolicy = Baseline | Carried | InPlace | Training


@dataclass(frozen=True)
class Point:
    """A scenario at one place in the grid.

    :param values: the grid's values there as results show them, by dotted key
    """

    scenario: Scenario
    values: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        return self.scenario.fingerprint()


@dataclass(frozen=True)
class Cell:
    """One policy and seed at one point. The seed serves both the training and the scoring.

    :param versions: of the code that this policy needs
    """

    point: Point
    policy_name: str
    policy: CellPolicy
    seed: int
    episodes: int
    pool: Pool
    versions: Versions

    @property
    def label(self) -> str:
        """The cell's place in the sweep, for people."""
        values = [f"{key} = {value_text(value)}" for key, value in self.point.values.items()]
        return ", ".join([self.point.scenario.name, *values, self.policy_name, f"seed {self.seed}"])

    @property
    def local(self) -> bool:
        """Whether it runs code that may read anything: then only playing it here and now gives its result."""
        if isinstance(self.policy, Training):
            return ":" in self.policy.settings.get("network", "")  # The user's own class.
        return isinstance(self.policy, InPlace)

    def identity(self) -> dict[str, Any]:
        """All that decides the result besides the versions, unless the cell is local."""
        policy: dict[str, Any]
        if self.local:
            policy = {"name": self.policy_name}
        elif isinstance(self.policy, Carried):
            policy = {"entry": self.policy.entry, "files": self.policy.checksums}
        else:
            policy = asdict(self.policy)
        asked = {"seed": self.seed, "episodes": self.episodes, "pool": self.pool}
        return {"scenario": self.point.fingerprint, "policy": policy, **asked}

    @cached_property
    def key(self) -> str:
        """Shared only by cells that come out the same. Those that train alike share what precedes a dash."""
        whole = self.identity() | self.versions
        if not isinstance(self.policy, Training):
            return digest(whole)
        training = {name: whole[name] for name in whole.keys() - {"episodes", "pool", *SCORING}}
        return f"{digest(training)}-{digest(whole)}"


class Job(NamedTuple):
    """A cell on its way to a worker.

    :param recordings: the checksums of the recordings that the sweep's folder holds, which need not return
    :param trained: the cell's training folder but for those, if an earlier cell has trained alike
    """

    cell: Cell
    recordings: set[str]
    trained: Files


class Outcome(NamedTuple):
    """A cell on its way back.

    :param recordings: the checksums of the files that were left out, by name
    """

    result: dict[str, Any]
    training_cpu_seconds: float
    files: Files
    recordings: dict[str, str]


def value_text(value: Any) -> str:
    """A grid value as tables and plots show it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def files_under(folder: Path) -> list[str]:
    """Every file's path from a folder."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
