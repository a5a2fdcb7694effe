"""The satellites above a site on the Earth, propagated by SGP4."""

from datetime import UTC, datetime, timedelta
from itertools import compress
from pathlib import Path
from statistics import median_low

import numpy as np
from sgp4.api import SGP4_ERRORS, SatrecArray
from sgp4.propagation import gstime

from rachlab.models.leo.catalogue import (
    DAY_ZERO,
    DAY_ZERO_JULIAN,
    read_catalogue,
    walker,
)
from rachlab.models.leo.geometry import EARTH_RADIUS_M, Passes
from rachlab.models.leo.sections import Orbits, Site, utc
from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError

WALKER_EPOCH = datetime(2026, 1, 1, tzinfo=UTC)
_WGS84_RADIUS_M, _WGS84_FLATTENING = 6_378_137.0, 1 / 298.257223563
#: Satellites are sifted once in each span, with a margin for how far any can fly in half of it.
_SPAN_S, _MARGIN_M = 60, 360e3
_SURVEYED_MOMENTS = 25


def elevation_deg(position_m: Array) -> Array:
    east, north, up = np.moveaxis(position_m, -1, 0)
    return np.degrees(np.arctan2(up, np.hypot(east, north)))


def spans(seconds: Array) -> list[Array]:
    """The indices of these rising times, in runs that `Sky.tracks` can take."""
    firsts = np.unique((seconds - seconds[0]) // _SPAN_S, return_index=True)[1]
    return np.split(np.arange(len(seconds)), firsts[1:])


class Sky:
    """Times are in seconds from `start`."""

    def __init__(self, shell: Orbits, site: Site, episode_seconds: float) -> None:
        self._site = site
        self._axes, self._site_m = _local_frame(site)
        self._window_s = site.window_hours * 3600
        given = None if site.time == "epoch" else utc(site.time)
        if shell.model == "walker":
            self.start = given or WALKER_EPOCH
            self.satellites = walker(shell, self.start)
        else:
            self.satellites = read_catalogue(Path(shell.file), shell.file_sha256)
            self.start = given or median_low(x.epoch for x in self.satellites)
            self._drop_stale(shell, episode_seconds)
        self.orbits = SatrecArray([satellite.orbit for satellite in self.satellites])

    def passes(self, seconds: Array, rng: np.random.Generator) -> Passes:
        """The highest visible satellites, highest first, from a random moment of the window."""
        return self.highest(seconds + rng.uniform(0, self._window_s))[1]

    def highest(self, seconds: Array) -> tuple[Array, Passes]:
        """Also says which satellite each option is, or -1, at each of these rising times."""
        shape = (len(seconds), self._site.candidates)
        which, position_m = np.full(shape, -1), np.zeros((*shape, 3))
        position_m[..., 2] = -1e6  # an empty place is never sent to, but must not be at the site
        for span in spans(seconds):
            near, tracks_m = self.tracks(seconds[span])
            elevation = elevation_deg(tracks_m)
            order = np.argsort(-elevation, axis=0)[: shape[1]]
            rank, instant = (
                np.take_along_axis(elevation, order, 0) >= self._site.min_elevation_deg
            ).nonzero()
            which[span[instant], rank] = near[order[rank, instant]]
            position_m[span[instant], rank] = tracks_m[order[rank, instant], instant]
        return which, Passes(position_m, which >= 0)

    def ever_in_view(self, seconds: Array) -> tuple[Array, Array]:
        """The satellites in view at any of these times, and their (seen, times, 3) places."""
        position_m = self.locate(self.orbits, seconds)
        seen = (elevation_deg(position_m) >= self._site.min_elevation_deg).any(axis=1)
        return np.flatnonzero(seen), position_m[seen]

    def tracks(self, seconds: Array, radius_m: float = 0) -> tuple[Array, Array]:
        """The satellites that may be visible within one span, and their (near, times, 3) places.

        They may be seen from anywhere within the radius, where the horizon is tilted too.
        """
        middle = self.locate(self.orbits, (seconds[:1] + seconds[-1]) / 2)[:, 0]
        too_low = np.clip(self._site.min_elevation_deg - elevation_deg(middle), 0, 90)
        range_m = np.linalg.norm(middle, axis=1)
        from_view_m = range_m * np.sin(np.radians(too_low))
        near = np.flatnonzero(from_view_m < _MARGIN_M + radius_m * (1 + range_m / EARTH_RADIUS_M))
        # Straight lines between points a second apart stray by about a metre.
        knots = seconds[0] + np.arange(int(seconds[-1] - seconds[0]) + 2)
        points = self.locate(SatrecArray([self.satellites[x].orbit for x in near]), knots)
        share, knot = np.modf(seconds - seconds[0])
        before, after = points[:, knot.astype(int)], points[:, knot.astype(int) + 1]
        return near, before + (after - before) * share[:, None]

    def locate(self, orbits: SatrecArray, seconds: Array) -> Array:
        """(satellites, times, 3): metres east, north and up of the site."""
        days = self._days(seconds)
        x, y, z = np.moveaxis(orbits.sgp4(np.full_like(days, DAY_ZERO_JULIAN), days)[1], -1, 0)
        # SGP4's frame turns into the Earth's by the sidereal angle; UT1 - UTC is neglected.
        angle = np.array([gstime(DAY_ZERO_JULIAN + day) for day in days.tolist()])
        cos, sin = np.cos(angle), np.sin(angle)
        fixed_m = np.stack([cos * x + sin * y, cos * y - sin * x, z], axis=-1) * 1e3
        return (fixed_m - self._site_m) @ self._axes.T

    def check_coverage(self) -> None:
        """Refuse a site that no satellite flies near at any time, rather than report zeros."""
        orbits = [satellite.orbit for satellite in self.satellites]
        inclination = np.array([orbit.inclo for orbit in orbits])
        apogee = np.array([orbit.alta + 1 for orbit in orbits])  # in Earth radii
        lowest = np.radians(self._site.min_elevation_deg)
        footprint = np.arccos(np.minimum(np.cos(lowest) / apogee, 1)) - lowest
        reach_deg = np.degrees(np.minimum(inclination, np.pi - inclination) + footprint).max()
        if abs(self._site.latitude_deg) > reach_deg + 0.5:
            raise InputError(
                f"site.latitude_deg: no satellite ever rises to {self._site.min_elevation_deg:g} "
                f"degrees there; these orbits serve latitudes up to {reach_deg:.0f}"
            )

    def _days(self, seconds: Array) -> Array:
        return (self.start - DAY_ZERO) / timedelta(1) + seconds / 86_400

    def _drop_stale(self, shell: Orbits, episode_seconds: float) -> None:
        days = self._days(np.linspace(0, self._window_s + episode_seconds, _SURVEYED_MOMENTS))
        orbits = SatrecArray([satellite.orbit for satellite in self.satellites])
        errors = orbits.sgp4(np.full_like(days, DAY_ZERO_JULIAN), days)[0].max(axis=1)
        epochs = np.array([(x.epoch - DAY_ZERO) / timedelta(1) for x in self.satellites])
        age_days = np.maximum(abs(days[0] - epochs), abs(days[-1] - epochs))
        stale = (age_days > shell.max_age_days) | (errors > 0)
        if stale.all() or (stale.any() and not shell.skip_stale):
            first = int(stale.argmax())
            satellite, others = self.satellites[first], int(stale.sum()) - 1
            cause = (
                f"its elements of {satellite.epoch:%Y-%m-%d} would be used {age_days[first]:.1f} "
                f"days from their epoch, past constellation.max_age_days = {shell.max_age_days:g}"
                if age_days[first] > shell.max_age_days
                else f"SGP4 fails in the site's window: {SGP4_ERRORS[errors[first]]}"
            )
            remedy = (
                "set site.time nearer the epoch, or use a newer file"
                if stale.all()
                else "constellation.skip_stale = true leaves such satellites out"
            )
            also = f" ({others:,} more are stale)" if others else ""
            raise InputError(
                f"constellation.file: {shell.file}: {satellite.name}: {cause}{also}; {remedy}"
            )
        self.satellites = list(compress(self.satellites, ~stale))


def _local_frame(site: Site) -> tuple[Array, Array]:
    """The site's east, north and up, and its place on the WGS 84 ellipsoid, both Earth-fixed."""
    latitude, longitude = np.radians([site.latitude_deg, site.longitude_deg])
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    up = np.array([east[1] * np.cos(latitude), -east[0] * np.cos(latitude), np.sin(latitude)])
    eccentricity_squared = _WGS84_FLATTENING * (2 - _WGS84_FLATTENING)
    normal_m = _WGS84_RADIUS_M / np.sqrt(1 - eccentricity_squared * up[2] ** 2)
    place_m = normal_m * up * [1, 1, 1 - eccentricity_squared]
    return np.array([east, np.cross(up, east), up]), place_m
