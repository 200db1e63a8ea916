"""Make Ctrl-C end a command at once and quietly, whatever it is doing."""

import os
import signal
import sys
import threading
from types import FrameType
from typing import Self


class Interrupts:
    """While entered, Ctrl-C raises ``KeyboardInterrupt`` where that is safe, and else ends the process.

    An exception lets the command tidy up, but one thrown into a half-imported extension module can
    abort Python, and one thrown into a finalizer is printed and forgotten.
    """

    received = False

    def __enter__(self) -> Self:
        # Background jobs inherit an ignored SIGINT, and only the main thread may set a handler.
        self._active = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self._previous_hook = sys.unraisablehook
        if self._active:
            signal.signal(signal.SIGINT, self._on_signal)
            sys.unraisablehook = self._on_unraisable
        return self

    def __exit__(self, *exception: object) -> None:
        if self._active:
            sys.unraisablehook = self._previous_hook
            signal.signal(signal.SIGINT, signal.SIG_DFL if self.received else signal.default_int_handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self.received or _is_importing(frame):
            _end_process()
        self.received = True
        raise KeyboardInterrupt

    def _on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            _end_process()
        self._previous_hook(unraisable)


def _is_importing(frame: FrameType | None) -> bool:
    while frame is not None:
        if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
            return True
        frame = frame.f_back
    return False


def _end_process() -> None:
    os._exit(128 + signal.SIGINT)
