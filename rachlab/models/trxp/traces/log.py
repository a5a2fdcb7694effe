"""A long table, such as a log, as columns of text, and those as numbers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from rachlab.models.trxp.sites import values
from rachlab.models.trxp.sites.columns import Column, letters, matching, with_unit
from rachlab.models.trxp.sites.files import Grid, Row, read_grids
from rachlab.models.trxp.sites.sheet import MAX_TITLE_ROWS, SHEET_ERROR, TOTALS, holds_numbers
from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 10_000_000
TEXT = np.dtypes.StringDType()
_ROWS_AT_ONCE = 10_000
_IS_TOTAL = re.compile(TOTALS, re.IGNORECASE).fullmatch
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d?\d?[.,]\d{3}").fullmatch


class Log:
    """The rows under the first one that heads all the `required` columns."""

    def __init__(self, path: Path, columns: Mapping[str, Column], required: Sequence[str]) -> None:
        self._kinds = columns
        grids = read_grids(path, MAX_BYTES, MAX_ROWS)
        grid, self._header = _find_header(grids, {key: columns[key] for key in required})
        self._delimiter, self._headings = grid.delimiter, [x.strip() for x in self._header]
        self._places = self._find_columns()
        self._read(self._body(grid.rows, [self._places[key][0] for key in required]))

    def where(self, key: str, row: int) -> str:
        heading = self._headings[self._places[key][0]]
        return f"line {self.lines[row]}, column {heading!r}: {str(self.text[key][row])!r:.40}"

    def numbers(self, key: str) -> Array:
        """In our unit for the column, whichever its heading or its cells name."""
        units, unit, text = self._kinds[key].units or {}, self._places[key][1], self.text[key]
        self._check_marks(key)
        try:
            numbers = np.strings.replace(text, ",", ".").astype(float) * units[unit](1)
        except KeyError, ValueError:
            numbers = np.array([self._number(key, row) for row in range(len(text))])
        for row in np.flatnonzero(~(abs(numbers) < 1e15))[:1]:
            raise InputError(f"{self.where(key, row)} is not a usable number")
        return numbers

    def _number(self, key: str, row: int) -> float:
        units, unit = self._kinds[key].units or {}, self._places[key][1]
        try:
            return values.quantity(self.text[key][row], {"": _no_unit, **units}, unit, " ")
        except ValueError as error:
            raise InputError(f"{self.where(key, row)} {error}") from None

    def _check_marks(self, key: str) -> None:
        """1,250 is a decimal only if another cell shows that this mark is one."""
        text = self.text[key]
        for mark in ",." if self._delimiter == ";" else ",":
            marked = np.flatnonzero(np.strings.find(text, mark) >= 0)
            suspects = [row for row in marked[:_ROWS_AT_ONCE] if _MAY_BE_THOUSANDS(text[row])]
            alone = (x for x in text[marked] if re.fullmatch(r"-?\d*[.,]\d+", x))
            if suspects and all(map(_MAY_BE_THOUSANDS, alone)):
                raise InputError(
                    f"{self.where(key, suspects[0])} may be thousands or a decimal; save the "
                    "column with no thousands separator, or with another number of decimals"
                )

    def _find_columns(self) -> dict[str, tuple[int, str]]:
        places = {}
        for key, column in self._kinds.items():
            found = matching(column, self._headings)
            if len(found) > 1:
                both = " and ".join(repr(self._headings[index]) for index in found)
                raise InputError(f"{both} both look like the {key}; keep one")
            if found:
                places[key] = found.popitem()
        return places

    def _body(self, rows: Iterator[Row], required: Sequence[int]) -> Iterator[Row]:
        """A row that may be a damaged record counts as one, so that it is refused, not dropped."""
        width, first = len(self._headings), required[0]
        for row in rows:
            cells = row.cells
            if len(cells) != width:
                self._fit(row)
            if (cells[first][:1].isdigit() and cells[0][:1].isdigit()) or not self._is_aside(cells):
                yield row

    def _fit(self, row: Row) -> None:
        width = len(self._headings)
        if self._delimiter and any(map(str.strip, row.cells[width:])) and row.cells[0][:1] != "#":
            raise InputError(
                f"line {row.line}: {len(row.cells)} values under {width} headings; put quotes "
                f"around a value that holds {self._delimiter!r}"
            )
        row.cells.extend([""] * (width - len(row.cells)))

    def _is_aside(self, cells: Sequence[str]) -> bool:
        """A comment, a note, a rule, a total, the header again, or a row of units."""
        filled = [cell for cell in map(str.strip, cells) if cell]
        if re.match(rf"(?!{SHEET_ERROR})#(?!\d+$)", filled[0]) or _IS_TOTAL(filled[0]):
            return True
        if any(cell[0].isdigit() or cell[-1].isdigit() for cell in filled[1:]):
            return False
        if filled[0][0].isdigit():
            return False
        words = {letters(x) for x in filled} - {""}
        units = {unit for column in self._kinds.values() for unit in column.units or ()}
        if words & units:
            pairs = zip_longest(self._headings, cells[: len(self._headings)], fillvalue="")
            self._headings = [with_unit(heading, unit) for heading, unit in pairs]
            self._places = self._find_columns()
            return True
        is_note = len(filled) == 1 and " " in filled[0] and not holds_numbers(filled[0])
        return is_note or not words or cells == self._header

    def _read(self, rows: Iterator[Row]) -> None:
        lines: list[Array] = []
        parts: dict[str, list[Array]] = {key: [] for key in self._places}
        while chunk := list(islice(rows, _ROWS_AT_ONCE)):
            if len(lines) * _ROWS_AT_ONCE >= MAX_ROWS:
                raise InputError(f"has over the limit of {MAX_ROWS:,} rows")
            lines.append(np.array([row.line for row in chunk]))
            for key, (index, _) in self._places.items():
                parts[key].append(np.array([row.cells[index].strip() for row in chunk], TEXT))
        if not lines:
            raise InputError("no row follows the header")
        self.lines = np.concatenate(lines)
        self.text = {key: np.concatenate(parts.pop(key)) for key in self._places}
        for key, text in self.text.items():
            for row in np.flatnonzero(text == "")[:1]:
                raise InputError(f"{self.where(key, row)} is empty; fill it in")
            for row in np.flatnonzero(np.strings.startswith(text, "#")).tolist():
                if re.match(SHEET_ERROR, text[row]):
                    raise InputError(f"{self.where(key, row)} is a spreadsheet's error; mend it")
            for row in np.flatnonzero(np.strings.find(text, "\n") >= 0)[:1]:
                raise InputError(f"line {self.lines[row]}: a quote is left open")


def _no_unit(_: float) -> float:
    raise ValueError("has no unit; give it in the heading, as in 'time_s' or 'time (ms)'")


def _find_header(grids: Sequence[Grid], required: Mapping[str, Column]) -> tuple[Grid, list[str]]:
    for grid in grids:
        for row in islice(grid.rows, MAX_TITLE_ROWS):
            if all(matching(column, row.cells) for column in required.values()):
                return grid, row.cells
    raise InputError(f"no header row names the columns {' and '.join(required)}")
