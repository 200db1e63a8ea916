"""Miss rates and capacity against the swept value."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ns3sched.experiments.sweep.capacity import SATISFIED_SHARE
from ns3sched.experiments.sweep.folder import SweepFolder

PANELS_A_PAGE = 9
MOST_TICKS = 10
MARKERS = "osD^vPX"
STYLE: dict[Any, Any] = {
    # Names come from users' files, and a dollar sign in one is no formula.
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


@contextmanager
def panels(
    folder: SweepFolder, name: str, count: int, *, caption: str = "", sharey: bool = False
) -> Iterator[list[Axes]]:
    """Give the axes of a figure, then save it as PNG and PDF with one legend for all that was labelled."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(3.2 + 3.4 * columns, 0.6 + 3 * rows), layout="constrained")
        grid = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
        for spare in grid[count:]:
            spare.remove()
        yield grid[:count]
        labelled = {label: line for axes in figure.axes for line in axes.lines if (label := line.get_gid())}
        if labelled:
            figure.legend(labelled.values(), labelled.keys(), loc="outside right upper")
        if caption:
            figure.supxlabel(caption, fontsize=7.5, color="dimgray", wrap=True)
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            figure.savefig(content, format=suffix, dpi=150, metadata=metadata)
            folder.write_output(f"{name}.{suffix}", content.getvalue())


def plot_miss_rates(
    folder: SweepFolder, name: str, table: pl.DataFrame, axes_keys: Sequence[Sequence[str]]
) -> None:
    """Draw a line for each policy along the first axis that varies, and a panel for each of the rest.

    :param table: the summary, or that by class, in which each class has its panels
    :param axes_keys: the keys of each axis of the grid
    """
    varying = [[key for key in keys if table[key].n_unique() > 1] for keys in axes_keys]
    along, *others = [keys for keys in varying if keys] or [["policy"]]
    by = ["scenario", *(key for keys in others for key in keys), *({"class"} & set(table.columns))]
    policies = table["policy"].unique(maintain_order=True).to_list()
    _draw_pages(folder, name, table, by, lambda axes, rows: _draw_panel(axes, rows, along, policies))


def plot_capacity(folder: SweepFolder, satisfied: pl.DataFrame) -> None:
    """Draw the share of satisfied users against their number, which a policy's capacity is read from."""
    policies = satisfied["policy"].unique(maintain_order=True).to_list()

    def draw(axes: Axes, rows: pl.DataFrame) -> None:
        for index, policy in enumerate(policies):
            own = rows.filter(policy=policy).sort("users")
            axes.plot(own["users"], 100 * own["satisfied"], gid=policy, **_line_style(index))
        axes.axhline(100 * SATISFIED_SHARE, color="black", linestyle="--", linewidth=0.8)
        _scale_x(axes, rows["users"].unique().sort().to_numpy())
        axes.set(xlabel="users", ylabel="users that meet their target (%)", ylim=(-2, 102))

    _draw_pages(folder, "capacity", satisfied, satisfied.columns[:-3], draw)


def _draw_pages(
    folder: SweepFolder,
    name: str,
    table: pl.DataFrame,
    by: list[str],
    draw: Callable[[Axes, pl.DataFrame], None],
) -> None:
    groups = table.partition_by(by, maintain_order=True)
    for page, first in enumerate(range(0, len(groups), PANELS_A_PAGE), start=1):
        shown = groups[first : first + PANELS_A_PAGE]
        with panels(folder, name + (f"-{page}" if page > 1 else ""), len(shown)) as drawn:
            for axes, rows in zip(drawn, shown, strict=True):
                draw(axes, rows)
                axes.set_title(
                    "\n".join([rows["scenario"][0], *(f"{key} = {rows[key][0]}" for key in by[1:])])
                )


def _line_style(index: int) -> dict[str, Any]:
    """Colours repeat after ten policies, so the next ten are dashed."""
    style = {"color": f"C{index % 10}", "marker": MARKERS[index % len(MARKERS)]}
    return style | {"markersize": 3.5, "linewidth": 1.3, "linestyle": ("-", "--", ":")[index // 10 % 3]}


def _draw_panel(axes: Axes, rows: pl.DataFrame, along: Sequence[str], policies: list[str]) -> None:
    steps = rows.select(along).unique(maintain_order=True)
    if steps[along[0]].dtype.is_numeric() and steps[along[0]].is_unique().all():
        rows = rows.with_columns(x=pl.col(along[0]))
        _scale_x(axes, np.sort(steps[along[0]].to_numpy()))
        axes.set_xlabel(along[0])
    else:
        rows = rows.join(steps.with_row_index("x"), on=along)
        labels = [", ".join(map(str, step)) for step in steps.rows()]
        axes.set_xticks(range(len(steps)), labels, rotation=20, ha="right")
        axes.set_xlabel(", ".join(along))
    for index, policy in enumerate(policies):
        own = rows.filter(pl.col("policy") == policy).sort("x")
        rate, low, high = (100 * own[f"miss_rate{end}"].to_numpy() for end in ("", "_low", "_high"))
        style = _line_style(index)
        if len(own):
            axes.plot(own["x"], rate, gid=policy, **style)
            axes.errorbar(
                own["x"], rate, (rate - low, high - rate), fmt="none", color=style["color"], capsize=2
            )
    if "target" in rows.columns and rows["target"].n_unique() == 1 and (target := rows["target"][0]):
        axes.axhline(100 * (1 - target), color="black", linestyle="--", linewidth=0.8, gid="target")
    across = " or ".join(rows["interval_across"].unique().sort(descending=True))
    axes.set_ylabel(f"missed (%), 95% interval across {across}")
    rates = rows["miss_rate"].to_numpy()
    if rates.max() > 10 * rates.min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if rates.max() < 300 * rates.min() else (1,)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(bottom=0)


def _scale_x(axes: Axes, values: np.ndarray) -> None:
    """Use a logarithmic axis where the values are spread more evenly on one."""
    if len(values) > 2 and values[0] > 0:
        linear, logarithmic = np.diff(values), np.diff(np.log(values))
        if logarithmic.max() / logarithmic.min() < linear.max() / linear.min() / 2:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
    if len(values) <= MOST_TICKS:
        axes.set_xticks(values, [f"{value:g}" for value in values])
