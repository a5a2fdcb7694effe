"""Orbits for SGP4: read from a TLE or OMM file as CelesTrak publishes it, or laid out by Walker."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from sgp4.api import SGP4_ERRORS, WGS72, Satrec
from sgp4.io import compute_checksum

from rachlab.models.leo.geometry import orbital_rate
from rachlab.models.leo.sections import MAX_SATELLITES, Orbits, utc
from rachlab.models.leo.settings import read_catalogue_text
from rachlab_agents.settings import InputError

#: SGP4 counts its epochs in days from here.
DAY_ZERO = datetime(1949, 12, 31, tzinfo=UTC)
DAY_ZERO_JULIAN = 2_433_281.5

# SGP4's own reader takes any text, and a checksum is blind to letters, spaces and shifted columns.
_ANGLE, _POWER = r"[ \d]{3}\.\d{4}", r"[ +-][ \d]{5}[ +-]\d"
_TLE_LINES = (
    rf"1 [ \w]{{5}}. .{{8}} \d\d[ \d]{{3}}\.\d{{8}} [ +0-]\.\d{{8}} {_POWER} {_POWER} "
    r". [ \d]{4}\d",
    rf"2 [ \w]{{5}} {_ANGLE} {_ANGLE} [ \d]{{7}} {_ANGLE} {_ANGLE} [ \d]\d\.\d{{8}}[ \d]{{5}}\d",
)
#: Each OMM element, in SGP4's order, with its range and its factor to SGP4's unit.
_ELEMENTS = {
    "BSTAR": (-100, 100, 1),
    "ECCENTRICITY": (0, 0.9999999, 1),
    "ARG_OF_PERICENTER": (-360, 360, math.pi / 180),
    "INCLINATION": (0, 180, math.pi / 180),
    "MEAN_ANOMALY": (-360, 360, math.pi / 180),
    "MEAN_MOTION": (0.01, 20, math.pi / 720),
    "RA_OF_ASC_NODE": (-360, 360, math.pi / 180),
}


class Satellite(NamedTuple):
    name: str
    number: str  # in the catalogue, or else empty
    orbit: Any  # sgp4's Satrec

    @property
    def epoch(self) -> datetime:
        days = self.orbit.jdsatepoch - DAY_ZERO_JULIAN + self.orbit.jdsatepochF
        return DAY_ZERO + timedelta(days)


def walker(shell: Orbits, epoch: datetime) -> list[Satellite]:
    """Walker's pattern i:T/P/F, in circular orbits with no drag."""
    spread = math.tau if shell.pattern == "delta" else math.pi
    inclination, per_minute = (
        math.radians(shell.inclination_deg),
        orbital_rate(shell.altitude_km) * 60,
    )
    satellites = []
    for plane in range(shell.planes):
        for place in range(shell.satellites_per_plane):
            anomaly = (place + plane * shell.phasing / shell.planes) / shell.satellites_per_plane
            node = spread * plane / shell.planes
            orbit = _orbit(epoch, 0, 0, 0, inclination, anomaly % 1 * math.tau, per_minute, node)
            satellites.append(Satellite(f"plane {plane + 1} no. {place + 1}", "", orbit))
    return satellites


def read_catalogue(path: Path, sha256: str) -> list[Satellite]:
    """The satellites of a file. Of several sets of elements for one, the newest counts."""
    text, digest = read_catalogue_text(path)
    if digest != sha256:
        raise InputError(
            f"constellation.file_sha256: {path} has changed since this scenario was saved; remove "
            "the key to use the file as it is now"
        )
    try:
        return _parse(text)
    except InputError as error:
        raise InputError(f"constellation.file: {path}: {error}") from None


@lru_cache(maxsize=1)
def _parse(text: str) -> list[Satellite]:
    newest: dict[str, Satellite] = {}
    for index, satellite in enumerate(_satellites(text)):
        if index == MAX_SATELLITES:
            raise InputError(f"more than the limit of {MAX_SATELLITES:,} satellites")
        if satellite.orbit.error:
            raise InputError(f"{satellite.name}: {SGP4_ERRORS[satellite.orbit.error]}")
        key = satellite.number or f"record {index}"
        if key not in newest or satellite.epoch > newest[key].epoch:
            newest[key] = satellite
    if not newest:
        raise InputError("holds no satellites")
    return list(newest.values())


def _satellites(text: str) -> Iterator[Satellite]:
    """The content decides the format, since CelesTrak's downloads are all named gp.php."""
    start = text.lstrip()
    try:
        if re.match(r"\[\s*[{\]]|\{", start):
            content = json.loads(text)
            records = content if isinstance(content, list) else [content]
        elif start.startswith("<"):
            segments = ElementTree.fromstring(start).iterfind(".//{*}segment")
            records = [{x.tag.split("}")[-1]: x.text for x in part.iter()} for part in segments]
        elif re.search(r"^[ \t]*(CCSDS_OMM_VERS|MEAN_MOTION)[ \t]*=", text, re.MULTILINE | re.I):
            records = _messages(text)
        elif header := re.search(r"^.*MEAN[_ ]MOTION\W*?([,;\t]).*$", text, re.MULTILINE | re.I):
            table = io.StringIO(text[header.start() :])
            records = list(_rows(csv.reader(table, delimiter=header[1], skipinitialspace=True)))
        else:
            return _read_tle(text)
    except (ValueError, ElementTree.ParseError, csv.Error, RecursionError) as error:
        raise InputError(f"damaged or cut short: {error}") from None
    return (_read_omm(record, index) for index, record in enumerate(records, start=1))


def _messages(text: str) -> list[dict[str, Any]]:
    """OMM in KVN, as `KEY = value [unit]` lines. A key that comes again starts the next message."""
    messages: list[dict[str, Any]] = [{}]
    for key, value in re.findall(r"^[ \t]*(\w+)[ \t]*=(.*)", text, re.MULTILINE):
        if key in messages[-1]:
            messages.append({})
        messages[-1][key] = value.partition("[")[0] if key.upper() in _ELEMENTS else value
    return messages


def _rows(reader: Iterable[list[str]]) -> Iterator[dict[str, Any]]:
    header, *rows = (row for row in reader if any(map(str.strip, row)))
    for row in rows:
        if row != header:  # files that were joined repeat it
            yield dict(zip(header, row, strict=False), SURPLUS="".join(row[len(header) :]).strip())


def _read_omm(record: Any, index: int) -> Satellite:
    items = record.items() if isinstance(record, dict) else ()
    fields = {"_".join(key.upper().split()): str(x).strip() for key, x in items if x is not None}
    number = fields.get("NORAD_CAT_ID", "").lstrip("0")
    name = _name(fields.get("OBJECT_NAME", ""), number) or f"record {index}"
    try:
        if fields.get("SURPLUS"):
            raise InputError("its row has more cells than the header")
        if fields.get("MEAN_ELEMENT_THEORY", "").upper() not in ("", "SGP4", "SGP/SGP4", "TLE"):
            raise InputError(f"its elements are for {fields['MEAN_ELEMENT_THEORY']!r}, not SGP4")
        return Satellite(name, number, _orbit(_epoch(fields), *_elements(fields)))
    except KeyError as error:
        raise InputError(f"{name}: {error.args[0]} is missing") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _epoch(fields: Mapping[str, str]) -> datetime:
    text = fields["EPOCH"]
    try:
        if re.match(r"\d{4}-\d{3}T", text):  # CCSDS also counts the days of the year
            text = f"{datetime.strptime(text[:8], '%Y-%j').date()}{text[8:]}"
        # A satellite flies 450 km in the minute that a spreadsheet may have rounded away.
        if re.search(r"\d\d:\d\d:\d\d", text):
            return utc(text)
    except ValueError, OverflowError:
        pass
    raise InputError(f"EPOCH should be like 2026-03-01T12:00:00.000000, not {text!r:.40}")


def _elements(fields: Mapping[str, str]) -> Iterator[float]:
    for key, (low, high, factor) in _ELEMENTS.items():
        try:
            value = float(fields[key].replace(",", "."))  # no element reaches a thousand
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise InputError(
                f"{key} should be a number from {low} to {high}, not {fields[key]!r:.40}"
            )
        yield value * factor


def _read_tle(text: str) -> Iterator[Satellite]:
    lines = ((at, line.strip()) for at, line in enumerate(text.splitlines(), start=1))
    lines = ((at, line) for at, line in lines if line and not line.startswith("#"))
    for at, line in lines:
        title = "" if re.match(r"[12] .{30}", line) else line.removeprefix("0 ")
        pair = [next(lines, (at + 1, "")) if title else (at, line), next(lines, (at + 1, ""))]
        (_, first), (_, second) = pair
        number = first[2:7].lstrip("0 ") if first.startswith(("1 ", "2 ")) else ""
        name = _name(title, number)
        for which, (at, line) in enumerate(pair):
            where = f"line {at}: {name}: line {which + 1} of its TLE"
            if not re.fullmatch(_TLE_LINES[which], line, re.ASCII):
                raise InputError(f"{where} is missing, or is not in the format's 69 columns")
            if compute_checksum(line) != int(line[68]):
                raise InputError(f"{where} fails its checksum")
        if first[2:7] != second[2:7]:
            raise InputError(f"{where} is another satellite's")
        yield Satellite(name, number, Satrec.twoline2rv(first, second))


def _name(title: str, number: str) -> str:
    words = "".join(filter(str.isprintable, " ".join(title[:60].split())))
    return f"{words or 'satellite'} ({number})" if number else words


def _orbit(epoch: datetime, drag: float, *elements: float) -> Any:
    """SGP4 ignores the catalogue number and the derivatives of the mean motion."""
    orbit = Satrec()
    orbit.sgp4init(WGS72, "i", 0, (epoch - DAY_ZERO) / timedelta(1), drag, 0, 0, *elements)
    return orbit
