"""The simulator processes behind some worlds, and whose turn it is to speak."""

import contextlib
import enum
import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any

from ns3sched.bridge.placement import TurnTaking, without_preemption
from ns3sched.bridge.simulator import Simulator, scenario_message
from ns3sched.cores import usable_cores
from ns3sched.errors import SimulatorError, UserError
from ns3sched.scenario import Scenario


class _Turn(enum.Enum):
    OURS = enum.auto()
    THEIRS = enum.auto()
    REFUSED = enum.auto()  # the processes are well, but their worlds may be half stepped
    LOST = enum.auto()  # a crash, a timeout or Ctrl-C cut an exchange short
    CLOSED = enum.auto()


# Looking a member up on its class costs more than the rest of a turn's bookkeeping.
_OURS, _THEIRS, _REFUSED, _LOST, _CLOSED = _Turn


class SimulatorGroup:
    """Processes that are asked together and answer together. ``shares`` has each one's worlds."""

    def __init__(
        self,
        scenario: Scenario,
        count: int,
        processes: int,
        *,
        program: str | os.PathLike[str] | None,
        address: str | None,
        timeout: float | None,
        wide: bool,
    ) -> None:
        borders = [count * share // processes for share in range(processes + 1)]
        self.shares = [slice(first, end) for first, end in itertools.pairwise(borders)]
        self._scenario, self._wide = scenario, wide
        self._options = (program, address, timeout, scenario.stack)
        self._simulators: list[Simulator] = []
        self._turn_taking: TurnTaking | None = None
        self._turn = _LOST
        self.layout_message = self._launch()

    @property
    def pids(self) -> list[int | None]:
        return [simulator.connection.pid for simulator in self._simulators]

    def settle(self) -> bool:
        """Get ready to send, whatever came before. True if the worlds have lost their episodes."""
        if self._turn is _THEIRS:
            with contextlib.suppress(UserError):
                self.receive(lambda replies: None)
        if self._turn is _REFUSED:
            self._turn = _OURS
            return True
        if self._turn is not _LOST:
            return False
        if None in self.pids:
            raise SimulatorError("an exchange with the attached simulator was cut short: start both again")
        # Nobody can tell what an interrupted process has heard, and a new one takes milliseconds.
        self._end_processes()
        self._launch()
        return True

    def send(self, requests: Sequence[bytes]) -> None:
        """Send each process its request. They work until :meth:`receive`."""
        if self._turn is not _OURS:
            raise self._out_of_turn()
        self._turn = _LOST
        for simulator, request in zip(self._simulators, requests, strict=True):
            simulator.connection.send(request)
        self._turn = _THEIRS

    def receive[Unpacked](self, unpack: Callable[[list[tuple[slice, Any]]], Unpacked]) -> Unpacked:
        """Wait for each process's worlds and batch. If unpacking them fails, the exchange is lost."""
        if self._turn is not _THEIRS:
            raise self._out_of_turn()
        self._turn = _LOST
        replies = [simulator.receive() for simulator in self._simulators]
        for reply in replies:
            if reply.mistake:
                self._turn = _REFUSED
                raise UserError(reply.mistake)
        unpacked = unpack([(worlds, reply.batch) for worlds, reply in zip(self.shares, replies, strict=True)])
        self._turn = _OURS
        return unpacked

    def exchange[Unpacked](
        self, request: bytes, unpack: Callable[[list[tuple[slice, Any]]], Unpacked]
    ) -> Unpacked:
        """:meth:`send` to a lone process and :meth:`receive`, for a caller that only waits meanwhile."""

        def both() -> Unpacked:
            self.send((request,))
            return self.receive(unpack)

        if self._turn_taking is None:
            self._turn_taking = TurnTaking(self._simulators[0].connection.threads())
        return self._turn_taking.take_turn(both) if self._turn is _OURS else both()

    def close(self) -> None:
        self._turn = _CLOSED
        self._end_processes()

    def _launch(self) -> Any:
        message = scenario_message(self._scenario)
        self._turn_taking = None
        try:
            self._simulators = []
            for _ in self.shares:
                self._simulators.append(self._start())
            for simulator, worlds in zip(self._simulators, self.shares, strict=True):
                simulator.send_setup(message, worlds.stop - worlds.start, self.shares[-1].stop, self._wide)
            layouts = [simulator.receive_layout(self._scenario.name) for simulator in self._simulators]
        except BaseException:
            self._end_processes()
            raise
        self._turn = _OURS
        return layouts[0]

    def _start(self) -> Simulator:
        """With a simulator for every core, one that wakes must let the agent finish sending to the others."""
        if not 1 < len(self.shares) >= usable_cores():
            return Simulator(*self._options)
        with without_preemption():
            return Simulator(*self._options)

    def _end_processes(self) -> None:
        for simulator in self._simulators:
            simulator.close()

    def _out_of_turn(self) -> Exception:
        if self._turn is _OURS:
            return UserError("there is no step to wait for: send the actions first")
        if self._turn is _THEIRS:
            return UserError("the last step is still under way: wait for it first")
        if self._turn is _CLOSED:
            return SimulatorError("the environment is closed")
        return SimulatorError(
            "the last step failed or was interrupted, and its episode is lost: call reset()"
        )
