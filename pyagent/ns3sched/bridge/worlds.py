"""Many copies of a scenario, spread over simulator processes and stepped as one."""

import itertools
import numbers
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from ns3sched.bridge import messages
from ns3sched.bridge.batch import Batch
from ns3sched.bridge.layout import Layout
from ns3sched.bridge.simulator import Simulator, scenario_message
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario

POOLS = ("train", "test")
MAX_EPISODES = 2**51

_MAX_WORLDS = 2**32 - 1  # what a message holds; the simulator has the real limits
_WORLDS_WORTH_A_PROCESS = 128  # below this, waking another process costs more than it saves


def check_whole_number(name: str, value: Any, least: int, most: int) -> int:
    """The value as an int, if it is a whole number within the limits."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise UserError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def check_pool(pool: str) -> str:
    """The pool, if it is one."""
    if pool not in POOLS:
        raise UserError(f"pool must be 'train' or 'test', not {pool!r}")
    return pool


class Worlds:
    """``count`` copies of a scenario. Results never depend on how they are spread over processes.

    :param processes: by default as many as pay, up to the cores
    :param simulator: the user's own build
    :param address: where to wait for one simulator that the user starts
    :param timeout: seconds of silence to bear from a simulator
    """

    def __init__(
        self,
        scenario: Scenario,
        count: int = 1,
        *,
        processes: int | None = None,
        simulator: str | os.PathLike[str] | None = None,
        address: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self.count = count = check_whole_number("the number of worlds", count, 1, _MAX_WORLDS)
        if processes is None:
            processes = max(1, min(count // _WORLDS_WORTH_A_PROCESS, len(os.sched_getaffinity(0))))
        processes = 1 if address else min(check_whole_number("processes", processes, 1, 1024), count)
        borders = [count * share // processes for share in range(processes + 1)]
        self._shares: list[tuple[Simulator, slice]] = []
        self._observed: bool | None = None
        try:
            for first, end in itertools.pairwise(borders):
                self._shares.append((Simulator(simulator, address, timeout), slice(first, end)))
            layout = self._set_up(scenario)
        except BaseException:
            self.close()
            raise
        self.layout = Layout.from_message(layout)
        self.scenario = scenario.with_defaults(dict(sorted(layout.defaults.items())))

    def _set_up(self, scenario: Scenario) -> Any:
        message = scenario_message(scenario)
        for simulator, worlds in self._shares:
            simulator.send_setup(message, worlds.stop - worlds.start, self.count)
        try:
            layouts = [simulator.receive_layout() for simulator, _ in self._shares]
        except UserError as error:
            raise UserError(f"{scenario.name}: {error}") from None
        return layouts[0]

    @property
    def pids(self) -> list[int | None]:
        """The simulators' process ids; None for one that the user started."""
        return [simulator.connection.pid for simulator, _ in self._shares]

    def start(
        self,
        seed: int,
        pool: str,
        *,
        first_episode: int = 0,
        episodes: int | None = None,
        autoreset: bool = False,
        baseline: str = "",
        trace: bool = False,
        pcap_prefix: str = "",
        watch_packet: int | None = None,
        interventions: Sequence[tuple[int, int] | None] | None = None,
    ) -> Batch:
        """Begin anew: world i plays episode ``first_episode + i``, then that plus ``count``, and so on.

        :param episodes: how many to play in all; worlds then fall inactive
        :param autoreset: whether an episode's last step returns the next one's first observation
        :param baseline: a policy in the simulator, which then decides
        :param interventions: for each world, a decision's index and the action to take there instead.
            With these every world plays ``first_episode``, once
        """
        first = check_whole_number("the episode", first_episode, 0, MAX_EPISODES - 1)
        end, spacing = MAX_EPISODES, 1
        if interventions is not None:
            end, spacing = first + 1, 0
        elif episodes is not None:
            end = first + check_whole_number("episodes", episodes, 0, MAX_EPISODES - first)
        watched = -1 if watch_packet is None else watch_packet
        shared = messages.Start(
            seed=check_whole_number("the seed", seed, 0, 2**64 - 1),
            test_pool=check_pool(pool) == "test",
            stride=self.count,
            end_episode=end,
            autoreset=autoreset,
            baseline=baseline,
            trace=trace,
            pcap_prefix=pcap_prefix,
            watch_packet=check_whole_number("the packet", watched, -1, self.layout.packets - 1),
        )
        for simulator, worlds in self._shares:
            start = messages.Start(first_episodes=[first + spacing * i for i in range(self.count)[worlds]])
            start.MergeFrom(shared)
            for intervention in (interventions or [])[worlds]:
                decision, action = intervention or (-1, 0)
                start.interventions.add(decision=decision, action=action)
            simulator.send(start=start)
        self._observed = not baseline
        try:
            return self.receive()
        except UserError:
            self._observed = None
            raise

    def send(self, actions: Any, *, next_episode: np.ndarray | None = None) -> None:
        """Begin a step, for :meth:`receive`. A world whose episode is over ignores its action.

        :param next_episode: a flag for each world that is to begin its next episode instead
        """
        if not self._observed:
            raise UserError("there is no episode to step: call reset() first")
        codes = self._check_actions(actions, self.count)
        if next_episode is not None:
            codes[next_episode] = messages.NEXT_EPISODE
        for simulator, worlds in self._shares:
            simulator.send(actions=codes[worlds].tobytes())

    def _check_actions(self, actions: Any, count: int) -> np.ndarray:
        array = np.asarray(actions)
        if array.shape != (count,):
            raise UserError(f"expected actions of shape ({count},), one for each world, not {array.shape}")
        if array.dtype.kind not in "iu":
            raise UserError(f"actions must be integers, not {array.dtype}")
        if array.min() < 0 or array.max() >= self.layout.actions:
            wrong = array[(array < 0) | (array >= self.layout.actions)][0]
            raise UserError(f"an action must be in the range 0 to {self.layout.actions - 1}, not {wrong}")
        return array.astype("<i4")

    def receive(self) -> Batch:
        """Wait for the step that was sent."""
        batch = Batch(self.layout, self.count, observed=bool(self._observed))
        for simulator, worlds in self._shares:
            batch.fill(worlds, simulator.receive().batch)
        return batch

    def step(self, actions: Any, *, next_episode: np.ndarray | None = None) -> Batch:
        """:meth:`send`, and then :meth:`receive`."""
        self.send(actions, next_episode=next_episode)
        return self.receive()

    def play(
        self,
        policy: str | Callable[[np.ndarray, np.ndarray], Any],
        seed: int,
        pool: str,
        *,
        episodes: int | None = None,
        **options: Any,
    ) -> Iterator[Batch]:
        """Play a baseline, or a function from the active worlds' observations and masks to their actions.

        The simulators work on the next step while the caller handles a batch.

        :param options: those of :meth:`start`
        """
        baseline = policy if isinstance(policy, str) else ""
        batch = self.start(seed, pool, episodes=episodes, autoreset=True, baseline=baseline, **options)
        while batch.active.any():
            if isinstance(policy, str):
                for simulator, _ in self._shares:
                    simulator.send(actions=b"")
            elif batch.active.all():
                self.send(policy(batch.observations, batch.masks))
            else:
                actions = np.zeros(self.count, np.int32)
                chosen = policy(batch.observations[batch.active], batch.masks[batch.active])
                actions[batch.active] = self._check_actions(chosen, int(batch.active.sum()))
                self.send(actions)
            yield batch
            batch = self.receive()
        yield batch

    def close(self) -> None:
        """End the simulators. Closing twice is harmless."""
        for simulator, _ in self._shares:
            simulator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
