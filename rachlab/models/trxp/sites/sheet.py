"""Finds the table of sites among a file's rows, and keeps account of what it leaves unused."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from rachlab.models.trxp.sections import MAX_TRXPS
from rachlab.models.trxp.sites import values
from rachlab.models.trxp.sites.columns import (
    COLUMNS,
    PLACES,
    headed,
    is_unit,
    letters,
    places_in,
    with_unit,
)
from rachlab.models.trxp.sites.files import DELIMITERS, MAX_ROWS, Grid, Row, read_grids
from rachlab.validation import Table
from rachlab_agents.settings import InputError

MAX_TITLE_ROWS = 100
TOTALS = r"((grand |sub-? ?)?totals?|sum|summe|gesamt|average|avg|mean)( sites| \(.*\)| \d.*)?:?"
_STARTS_AS_NUMBER = r"[ \"]*[NSEW+\N{MINUS SIGN}-]? ?[.,]?\d"
#: Such as #N/A or #REF!.
SHEET_ERROR = r"#(?:N/A|[A-Z/0]+[!?])"
_COMMENT = rf"(?!{SHEET_ERROR})#"


class Sheet:
    """The sites under the first row that heads a pair of position columns."""

    def __init__(self, path: Path, ignored: Collection[str] = ()) -> None:
        grids = read_grids(path)
        grid, titles, header, body, self.places = _find_table(grids)
        self._delimiter = grid.delimiter
        self.headings = _tidy(header).cells
        for row in body:
            self._check_quotes(row)
        rows = [_tidy(row) for row in body]
        if rows and _are_units(rows[0].cells):
            pairs = zip_longest(self.headings, rows.pop(0).cells, fillvalue="")
            self.headings = [with_unit(heading, unit) for heading, unit in pairs]

        #: The index and unit of each column that is used.
        self.columns = {key: self._only(key) for key in self.places}
        self._name_columns = headed("name", self.headings)
        self.rows = [row for row in rows if self._is_site(row, _tidy(header))]
        self._check_rows()
        for key in COLUMNS:
            if key not in ignored and not any(key in pair for pair in PLACES):
                self._use(key)
        if self._ends_with_sums():
            self.rows.pop()

        # Where commas are decimals, a point may separate thousands.
        texts = (self.cell(row, key) for row in self.rows for key in self._numeric())
        commas = self._delimiter == ";" or any(re.fullmatch(r"-?\d+,\d\d?", x) for x in texts)
        self._thousands_marks = ".," if commas else ","
        lines = {row.line for row in self.rows}
        self.unused_rows = [*map(_tidy, titles), *(row for row in rows if row.line not in lines)]
        self.unused_sheets = [other.sheet for other in grids if other.sheet != grid.sheet]

    def cell(self, row: Row, key: str) -> str:
        return _at(row, self.columns[key][0])

    def where(self, row: Row, key: str) -> str:
        return f"line {row.line}, column {self.headings[self.columns[key][0]]!r}"

    def read(self, row: Row) -> Table:
        """The value in each of the row's cells that is used and not empty."""
        found: Table = {}
        for key, (_, unit) in self.columns.items():
            column, text = COLUMNS[key], self.cell(row, key)
            try:
                if text and column.read:
                    found[key] = column.read(text)
                elif text and column.units:
                    found[key] = values.quantity(text, column.units, unit, self._thousands_marks)
            except ValueError as error:
                raise InputError(f"{self.where(row, key)}: {text!r:.40} {error}") from None
        return found

    def unused_headings(self) -> list[str]:
        used = {index for index, _ in self.columns.values()}
        return [
            heading or f"column {index + 1}"
            for index, heading in enumerate(self.headings)
            if index not in used and (heading or any(_at(row, index) for row in self.rows))
        ]

    def _numeric(self) -> list[str]:
        return [key for key in self.columns if COLUMNS[key].units]

    def _only(self, key: str) -> tuple[int, str]:
        found = headed(key, self.headings)
        if len(found) > 1:
            both = " and ".join(repr(self.headings[index]) for index in found)
            raise InputError(f"{both} both look like {key}; keep one")
        if not found:
            raise InputError(f"the unit under the heading of {key} is not known")
        return found.popitem()

    def _use(self, key: str) -> None:
        found = headed(key, self.headings)
        if key == "state":  # or else it is part of an address, or a stage of planning
            found = {
                index: ""
                for index in found
                if any(_at(row, index).lower() in values.STATES for row in self.rows)
            }
        if found:
            self.columns[key] = self._only(key) if COLUMNS[key].units else (min(found), "")

    def _is_site(self, row: Row, header: Row) -> bool:
        """A row that may be a damaged site counts as one, so that it is refused, not dropped."""
        filled = list(filter(None, row.cells))
        placed = [re.match(_STARTS_AS_NUMBER, self.cell(row, key)) for key in self.places]
        is_rule = not any(map(letters, filled))  # such as ---
        repeats_header = filled == list(filter(None, header.cells))
        labels = [filled[0], *(_at(row, index) for index in self._name_columns)]
        if is_rule or repeats_header or any(re.fullmatch(TOTALS, x, re.I) for x in labels):
            return False
        if re.match(_COMMENT, row.cells[0]):
            first_is_place = any(self.columns[key][0] == 0 for key in self.places)
            return any(placed) and not first_is_place
        return len(filled) > 1 or any(placed) or holds_numbers(filled[0])

    def _ends_with_sums(self) -> bool:
        """Whether the last row is totals by another name. Lengths alone can add up by chance."""
        is_unnamed = "name" in self.columns and not self.cell(self.rows[-1], "name")
        if len(self.rows) < 3 or not (is_unnamed or "power_dbm" in self.columns):
            return False
        try:
            columns = [[float(self.cell(row, key)) for row in self.rows] for key in self._numeric()]
        except ValueError:
            return False
        return all(math.isclose(last, sum(above)) for *above, last in columns)

    def _check_quotes(self, row: Row) -> None:
        later_lines = (line for cell in row.cells for line in cell.split("\n")[1:])
        runs_to_the_end = row.cells[-1].endswith("\n") and len(row.cells) < len(self.headings)
        if self._delimiter and (runs_to_the_end or any(map(holds_numbers, later_lines))):
            raise InputError(f"line {row.line}: a quote is left open, and swallows what follows")

    def _check_rows(self) -> None:
        if not self.rows:
            raise InputError("no site follows the header")
        if len(self.rows) > MAX_TRXPS:
            raise InputError(f"{len(self.rows):,} sites; the limit is {MAX_TRXPS:,}")
        for line, cells in self.rows:
            if not self._delimiter:
                self.headings += [""] * (len(cells) - len(self.headings))
            elif any(cells[len(self.headings) :]):
                raise InputError(
                    f"line {line}: {len(cells)} values under {len(self.headings)} headings; put "
                    f"quotes around a value that holds {self._delimiter!r}"
                )


def _find_table(grids: Sequence[Grid]) -> tuple[Grid, list[Row], Row, list[Row], tuple[str, str]]:
    """The grid, its rows above the header, the header, those below, and the position columns."""
    for grid in grids:
        rows = list(islice(grid.rows, MAX_TITLE_ROWS))
        # A comment may speak of x and y too, so it is the header only if nothing else is.
        for at in sorted(range(len(rows)), key=lambda at: rows[at].cells[0].startswith("#")):
            if places := places_in(rows[at].cells):
                rows += islice(grid.rows, MAX_ROWS)
                if len(rows) > MAX_ROWS:
                    raise InputError(f"over {MAX_ROWS:,} rows; the limit is {MAX_TRXPS:,} sites")
                return grid, rows[:at], rows[at], rows[at + 1 :], places
    raise InputError(
        "no header row with x and y, easting and northing, or latitude and longitude, in a unit "
        "that is known"
    )


def _tidy(row: Row) -> Row:
    return Row(row.line, [" ".join(cell.split()) for cell in row.cells])


def _at(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _are_units(cells: Sequence[str]) -> bool:
    return any(map(is_unit, cells)) and not any(re.match(_STARTS_AS_NUMBER, x) for x in cells)


def holds_numbers(line: str) -> bool:
    """Whether text that came as one cell is really a row, with a place in it."""
    fields = re.split(f"[{DELIMITERS}]", line)
    return sum(bool(re.match(_STARTS_AS_NUMBER, field)) for field in fields) >= 2
