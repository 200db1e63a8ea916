"""The plot of a learning curve, with the baselines drawn in."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ns3sched.bridge.worlds import Worlds
from ns3sched.storage import write_atomically
from ns3sched.training.curve import read_curve

BASELINE_PACKETS = 32_000


def baseline_miss_rates(worlds: Worlds, seed: int) -> dict[str, float]:
    """Each baseline's miss rate on the first training episodes."""
    episodes = max(BASELINE_PACKETS // worlds.layout.packets, 1)
    rates = {}
    for name in worlds.layout.baselines:
        played = np.concatenate(
            [batch.finished for batch in worlds.play(name, seed, "train", episodes=episodes)]
        )
        rates[name] = float(1 - played["on_time"].sum() / played["offered"].sum())
    return rates


def plot_curve(folder: Path, agent: str, scenario: str, baselines: Mapping[str, float]) -> None:
    """Draw ``curve.csv`` as ``curve.png``."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, FormatStrFormatter, SymmetricalLogLocator

    curve = read_curve(folder)
    figure = Figure(figsize=(7.5, 4))
    axes = figure.add_axes((0.11, 0.13, 0.62, 0.78))
    label = f"{agent}, exploring"
    axes.plot(
        curve["step"], 100 * curve["miss_rate"], ".-", color="black", markersize=2, label=label, zorder=3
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
    axes.set_title(f"{agent} on {scenario}", parse_math=False)
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    write_atomically(folder / "curve.png", image.getvalue())
