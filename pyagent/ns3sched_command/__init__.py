"""The process of the ``ns3sched`` command, which Ctrl-C, SIGTERM and SIGHUP end tidily and quietly.

This stands outside the package, since importing that takes long enough for a signal to come: Ctrl-C would
print a traceback, and process 1 of a container never sees a SIGTERM that it has no handler for.
"""

import os
import signal
import sys
import time
import traceback
from types import FrameType

# One request often comes as two signals, as from `timeout` or a closing terminal.
PATIENCE_S = 1.0
RETRY_S = 0.01


def main() -> int:
    """Run the command line, and return its exit status."""
    ending = _Ending()
    # OpenBLAS's idle threads would otherwise spin on the simulators' cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        from ns3sched import cli

        status = cli.main(interrupted=lambda: ending.status != 0)
        ending.may_raise = False
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    return ending.status or status


class _Ending:
    """Turns the first signal into ``KeyboardInterrupt``, so that the command tidies up as it unwinds."""

    def __init__(self) -> None:
        self.status = 0
        self.may_raise = True
        self._patient_until = 0.0
        sys.unraisablehook = self._on_unraisable
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup, or in a background job
                signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if not self.status:
            self.status, self._patient_until = 128 + number, time.monotonic() + PATIENCE_S
            signal.signal(signal.SIGALRM, self._interrupt)
            self._interrupt(number, frame)
        elif time.monotonic() > self._patient_until:
            os._exit(self.status)

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        # An exception in a half-imported extension module, such as torch, can abort Python.
        files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
        if self.may_raise and "<frozen importlib._bootstrap>" not in files:
            raise KeyboardInterrupt
        if not self.may_raise or time.monotonic() > self._patient_until:
            os._exit(self.status)
        signal.setitimer(signal.ITIMER_REAL, RETRY_S)

    def _on_unraisable(self, unraisable: sys.UnraisableHookArgs) -> None:
        """A finalizer would print the interruption and forget it."""
        if unraisable.exc_type is KeyboardInterrupt and self.status:
            signal.setitimer(signal.ITIMER_REAL, RETRY_S)
        else:
            sys.__unraisablehook__(unraisable)
