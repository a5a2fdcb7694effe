"""Numbers, units and angles as people type them. A ValueError says what is wrong with the text."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping

#: Each unit, with the function that turns it into ours. "" is what a bare number is in.
Units = Mapping[str, Callable[[float], float]]


def _units(spellings: Units) -> Units:
    return {unit: convert for units, convert in spellings.items() for unit in units.split("|")}


def _dbm(milliwatts: float) -> float:
    if milliwatts <= 0:
        raise ValueError("is no power; give a silent site a column 'state', with 'off'")
    return 10 * math.log10(milliwatts)


LENGTHS = _units(
    {
        "|m|metre|metres|meter|meters": float,
        "km|kilometres|kilometers": lambda km: km * 1000,
        "cm": lambda cm: cm / 100,
        "ft|feet": lambda feet: feet * 0.3048,
    }
)
POWERS = _units(
    {
        "|dbm": float,
        "dbw": lambda dbw: dbw + 30,
        "mw|milliwatts": _dbm,
        "w|watt|watts": lambda watts: _dbm(watts * 1e3),
        "kw": lambda kilowatts: _dbm(kilowatts * 1e6),
    }
)
GAINS = _units({"|db|dbi": float, "dbd": lambda dbd: dbd + 2.15})
DEGREES = _units({"|deg|degrees|decimal|decimaldegrees|dd|dms|wgs84": float})
TURNS = _units({"|deg|degrees": float, "rad|radians": math.degrees})
#: In milliseconds.
TIMES = _units(
    {
        "ms|msec|millis|milliseconds": float,
        "s|sec|secs|seconds": lambda seconds: seconds * 1e3,
        "us|µs|μs|usec|microseconds": lambda microseconds: microseconds / 1e3,
        "ns|nanoseconds": lambda nanoseconds: nanoseconds / 1e6,
        "min|minutes": lambda minutes: minutes * 6e4,
    }
)
COUNTS = _units({"": float})
STATES = {
    **dict.fromkeys(["on", "on air", "active", "enabled", "up", "yes", "true", "1"], "on"),
    **dict.fromkeys(["off", "off air", "inactive", "disabled", "down", "no", "false", "0"], "off"),
    "deaf": "deaf",
}

_PART = r"\d+(?:[.,]\d+)?(?:e[+-]?\d\d?)?"
#: Degrees, minutes and seconds, once their marks have become spaces. Only the last has decimals.
_ANGLE = rf"([nsew+-]?) ?((?:\d+ ){{0,2}}{_PART}) ?([nsew]?)"
_ANGLE_MARKS = r"(?:degrees|deg|[°º˚:'\"\u2018\u2019\u201c\u201d\u2032\u2033 ])+"


def quantity(text: str, units: Units, unit: str, thousands_marks: str) -> float:
    """A number in its own unit, or else in the column's `unit`, turned into ours."""
    text = re.sub("[°º˚]", "deg", text)
    parts = re.fullmatch(r"([+-]?[\d., ']*\d[.,]?(?:e[+-]?\d\d?)?) ?([a-zμ]*)", _plain(text))
    if not parts or parts[2] not in units:
        raise ValueError("is not a number in a unit that is known")
    digits, unit = parts[1], parts[2] or unit
    may_reach_a_thousand = units is LENGTHS or (
        units is POWERS and unit and not unit.startswith("d")
    )
    if may_reach_a_thousand and re.fullmatch(
        rf"[+-]?[1-9]\d?\d?[{thousands_marks}]\d{{3}}", digits
    ):
        raise ValueError(
            "may be thousands or a decimal; save it with no thousands separator, or with another "
            "number of decimals"
        )
    return units[unit](_number(digits))


def _number(digits: str) -> float:
    marks = re.findall(r"[., ']", digits)
    if marks not in ([], ["."], [","]):
        mark = re.escape(marks[0])
        if not re.fullmatch(rf"[+-]?\d{{1,3}}({mark}\d{{3}})+((?!{mark})[.,]\d+)?", digits):
            raise ValueError("is not a number")
        digits = digits.replace(marks[0], "")
    return float(digits.replace(",", "."))


def angle(text: str, sides: str) -> float:
    """Degrees, from text that may name one of the hemispheres `sides`: "ns" or "ew"."""
    limit = 90 if sides == "ns" else 360
    found = re.fullmatch(_ANGLE, _plain(re.sub(_ANGLE_MARKS, " ", text.lower())).strip())
    if found and (side := found[1] + found[3]) in ("", "+", "-", *sides):
        parts = [_number(part) for part in found[2].split()]
        degrees = sum(part / 60**place for place, part in enumerate(parts))
        if degrees <= limit and all(part < 60 for part in parts[1:]):
            return -degrees if side in ("-", sides[1]) else degrees
    letter = sides[0].upper()
    raise ValueError(f"is not an angle up to {limit} degrees, like 48.15 or 48°09'00\"{letter}")


def state(text: str) -> str:
    if text.lower() not in STATES:
        raise ValueError("is not on, off or deaf")
    return STATES[text.lower()]


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    return text.lower().replace("\N{MINUS SIGN}", "-").replace("\u2019", "'")
