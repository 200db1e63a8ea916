"""The callback that holds training to its budget, and keeps the curve and the checkpoint up to date."""

import math
import time
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from ns3sched.agents.base import Agent
from ns3sched.agents.keeper import Keeper
from ns3sched.progress import progress_bar
from ns3sched.spreadsheets import as_text
from ns3sched.training.curve import (
    CHECK_COLUMNS,
    CHECKS,
    CLASS_COLUMNS,
    CLASS_CURVE,
    CURVE_COLUMNS,
    EPISODE_FIELDS,
    Table,
    TensorBoardLog,
    read_curve,
)
from ns3sched.training.folder import Budget, TrainingFolder

CHECKPOINT_SECONDS = 2.0
CURVE_POINTS = 200
# A point of fewer packets would be mostly noise.
LEAST_PACKETS_A_POINT = 500


class Recorder(BaseCallback):
    """Writes only between an update and the next rollout, when the agent's state is whole."""

    needs_no_locals = True

    def __init__(
        self,
        agent: Agent,
        folder: TrainingFolder,
        budget: Budget,
        keeper: Keeper,
        *,
        progress: bool,
    ) -> None:
        super().__init__()
        self.agent, self.folder, self.budget, self.keeper = agent, folder, budget, keeper
        step = agent.num_timesteps
        self.curve = Table(folder.path / "curve.csv", CURVE_COLUMNS, step)
        self.episode_table = Table(folder.path / "episodes.csv", ("step", "seconds", *EPISODE_FIELDS), step)
        self.check_table = Table(folder.path / CHECKS, CHECK_COLUMNS, step)
        self.class_curve = None
        if len(agent.layout.classes) > 1:
            self.class_curve = Table(folder.path / CLASS_CURVE, CLASS_COLUMNS, step)
        self.tensorboard = TensorBoardLog(folder.path / "tensorboard", step)
        kept = read_curve(folder.path)[-1:]
        self.episodes = int(kept["episodes"].sum())
        self._clock_zero = time.monotonic() - float(kept["seconds"].sum())
        self._show_progress = progress
        self._episode_rows: list[tuple[Any, ...]] = []
        # The packets that have an outcome: a long episode needs no end to show on the curve.
        self._settled_earlier = self.episodes * agent.layout.packets
        self._since_point = np.zeros((2, len(agent.layout.classes)), np.int64)  # settled, and missed
        self._step_at_point, self._progress_at_point = step, self.spent()
        self._seconds_at_checkpoint = self.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._clock_zero

    def used(self) -> float:
        """The training so far, in the budget's unit."""
        return self.agent.num_timesteps if self.budget.unit == "steps" else getattr(self, self.budget.unit)

    def spent(self) -> float:
        """The training so far, as a share of the budget."""
        return self.used() / self.budget.amount

    def progress(self) -> float:
        """As :meth:`spent`, for schedules. Many worlds end their episodes together, so packets stand in."""
        if self.budget.unit != "episodes" or self.agent.n_envs == 1:
            return self.spent()
        settled = self._settled_earlier + self.agent.packets_settled
        return settled / (max(self.budget.amount, self.agent.n_envs) * self.agent.layout.packets)

    def __enter__(self) -> Recorder:
        self._bar = progress_bar(
            self.agent.name, self.budget.amount, self.budget.unit, show=self._show_progress
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def _on_training_start(self) -> None:
        # The tables tell of the scenario as it stands, and of episodes that were the agent's alone.
        lessons, worlds = self.agent.lessons, self.agent.n_envs
        self._counted = np.equal(lessons.get("loads", np.ones(worlds)), 1)
        self._advised = np.greater(lessons.get("head_starts", np.zeros(worlds)), 0)

    def _on_step(self) -> bool:
        self._count()
        # The algorithm counts steps itself, and finishes its last update.
        return self.budget.unit == "steps" or self.spent() < 1

    def _count(self) -> None:
        batch = self.agent.scheduling_env.batch
        counted, finished = self._counted if "loads" in self.agent.lessons else slice(None), batch.finished
        if self.budget.unit == "episodes" and len(batch.terminated) > self.agent.n_envs and len(finished):
            # A lone world's steps come many at once, and those past the budget teach nothing.
            finished = finished[: math.ceil(self.budget.amount) - self.episodes]
            if self.episodes + len(finished) >= self.budget.amount:
                counted = slice(np.flatnonzero(batch.terminated)[len(finished) - 1] + 1)
        self._since_point += batch.settled[counted].sum(axis=0), batch.missed[counted].sum(axis=0)
        if len(finished):
            worlds = finished["world"]
            listed = finished[self._counted[worlds] & ~self._advised[worlds]]
            self._advised[worlds] = False
            now = self.agent.num_timesteps, round(self.seconds, 3)
            self._episode_rows += [(*now, *row) for row in listed[list(EPISODE_FIELDS)].tolist()]
            self.episodes += len(listed)

    def _on_rollout_start(self) -> None:
        if self.agent.num_timesteps == self._step_at_point:
            return
        if self.seconds - self._seconds_at_checkpoint >= CHECKPOINT_SECONDS:
            self._checkpoint()
        elif (
            self.progress() - self._progress_at_point >= 1 / CURVE_POINTS
            and self._since_point[0].sum() >= LEAST_PACKETS_A_POINT
        ):
            self._add_point()

    def _on_training_end(self) -> None:
        self._checkpoint()

    def _checkpoint(self) -> None:
        # The point comes first: resuming reads the seconds and the episodes from it.
        if self.agent.num_timesteps > self._step_at_point:
            self._add_point()
        self.check_table.append((*each, f"{each[2] / each[1]:.6g}") for each in self.keeper.checked)
        self.keeper.checked.clear()
        checkpoint = self.agent.checkpoint()
        checkpoint = checkpoint._replace(training={**checkpoint.training, **self.keeper.state()})
        self.folder.write_checkpoint(checkpoint.to_bytes())
        self._seconds_at_checkpoint = self.seconds

    def _add_point(self) -> None:
        step, (packets, missed) = self.agent.num_timesteps, self._since_point.sum(axis=1).tolist()
        miss_rate = missed / packets if packets else float("nan")
        self.episode_table.append(self._episode_rows)
        self.curve.append(
            [(step, round(self.seconds, 3), self.episodes, packets, missed, f"{miss_rate:.6g}")]
        )
        scalars = {"rollout/miss_rate": miss_rate, **self.agent.logger.name_to_value}
        self.tensorboard.append(step, scalars | self._add_class_points(step))
        self._episode_rows, self._since_point[:] = [], 0
        self._step_at_point, self._progress_at_point = step, self.progress()
        self._bar.set_postfix_str(f"missing {miss_rate:.2%}", refresh=False)
        self._bar.update(round(min(self.used(), self.budget.amount)) - self._bar.n)

    def _add_class_points(self, step: int) -> dict[str, float]:
        """Gives the same for TensorBoard."""
        if not self.class_curve:
            return {}
        scalars: dict[str, float] = {}
        rows, layout = [], self.agent.layout
        for each, packets, missed, weight in zip(
            layout.classes, *self._since_point, self.keeper.weights, strict=True
        ):
            if packets:
                rows.append(
                    (step, as_text(each.name), packets, missed, f"{missed / packets:.6g}", f"{weight:.6g}")
                )
                scalars |= {f"miss_rate/{each.name}": missed / packets, f"weight/{each.name}": weight}
        self.class_curve.append(rows)
        return scalars
