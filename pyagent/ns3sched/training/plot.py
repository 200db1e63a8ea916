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
from ns3sched.experiments.tuning import tuned
from ns3sched.progress import progress_bar
from ns3sched.storage import write_atomically

BASELINE_PACKETS = 32_000
# With many streams, or very long episodes, the baselines would otherwise take longer than training.
BASELINE_WORK, BASELINE_SECONDS = 2**22, 5.0  # packets times actions; for each baseline


def baseline_miss_rates(worlds: Worlds, seed: int, *, tune: bool, progress: bool) -> dict[str, float]:
    """Each baseline's miss rate on the first training episodes, if it finishes one in time."""
    layout, rates = worlds.layout, {}
    episodes = max(min(BASELINE_PACKETS, BASELINE_WORK // layout.actions) // layout.packets, 1)
    with progress_bar("baselines", len(layout.baselines), "baselines", show=progress) as bar:
        for baseline in layout.baselines:
            name = tuned(worlds, baseline, seed) if tune else baseline
            offered, on_time, too_late = 0, 0, time.monotonic() + BASELINE_SECONDS
            for batch in worlds.play(name, seed, "train", episodes=episodes):
                offered += int(batch.finished["offered"].sum())
                on_time += int(batch.finished["on_time"].sum())
                if time.monotonic() > too_late:
                    break
            if offered:
                rates[name] = 1 - on_time / offered
            bar.update()
    return rates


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
