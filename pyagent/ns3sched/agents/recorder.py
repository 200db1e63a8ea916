"""The callback that holds training to its budget, and keeps the curve and the checkpoint up to date."""

import time
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from ns3sched.agents.base import Agent
from ns3sched.progress import progress_bar
from ns3sched.training.curve import CURVE_COLUMNS, EPISODE_FIELDS, Table, TensorBoardLog, read_curve
from ns3sched.training.folder import Budget, TrainingFolder

CHECKPOINT_SECONDS = 2.0
CURVE_POINTS = 200
# A point of fewer packets would be mostly noise.
LEAST_PACKETS_A_POINT = 500


class Recorder(BaseCallback):
    """Writes only between an update and the next rollout, when the agent's state is whole."""

    needs_no_locals = True

    def __init__(self, agent: Agent, folder: TrainingFolder, budget: Budget, *, progress: bool) -> None:
        super().__init__()
        self.agent, self.folder, self.budget = agent, folder, budget
        step = agent.num_timesteps
        self.curve = Table(folder.path / "curve.csv", CURVE_COLUMNS, step)
        self.episode_table = Table(folder.path / "episodes.csv", ("step", "seconds", *EPISODE_FIELDS), step)
        self.tensorboard = TensorBoardLog(folder.path / "tensorboard", step)
        kept = read_curve(folder.path)[-1:]
        self.episodes = int(kept["episodes"].sum())
        self._clock_zero = time.monotonic() - float(kept["seconds"].sum())
        self._show_progress = progress
        self._episode_rows: list[tuple[Any, ...]] = []
        # The packets that have an outcome: a long episode needs no end to show on the curve.
        self._settled = self._settled_at_point = self.episodes * agent.layout.packets
        self._missed_since_point = 0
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
        return self._settled / (max(self.budget.amount, self.agent.n_envs) * self.agent.layout.packets)

    def __enter__(self) -> "Recorder":
        self._bar = progress_bar(
            self.agent.name, self.budget.amount, self.budget.unit, show=self._show_progress
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def _on_training_start(self) -> None:
        self._count()

    def _on_step(self) -> bool:
        self._count()
        # The algorithm counts steps itself, and finishes its last update.
        return self.budget.unit == "steps" or self.spent() < 1

    def _count(self) -> None:
        batch = self.agent.scheduling_env.batch
        self._settled += int(batch.settled.sum())
        self._missed_since_point += int(batch.missed.sum())
        if len(batch.finished):
            now = self.agent.num_timesteps, round(self.seconds, 3)
            self._episode_rows += [(*now, *row) for row in batch.finished[list(EPISODE_FIELDS)].tolist()]
            self.episodes += len(batch.finished)

    def _on_rollout_start(self) -> None:
        if self.agent.num_timesteps == self._step_at_point:
            return
        if self.seconds - self._seconds_at_checkpoint >= CHECKPOINT_SECONDS:
            self._checkpoint()
        elif (
            self.progress() - self._progress_at_point >= 1 / CURVE_POINTS
            and self._settled - self._settled_at_point >= LEAST_PACKETS_A_POINT
        ):
            self._add_point()

    def _on_training_end(self) -> None:
        self._checkpoint()

    def _checkpoint(self) -> None:
        # The point comes first: resuming reads the seconds and the episodes from it.
        if self.agent.num_timesteps > self._step_at_point:
            self._add_point()
        self.folder.write_checkpoint(self.agent.checkpoint().to_bytes())
        self._seconds_at_checkpoint = self.seconds

    def _add_point(self) -> None:
        step, settled = self.agent.num_timesteps, self._settled
        packets, missed = settled - self._settled_at_point, self._missed_since_point
        miss_rate = missed / packets if packets else float("nan")
        self.episode_table.append(self._episode_rows)
        self.curve.append(
            [(step, round(self.seconds, 3), self.episodes, packets, missed, f"{miss_rate:.6g}")]
        )
        self.tensorboard.append(step, {"rollout/miss_rate": miss_rate, **self.agent.logger.name_to_value})
        self._episode_rows, self._missed_since_point = [], 0
        self._step_at_point, self._progress_at_point, self._settled_at_point = step, self.progress(), settled
        self._bar.set_postfix_str(f"missing {miss_rate:.2%}", refresh=False)
        self._bar.update(round(min(self.used(), self.budget.amount)) - self._bar.n)
