"""A LEO scenario before any training: the satellites over its site, through one episode."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rachlab.figures import Picture
from rachlab.figures.style import BLUE, GREY, drawing, legend_above
from rachlab_agents.interface import Array

MAX_NAMED = 8


class Tracks(NamedTuple):
    """Arrays are (satellites, times)."""

    seconds: Array
    azimuth: Array  # radians from north, through east
    elevation_deg: Array  # NaN while out of view
    offered: Array  # whether a terminal may send to it
    names: list[str]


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
