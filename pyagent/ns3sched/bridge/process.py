"""A simulator process that cannot outlive its agent, and whose last words are kept."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Sequence

from ns3sched.errors import SimulatorError

_OUTPUT_KEPT_BYTES = 4096
_OUTPUT_WAIT_S = 0.5
_MISSING_LIBRARY = re.compile(r"shared libraries: (libzmq|libprotobuf(?:-lite)?)\.so\.(\d+)")

# The guard leads the simulator's process group and reads a pipe that only the agent can write to. However
# the agent dies, the pipe closes and the whole group goes, wrapper scripts and their children included.
# PR_SET_PDEATHSIG would not do: it fires when the starting *thread* ends, and reaches no grandchild.
_GUARD = 'trap "" HUP INT TERM; read _; [ -z "$1" ] || rm -rf -- "$1"; kill -KILL 0'

_lifelines: set[int] = set()
_lifelines_lock = threading.RLock()


def _drop_inherited_lifelines() -> None:
    """A forked child that held these pipes would keep its dead parent's simulators alive."""
    while _lifelines:
        os.close(_lifelines.pop())
    _lifelines_lock.release()


os.register_at_fork(
    before=_lifelines_lock.acquire,
    after_in_parent=_lifelines_lock.release,
    after_in_child=_drop_inherited_lifelines,
)


class SimulatorProcess:
    """Starts a command in a process group of its own, which a terminal's Ctrl-C does not reach.

    :param folder: a temporary folder to remove if the agent dies before it can do so itself
    :param show_output: copy the output to standard error as it comes; ``NS_LOG`` also asks for that
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        cwd: str | os.PathLike[str] | None = None,
        folder: str = "",
        show_output: bool = False,
    ) -> None:
        self._program = command[0]
        self._output = b""
        self._show_output = show_output or bool(os.environ.get("NS_LOG"))
        self._start_guard(folder)
        try:
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                process_group=self._guard.pid,
            )
        except BaseException as error:
            self._kill_group()
            if not isinstance(error, OSError):
                raise
            raise SimulatorError(f"cannot start the simulator: {error.filename}: {error.strerror}") from error
        self.pid = self._process.pid
        self._reader = threading.Thread(target=self._read_output, name="ns3sched-output", daemon=True)
        self._reader.start()

    def has_exited(self) -> bool:
        return self._process.poll() is not None

    @property
    def output(self) -> str:
        """The end of its standard output and standard error."""
        return self._output.decode(errors="replace").strip()

    def exit_status(self) -> int:
        """Wait for the process to end. A negative status is the signal that killed it."""
        status = self._process.wait()
        self._reader.join(_OUTPUT_WAIT_S)
        return status

    def describe_exit(self) -> str:
        """How the process ended, with its last output."""
        status = self.exit_status()
        if status < 0:
            ending = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        else:
            ending = f"exited with status {status}"
        return f"the simulator {self._program} {ending}{self.describe_output()}"

    def describe_output(self) -> str:
        """The last output as the end of a sentence, or nothing if there was none."""
        output = self.output
        if missing := _MISSING_LIBRARY.search(output):
            output += f"\nInstall the library with: sudo apt-get install {missing[1]}{missing[2]}"
        return f". Its last output:\n{output}" if output else ""

    def await_exit(self, seconds: float) -> None:
        """Let a process that was told to stop finish its work."""
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            warnings.warn(
                f"the simulator {self._program} was still running {seconds:g} s after it was told to stop, "
                "and is being killed: its files may be incomplete",
                stacklevel=1,
            )

    def stop(self) -> None:
        """End the process and all that it started."""
        self._kill_group()
        self._process.kill()  # in case it has left the group
        self._process.wait()
        if threading.current_thread() is not self._reader:  # a finalizer may run on any thread
            self._reader.join(_OUTPUT_WAIT_S)

    def _start_guard(self, folder: str) -> None:
        with _lifelines_lock:
            guard_end, self._lifeline = os.pipe()
            _lifelines.add(self._lifeline)
        try:
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "ns3sched-guard", folder],
                stdin=guard_end,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        finally:
            os.close(guard_end)

    def _kill_group(self) -> None:
        # The guard is not reaped before this, so the group's number cannot have gone to a stranger.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.wait()
        with _lifelines_lock:
            _lifelines.remove(self._lifeline)
            os.close(self._lifeline)

    def _read_output(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while chunk := pipe.read(65536):
                self._output = (self._output + chunk)[-_OUTPUT_KEPT_BYTES:]
                if self._show_output:
                    # Nobody may be reading standard error any more; the simulator must not block on that.
                    with contextlib.suppress(OSError, ValueError):
                        sys.stderr.write(chunk.decode(errors="replace"))
