"""Cells become exact fixed-point numbers. A float would lose the microseconds of an epoch time."""

import polars as pl

from ns3sched.traffic.cells import Cells

DIGITS = 18
_LARGEST = 10**19

_SPACES = r"[ '\u2019\u00a0\u202f]"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(([{thousands}][0-9]{{3}})+|({_SPACES}[0-9]{{3}})+)"
    return rf"^[-+]?({grouped}|[0-9]*)([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?$"


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def read_numbers(cells: Cells, decimal: str | None) -> dict[str, pl.Series]:
    """Each column as 128-bit integers, in units of ``10 ** -DIGITS``.

    :param decimal: the decimal mark, or None to take it from the cells
    """
    texts = {
        quantity: pl.Series(column, dtype=pl.String)
        .str.strip_chars()
        .str.replace("\u2212", "-", literal=True)
        for quantity, column in cells.columns.items()
    }
    decimal = decimal or _decimal_mark(cells, texts)
    numbers = {}
    for quantity, text in texts.items():
        well_formed = text.str.contains(_PATTERNS[decimal])
        if decimal == ",":
            text = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        values = text.str.replace_all(f",|{_SPACES}", "").cast(pl.Decimal(38, DIGITS), strict=False)
        usable = (well_formed & (values.abs() < _LARGEST)).fill_null(False)
        if (row := first_true(~usable)) is not None:
            raise cells.error(
                row, quantity, _complaint(cells.columns[quantity][row], well_formed[row], decimal)
            )
        numbers[quantity] = values.to_physical()
    return numbers


def first_true(flags: pl.Series) -> int | None:
    """The first row that is flagged."""
    return flags.arg_true()[0] if flags.any() else None


def _decimal_mark(cells: Cells, texts: dict[str, pl.Series]) -> str:
    """The mark that the file's own numbers prove, such as the comma of ``0,25``; ``1,500`` proves nothing."""
    proofs = []
    for text in texts.values():
        point, comma = (text.str.contains(_PATTERNS[mark]) for mark in ".,")
        if (row := first_true(point != comma)) is not None:
            proofs.append((row, "." if point[row] else ","))
    if proofs:
        return min(proofs)[1]
    # Semicolons go with decimal commas. That settles a time or a rate, but nobody writes a size as 1.500.
    usual = "," if cells.separator == ";" else "."
    for quantity, text in texts.items():
        marks = ".," if quantity == "size" else ".,".replace(usual, "")
        doubtful = text.str.contains(_PATTERNS["."]) & text.str.contains(f"[{marks}]")
        if (row := first_true(doubtful)) is not None:
            complaint = 'may hold a fraction or thousands: add decimal = "." or decimal = "," beside file'
            raise cells.error(row, quantity, complaint)
    return usual


def _complaint(cell: str, well_formed: bool, decimal: str) -> str:
    if well_formed and any(map(str.isdigit, cell)):
        return "is too large"
    if pl.Series([cell.strip()]).str.contains(_PATTERNS["." if decimal == "," else ","])[0]:
        return f"does not fit the file's decimal mark, {decimal!r}"
    return "is not a number"
