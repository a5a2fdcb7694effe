"""A file of arrivals or of movement as arrays. Each is read once, until it changes."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rachlab.files import located
from rachlab.models.trxp.sites.columns import COLUMNS, Column
from rachlab.models.trxp.sites.files import decode, read_bytes
from rachlab.models.trxp.sites.values import TIMES
from rachlab.models.trxp.traces import ns2
from rachlab.models.trxp.traces.log import MAX_BYTES, TEXT, Log
from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError

_WHO = "user|ue|device|terminal|node|vehicle|sensor"
_KNOWN = {
    "time": Column("(start|arrival|waking|timestep)(time)?|t|time|timestamp|datetime", TIMES),
    "user": Column(f"({_WHO})(id|name|number|no|index)?|imsi"),
    "episode": Column("episode"),
}
ARRIVALS = _KNOWN | {"class": Column("(user)?class"), "event": Column("event")}
MOVEMENT = _KNOWN | {"x": COLUMNS["x"], "y": COLUMNS["y"], "id": Column("id|name")}
SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm")


class Trace(NamedTuple):
    names: Array  # of its users, in order: whole numbers if all are, and otherwise text
    user: Array  # each row's place among them
    time_ms: Array
    place_m: Array | None = None  # (rows, 2), in a file of movement
    user_class: Array | None = None  # of each user, if a file of arrivals says


def read_arrivals(path: Path) -> Trace:
    return _read(_arrivals, "traffic.file", path)


def read_movement(path: Path) -> Trace:
    return _read(_movement, "users.movement", path)


def _read(reader: Callable[[Path], Trace], key: str, path: Path) -> Trace:
    try:
        status = located(path).stat()
        return _remembered(reader, located(path), (status.st_ctime_ns, status.st_size))
    except (InputError, OSError) as error:
        raise InputError(f"{key}: {path}: {getattr(error, 'strerror', error)}") from None


@lru_cache(maxsize=4)
def _remembered(reader: Callable[[Path], Trace], path: Path, _: object) -> Trace:
    return reader(path)


def _arrivals(path: Path) -> Trace:
    log = _one_episode(Log(path, ARRIVALS, ["time", "user"]))
    for key in log.text.keys() & {"event"}:
        for row in np.flatnonzero(log.text[key] != log.text[key][0])[:1]:
            raise InputError(
                f"{log.where(key, row)} is a second kind of event; keep only the arrivals, as "
                "`rachlab trace --requests` does"
            )
    names, user = _users(log.text["user"])
    if "class" not in log.text:
        return Trace(names, user, _times(log))
    classes = np.empty(len(names), TEXT)
    classes[user] = log.text["class"]
    for row in np.flatnonzero(classes[user] != log.text["class"])[:1]:
        raise InputError(f"{log.where('class', row)} is not this user's class in a later row")
    return Trace(names, user, _times(log), user_class=classes)


def _movement(path: Path) -> Trace:
    if path.suffix.lower() not in SHEETS and "$node_(" in (
        text := decode(read_bytes(path, MAX_BYTES))
    ):
        rows = ns2.waypoints(text)
        names, user = np.unique(rows[:, 0].astype(np.int64), return_inverse=True)
        return Trace(names, user, rows[:, 1] * 1e3, rows[:, 2:].copy())
    log = _one_episode(Log(path, MOVEMENT, ["x", "y"]))
    place = np.column_stack([log.numbers("x"), log.numbers("y")])
    who = log.text.get("user", log.text.get("id"))
    if who is None and "time" in log.text:
        raise InputError("has times, but no column 'user' to say whose they are")
    names, user = (np.arange(len(place)),) * 2 if who is None else _users(who)
    time_ms = _times(log) if "time" in log.text else np.zeros(len(place))
    order = np.lexsort((time_ms, user))
    at_once = (np.diff(user[order]) == 0) & (np.diff(time_ms[order]) == 0)
    for at in np.flatnonzero(at_once & np.diff(place[order], axis=0).any(axis=1))[:1]:
        first, second = log.lines[order[at : at + 2]]
        advice = "" if "time" in log.text else "; add a column such as 'time_s'"
        raise InputError(f"lines {first} and {second} put one user in two places at once{advice}")
    return Trace(names, user, time_ms, place)


def _one_episode(log: Log) -> Log:
    for key in log.text.keys() & {"episode"}:
        for row in np.flatnonzero(log.text[key] != log.text[key][0])[:1]:
            raise InputError(f"{log.where(key, row)} is a second episode; keep the rows of one")
    return log


def _users(text: Array) -> tuple[Array, Array]:
    """A spreadsheet may have written 7 as 7.0 or 007."""
    places: dict[str, int] = {}
    user = np.array([places.setdefault(name, len(places)) for name in text.tolist()])
    names = np.array(list(places), TEXT)
    whole, _, decimals = np.strings.partition(
        np.strings.replace(names, ",", "."), np.array(".", TEXT)
    )
    is_number = np.strings.isdecimal(whole) & np.isin(decimals, ["", "0", "00"])
    if (is_number & (np.strings.str_len(whole) <= 18)).all():
        names = whole.astype(np.int64)
    names, place = np.unique(names, return_inverse=True)
    return names, place[user]


def _times(log: Log) -> Array:
    text = log.text["time"]
    if ":" not in text[0]:
        return log.numbers("time")
    import pandas as pd

    moments = pd.to_datetime(text.tolist(), format="ISO8601", utc=True, errors="coerce")
    for row in np.flatnonzero(moments.isna())[:1]:
        raise InputError(f"{log.where('time', row)} should read as 2026-03-31 14:05:09.250 does")
    return moments.as_unit("us").asi8 / 1e3
