"""The program that ``plot.plotter`` runs: it reads the arguments of ``draw`` as JSON, and writes a PNG."""

import csv
import json
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FormatStrFormatter, SymmetricalLogLocator

from ns3sched.spreadsheets import as_text
from ns3sched.training.curve import CHECK_COLUMNS, CHECKS, CLASS_CURVE, read_curve

MOST_CLASSES_DRAWN = 10


def draw(
    folder: str, title: str, baselines: Mapping[str, float], targets: Mapping[str, float | None]
) -> Figure:
    """A training folder's curve, with a level line for each baseline, and below it each class's curve."""
    by_class = 1 < len(targets) <= MOST_CLASSES_DRAWN
    figure = Figure(figsize=(8.5, 7.5 if by_class else 4), layout="constrained")
    axes, *below = figure.subplots(1 + by_class, squeeze=False).flat
    curve = read_curve(Path(folder))
    axes.plot(curve["step"], 100 * curve["miss_rate"], "k.-", markersize=2, label="while exploring", zorder=3)
    if len(checks := read_curve(Path(folder), CHECKS, CHECK_COLUMNS)):
        axes.plot(
            checks["step"],
            100 * checks["miss_rate"],
            "ko",
            fillstyle="none",
            label="checks",
            zorder=4,
            clip_on=False,
        )
    for index, (name, rate) in enumerate(sorted(baselines.items(), key=lambda item: item[1])):
        style = "--" if index < 10 else ":"
        axes.axhline(100 * rate, color=f"C{index}", linestyle=style, linewidth=1, label=f"{name} {rate:.2%}")
    axes.set_title(title, parse_math=False)
    if by_class:
        with Path(folder, CLASS_CURVE).open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        for index, (name, target) in enumerate(targets.items()):
            own = [row for row in rows if row["class"] == as_text(name)]
            steps, rates = ([float(row[key]) for row in own] for key in ("step", "miss_rate"))
            below[0].plot(steps, 100 * np.array(rates), color=f"C{index}", linewidth=1, label=name)
            if target:
                below[0].axhline(
                    100 * (1 - target), color=f"C{index}", linestyle="--", label=f"{name}: target"
                )
    for each in figure.axes:
        _dress(each)
    return figure


def _dress(axes: Axes) -> None:
    # Logarithmic, but for a linear foot that has room for 0.
    percents = np.concatenate([line.get_ydata() for line in axes.lines])
    foot = 10 ** np.floor(np.log10(np.min(percents, where=percents > 0, initial=100)))
    axes.set_yscale("symlog", linthresh=foot, linscale=0.3)
    axes.set_ylim(0 if (percents <= 0).any() else foot, 100)
    axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=foot, subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(xlabel="Training steps", ylabel="Packets missed (%)", xlim=(0, None))
    axes.grid(alpha=0.25)
    labels = [str(line.get_label()) for line in axes.lines]
    legend = axes.legend(
        axes.lines, labels, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


if __name__ == "__main__" and (request := sys.stdin.read()):
    draw(*json.loads(request)).savefig(sys.stdout.buffer, format="png", dpi=130)
