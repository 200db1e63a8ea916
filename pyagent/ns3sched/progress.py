"""The progress bar of all long work."""

import sys
import time
from typing import Any

from tqdm import tqdm

FIRST_LINE_S = 10
BETWEEN_LINES_S = 60


class _LogLines(tqdm):
    """A log keeps every redrawing of a bar, so it gets a plain line now and then."""

    def __init__(self, **options: Any) -> None:
        self._due = time.monotonic() + FIRST_LINE_S
        super().__init__(ncols=0, **options)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None and time.monotonic() >= self._due:
            self._due = time.monotonic() + BETWEEN_LINES_S
            print(self, file=self.fp, flush=True)


def progress_bar(description: str, total: float | None, unit: str, *, show: bool = True) -> tqdm[Any]:
    """A bar on standard error that appears only once the work has taken a second."""
    # A notebook is no terminal, but redraws a line as one does.
    redraws = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    return (tqdm if redraws else _LogLines)(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=total is None or total >= 1000,
        delay=1,
        mininterval=0.25,
        leave=False,
        dynamic_ncols=redraws,
        disable=not show,
    )
