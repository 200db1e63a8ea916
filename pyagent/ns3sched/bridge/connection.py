"""The agent's end of a conversation with one simulator: it blocks without spinning, and never for ever."""

import contextlib
import itertools
import logging
import math
import os
import shutil
import socket
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import zmq
from zmq.utils.monitor import recv_monitor_message

from ns3sched.bridge.placement import threads_of
from ns3sched.bridge.process import SimulatorProcess
from ns3sched.errors import SimulatorError, SimulatorTimeout, UserError

STOP = b"\x10\x01"
"""``stopSimReq`` and nothing else, which reads the same as a ``SimInitAck`` and as an ``EnvActMsg``."""

_CHECK_INTERVAL_S = 0.1
_CHECKS_FOR_EXIT_STATUS = 10  # a wrapper script exits a little after the simulator under it
_CHECKS_BEFORE_NOTICE = 100
_MORE = int(zmq.SNDMORE)  # pyzmq's multipart helpers cost a tenth of a round trip
_LINGER_MS = 200
_THREAD_PREFIXES = itertools.count(1)
_LONGEST_SOCKET_FOLDER = 70  # a Unix socket's whole path holds 107 bytes


class Connection:
    """Binds a socket, starts the simulator if there is a command, and watches it.

    It does not wait for the simulator: the first :meth:`receive` does.

    :param command: from the bound endpoint to the simulator's arguments; None if the user starts it
    :param address: where to listen: a ZeroMQ endpoint, ``HOST:PORT``, or a port on loopback. By default a
        Unix socket that only this user can reach
    :param timeout: seconds of silence to bear in one :meth:`receive`; by default any, for debuggers' sake
    """

    def __init__(
        self,
        command: Callable[[str], Sequence[str]] | None,
        *,
        address: str | int | None = None,
        timeout: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
        show_output: bool = False,
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise UserError(f"the timeout must be a positive number of seconds, not {timeout}")
        if command is None and address is None:
            raise UserError("attaching to a simulator needs an address, such as tcp://127.0.0.1:5555")
        self._timeout_s = math.inf if timeout is None else timeout
        self._interval_s = min(_CHECK_INTERVAL_S, self._timeout_s)
        self._private = address is None
        self._peer: bytes | None = None
        self._dismissed: bytes | None = None
        self._answer_due = False
        self._open_links = 0
        self._folder = ""
        self._process: SimulatorProcess | None = None
        self._cleanup = contextlib.ExitStack()
        self._owner_pid = os.getpid()
        self._finalizer = weakref.finalize(self, _release, self._cleanup, self._owner_pid)
        try:
            self._open_socket()
            self.endpoint = self._bind(self._private_endpoint() if address is None else str(address))
            if command is not None:
                self._process = SimulatorProcess(
                    command(self.endpoint), cwd=cwd, folder=self._folder, show_output=show_output
                )
                self._cleanup.callback(self._process.stop)
        except BaseException:
            self.close()
            raise

    @property
    def pid(self) -> int | None:
        """The process that this connection started, if any."""
        return self._process.pid if self._process else None

    def threads(self) -> list[int]:
        """Those that work for an exchange with a simulator that this connection started."""
        own = threads_of(os.getpid(), f"{self._thread_prefix}/ZMQ")
        return [*own, *threads_of(self.pid)] if self.pid else []

    def receive(self) -> bytes:
        """The simulator's next message.

        :raises SimulatorError: it has gone; the message has its exit status and last output
        :raises SimulatorTimeout: it stayed silent for longer than the timeout
        """
        # Counting intervals, not the clock, leaves out any time that this process spent suspended.
        silent_checks = gone_checks = 0
        while True:
            try:
                message = self._socket.recv() if self._private else self._receive_from_peer()
                break
            except zmq.Again:
                silent_checks += 1
            except zmq.ZMQError as error:
                raise self._misuse(error) from None
            gone_checks += self._has_gone()
            self._judge_silence(silent_checks, gone_checks)
        self._answer_due = True
        if self._folder:
            # The link outlives its name, and now not even SIGKILL can leave a file behind.
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder, self._peer = "", b""
        return message

    def send(self, data: bytes) -> None:
        """Answer the message last received. If the simulator has gone, the next :meth:`receive` says so."""
        if os.getpid() != self._owner_pid:  # ZeroMQ would wait for ever on a thread that was not forked
            raise SimulatorError("an environment cannot cross a fork: make it in the process that uses it")
        self._answer_due = False
        try:
            if self._private:
                self._socket.send(data)
            else:
                self._send_to(self._peer or b"", data)
        except zmq.ZMQError as error:
            raise self._misuse(error) from error

    def dismiss(self, grace_s: float) -> None:
        """Tell the simulator to stop, and listen for another.

        If it was waiting for an answer, closing gives it ``grace_s`` to write its files and exit.
        """
        if self._answer_due and os.getpid() == self._owner_pid:
            self.send(STOP)
            if self._process:
                self._cleanup.callback(self._process.await_exit, grace_s)
        self._dismissed, self._peer = self._peer or self._dismissed, None

    def close(self) -> None:
        """End the simulator, if this connection started it, and release everything."""
        self._answer_due = False
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_socket(self) -> None:
        # A context for each connection: none is shared across a fork, and closing frees the port at once.
        context = zmq.Context()
        self._cleanup.callback(context.term)
        self._thread_prefix = next(_THREAD_PREFIXES) % 10**6
        context.set(zmq.THREAD_NAME_PREFIX, self._thread_prefix)
        # ROUTER is REP that knows who asked, which matters where a second simulator can find the address.
        self._socket = context.socket(zmq.REP if self._private else zmq.ROUTER)
        self._cleanup.callback(self._socket.close, 0 if self._private else _LINGER_MS)
        self._socket.rcvtimeo = math.ceil(self._interval_s * 1000)
        self._socket.tcp_keepalive = 1  # the kernel's, which a simulator halted in a debugger still answers
        self._socket.tcp_keepalive_idle = self._socket.tcp_keepalive_intvl = 5
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._cleanup.callback(self._monitor.close, 0)
        self._cleanup.callback(self._socket.monitor, None, 0)  # an event for a closed monitor blocks ZeroMQ

    def _private_endpoint(self) -> str:
        try:
            too_long = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_SOCKET_FOLDER
            self._folder = tempfile.mkdtemp(prefix="ns3sched-", dir="/tmp" if too_long else None)
        except OSError as error:
            raise SimulatorError(f"cannot create a folder for the simulator's socket: {error}") from error
        self._cleanup.callback(shutil.rmtree, self._folder, ignore_errors=True)
        return f"ipc://{self._folder}/socket"

    def _bind(self, address: str) -> str:
        try:
            self._socket.bind(_as_endpoint(address))
        except (zmq.ZMQError, OSError) as error:
            raise UserError(f"cannot listen on {address}: {error.strerror}") from error
        return self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def _send_to(self, peer: bytes, data: bytes) -> None:
        self._socket.send(peer, _MORE)
        self._socket.send(b"", _MORE)
        self._socket.send(data)

    def _receive_from_peer(self) -> bytes:
        while True:
            sender = self._socket.recv()
            frames = [self._socket.recv(copy=False)]
            while frames[-1].more:
                frames.append(self._socket.recv(copy=False))
            if self._peer is None and sender != self._dismissed:
                self._peer = sender
            if sender != self._peer:
                self._send_to(sender, STOP)
            elif len(frames) == 2 and not frames[0].bytes:
                return frames[1].bytes
            else:
                raise SimulatorError("the simulator sent a malformed message: not a request of one part")

    def _has_gone(self) -> bool:
        while self._monitor.poll(0):
            accepted = recv_monitor_message(self._monitor)["event"] == zmq.EVENT_ACCEPTED
            self._open_links += 1 if accepted else -1
        hung_up = self._peer is not None and self._open_links == 0
        return hung_up or (self._process is not None and self._process.has_exited())

    def _judge_silence(self, silent_checks: int, gone_checks: int) -> None:
        process = self._process
        output = process.describe_output() if process else ""
        if gone_checks > 1:  # the first check may have overtaken a last message
            if process and process.has_exited():
                raise SimulatorError(process.describe_exit())
            if process is None or gone_checks > _CHECKS_FOR_EXIT_STATUS:
                raise SimulatorError(f"the simulator has hung up on {self.endpoint}{output}")
        elif not gone_checks and silent_checks * self._interval_s >= self._timeout_s:
            silence = f"did not connect to {self.endpoint}" if self._peer is None else "sent nothing"
            raise SimulatorTimeout(
                f"the simulator {silence} within the timeout of {self._timeout_s:g} s{output}"
            )
        elif silent_checks == _CHECKS_BEFORE_NOTICE and self._peer is None:
            logging.getLogger(__name__).warning("Waiting for a simulator to connect to %s", self.endpoint)

    def _misuse(self, error: zmq.ZMQError) -> SimulatorError:
        if not self._finalizer.alive:
            return SimulatorError("the connection to the simulator is closed")
        return SimulatorError(f"the conversation with the simulator is out of turn: {error.strerror}")


def _release(cleanup: contextlib.ExitStack, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # a forked child's copy owns nothing
        cleanup.close()


def _as_endpoint(address: str) -> str:
    path = Path(address.removeprefix("ipc://"))
    if address.startswith("ipc://") and path.exists() and not path.is_socket():
        raise UserError(f"cannot listen on {address}: that would replace the file {path}")
    if "://" in address and not address.startswith("tcp://"):
        return address
    host, _, port = address.removeprefix("tcp://").rpartition(":")
    if port != "*" and not (port.isdecimal() and int(port) < 2**16):
        raise UserError(f"the address {address} needs a port from 0 to 65535, as in tcp://127.0.0.1:5555")
    # ZeroMQ binds to numbers and interfaces, but not to names such as localhost.
    return f"tcp://{host if host == '*' else socket.gethostbyname(host or '127.0.0.1')}:{port}"
