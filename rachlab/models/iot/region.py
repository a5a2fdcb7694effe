"""Terminals spread over a piece of the Earth, each with its own view of the sky."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rachlab.models.iot.link import Surroundings, clear_loss_db
from rachlab.models.iot.settings import IotSettings, Shell, Terminals
from rachlab.models.leo.geometry import EARTH_RADIUS_M
from rachlab.models.leo.sections import Site
from rachlab.models.leo.sky import Sky, spans
from rachlab_agents.interface import Array

_SURVEYED_MOMENTS, _SURVEYED_TERMINALS = 200, 50
#: Each link takes its draws from a pool of this size, so that idle terminals cost nothing.
_POOL = 2**16
_CENTRE_M = np.array([0, 0, -EARTH_RADIUS_M])


class Overhead(NamedTuple):
    """The satellites that some terminal may see at one moment."""

    satellite: Array  # (near,)
    position_m: Array  # (near, 3), from the Earth's centre along the site's axes


class View(NamedTuple):
    """Each terminal's highest satellites, highest first, as (terminals, candidates)."""

    satellite: Array
    visible: Array
    elevation_deg: Array
    range_m: Array

    def of(self, rows: Array) -> View:
        return View(*(values[rows] for values in self))


class Region:
    """A disc round the site, on a sphere that touches the Earth there."""

    def __init__(self, shell: Shell, site: Site, terminals: Terminals, seconds: float) -> None:
        self.sky, self._site = Sky(shell, site, seconds), site
        self._radius_m = terminals.radius_km * 1e3
        area, turn = np.random.default_rng(terminals.placement_seed).random((terminals.count, 2)).T
        height = 1 - area * (1 - np.cos(self._radius_m / EARTH_RADIUS_M))
        across = np.sqrt(1 - height**2) * [np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)]
        self.zeniths = np.column_stack([*across, height])

    @classmethod
    def of(cls, scenario: IotSettings) -> Region:
        tables = scenario.constellation, scenario.site, scenario.terminals
        return _region(*(x.model_dump_json() for x in tables), scenario.duration_ms / 1e3)

    def overhead(self, seconds: Array) -> Iterator[Overhead]:
        """At each of these rising times."""
        for span in spans(seconds):
            near, tracks_m = self.sky.tracks(seconds[span], self._radius_m)
            tracks_m = tracks_m - _CENTRE_M
            seen = self._in_reach(tracks_m).any(axis=1)
            near, tracks_m = near[seen], np.ascontiguousarray(tracks_m[seen].swapaxes(0, 1))
            yield from (Overhead(near, position_m) for position_m in tracks_m)

    def view(self, terminals: Array, overhead: Overhead) -> View:
        satellite, position_m = overhead
        if (lacking := self._site.candidates - len(satellite)) > 0:  # filled from underfoot
            satellite = np.pad(satellite, (0, lacking))
            position_m = np.r_[position_m, np.tile(_CENTRE_M, (lacking, 1))]
        along = self.zeniths[terminals] @ position_m.T
        squares = np.einsum("ij,ij->i", position_m, position_m) + EARTH_RADIUS_M**2
        range_m = np.sqrt(squares - 2 * EARTH_RADIUS_M * along)
        depth = (EARTH_RADIUS_M - along) / range_m
        order = depth.argsort(axis=1)[:, : self._site.candidates]
        flat = order + np.arange(0, depth.size, len(satellite))[:, None]
        elevation = np.degrees(np.arcsin(-depth.take(flat).clip(-1, 1)))
        visible = elevation >= self._site.min_elevation_deg
        return View(satellite[order], visible, elevation, range_m.take(flat))

    @cached_property
    def satellites_on_offer(self) -> float:
        """To any of the terminals at one moment, on average over the site's window."""
        window_s = self._site.window_hours * 3600
        seconds = np.sort(np.random.default_rng(0).uniform(0, window_s, _SURVEYED_MOMENTS))
        tracks_m = self.sky.locate(self.sky.orbits, seconds)
        some = np.arange(min(_SURVEYED_TERMINALS, len(self.zeniths)))
        counts = []
        for position_m in (tracks_m - _CENTRE_M).swapaxes(0, 1):
            near = np.flatnonzero(self._in_reach(position_m))
            view = self.view(some, Overhead(near, position_m[near]))
            counts.append(len(np.unique(view.satellite[view.visible])))
        return float(np.mean(counts))

    def _in_reach(self, position_m: Array) -> Array:
        """Whether a satellite's footprint touches the region."""
        distance = np.linalg.norm(position_m, axis=-1)
        lowest = np.radians(self._site.min_elevation_deg)
        footprint = np.arccos(np.minimum(np.cos(lowest) * EARTH_RADIUS_M / distance, 1)) - lowest
        off_centre = np.arccos(position_m[..., 2] / distance)
        return off_centre <= footprint + self._radius_m / EARTH_RADIUS_M


@lru_cache(maxsize=16)
def _region(shell: str, site: str, terminals: str, seconds: float) -> Region:
    """Kept, since a scenario with ranges starts a simulation for each episode."""
    return Region(
        Shell.model_validate_json(shell),
        Site.model_validate_json(site),
        Terminals.model_validate_json(terminals),
        seconds,
    )


class Links:
    """One episode's. A link keeps its two draws, so it changes only with the elevation."""

    def __init__(self, scenario: IotSettings, rng: np.random.Generator) -> None:
        self._link, self._budgets = scenario.link, scenario.link.budgets.values()
        self._surroundings = Surroundings(self._link.surroundings, self._link.band)
        self._uniform, self._normal = rng.random(_POOL), rng.standard_normal(_POOL)

    def margin_db(self, terminals: Array, view: View) -> Array:
        """Of the weaker direction, above what can be received."""
        place = (terminals[:, None] * np.int64(40_503) + view.satellite * 9_973) % _POOL
        elevation = view.elevation_deg
        near = self._surroundings.loss_db(elevation, self._uniform[place], self._normal[place])
        frequencies = {budget.frequency_ghz for budget in self._budgets}
        losses = {x: clear_loss_db(x, view.range_m, elevation) for x in frequencies}
        cnr = np.minimum(*(x.cnr_db(losses[x.frequency_ghz]) for x in self._budgets))
        return cnr - near - self._link.min_cnr_db
