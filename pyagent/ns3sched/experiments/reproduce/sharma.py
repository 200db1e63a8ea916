"""Sharma et al., "Packet Drop Probability-Optimal Cross-layer Scheduling"."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ns3sched.experiments.evaluate import evaluate
from ns3sched.experiments.reproduce.exhibits import (
    Table,
    cells_of,
    draw_seeds,
    grid_places,
    missed_in_training,
    missed_percent,
    percent_interval,
    training_episodes,
)
from ns3sched.experiments.statistics import mean_interval
from ns3sched.experiments.sweep.cell import Cell
from ns3sched.experiments.sweep.plots import panels
from ns3sched.experiments.sweep.run import SweepResult

AGENTS = ("ddqn-per", "ddqn")
# The paper's steady state begins after about 50,000 packets, and an episode is a window of 1,000.
LEARNING_WINDOWS = 50


def splits(result: SweepResult, caption: str) -> list[Table]:
    """Figure 2."""
    dropped = {
        _split_name(place): missed_percent(result, cells_of(result, "spt", place))
        for place in grid_places(result)
    }
    with panels(result.folder, "figure-2", 1, caption=caption) as (axes,):
        for index, (name, curves) in enumerate(dropped.items()):
            draw_seeds(axes, curves, name, f"C{index}")
        _label(axes, result)
    *_, bound = dropped.values()
    rows: list[dict[str, Any]] = [
        {
            "policy": name,
            "dropped %": percent_interval(curves.mean(axis=1)),
            "above no outage, points": None
            if curves is bound
            else mean_interval((curves - bound).mean(axis=1)),
        }
        for name, curves in dropped.items()
    ]
    return [Table("figure-2", "Figure 2: SPT at fixed splits", rows)]


def learning(result: SweepResult, caption: str) -> list[Table]:
    """Figure 3, and the paper's claims about its steady state."""
    cells = {agent: cells_of(result, agent) for agent in AGENTS}
    dropped = {agent: missed_in_training(result, own) for agent, own in cells.items()}
    spt = {agent: np.array([_spt_beside(result, cell) for cell in own]) for agent, own in cells.items()}
    windows = dropped["ddqn"].shape[1]
    first = LEARNING_WINDOWS if windows > LEARNING_WINDOWS else windows // 2
    with panels(result.folder, "figure-3", 1, caption=caption) as (axes,):
        for index, (name, curves) in enumerate({**dropped, "spt": spt["ddqn-per"]}.items()):
            draw_seeds(axes, curves, name, f"C{index}")
        if windows > LEARNING_WINDOWS:
            axes.axvline(LEARNING_WINDOWS, color="black", linestyle=":", gid="the paper's learning ends")
        _label(axes, result)

    steady = {**dropped, "spt": spt["ddqn-per"]}
    policies = dict.fromkeys([*AGENTS, *(cell.policy_name for cell in result.cells)])
    rates: list[dict[str, Any]] = [
        {
            "policy": name,
            "while training %": percent_interval(steady[name][:, first:].mean(axis=1))
            if name in steady
            else None,
            "test %": percent_interval(missed_percent(result, cells_of(result, name)).mean(axis=1)),
        }
        for name in policies
    ]
    gains = {
        "ddqn-per over spt": spt["ddqn-per"] - dropped["ddqn-per"],
        "ddqn-per over ddqn": dropped["ddqn"] - dropped["ddqn-per"],
        "ddqn over spt": spt["ddqn"] - dropped["ddqn"],
    }
    pairs: list[dict[str, Any]] = [
        {
            "gain": name,
            "points": mean_interval(gain[:, first:].mean(axis=1)),
            "windows with 1 point or more %": percent_interval(percent_gaining(gain[:, first:])),
        }
        for name, gain in gains.items()
    ]
    by_seed = {f"{name}, training": curves[:, first:].mean(axis=1) for name, curves in steady.items()}
    by_seed |= {
        f"{name}, test": missed_percent(result, cells_of(result, name)).mean(axis=1) for name in steady
    }
    seeds: list[dict[str, Any]] = [
        {"seed": str(cell.seed), **{name: round(float(each[index]), 2) for name, each in by_seed.items()}}
        for index, cell in enumerate(cells["ddqn"])
    ]
    seeds.append(
        {"seed": "median", **{name: round(float(np.median(each)), 2) for name, each in by_seed.items()}}
    )
    span = f"windows {first + 1} to {windows}"
    return [
        Table("figure-3", f"Figure 3: dropped in training {span}, and in test episodes", rates),
        Table(
            "figure-3-seeds", "Figure 3: the same for each seed, since one that fails moves a mean far", seeds
        ),
        Table("figure-3-pairs", f"Figure 3: fewer drops in training {span}, paired by seed", pairs),
    ]


def percent_gaining(gains: np.ndarray) -> np.ndarray:
    """For each seed, the percentage of windows that gained the paper's least gain, one point."""
    return np.asarray(100 * (gains.round(6) >= 1).mean(axis=1))


def _label(axes: Axes, result: SweepResult) -> None:
    window = result.results["offered"][0] // result.results["episodes"][0]
    axes.set(xlabel=f"window of {window:,} packets", ylabel="dropped (%): mean and range of the seeds")
    axes.set_ylim(bottom=-1)  # A line at 0 must not hide under the axis.


def _split_name(place: dict[str, Any]) -> str:
    return "spt at ({:g}, {:g})".format(*place["spt_split"]) + ("" if place["outage"] else ", no outage")


def _spt_beside(result: SweepResult, cell: Cell) -> np.ndarray:
    """The percentage that SPT drops in the very episodes that a cell trained on."""
    episodes = training_episodes(result, cell)["episode"].to_numpy()
    options = {"episodes": int(episodes.max()) + 1, "seed": cell.seed, "pool": "train", "progress": False}
    played = evaluate(cell.point.scenario, "spt", per_episode=True, **options)
    return 100 * played["miss_rate"].to_numpy()[episodes]
