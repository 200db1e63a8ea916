"""Finding the wanted cells in a text table, as people and spreadsheets save one."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from ns3sched.errors import UserError
from ns3sched.traffic.columns import Column, words

_LONGEST_PREAMBLE = 1000
# A spreadsheet's failed formula (#N/A, #DIV/0!) is a bad cell, not a comment.
_COMMENT = re.compile(r'\s*"?(#(?!N/A\b|[A-Z/0]+[!?])|%|//)[#%/]*')
_NO_CONTENT = re.compile(rf'[\s,;|"\x1a]*$|{_COMMENT.pattern}')
_NUMBER = re.compile(r"\s*[-+\u2212]?([.,]?\d([.,'\u2019\s]?\d)*\.?(e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)
_DATE = re.compile(r"\d[-:/_hT]\d")


class Cells:
    """The wanted columns of a table as text, by quantity, without titles, comments and blank rows."""

    def __init__(self, path: Path, text: str, columns: list[Column], decimal: str | None = None) -> None:
        if "\0" in text:
            raise UserError(f"{path} is neither a text table nor a capture: unpack it, or save it as CSV")
        self.path, self._lines = path, text.split("\n")
        start, header = self._find_table(columns, decimal)
        if len(set(self._places.values())) < len(self._places):
            raise UserError(f"{path}: {' and '.join(self._places)} must each have a column of their own")
        self._check_titles(start, lone=len(self._places) == 1 and isinstance(columns[0].place, int))
        self.headings = {quantity: words(header[at]) for quantity, at in self._places.items() if header}
        self.texts = self._take_rows(start, header)
        self._lines.clear()

    def refuse(self, quantity: str, wrong: pl.Series, complaint: str) -> None:
        """Refuse the first of a column's cells that is wrong, if any is."""
        for row in wrong.arg_true().head(1):
            cell = self.texts[quantity][row]
            problem = f"{cell[:40]!r} {complaint}" if cell else "is empty"
            raise self._error(self._row_lines[row], f"the {quantity} {problem}")

    def _error(self, index: int, complaint: str) -> UserError:
        return UserError(f"{self.path}, line {index + 1}: {complaint}")

    def _find_table(self, columns: list[Column], decimal: str | None) -> tuple[int, list[str]]:
        """Settle the separator and the columns' places. Returns where the rows begin, and any header."""
        needed = [column for column in columns if not column.optional]
        named = any(not isinstance(column.place, int) for column in needed)
        preamble = list(enumerate(self._lines[:_LONGEST_PREAMBLE]))
        # NumPy and gnuplot users write the header as a comment; that counts only if there is no other.
        comments = [(index, line) for index, line in preamble if named and _COMMENT.match(line)]
        above = ""
        for index, line in [*self._content(0, _LONGEST_PREAMBLE), *comments]:
            for self.separator in _separators(line, decimal) + ["\t"] * named:
                row = self._split(line)
                if self.separator == " " and row and _COMMENT.fullmatch(row[0]):
                    del row[0]
                if self._place(columns, row, index) and named:
                    return index + 1, row
                if self._places and all(self._values(row)):
                    header = self._split(above)
                    fits = len(header) == len(row) and self._place(columns, header, index - 1)
                    return index, header if fits else []
            above = line
        index, line = self._first_content(0)
        wanted = " and ".join(map(str, needed))
        example = ", ".join(f"{column.quantity} = {number}" for number, column in enumerate(needed, start=1))
        advice = f'give other columns by name or number, as in {{ file = "{self.path.name}", {example} }}'
        kind = "a header with the" if named else "a row that has numbers in"
        raise self._error(index, f"expected {kind} columns {wanted}, and found {line[:80]!r}; {advice}")

    def _place(self, columns: list[Column], header: list[str], index: int) -> bool:
        """Place the columns under this header, if all that must be there are."""
        names = [words(cell) for cell in header]
        found = {column: column.find(names, loosely=self.separator != " ") for column in columns}
        whole = all(places or column.optional for column, places in found.items())
        self._places = {column.quantity: places[0] for column, places in found.items() if whole and places}
        for column, places in found.items():
            if whole and len(places) > 1:
                rivals = " and ".join(header[at].strip() for at in places)
                raise self._error(index, f"two columns are named {rivals}: give {column.quantity} a number")
        return whole

    def _values(self, row: list[str], *, dates: bool = True) -> Iterator[object]:
        """For each wanted column, whether this row has a value there."""
        for quantity, at in self._places.items():
            cell = row[at] if at < len(row) else ""
            yield _NUMBER.fullmatch(cell) or (dates and quantity == "time" and _DATE.search(cell))

    def _check_titles(self, start: int, *, lone: bool) -> None:
        """Refuse to pass over a line that may be a damaged row. A ``lone`` column has no other to tell by."""
        titles = list(self._content(0, start))
        for index, line in titles:
            row, last = self._split(line), index == titles[-1][0]
            # "Samples,500" is a title, unless it stands where the first row might.
            values = map(_NUMBER.fullmatch, row) if lone else self._values(row, dates=last and len(row) > 1)
            if any(values) and (last or not row[0][:1].isalpha()):
                advice = "mend it, or begin it with # to make it a comment"
                raise self._error(index, f"{line[:80]!r} is neither a title nor a row of the table; {advice}")

    def _take_rows(self, start: int, header: list[str]) -> dict[str, pl.Series]:
        first = self._split(self._first_content(start)[1])
        self.width = width = len(header or first)
        # A row may leave out the remarks at its end; one that lacks a number may have shifted the others.
        numbers = [at for at, cell in enumerate(first) if _NUMBER.fullmatch(cell)]
        least = width if self.separator == " " else min(width, 1 + max([*self._places.values(), *numbers]))
        # Emptied, not removed, so that the reader's count of lines stays true.
        lines = self._lines
        body = (line if line[:1].isdigit() or not _NO_CONTENT.match(line) else "" for line in lines)
        reader, index = self._reader(islice(body, start, None), strict=True), start
        cells: dict[str, list[str]] = {quantity: [] for quantity in self._places}
        takers = [(cells[quantity].append, at) for quantity, at in self._places.items()]
        self._row_lines: list[int] = []
        try:
            for row in reader:
                if row:
                    if len(row) != width and (len(row) < least or any(map(str.strip, row[width:]))):
                        raise self._error(index, f"the table is {width} cells wide, this row {len(row)}")
                    for take, at in takers:
                        take(row[at])
                    self._row_lines.append(index)
                end = start + reader.line_num
                # A remark in quotes may run over several lines, but two stray quotes must not swallow rows.
                if end > index + 1 and any(all(self._values(self._split(x))) for x in lines[index + 1 : end]):
                    raise self._error(index, "a quotation mark is not closed before the next row")
                index = end
        except csv.Error as error:
            raise self._error(index, f"a quotation mark is out of place ({error})") from error
        return {name: pl.Series(texts, dtype=pl.String).str.strip_chars() for name, texts in cells.items()}

    def _content(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        lines = enumerate(islice(self._lines, start, end), start)
        return ((index, line) for index, line in lines if not _NO_CONTENT.match(line))

    def _first_content(self, start: int) -> tuple[int, str]:
        for found in self._content(start, len(self._lines)):
            return found
        raise UserError(f"{self.path} has no rows")

    def _reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _split(self, line: str) -> list[str]:
        return list(next(self._reader([line[: csv.field_size_limit()]]), []))


def _separators(line: str, decimal: str | None) -> list[str]:
    """The separators to try. The comma comes late, since it may be a decimal mark between the others."""
    order = "\t;|, " if re.search(r"\s,|,\s", line) else "\t;| ,"
    present = [separator for separator in order if separator in line]
    # A tab stands for the separator of a table of one column.
    return ["\t", *present] if decimal == "," and present == [","] else present or ["\t"]
