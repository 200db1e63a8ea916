"""Finding the wanted cells in a text table, as people and spreadsheets save one."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError
from ns3sched.traffic.columns import Column
from ns3sched.traffic.files import read_text

_LONGEST_PREAMBLE = 1000
# A spreadsheet's failed formula (#N/A, #DIV/0!) is a bad cell, not a comment.
_COMMENT = re.compile(r'\s*"?(#(?!N/A\b|[A-Z/0]+[!?])|%|//)[#%/]*')
_BLANK = re.compile(r'[\s,;|"\x1a]*$')
_NUMBER = re.compile(r"[-+\u2212]?([.,]?\d([.,'\u2019\s]?\d)*\.?(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """The wanted columns of a table, as text.

    :param columns: each quantity's cells
    :param headings: each quantity's name in the header, if there is one, as lower-case words joined by ``_``
    :param lines: each row's line in the file, from 1
    """

    path: Path
    separator: str
    columns: dict[str, list[str]]
    headings: dict[str, str]
    lines: list[int]

    def error(self, row: int, quantity: str, complaint: str) -> UserError:
        """The refusal of one cell."""
        cell = self.columns[quantity][row].strip()
        problem = f"{cell[:40]!r} {complaint}" if cell else "is empty"
        return UserError(f"{self.path}, line {self.lines[row]}: the {quantity} {problem}")


@dataclass(frozen=True)
class _Layout:
    separator: str
    places: dict[str, int]
    header: list[str]
    first_line: int  # from 0: where the rows begin


def read_cells(path: Path, columns: Mapping[str, Column]) -> Cells:
    """Pass over titles, comments and blank rows, and take the wanted cells of every other row."""
    text = read_text(path)
    if "\0" in text:
        raise UserError(f"{path} is neither a text table nor a capture: unpack it, or save it as CSV")
    lines = text.split("\n")
    if any(isinstance(column.place, str) and not column.optional for column in columns.values()):
        layout = _find_header(path, lines, columns)
    else:
        layout = _find_first_row(path, lines, columns)
    if len(set(layout.places.values())) < len(layout.places):
        raise UserError(f"{path}: {' and '.join(layout.places)} must each have a column of their own")
    _check_titles(path, lines, layout)
    cells, numbers = _take_rows(path, lines, layout)
    headings = {name: _words(layout.header[place]) for name, place in layout.places.items() if layout.header}
    return Cells(path, layout.separator, cells, headings, numbers)


def _find_header(path: Path, lines: list[str], columns: Mapping[str, Column]) -> _Layout:
    preamble = list(enumerate(lines[:_LONGEST_PREAMBLE]))
    # NumPy and gnuplot users write the header as a comment; that counts only if there is no other.
    for commented in (False, True):
        for index, line in preamble:
            if bool(_COMMENT.match(line)) != commented:
                continue
            for separator in _separators(line):
                header = _split_heading(line, separator)
                if places := _places(header, columns):
                    for place in places.values():
                        if [*map(_words, header)].count(_words(header[place])) > 1:
                            raise UserError(
                                f"{path}, line {index + 1}: two columns are named {header[place]}"
                            )
                    return _Layout(separator, places, header, index + 1)
    wanted = " and ".join(str(column.place) for column in columns.values() if not column.optional)
    index, line = _first_content(path, lines)
    example = ", ".join(f"{name} = {number}" for number, name in enumerate(list(columns)[:2], start=1))
    raise UserError(
        f"{path}, line {index + 1}: expected a header with the columns {wanted}, and found {line[:80]!r}; "
        f'give other columns by name or number, as in {{ file = "{path.name}", {example} }}'
    )


def _find_first_row(path: Path, lines: list[str], columns: Mapping[str, Column]) -> _Layout:
    above = ""
    for index, line in enumerate(lines[:_LONGEST_PREAMBLE]):
        if not _is_content(line):
            continue
        for separator in _separators(line):
            row = _split(line, separator)
            places = _places(row, columns)
            if places and all(_is_number(row[place]) for place in places.values()):
                header = _split(above, separator)
                if len(header) == len(row):
                    return _Layout(separator, _places(header, columns), header, index)
                return _Layout(separator, places, [], index)
        above = line
    wanted = " and ".join(str(column.place) for column in columns.values() if not column.optional)
    index, line = _first_content(path, lines)
    raise UserError(f"{path}, line {index + 1}: no row from {line[:80]!r} on has numbers in columns {wanted}")


def _places(header: list[str], columns: Mapping[str, Column]) -> dict[str, int]:
    """Each column's index under this header; empty unless all that must be there are."""
    names = [_words(cell) for cell in header]
    places = {}
    for quantity, column in columns.items():
        if isinstance(column.place, int) and column.place <= len(header):
            places[quantity] = column.place - 1
        elif isinstance(column.place, str) and _words(column.place) in names:
            places[quantity] = names.index(_words(column.place))
        elif not column.optional:
            return {}
    return places


def _check_titles(path: Path, lines: list[str], layout: _Layout) -> None:
    """Refuse to pass over a line that may be a damaged row."""
    titles = [(index, line) for index, line in enumerate(lines[: layout.first_line]) if _is_content(line)]
    for index, line in titles:
        row = _split(line, layout.separator)
        numeric = any(_is_number(row[place]) for place in layout.places.values() if place < len(row))
        # "Samples,500" is a title, unless it stands where the first row might.
        if numeric and (index == titles[-1][0] or not row[0].strip()[:1].isalpha()):
            raise UserError(
                f"{path}, line {index + 1}: {line[:80]!r} is neither a title nor a row of the table; "
                "mend it, or begin it with # to make it a comment"
            )


def _take_rows(path: Path, lines: list[str], layout: _Layout) -> tuple[dict[str, list[str]], list[int]]:
    start = layout.first_line
    # Emptied, not removed, so that the reader's count of lines stays true.
    body = [line if line[:1].isdigit() or _is_content(line) else "" for line in lines[start:]]
    first = _split(lines[start + _first_content(path, body)[0]], layout.separator)
    width = len(layout.header or first)
    # A row may leave out the remarks at its end; one that lacks a number may have shifted the others.
    numbers = [place for place, cell in enumerate(first) if _is_number(cell)]
    least = width if layout.separator == " " else min(width, 1 + max(*layout.places.values(), *numbers))

    cells: dict[str, list[str]] = {quantity: [] for quantity in layout.places}
    takers = [(cells[quantity].append, place) for quantity, place in layout.places.items()]
    row_lines = []
    reader = _reader(body, layout.separator, strict=True)
    line = start + 1
    try:
        for row in reader:
            if row:
                if len(row) != width and (len(row) < least or any(map(str.strip, row[width:]))):
                    raise UserError(
                        f"{path}, line {line}: the table is {width} cells wide, this row {len(row)}"
                    )
                for take, place in takers:
                    take(row[place])
                row_lines.append(line)
            if line < start + reader.line_num:
                _check_quoted_lines(path, lines[line : start + reader.line_num], line, layout)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quotation mark is out of place ({error})") from error
    return cells, row_lines


def _check_quoted_lines(path: Path, quoted: list[str], line: int, layout: _Layout) -> None:
    """A remark in quotes may run over several lines, but two stray quotes must not swallow rows."""
    for row in (_split(text, layout.separator) for text in quoted):
        if all(place < len(row) and _is_number(row[place]) for place in layout.places.values()):
            raise UserError(f"{path}, line {line}: a quotation mark is not closed before the next row")


def _separators(line: str) -> str:
    """The separators to try. The comma comes last, since it may be a decimal mark between the others."""
    spaces_only_pad = re.search(r"\s,|,\s", line)
    return "\t;|, " if spaces_only_pad else "\t;| ,"


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split(line: str, separator: str) -> list[str]:
    rows: Iterator[list[str]] = _reader([line[: csv.field_size_limit()]], separator)
    return next(rows, [])


def _split_heading(line: str, separator: str) -> list[str]:
    """A header's cells. A comment mark is no column, unless it stands alone and so numbers the rows."""
    header = _split(line, separator)
    return header[1:] if separator == " " and header and _COMMENT.fullmatch(header[0]) else header


def _first_content(path: Path, lines: list[str]) -> tuple[int, str]:
    for index, line in enumerate(lines):
        if _is_content(line):
            return index, line
    raise UserError(f"{path} has no rows")


def _is_content(line: str) -> bool:
    return not _BLANK.match(line) and not _COMMENT.match(line)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _words(name: str) -> str:
    """``Time (s)``, ``TIME_S`` and ``time s`` are one name."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold().replace("\u03bc", "u")))
