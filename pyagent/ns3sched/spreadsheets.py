"""Users' text in CSV files, which people open in spreadsheets."""

lazy import polars as pl

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(text: str) -> str:
    """The text for a CSV cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def table_as_csv(table: pl.DataFrame) -> str:
    """A table's CSV, with every heading and string as text."""
    strings = (column for column in table if column.dtype.to_python() is str)
    texts = (column.map_elements(as_text, column.dtype) for column in strings)
    return table.with_columns(texts).rename(as_text).write_csv()
