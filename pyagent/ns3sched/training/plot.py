"""The plot of a learning curve, with the baselines drawn in.

A process of its own draws it, so that Matplotlib loads on an idle core while torch loads on another.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ns3sched.bridge.worlds import Worlds
from ns3sched.progress import progress_bar
from ns3sched.storage import write_atomically

BASELINE_PACKETS = 32_000
BASELINE_SECONDS = 0.5


def baseline_miss_rates(worlds: Worlds, seed: int, *, progress: bool) -> dict[str, float]:
    """Each baseline's miss rate on the first training episodes, or on as much of them as a moment allows."""
    episodes, rates = max(BASELINE_PACKETS // worlds.layout.packets, 1), {}
    with progress_bar("baselines", len(worlds.layout.baselines), "baselines", show=progress) as bar:
        for name in worlds.layout.baselines:
            settled, missed, enough = 0, 0, time.monotonic() + BASELINE_SECONDS
            for batch in worlds.play(name, seed, "train", episodes=episodes):
                settled, missed = settled + int(batch.settled.sum()), missed + int(batch.missed.sum())
                if settled and time.monotonic() > enough:
                    break
            rates[name] = missed / settled
            bar.update()
    return rates


@contextmanager
def plotter(folder: Path, title: str) -> Iterator[Callable[[Mapping[str, float]], None]]:
    """A function that draws ``curve.csv`` as ``curve.png``, once, given the baselines' miss rates."""
    command = [sys.executable, "-P", "-m", f"{__package__}.figure"]
    # In a session of its own, Ctrl-C does not reach it. It ends when its input does.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as process:

        def draw(baselines: Mapping[str, float]) -> None:
            image, _ = process.communicate(json.dumps([str(folder), title, baselines]).encode())
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
            write_atomically(folder / "curve.png", image)

        try:
            yield draw
        finally:
            process.kill()
