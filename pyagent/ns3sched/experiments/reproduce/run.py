"""The parts of each paper, their budgets, and playing one."""

import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ns3sched.errors import UserError
from ns3sched.experiments.reproduce import roy_gross, sharma
from ns3sched.experiments.reproduce.exhibits import Table
from ns3sched.experiments.sweep.cluster import Cluster
from ns3sched.experiments.sweep.file import Sweep, load_sweep
from ns3sched.experiments.sweep.run import SweepResult, run_sweep
from ns3sched.storage import claim_folder, read_manifest, write_manifest

FORMAT = 1
MANIFEST = "reproduce.json"

# Headline results first. Each part has its sweep in sweeps/PAPER-PART.toml.
PARTS: dict[str, dict[str, Callable[[SweepResult, str], list[Table]]]] = {
    "counterfactual": {
        "tables": roy_gross.comparison,
        "busy": roy_gross.comparison,
        "users": roy_gross.users,
        "channels": roy_gross.channels,
    },
    "ddqn-per": {"splits": sharma.splits, "learning": sharma.learning},
}


@dataclass(frozen=True)
class Budget:
    """What to run in place of a sweep's own figures, which are the paper's. None keeps the sweep's.

    :param packets: of an episode
    :param slots_per_update: Sharma et al.'s agents play this many worlds, and learn once from a slot of each
    """

    seeds: int | None = None
    training_episodes: int | None = None
    test_episodes: int | None = None
    packets: int | None = None
    slots_per_update: int | None = None

    def applied_to(self, sweep: Sweep) -> Sweep:
        worlds = {"worlds": self.slots_per_update, "train_freq": 1} if self.slots_per_update else {}
        return dataclasses.replace(
            sweep,
            seeds=list(range(self.seeds)) if self.seeds else sweep.seeds,
            episodes=self.test_episodes or sweep.episodes,
            overrides=sweep.overrides | ({"packets": self.packets} if self.packets else {}),
            agents={
                name: dataclasses.replace(
                    agent, episodes=self.training_episodes or agent.episodes, settings=agent.settings | worlds
                )
                for name, agent in sweep.agents.items()
            },
        )


QUICK = {
    "counterfactual": Budget(seeds=1, training_episodes=4, test_episodes=5, packets=100),
    "ddqn-per": Budget(seeds=1, training_episodes=8, test_episodes=8, packets=200, slots_per_update=8),
}


@dataclass(frozen=True)
class Reproduced:
    """A finished part.

    :param caption: its budget in words, as its figures state it
    """

    part: str
    folder: Path
    caption: str
    below_full_budget: bool
    tables: list[Table]


def reproduce(
    paper: str, out: str | os.PathLike[str], cluster: Cluster, budget: Budget, parts: Sequence[str] = ()
) -> Iterator[Reproduced]:
    """Yield each of a paper's parts, or of the named ones, as its folder in ``out`` is finished."""
    for part in parts:
        if part not in PARTS[paper]:
            raise UserError(f"{paper} has no part {part!r}: its parts are {', '.join(PARTS[paper])}")
    if budget.training_episodes == 1:
        raise UserError("a variance needs at least 2 training episodes")
    if budget.slots_per_update and paper != "ddqn-per":
        raise UserError("--slots-per-update is for ddqn-per")
    _claim(Path(out), paper)
    for part in dict.fromkeys(parts or PARTS[paper]):
        full = load_sweep(Path(__file__).with_name("sweeps") / f"{paper}-{part}.toml")
        sweep = budget.applied_to(full)
        result = run_sweep(sweep, Path(out, part), cluster)
        result.raise_failures()
        below = any(ours < theirs for ours, theirs in zip(_amounts(sweep), _amounts(full), strict=True))
        below |= budget.packets is not None
        caption = _in_words(sweep) + (f"; below the full budget of {_in_words(full)}" if below else "")
        tables = PARTS[paper][part](result, f"{sweep.scenarios[0]}: {caption}")
        for table in tables:
            rows = pl.DataFrame(table.flat_rows()).with_columns(budget=pl.lit(caption))
            result.folder.write_output(f"{table.name}.csv", rows)
        yield Reproduced(part, result.folder.path, caption, below, tables)


def _claim(out: Path, paper: str) -> None:
    if not (out / MANIFEST).exists():
        write_manifest(claim_folder(out) / MANIFEST, FORMAT, {"paper": paper})
    elif (held := read_manifest(out / MANIFEST, FORMAT, "reproduction").get("paper")) != paper:
        raise UserError(f"{out} holds the results of {held}: name a new folder")


def _amounts(sweep: Sweep) -> tuple[int, int, float]:
    """The seeds, the episodes of training or else of testing, and the updates in a slot."""
    agent = next(iter(sweep.agents.values()), None)
    if agent is None:
        return len(sweep.seeds), sweep.episodes, 0
    slots = agent.settings.get("worlds", math.inf) * agent.settings.get("train_freq", 1)
    return len(sweep.seeds), agent.episodes or 0, 1 / slots


def _in_words(sweep: Sweep) -> str:
    seeds, episodes, updates = _amounts(sweep)
    words = f"{seeds} seed{'s' * (seeds > 1)} of {episodes} {'training ' * bool(sweep.agents)}episodes"
    if "packets" in sweep.overrides:
        words += f" of {sweep.overrides['packets']} packets"
    if updates:
        words += ", an update every " + ("slot" if updates == 1 else f"{1 / updates:.0f} slots")
    return words
