"""A LEO scenario before any training: the satellites over its site, through one episode."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rachlab.figures import Picture
from rachlab.figures.style import BLUE, GREY, drawing, legend_above
from rachlab.models.leo.geometry import Lanes
from rachlab.models.leo.sections import Constellation, Orbits, Site
from rachlab.models.leo.sky import Sky, elevation_deg
from rachlab_agents.interface import Array

MAX_NAMED = 8
SKY_MOMENTS = 130


class Tracks(NamedTuple):
    """Arrays are (satellites, times)."""

    seconds: Array
    azimuth: Array  # radians from north, through east
    elevation_deg: Array  # NaN while out of view
    offered: Array  # whether a terminal may send to it
    names: list[str]


def draw_sky(shell: Orbits, site: Site, episode_seconds: float, stem: Path) -> str:
    seconds = np.linspace(0, episode_seconds, SKY_MOMENTS, endpoint=False)
    if isinstance(shell, Constellation) and shell.model == "lanes":
        passes = Lanes(shell).passes(seconds, np.random.default_rng(0))
        position_m, offered = passes.position_m.swapaxes(0, 1), passes.visible.T
        names = [f"plane {number + 1}" for number in range(len(offered))]
        lowest, title = 0.0, "The nearest of each plane"
    else:
        above = Sky(shell, site, episode_seconds)
        seen, position_m = above.ever_in_view(seconds)
        offered = (above.highest(seconds)[0] == seen[:, None, None]).any(axis=2)
        names = [above.satellites[index].name for index in seen]
        lowest = site.min_elevation_deg
        title = f"{len(above.satellites):,} satellites, from {above.start:%Y-%m-%d %H:%M} UTC"
    elevation = elevation_deg(position_m)
    elevation[elevation < lowest] = np.nan
    azimuth = np.arctan2(position_m[..., 0], position_m[..., 1])
    sky(Tracks(seconds, azimuth, elevation, offered, names), title, stem)
    in_view = np.isfinite(elevation).sum(axis=0)
    count = " to ".join(map(str, sorted({in_view.min(), in_view.max()})))
    return f"{title}: {count} are in view through one episode."


def sky(tracks: Tracks, title: str, stem: Path) -> Picture:
    zenith = 90 - tracks.elevation_deg
    offered = np.where(tracks.offered, zenith, np.nan)
    with drawing(stem, 3.3, wide=True) as figure:
        dome, counts = figure.add_subplot(121, projection="polar"), figure.add_subplot(122)
        for distance, colour, width in ((zenith, GREY, 0.6), (offered, BLUE, 1.4)):
            # One line, broken by NaN between satellites, draws far faster than thousands.
            angles, radii = (
                np.pad(part, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
                for part in (tracks.azimuth, distance)
            )
            dome.plot(angles, radii, color=colour, linewidth=width)
        for index in np.flatnonzero(tracks.offered[:, 0])[:MAX_NAMED]:
            start = tracks.azimuth[index, 0], zenith[index, 0]
            dome.plot(*start, "o", color=BLUE)
            dome.annotate(tracks.names[index], start, (3, 3), textcoords="offset points", size=6)
        dome.set(theta_zero_location="N", theta_direction=-1, ylim=(0, 90))
        dome.set_xticks(np.radians([0, 90, 180, 270]), list("NESW"))
        dome.set_yticks([30, 60], ["60°", "30°"])

        counts.step(tracks.seconds, np.isfinite(zenith).sum(axis=0), color=GREY, label="In view")
        counts.step(tracks.seconds, tracks.offered.sum(axis=0), color=BLUE, label="On offer")
        counts.set(xlabel="Time, s", ylabel="Satellites", title=title, ylim=(0, None))
        counts.locator_params(axis="y", integer=True)
        legend_above(figure)
    return Picture(stem, "The sky through one episode. Dots mark where tracks start.", wide=True)
