"""A scenario's traces on one clock and with one numbering of users, as the simulator reads them."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from rachlab.models.trxp.classes import class_sizes
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.models.trxp.sites.places import usual_margin_m
from rachlab.models.trxp.traces.files import Trace, read_arrivals, read_movement
from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError, suggest

#: A recording that starts later than this has a clock of its own, and counts from its first row.
LATEST_START_MS = 60_000
MAX_SPAN_DAYS = 366
MAX_EPISODES = 1_000_000


class Recording:
    def __init__(self, scenario: TrxpSettings) -> None:
        self._scenario = scenario
        arrivals, movement = scenario.trace_files
        self._arrivals = read_arrivals(arrivals) if arrivals else None
        self._movement = read_movement(movement) if movement else None
        timed = self._arrivals or self._movement
        assert timed
        first = timed.time_ms.min()
        self._origin_ms = 0 if 0 <= first <= LATEST_START_MS else first
        self._length_ns = round(scenario.duration_ms * 1e6)
        # An episode has the end of its stretch of time, and only the first has its start.
        self._episode = np.maximum(self._in_ns(timed) - 1, 0) // self._length_ns
        if self._arrivals:
            self._episodes, counts = np.unique(self._episode, return_counts=True)
            self.most_arrivals = int(counts.max())
        else:
            last = self._episode.max()
            self._episodes = np.arange(0, last + 1, last // MAX_EPISODES + 1)

    @contextmanager
    def saved(self) -> Iterator[str]:
        """The name of a file that holds it, for as long as this lasts."""
        arrays = {"episodes": self._episodes}
        arrays |= self._arrival_arrays(self._arrivals) if self._arrivals else {}
        arrays |= self._movement_arrays(self._movement) if self._movement else {}
        with tempfile.NamedTemporaryFile(prefix="rachlab-", suffix=".npz") as file:
            np.savez(file, allow_pickle=False, **arrays)
            file.flush()
            yield file.name

    def report(self) -> None:
        """Say how it will be played, since its length decides that."""
        scenario, count = self._scenario, len(self._episodes)
        file = scenario.traffic.file or scenario.users.movement
        rows = f"{len(self._episode):,} {'arrivals' if self._arrivals else 'positions'}"
        occasions = (self._episode.max() + 1) * scenario.episode.occasions
        played = "every episode replays them, in training and in evaluation"
        if count > 1:
            played = (
                f"they make {count:,} episodes of {scenario.duration_ms / 1e3:g} s, of which "
                f"training draws the odd ones and evaluation the even; episode.occasions = "
                f"{occasions} would play them as one"
            )
        _say_once(f"{file}: read {rows}; {played}.")

    def _in_ns(self, trace: Trace) -> Array:
        since_ms = trace.time_ms - self._origin_ms
        if abs(since_ms).max() > MAX_SPAN_DAYS * 86_400e3 and np.ptp(trace.time_ms):
            key = "traffic.file" if self._arrivals else "users.movement"
            raise InputError(
                f"{key}: the recorded times span over the limit of {MAX_SPAN_DAYS} days; check "
                "their unit, and that all are on one clock"
            )
        return (since_ms.clip(-1e12, 1e12) * 1e6).round().astype(np.int64)

    def _arrival_arrays(self, trace: Trace) -> dict[str, Array]:
        number, times = self._numbers(trace.names), self._in_ns(trace)
        order = times.argsort(kind="stable")
        arrays = {"arrival_ns": times[order], "arriving": number[trace.user[order]].astype("u4")}
        if trace.user_class is not None and self._scenario.classes:
            arrays["class_of"] = self._classes(number, trace.user_class)
        return arrays

    def _numbers(self, names: Array) -> Array:
        """Of the users who arrive."""
        count = self._scenario.users.count
        if self._movement:
            known = {str(name): number for number, name in enumerate(self._movement.names)}
            for name in (name for name in map(str, names) if name not in known):
                raise InputError(f"traffic.file: user {name!r:.40} is not in users.movement")
            return np.array([known[str(name)] for name in names])
        if len(names) > count:
            raise InputError(f"users.count: is {count}, and traffic.file has {len(names):,} users")
        return names if names.dtype.kind == "i" and names[-1] < count else np.arange(len(names))

    def _classes(self, number: Array, named: Array) -> Array:
        scenario = self._scenario
        codes = {name.lower(): code for code, name in enumerate(scenario.class_names)}
        sizes = class_sizes(scenario.classes, scenario.users.count)
        class_of = np.repeat([codes[name.lower()] for name in sizes], list(sizes.values()))
        for name in set(np.strings.lower(named).tolist()) - codes.keys():
            raise InputError(
                f"traffic.file: there is no class {name!r:.40}; {suggest(name, codes)}"
            )
        class_of[number] = [codes[name.lower()] for name in named]
        return class_of.astype(np.int8)

    def _movement_arrays(self, trace: Trace) -> dict[str, Array]:
        count, area, place = self._scenario.users.count, self._scenario.area, trace.place_m
        assert place is not None
        if len(trace.names) != count:
            raise InputError(
                f"users.count: is {count}, and users.movement has {len(trace.names):,} users; "
                "leave it out"
            )
        least, most, margin = place.min(axis=0), place.max(axis=0), usual_margin_m(area)
        if (least < -margin).any() or (most - margin > (area.width_m, area.height_m)).any():
            raise InputError(
                "users.movement: its users go from ({:.0f}, {:.0f}) to ({:.0f}, {:.0f}) m, and "
                "the area from (0, 0) to ({:g}, {:g}); give [area] and the sites in the file's "
                "coordinates".format(*least, *most, area.width_m, area.height_m)
            )
        order = np.lexsort((trace.time_ms, trace.user))
        return {
            # As the C++ has them: a whole number of nanoseconds, and two doubles.
            "waypoints": np.column_stack([self._in_ns(trace), place.view(np.int64)])[order],
            "first_waypoint": np.searchsorted(trace.user[order], np.arange(count + 1)),
        }


@cache
def _say_once(account: str) -> None:
    logging.getLogger("rachlab").warning("%s", account)
