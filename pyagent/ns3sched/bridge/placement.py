"""Where and how the kernel runs the threads and processes that are started next."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def without_preemption() -> Iterator[None]:
    """What this thread starts meanwhile keeps its share of time, but on waking pushes nobody off a core."""
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError):  # some sandboxes refuse, and it is only a hint
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield
