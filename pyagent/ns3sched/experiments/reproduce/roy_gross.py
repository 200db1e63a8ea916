"""Roy and Gross, "Causality-driven RL-based Scheduling Policies for Diverse Delay Constraints"."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ns3sched.experiments.reproduce.exhibits import (
    Table,
    cells_of,
    draw_seeds,
    grid_places,
    missed_in_training,
    missed_percent,
    percent_interval,
)
from ns3sched.experiments.statistics import mean_interval
from ns3sched.experiments.sweep.plots import panels
from ns3sched.experiments.sweep.run import SweepResult

AGENTS = ("ca2c", "a2c", "cppo", "ppo", "dqn")
PLAIN = {"ca2c": "a2c", "cppo": "ppo"}
# The paper's agents converge within the first number, and its Figure 2a shows the second.
LEARNING_EPISODES, EARLY_EPISODES = 20, 100

# The paper's Tables II and III.
PUBLISHED: dict[str, dict[str, float]] = {
    "variance": {"ca2c": 5.279, "a2c": 10.416, "cppo": 1.174, "ppo": 6.299, "dqn": 3.937},
    "seconds": {"ca2c": 0.94, "a2c": 0.79, "cppo": 1.61, "ppo": 0.65, "dqn": 0.49},
    "ahead": {"ca2c": 57.45, "cppo": 62.95},
    "success": {"ca2c": 97, "a2c": 95, "cppo": 93, "ppo": 90, "dqn": 85, "edf": 51},
}


def comparison(result: SweepResult, caption: str) -> list[Table]:
    """Tables II and III and Figure 2, and each counterfactual agent paired with its plain twin."""
    training = {agent: 100 - missed_in_training(result, cells_of(result, agent)) for agent in AGENTS}
    policies = dict.fromkeys([*AGENTS, "edf", *(cell.policy_name for cell in result.cells)])
    tested = {name: 100 - missed_percent(result, cells_of(result, name)).mean(axis=1) for name in policies}
    episodes = training["cppo"].shape[1]
    spans = sorted({min(EARLY_EPISODES, episodes), episodes})
    with panels(result.folder, "figure-2", len(spans), caption=caption, sharey=True) as drawn:
        for axes, span in zip(drawn, spans, strict=True):
            _draw_training(
                axes, {agent: curves[:, :span] for agent, curves in training.items()}, tested["edf"]
            )
    tables = [_table_2(result, training), _table_3(tested), _pairs(training, tested)]
    if result.cells[0].point.scenario.name != "downlink-paper":
        for row in (row for table in tables for row in table.rows):
            for heading in [heading for heading in row if heading.endswith("paper")]:
                del row[heading]
    return tables


def users(result: SweepResult, caption: str) -> list[Table]:
    """Figure 3."""
    return _along_grid(result, "figure-3", caption, "{} users", "users.0.count")


def channels(result: SweepResult, caption: str) -> list[Table]:
    """Figure 4."""
    keys = "users.0.p_good_to_bad", "users.0.p_bad_to_good"
    return _along_grid(result, "figure-4", caption, "good to bad {}, bad to good {}", *keys)


def _late(success: np.ndarray) -> np.ndarray:
    """The last quarter of each seed's episodes."""
    return success[:, -max(2, math.ceil(success.shape[1] / 4)) :]


def late_variance(success: np.ndarray) -> np.ndarray:
    """Each seed's, as the authors' notebook takes it."""
    return np.asarray(_late(success).var(axis=1, ddof=1))


def percent_ahead(success: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each seed, the percentage of episodes in which one agent delivered strictly more than another."""
    return np.asarray(100 * (success > other).mean(axis=1))


def _table_2(result: SweepResult, training: dict[str, np.ndarray]) -> Table:
    rows: list[dict[str, Any]] = []
    for agent, success in training.items():
        seconds = [result.folder.record(cell)["training_cpu_seconds"] for cell in cells_of(result, agent)]
        variance = mean_interval(late_variance(success))
        rows.append(
            {
                "agent": agent,
                "variance, paper": PUBLISHED["variance"][agent],
                "variance": variance._replace(low=float(np.maximum(variance.low, 0))),
                "s/episode, paper": PUBLISHED["seconds"][agent],
                "CPU s/episode": mean_interval(np.array(seconds) / success.shape[1]),
            }
        )
    return Table("table-2", "Table II: variance of % on time late in training, and its cost", rows)


def _pairs(training: dict[str, np.ndarray], tested: dict[str, np.ndarray]) -> Table:
    rows: list[dict[str, Any]] = [
        {
            "pair": f"{agent} - {plain}",
            "ahead %, paper": PUBLISHED["ahead"][agent],
            "ahead %": percent_interval(percent_ahead(training[agent], training[plain])),
            "behind %": percent_interval(percent_ahead(training[plain], training[agent])),
            "variance": mean_interval(late_variance(training[agent]) - late_variance(training[plain])),
            "early training, points": mean_interval(
                (training[agent] - training[plain])[:, :LEARNING_EPISODES].mean(axis=1)
            ),
            "training, points": mean_interval((training[agent] - training[plain]).mean(axis=1)),
            "test, points": mean_interval(tested[agent] - tested[plain]),
        }
        for agent, plain in PLAIN.items()
    ]
    return Table(
        "table-2-pairs", "Table II: each counterfactual agent against its twin, paired by seed", rows
    )


def _table_3(tested: dict[str, np.ndarray]) -> Table:
    rows: list[dict[str, Any]] = [
        {
            "policy": policy,
            "on time %, paper": PUBLISHED["success"].get(policy),
            "on time %": percent_interval(success),
            "worst seed": round(float(success.min()), 2),
            "best seed": round(float(success.max()), 2),
        }
        for policy, success in tested.items()
    ]
    return Table("table-3", "Table III: on time in test episodes", rows)


def _along_grid(result: SweepResult, name: str, caption: str, title: str, *keys: str) -> list[Table]:
    places, rows, training_rows = grid_places(result), [], []
    first: dict[str, np.ndarray] = {}
    with panels(result.folder, name, len(places), caption=caption, sharey=True) as drawn:
        for axes, place in zip(drawn, places, strict=True):
            cells = {policy: cells_of(result, policy, place) for policy in (*PLAIN, "edf")}
            tested = {policy: 100 - missed_percent(result, own).mean(axis=1) for policy, own in cells.items()}
            training = {agent: 100 - missed_in_training(result, cells[agent]) for agent in PLAIN}
            _draw_training(axes, training, tested["edf"])
            axes.set_title(title.format(*(place[key] for key in keys)))
            rows.append(_case(axes.get_title(), tested))
            late = {agent: _late(curves).mean(axis=1) for agent, curves in training.items()}
            first = first or late
            changes = {
                f"{agent} - its first case": mean_interval(late[agent] - first[agent]) for agent in PLAIN
            }
            training_rows.append(_case(axes.get_title(), late) | changes)
    figure = name.replace("-", " ").capitalize()
    return [
        Table(name, f"{figure}: % on time in test episodes", rows),
        Table(f"{name}-training", f"{figure}: % on time in the last quarter of training", training_rows),
    ]


def _case(name: str, success: dict[str, np.ndarray]) -> dict[str, Any]:
    each = {policy: percent_interval(by_seed) for policy, by_seed in success.items()}
    return {"case": name, **each, "ca2c - cppo": mean_interval(success["ca2c"] - success["cppo"])}


def _draw_training(axes: Axes, success: dict[str, np.ndarray], edf: np.ndarray) -> None:
    for agent, curves in success.items():
        draw_seeds(axes, curves, agent, f"C{AGENTS.index(agent)}")
    axes.axhline(edf.mean(), color="black", linestyle="--", linewidth=1, gid="edf (test)")
    axes.set(xlabel="training episode", ylabel="on time (%): mean and range of the seeds")
    axes.label_outer()
