"""Cells become exact fixed-point numbers. A float would lose the microseconds of an epoch time."""

import polars as pl

from ns3sched.traffic.cells import Cells

DIGITS = 18
_SPACES = r"[ '\u2019\u00a0\u202f]"


def read_numbers(cells: Cells, quantities: list[str], decimal: str | None) -> dict[str, pl.Series]:
    """Each of these columns as 128-bit integers, in units of ``10 ** -DIGITS``.

    :param decimal: the decimal mark, or None to take it from the cells
    """
    texts = {name: cells.texts[name].str.replace("\u2212", "-", literal=True) for name in quantities}
    fits = {name: {mark: text.str.contains(_pattern(mark)) for mark in ".,"} for name, text in texts.items()}
    # The file's own numbers may prove its mark, as 0,25 does. 1,500 proves nothing.
    proofs = [(row, fit["."][row]) for fit in fits.values() for row in (fit["."] != fit[","]).arg_true()[:1]]
    decimal = decimal or (("." if min(proofs)[1] else ",") if proofs else None)
    # Semicolons go with decimal commas. That settles a time or a rate, but nobody writes a size as 1.500.
    mark = decimal or ("," if cells.separator == ";" else ".")
    other = ".,".replace(mark, "")
    numbers = {}
    for name, text in texts.items():
        if not decimal:
            doubtful = fits[name][mark] & text.str.contains("[.,]" if name == "size" else f"[{other}]")
            advice = 'add decimal = "." or decimal = "," beside file'
            cells.refuse(name, doubtful, f"may hold a fraction or thousands: {advice}")
        cells.refuse(name, ~(fits[name]["."] | fits[name][","]), "is not a number")
        cells.refuse(name, ~fits[name][mark], f"does not fit the file's decimal mark, {mark!r}")
        bare = text.str.replace_all(f"[{other}]|{_SPACES}", "").str.replace(",", ".", literal=True)
        values = bare.cast(pl.Decimal(38, DIGITS), strict=False)
        cells.refuse(name, (values.abs() >= 10**19).fill_null(True), "is too large")
        numbers[name] = values.to_physical()
    return numbers


def _pattern(mark: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(([{'.,'.replace(mark, '')}][0-9]{{3}})+|({_SPACES}[0-9]{{3}})+)"
    return rf"^[-+]?(({grouped}|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"
