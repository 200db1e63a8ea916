"""Many copies of a scenario, spread over simulator processes and stepped as one."""

import inspect
import math
import numbers
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ns3sched.bridge import messages
from ns3sched.bridge.batch import Batch, SingleStep, is_observed
from ns3sched.bridge.group import SimulatorGroup
from ns3sched.bridge.layout import Layout
from ns3sched.cores import usable_cores
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario

POOLS = ("train", "test")
LESSONS = ("advisers", "loads", "head_starts", "queue_price")
MAX_EPISODES = 2**51
MOST_STACK_WORLDS = 32

_MAX_WORLDS = 2**32 - 1  # what a message holds; the simulator has the real limits
# Talking to one more process costs what simulating this many worlds does. A step then takes about
# count / processes + processes times this, which is least at the square root of their ratio.
_WORLDS_WORTH_A_PROCESS = 32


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


class Trained(NamedTuple):
    """A training folder's manifest and checkpoint, as a policy that the simulator plays by itself."""

    name: str
    manifest: bytes
    checkpoint: bytes


class Worlds:
    """``count`` copies of a scenario. Results never depend on how they are spread over processes.

    :param processes: by default as many as pay, up to the cores
    :param simulator: the user's own build
    :param address: where to wait for one simulator that the user starts
    :param timeout: seconds of silence to bear from a simulator
    :param wide: show all the rows that a network with a shortlist gets in the simulator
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
        wide: bool = False,
    ) -> None:
        self.count = count = check_whole_number("the number of worlds", count, 1, _MAX_WORLDS)
        if scenario.stack:
            # Each needs a process of its own.
            processes = check_whole_number(
                "on a real stack, the number of worlds", count, 1, MOST_STACK_WORLDS
            )
        elif processes is None:
            processes = max(1, min(math.isqrt(count // _WORLDS_WORTH_A_PROCESS), usable_cores()))
        processes = 1 if address else min(check_whole_number("processes", processes, 1, 1024), count)
        self._group = SimulatorGroup(
            scenario, count, processes, program=simulator, address=address, timeout=timeout, wide=wide
        )
        layout = self._group.layout_message
        self.layout = Layout.from_message(layout)
        self.most_worlds: int = layout.most_worlds
        self.scenario = scenario.with_defaults(dict(sorted(layout.defaults.items())))
        self._plan: Any = None  # the last start that the simulators accepted
        self._playing = np.zeros(count, np.int64)  # each world's episode
        self._observed = False
        #: Each class's weight in the rewards from the next step on, in place of the scenario's.
        self.weights: list[float] | None = None
        #: Whether the next steps tell the adviser's actions.
        self.advise = False

    @property
    def pids(self) -> list[int | None]:
        """The simulators' process ids; None for one that the user started."""
        return self._group.pids

    @property
    def advisers(self) -> Sequence[str]:
        """That of the last start, if it had one."""
        return self._plan.advisers if self._plan else ()

    def start(
        self,
        seed: int,
        pool: str,
        *,
        first_episode: int = 0,
        episodes: int | None = None,
        autoreset: bool = False,
        baseline: str | Trained = "",
        counterfactuals: bool = True,
        trace: bool = False,
        pcap_prefix: str = "",
        watch_packet: int | None = None,
        watch_decisions: Sequence[int] = (),
        interventions: Sequence[tuple[int, int] | None] | None = None,
        pins: Sequence[tuple[int, int]] = (),
        advisers: Sequence[str] = (),
        loads: Sequence[float] = (),
        head_starts: Sequence[int] = (),
        queue_price: float = 0,
    ) -> Batch:
        """Begin anew: world i plays episode ``first_episode + i``, then that plus ``count``, and so on.

        :param episodes: how many to play in all; worlds then fall inactive
        :param autoreset: whether an episode's last step returns the next one's first observation
        :param baseline: a policy in the simulator, which then decides
        :param counterfactuals: whether steps work out every action's reward
        :param watch_decisions: those whose choices come back with the watched packet's outcome
        :param interventions: for each world, a decision's index and the action to take there instead.
            With these every world plays ``first_episode``, once
        :param pins: the same for all worlds, each until its own intervention has changed an action
        :param advisers: baselines that say what they would do in the agent's place; each episode has one
        :param loads: for each world, what multiplies the scenario's load
        :param head_starts: for each world, the packets of its first episode that the adviser schedules
        :param queue_price: paid for each packet's worth that leaves the queues; charged as it joins
        """
        first = check_whole_number("the episode", first_episode, 0, MAX_EPISODES - 1)
        end, spacing = MAX_EPISODES, 1
        if interventions is not None:
            end, spacing = first + 1, 0
        elif episodes is not None:
            end = first + check_whole_number("episodes", episodes, 0, MAX_EPISODES - first)
        watched = -1 if watch_packet is None else watch_packet
        plan = messages.Start(
            seed=check_whole_number("the seed", seed, 0, 2**64 - 1),
            test_pool=check_pool(pool) == "test",
            stride=self.count,
            end_episode=end,
            autoreset=autoreset,
            **({"baseline": baseline} if isinstance(baseline, str) else {"trained": baseline._asdict()}),
            counterfactuals=counterfactuals,
            trace=trace,
            pcap_prefix=pcap_prefix,
            watch_packet=check_whole_number("the packet", watched, -1, self.layout.packets - 1),
            watch_decisions=sorted(watch_decisions),
            pins=[{"decision": decision, "action": action} for decision, action in pins],
            advisers=advisers,
            loads=loads,
            head_starts=head_starts,
            queue_price=queue_price,
        )
        return self._begin(plan, first + spacing * np.arange(self.count), interventions or [])

    def next_episodes(self, *, counterfactuals: bool = True, **lessons: Any) -> Batch:
        """Begin each world's next episode, even after a crash, a timeout or Ctrl-C.

        :param lessons: the options of :meth:`start` in ``LESSONS``, which do not outlast their own start
        """
        taught = any(getattr(self._plan, name) for name in LESSONS)
        differs = self._plan.counterfactuals != counterfactuals or lessons or taught
        if self._group.settle() or not self._observed or differs:
            for name in LESSONS:
                self._plan.ClearField(name)
            self._plan.MergeFrom(messages.Start(**lessons))
            self._plan.counterfactuals = counterfactuals
            return self._begin(self._plan, self._playing + self.count, [])
        self._playing += self.count
        self._send_codes(np.full(self.count, messages.NEXT_EPISODE, "<i4"))
        return self.receive()

    def _begin(
        self, plan: Any, episodes: np.ndarray, interventions: Sequence[tuple[int, int] | None]
    ) -> Batch:
        requests = []
        for worlds in self._group.shares:
            start = messages.Start(first_episodes=episodes[worlds].tolist())
            start.MergeFrom(plan)
            start.loads[:], start.head_starts[:] = plan.loads[worlds], plan.head_starts[worlds]
            for intervention in interventions[worlds]:
                decision, action = intervention or (-1, 0)
                start.interventions.add(decision=decision, action=action)
            requests.append(messages.Request(start=start, weights=self.weights).SerializeToString())
        self._observed = False
        self._group.settle()
        self._group.send(requests)
        batch = self._group.receive(lambda replies: Batch(self.layout, replies, plan))
        self._plan, self._playing, self._observed = plan, episodes, is_observed(plan)
        return batch

    def send(self, actions: Any, *, next_episode: np.ndarray | None = None) -> None:
        """Begin a step, for :meth:`receive`. A world whose episode is over ignores its action.

        :param next_episode: the worlds that are to begin their next episodes instead, as indices or flags
        """
        codes = self._check_actions(actions, self.count)
        if next_episode is not None:
            codes[next_episode] = messages.NEXT_EPISODE
        self._send_codes(codes)
        if next_episode is not None:
            self._playing[next_episode] += self.count

    def _send_codes(self, codes: np.ndarray) -> None:
        if not self._observed:
            raise UserError("there is no episode to step: call reset() first")
        self._group.send([self._step_request(codes[worlds].tobytes()) for worlds in self._group.shares])

    def _step_request(self, codes: bytes) -> bytes:
        return messages.Request(actions=codes, weights=self.weights, advise=self.advise).SerializeToString()

    def _check_actions(self, actions: Any, count: int) -> np.ndarray:
        try:
            array = np.asarray(actions)
        except ValueError as error:
            raise UserError(f"expected actions of shape ({count},), one for each world: {error}") from None
        if array.shape != (count,):
            raise UserError(f"expected actions of shape ({count},), one for each world, not {array.shape}")
        if array.dtype.kind not in "iu":
            raise UserError(f"actions must be integers, not {array.dtype}")
        if array.min() < 0 or array.max() >= self.layout.actions:
            raise self._out_of_range(array[(array < 0) | (array >= self.layout.actions)][0])
        return array.astype("<i4")

    def _out_of_range(self, action: int) -> UserError:
        return UserError(f"an action must be in the range 0 to {self.layout.actions - 1}, not {action}")

    def receive(self) -> Batch:
        """Wait for the step that was sent."""
        return self._followed(self._group.receive(lambda replies: Batch(self.layout, replies, self._plan)))

    def _followed(self, batch: Batch) -> Batch:
        if len(batch.finished) and self._plan.autoreset:
            self._playing[batch.finished["world"]] = batch.finished["episode"] + self.count
        return batch

    def step(self, actions: Any, *, next_episode: np.ndarray | None = None) -> Batch:
        """:meth:`send`, and then :meth:`receive`."""
        self.send(actions, next_episode=next_episode)
        return self.receive()

    def step_single(self, action: Any) -> SingleStep:
        """:meth:`step` for a lone world without autoreset, where arrays of one would double the cost."""
        try:
            index = operator.index(action)
        except TypeError:
            raise UserError(f"an action is one integer, not {action!r}") from None
        if not 0 <= index < self.layout.actions:
            raise self._out_of_range(index)
        request = self._step_request(index.to_bytes(4, "little"))
        return self._group.exchange(request, lambda replies: SingleStep(self.layout, replies[0][1]))

    def explore(self, network: str, width: int, weights: bytes, draws: Sequence[float]) -> Batch:
        """Let a built-in network play a lone world, one step for each draw, in a single exchange.

        The batch has an entry for the decision that was pending, and then one for each step.
        """
        exploration = {"network": network, "width": width, "weights": weights, "draws": draws}
        request = messages.Request(exploration=exploration, weights=self.weights).SerializeToString()

        def unpack(replies: list[tuple[slice, Any]]) -> Batch:
            return Batch(self.layout, [(slice(0, len(draws) + 1), replies[0][1])], self._plan)

        return self._followed(self._group.exchange(request, unpack))

    def play(
        self,
        policy: str | Trained | Callable[..., Any],
        seed: int,
        pool: str,
        *,
        episodes: int | None = None,
        **options: Any,
    ) -> Iterator[Batch]:
        """Play a baseline, or a function from the active worlds' observations and masks to their actions.

        A function with a ``memory`` parameter also gets a dict for each of those worlds, new in each episode.
        The simulators work on the next step while the caller handles a batch.

        :param options: those of :meth:`start`
        """
        baseline = "" if callable(policy) else policy
        remembers = callable(policy) and "memory" in inspect.signature(policy).parameters
        memories: list[dict[Any, Any]] = [{} for _ in range(self.count)]
        options = {"counterfactuals": False, **options}
        batch = self.start(seed, pool, episodes=episodes, autoreset=True, baseline=baseline, **options)
        while batch.active.any():
            if callable(policy):
                for world in batch.finished["world"]:
                    memories[world] = {}
                active = np.flatnonzero(batch.active)
                shown = slice(None) if len(active) == self.count else active
                memory = {"memory": [memories[world] for world in active]} if remembers else {}
                chosen = policy(batch.observations[shown], batch.masks[shown], **memory)
                actions = np.zeros(self.count, "<i4")
                actions[shown] = self._check_actions(chosen, len(active))
                self._send_codes(actions)
            else:
                self._group.send([self._step_request(b"")] * len(self._group.shares))
            yield batch
            batch = self.receive()
        yield batch

    def close(self) -> None:
        """End the simulators. Closing twice is harmless."""
        self._group.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
