"""Tables for the terminal."""

from collections.abc import Mapping, Sequence


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Print rows of text under their keys, the first column to the left and the rest to the right."""
    from tabulate import tabulate

    alignment = ["left"] + ["right"] * (len(rows[0]) - 1)
    print(tabulate(rows, headers="keys", colalign=alignment, disable_numparse=True))
