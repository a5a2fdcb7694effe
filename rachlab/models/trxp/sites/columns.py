"""The columns that a list of sites may have, and the headings that they go by."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from rachlab.models.trxp.sites import values
from rachlab.models.trxp.sites.values import COUNTS, DEGREES, GAINS, LENGTHS, POWERS, TURNS, Units


class Column(NamedTuple):
    headings: str  # a pattern of lower-case letters, which a unit may follow
    units: Units | None = None
    #: Reads a cell that is not just a number and its unit.
    read: Callable[[str], float | str] | None = None
    #: Words that make a heading perhaps this column, so that no fallback may stand in for it.
    hints: str = ""


#: Past the places and the height, each key is a field of `Trxp`.
COLUMNS = {
    "x": Column("x(pos|position|coord|coordinate)?|(pos|position|coord)x", LENGTHS),
    "y": Column("y(pos|position|coord|coordinate)?|(pos|position|coord)y", LENGTHS),
    "easting": Column("(utm)?(easting|east)|utmx", LENGTHS),
    "northing": Column("(utm)?(northing|north)|utmy", LENGTHS),
    "longitude": Column("(longitude|long|lon|lng)e?", DEGREES, partial(values.angle, sides="ew")),
    "latitude": Column("(latitude|lat)n?", DEGREES, partial(values.angle, sides="ns")),
    "height_m": Column(
        "(antenna|ant|site|mast|tower)?(height|hgt|ht)(agl|aboveground)?|z",
        LENGTHS,
        hints=r"hei?g|hieg|hgt|high|altit|elev|höhe|hoehe|hauteur|altura|\b(h|ht|z|alt|agl|mast)\b",
    ),
    "power_dbm": Column(
        "(max|maximum)?(tx|transmit|transmitter|output)?(power|pwr)",
        POWERS,
        hints=r"pow|pwr|dbm|dbw|watt|output|leistung|puissance|potenc|\b(p|p?tx|ei?rp|[mk]?w)\b",
    ),
    "antenna_gain_db": Column(
        "(antenna|ant)?gain", GAINS, hints=r"gain|gewinn|ganancia|\b(g|db|dbi|dbd)\b"
    ),
    "azimuth_deg": Column("(antenna|ant|sector)?(azimuth|azi?|bearing)", TURNS),
    "tilt_deg": Column("(antenna|ant|total)?(down)?tilt", TURNS),
    "beams": Column("(number|num|no|n)?(of)?(ssb)?(beams|ssbs)|(beam|ssb)count", COUNTS),
    "state": Column("(site|cell|trxp)?(state|status)|active|enabled|onair", read=values.state),
    "name": Column("(site|cell|trxp)?(name|id)|site|cell|trxp", read=str),
}
PLACES = (("x", "y"), ("easting", "northing"), ("longitude", "latitude"))


def letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def headed(key: str, headings: Sequence[str]) -> dict[int, str]:
    """The index and unit of each heading that names this column."""
    return matching(COLUMNS[key], headings)


def matching(column: Column, headings: Sequence[str]) -> dict[int, str]:
    pattern = f"(?:{column.headings})(?:in)?(?P<unit>{'|'.join(column.units or '')}|)"
    matches = (re.fullmatch(pattern, letters(heading)) for heading in headings)
    return {index: match["unit"] for index, match in enumerate(matches) if match}


def places_in(headings: Sequence[str]) -> tuple[str, str] | None:
    return next((pair for pair in PLACES if all(headed(key, headings) for key in pair)), None)


def hints_at(key: str, heading: str) -> bool:
    return bool(re.search(COLUMNS[key].hints, heading.lower().replace("_", " ")))


def with_unit(heading: str, unit: str) -> str:
    said_already = letters(unit) in re.split(r"[\W_]+", heading.lower())
    return heading if said_already or not letters(unit) else f"{heading} {unit}".strip()


def is_unit(text: str) -> bool:
    unit = letters(text)
    return text == "°" or any(unit and unit in (x.units or ()) for x in COLUMNS.values())
