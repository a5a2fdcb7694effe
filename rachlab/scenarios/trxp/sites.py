"""Reads TRxP sites from a CSV file, as a planning tool or a spreadsheet saves it."""

import csv
import math
import re
from pathlib import Path
from typing import Any

from rachlab.scenarios.trxp.sections import MAX_TRXPS, Trxp
from rachlab.validation import Layer, Table, merge, read_text, validate
from rachlab_agents.settings import InputError, Settings

MAX_BYTES = 20_000_000
EARTH_RADIUS_M = 6_371_009

_DEGREES = {"": 1.0, "deg": 1.0, "degrees": 1.0, "°": 1.0, "wgs84": 1.0}
_METRES = {"": 1.0, "m": 1.0, "km": 1000.0, "ft": 0.3048}
# Each quantity: the words that may head its column, and the factor to our unit from each other.
_COLUMNS = {
    "x": ("x|xpos|posx|positionx", _METRES),
    "y": ("y|ypos|posy|positiony", _METRES),
    "easting": ("easting|east", _METRES),
    "northing": ("northing|north", _METRES),
    "longitude": ("longitude|long|lon|lng", _DEGREES),
    "latitude": ("latitude|lat", _DEGREES),
    "height_m": ("(?:antenna|ant|site|mast|tower)?height(?:agl)?|z", _METRES),
    "power_dbm": ("(?:tx|transmit|max)?power", {"": 1.0, "dbm": 1.0}),
    "antenna_gain_db": ("(?:antenna|ant)?gain", {"": 1.0, "db": 1.0, "dbi": 1.0}),
}
_POSITIONS = (("x", "y"), ("easting", "northing"), ("longitude", "latitude"))
_NAME = "(?:site|cell|trxp)?(?:name|id)|site|cell|trxp"


class SiteFile(Settings):
    """The file, and a value for each column that it lacks or leaves empty."""

    file: str
    height_m: float | None = None
    power_dbm: float | None = None
    antenna_gain_db: float | None = None


def resolve_sites(values: Table, folder: Path, earlier: Table) -> Table:
    """Replace `trxps = "FILE"`, or a table with `file`, by the list of sites in that file."""
    given = values.get("trxps")
    given = {"file": given} if isinstance(given, str) else given
    if not isinstance(given, dict) or all(map(str.isdecimal, given)):
        return values
    options = validate(SiteFile, [Layer("trxps", given)])
    area = merge(earlier, values).get("area")
    try:
        centre = (area["width_m"] / 2, area["height_m"] / 2)
    except (TypeError, KeyError):  # the schema says what is wrong with the area
        centre = (0, 0)
    try:
        sites = read_sites(folder / Path(options.file).expanduser(), options, centre)
    except InputError as error:
        raise InputError(f"trxps: {error}") from None
    return values | {"trxps": sites}


def read_sites(path: Path, defaults: SiteFile, centre: tuple[float, float]) -> list[Table]:
    """x and y are taken as they are. Map coordinates are moved to the middle of the area."""
    sheet = _Sheet(path)
    if len(sheet.rows) > MAX_TRXPS:
        raise InputError(f"{path}: {len(sheet.rows):,} sites; the limit is {MAX_TRXPS:,}")
    xs, ys = (sheet.numbers(quantity, None) for quantity in sheet.position)
    if sheet.position == ("longitude", "latitude"):
        xs, ys = _project(path, xs, ys)
    if sheet.position != ("x", "y"):
        xs, ys = _centre_on(xs, centre[0]), _centre_on(ys, centre[1])
    heights, powers, gains = (
        sheet.numbers(quantity, getattr(defaults, quantity))
        for quantity in ("height_m", "power_dbm", "antenna_gain_db")
    )
    sites = []
    for index, (line, name) in enumerate(zip(sheet.rows, sheet.names(), strict=True)):
        site = {
            "position_m": [xs[index], ys[index], heights[index]],
            "power_dbm": powers[index],
            "antenna_gain_db": gains[index],
            "name": name,
        }
        sites.append(validate(Trxp, [Layer(f"{path}, line {line}", site)]).model_dump())
    return sites


class _Sheet:
    """The rows under the first line that heads a pair of position columns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = read_text(path, MAX_BYTES).splitlines(keepends=True)
        start = self._find_header(lines)
        reader = self._reader(lines[start:])
        self.rows: dict[int, list[str]] = {}
        try:
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                repeats_header = list(filter(None, cells)) == list(filter(None, self.header))
                if any(cells) and not cells[0].startswith("#") and not repeats_header:
                    self.rows[start + reader.line_num] = cells
        except csv.Error as error:
            raise InputError(f"{path}, line {start + reader.line_num}: {error}") from None
        if not self.rows:
            raise InputError(f"{path}: no site follows the header")
        for line, cells in self.rows.items():
            if any(cells[len(self.header) :]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} values under {len(self.header)} headings; "
                    f"put quotes around a value that holds '{self.delimiter}'"
                )

    def _reader(self, lines: list[str]) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _find_header(self, lines: list[str]) -> int:
        for index, line in enumerate(lines[:100]):
            for self.delimiter in ",;\t|":
                cells = next(self._reader([line[:10_000]]), [])
                self.header = [cell.strip() for cell in cells]
                self.words = [re.sub(r"[^a-z0-9°]", "", cell.lower()) for cell in cells]
                for self.position in _POSITIONS:
                    if all(self._column(quantity) for quantity in self.position):
                        return index + 1
        raise InputError(
            f"{self.path}: no header row with x and y, easting and northing, or latitude and "
            "longitude"
        )

    def _column(self, quantity: str) -> tuple[int, float] | None:
        """Which column holds a quantity, and the factor to our unit."""
        words, units = _COLUMNS[quantity]
        pattern = f"(?:{words})({'|'.join(units)}|w|mw|kw|dbw|dbd|mi|cm)"
        found = {i: m[1] for i, word in enumerate(self.words) if (m := re.fullmatch(pattern, word))}
        headings = " and ".join(repr(self.header[index]) for index in found)
        if len(found) > 1:
            raise InputError(f"{self.path}: {headings} both look like {quantity}; keep one")
        for index, unit in found.items():
            if unit not in units:
                known = " or ".join(filter(None, units))
                raise InputError(f"{self.path}: column {headings}: convert it to {known}")
            return index, units[unit]
        return None

    def numbers(self, quantity: str, default: float | None) -> list[float]:
        index, factor = self._column(quantity) or (None, 1.0)
        advice = "" if quantity in self.position else f", or give trxps.{quantity} for all sites"
        if index is None:
            if default is None:
                raise InputError(f"{self.path}: no column for {quantity}; add one{advice}")
            return [default] * len(self.rows)
        numbers = []
        for line, cells in self.rows.items():
            where = f"{self.path}, line {line}, column {self.header[index]!r}"
            text = "".join(cells[index : index + 1])
            if text:
                numbers.append(self._number(text, quantity, factor, where) * factor)
            elif default is not None:
                numbers.append(default)
            else:
                raise InputError(f"{where}: empty; fill it in{advice}")
        return numbers

    def _number(self, text: str, quantity: str, factor: float, where: str) -> float:
        units = "|".join(unit for unit, same in _COLUMNS[quantity][1].items() if same == factor)
        plain = text.replace("\N{MINUS SIGN}", "-").lower()
        number = re.fullmatch(
            rf"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d\d?)?)\s*(?:{units})?", plain
        )
        if not number:
            raise InputError(f"{where}: {text!r} is not a plain number in the column's unit")
        # No angle, power or gain reaches a thousand, but a length may.
        thousands = r"[+-]?[1-9]\d{0,2}" + (r"[.,]" if self.delimiter == ";" else ",") + r"\d{3}"
        if _COLUMNS[quantity][1] is _METRES and re.fullmatch(thousands, number[1]):
            raise InputError(
                f"{where}: {text!r} may be thousands or a decimal; save it with no thousands "
                "separator, or with another number of decimals"
            )
        return float(number[1].replace(",", "."))

    def names(self) -> list[str]:
        columns = [index for index, word in enumerate(self.words) if re.fullmatch(_NAME, word)][:1]
        return ["".join(row[i] for i in columns if i < len(row)) for row in self.rows.values()]


def _project(
    path: Path, longitudes: list[float], latitudes: list[float]
) -> tuple[list[float], list[float]]:
    """Equirectangular, which over a few kilometres is within 0.5% of the true distance."""
    if max(map(abs, latitudes)) > 90 or max(map(abs, longitudes)) > 360:
        raise InputError(f"{path}: latitude and longitude should be in decimal degrees")
    parallel_m = EARTH_RADIUS_M * math.cos(math.radians(sum(latitudes) / len(latitudes)))
    east = [(longitude - longitudes[0] + 180) % 360 - 180 for longitude in longitudes]
    return (
        [math.radians(degrees) * parallel_m for degrees in east],
        [math.radians(degrees) * EARTH_RADIUS_M for degrees in latitudes],
    )


def _centre_on(values: list[float], centre: float) -> list[float]:
    shift = centre - (min(values) + max(values)) / 2
    return [round(value + shift, 3) for value in values]
