"""Requests to one simulator process, and its replies."""

import os
from typing import Any

from ns3sched.bridge import messages
from ns3sched.bridge.connection import Connection
from ns3sched.bridge.native import find_simulator
from ns3sched.errors import SimulatorError, UserError
from ns3sched.scenario import Scenario


def scenario_message(scenario: Scenario) -> Any:
    """The scenario with its recordings, so that the simulator opens no file."""
    message = messages.Scenario(settings=scenario.settings())
    for key, recording in scenario.recordings.items():
        columns = {name: column.astype("<i8").tobytes() for name, column in recording.columns().items()}
        message.recordings[key].CopyFrom(messages.Recording(**columns))
    return message


class Simulator:
    """A simulator that serves batches. Sending and receiving are apart, so that several work at once.

    :param address: where to wait for a simulator that the user starts; by default this starts one
    """

    def __init__(
        self,
        program: str | os.PathLike[str] | None,
        address: str | None,
        timeout: float | None,
        stack: str | None = None,
    ) -> None:
        def command(endpoint: str) -> list[str]:
            return [str(find_simulator(program, stack)), f"--agent={endpoint}"]

        starts_one = address is None or program is not None
        self.connection = Connection(command if starts_one else None, address=address, timeout=timeout)

    def send_setup(self, scenario: Any, worlds: int, worlds_in_all: int, wide: bool) -> None:
        """Answer the simulator's ns3-gym greeting by asking for batches."""
        messages.parse(messages.SimInitMsg, self.connection.receive())
        setup = messages.Setup(scenario=scenario, worlds=worlds, worlds_in_all=worlds_in_all, wide=wide)
        self.connection.send(messages.Request(version=messages.VERSION, setup=setup).SerializeToString())

    def receive_layout(self, scenario_name: str) -> Any:
        """The reply to :meth:`send_setup`."""
        reply = self.receive()
        if reply.mistake:
            raise UserError(f"{scenario_name}: {reply.mistake}")
        if not reply.version:
            raise SimulatorError("that simulator is not ns3sched's: use Ns3GymEnv for other ns3-gym programs")
        if reply.version != messages.VERSION or not reply.HasField("layout"):
            raise SimulatorError(
                f"the simulator speaks protocol version {reply.version}, and this package version "
                f"{messages.VERSION}: build both from one release of ns3sched"
            )
        return reply.layout

    def receive(self) -> Any:
        """The reply to the last request."""
        reply = messages.parse(messages.Reply, self.connection.receive())
        if reply.failure:
            raise SimulatorError(f"the simulator has failed: {reply.failure}")
        return reply

    def close(self) -> None:
        """End the conversation, and the process if this started it."""
        if self.connection.pid is None:
            self.connection.dismiss(0)
        self.connection.close()
