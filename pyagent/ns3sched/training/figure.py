"""The program that ``plot.plotter`` runs: it reads the arguments of ``draw`` as JSON, and writes a PNG."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FormatStrFormatter, SymmetricalLogLocator

from ns3sched.training.curve import read_curve


def draw(folder: str, title: str, baselines: Mapping[str, float]) -> Figure:
    """A training folder's curve, with a level line for each baseline."""
    curve = read_curve(Path(folder))
    figure = Figure(figsize=(7.5, 4))
    axes = figure.add_axes((0.11, 0.13, 0.62, 0.78))
    axes.plot(
        curve["step"],
        100 * curve["miss_rate"],
        ".-",
        color="black",
        markersize=2,
        label="while exploring",
        zorder=3,
    )
    for index, (name, rate) in enumerate(sorted(baselines.items(), key=lambda item: -item[1])):
        axes.axhline(100 * rate, color=f"C{index}", linestyle="--", linewidth=1, label=f"{name} {rate:.2%}")
    # Logarithmic, but for a linear foot that has room for 0.
    percents = 100 * np.array([*curve["miss_rate"], *baselines.values()])
    foot = 10 ** np.floor(np.log10(np.min(percents, where=percents > 0, initial=100)))
    axes.set_yscale("symlog", linthresh=foot, linscale=0.3)
    axes.set_ylim(0 if (percents <= 0).any() else foot, 100)
    axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=foot, subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(xlabel="Training steps", ylabel="Packets missed (%)", xlim=(0, None))
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    return figure


if __name__ == "__main__" and (request := sys.stdin.read()):
    draw(*json.loads(request)).savefig(sys.stdout.buffer, format="png", dpi=130)
