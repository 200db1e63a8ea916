"""The plot of a learning curve, with the baselines drawn in.

A process of its own draws it, so that Matplotlib loads on an idle core while torch loads on another.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ns3sched.storage import write_atomically


@contextmanager
def plotter(folder: Path, title: str) -> Iterator[Callable[..., None]]:
    """A function that draws ``curve.png``, once, given the baselines' miss rates and the targets."""
    command = [sys.executable, "-P", "-m", f"{__package__}.figure"]
    # In a session of its own, Ctrl-C does not reach it. It ends when its input does.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as process:

        def draw(baselines: Mapping[str, float], targets: Mapping[str, float | None]) -> None:
            image, _ = process.communicate(json.dumps([str(folder), title, baselines, targets]).encode())
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
            write_atomically(folder / "curve.png", image)

        try:
            yield draw
        finally:
            process.kill()
