"""The progress bar of all long work."""

from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: float | None, unit: str, *, show: bool = True) -> "tqdm[Any]":
    """A bar on standard error that appears only once the work has taken a second."""
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=total is None or total >= 1000,
        delay=1,
        mininterval=0.25,
        leave=False,
        dynamic_ncols=True,
        disable=not show,
    )
