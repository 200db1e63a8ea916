"""Capacity as 3GPP defines it for XR (TR 38.838): the most users at which 90% of them meet their target."""

import re
from collections.abc import Sequence

import polars as pl

SATISFIED_SHARE = 0.9
_USER_COUNT = re.compile(r"users\.\d+\.count")


def satisfaction(classes: pl.DataFrame, axes_keys: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Along the first axis that varies a user count: the ``users``, and the share that is ``satisfied``.

    That share is the least of any class with a target, so that a large class hides no small one. The table
    is empty if there is no such axis or class.
    """
    for keys in axes_keys:
        counts = [key for key in keys if _USER_COUNT.fullmatch(key) and classes[key].n_unique() > 1]
        if counts:
            others = [key for other in axes_keys if other is not keys for key in other]
            return (
                classes.drop_nulls("satisfied_users")
                .group_by("scenario", *others, "policy", users=pl.sum_horizontal(counts), maintain_order=True)
                .agg(satisfied=pl.col("satisfied_users").min())
            )
    return pl.DataFrame()


def capacities(satisfied: pl.DataFrame) -> pl.DataFrame:
    """Each policy's ``capacity``, 0 if no count tried will do, and whether more users than tried might."""
    enough = pl.col("satisfied") >= SATISFIED_SHARE - 1e-12
    capacity = pl.col("users").filter(enough).max().fill_null(0)
    return satisfied.group_by(satisfied.columns[:-2], maintain_order=True).agg(
        capacity=capacity, or_more=capacity == pl.col("users").max()
    )
