"""A CSV file or an Excel workbook as rows of text."""

import csv
import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rachlab_agents.settings import InputError

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_ROWS = 20_000
MAX_COLUMNS = 500
DELIMITERS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # most certain first


class Row(NamedTuple):
    line: int  # on which it starts
    cells: list[str]


class Grid(NamedTuple):
    """One way to read a file: a sheet of a workbook, or text split at one delimiter."""

    rows: Iterator[Row]  # but for the empty ones
    delimiter: str = ""
    sheet: str = ""


def read_grids(path: Path, max_bytes: int = MAX_BYTES, max_rows: int = MAX_ROWS) -> list[Grid]:
    content = read_bytes(path, max_bytes)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _sheets(content, max_rows)
    text = decode(content)
    return [Grid(_split(text, delimiter), delimiter) for delimiter in DELIMITERS]


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"larger than the limit of {max_bytes // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(error.strerror) from None


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library judges by how much text looks like prose, which says nothing of a table.
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError("not text; save it as .xlsx, or as CSV in UTF-8")
    return str(match)


def _split(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quote left open?") from None


def _sheets(content: bytes, max_rows: int) -> list[Grid]:
    import openpyxl

    grids = []
    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = (
                    Row(line, ["" if value is None else str(value) for value in row[:MAX_COLUMNS]])
                    for line, row in enumerate(sheet.values, start=1)
                    if any(value is not None for value in row)
                )
                grids.append(Grid(iter(list(islice(rows, max_rows + 1))), sheet=sheet.title))
    except Exception as error:  # openpyxl lets its zip and XML readers' own errors through
        raise InputError(f"cannot be read as an Excel workbook: {error}") from None
    return grids
