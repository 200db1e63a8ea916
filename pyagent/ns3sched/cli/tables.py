"""Tables for the terminal."""

from collections.abc import Mapping, Sequence

lazy from tabulate import tabulate


def print_table(rows: Sequence[Mapping[str, str]], text_columns: int = 1) -> None:
    """Print rows of text under their keys, the first columns to the left and the rest to the right."""

    alignment = ["left"] * text_columns + ["right"] * (len(rows[0]) - text_columns)
    print(tabulate(rows, headers="keys", colalign=alignment, disable_numparse=True))
