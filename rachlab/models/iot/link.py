"""The link of TR 38.811, Section 6.6, in the budgets of TR 38.821. Losses are in dB."""

from typing import NamedTuple

import numpy as np

from rachlab_agents.interface import Array

BOLTZMANN_DB = -228.6  # dBW/K/Hz
#: The frequencies at which each band's tables are taken to hold.
BANDS_GHZ = {"s": (1.5, 4.0), "ka": (17.0, 31.0)}


class Budget(NamedTuple):
    frequency_ghz: float
    eirp_dbm: float
    gt_db_per_k: float
    bandwidth_mhz: float

    def cnr_db(self, loss_db: Array) -> Array:
        """TR 38.821, Section 6.1.3.1."""
        noise_db = BOLTZMANN_DB + 10 * np.log10(self.bandwidth_mhz * 1e6)
        return self.eirp_dbm - 30 + self.gt_db_per_k - noise_db - loss_db


#: Its Set 1 at 600 km, with a handheld in the S band and a dish in the Ka band.
BUDGETS = {
    "s": {"uplink": Budget(2, 23.0, 1.1, 0.36), "downlink": Budget(2, 78.8, -31.6, 30)},
    "ka": {"uplink": Budget(30, 76.2, 13.0, 400), "downlink": Budget(20, 60.0, 15.9, 400)},
}

# Each row runs over elevations of 10, 20, ... 90 degrees.
#: Table 6.6.1-1.
_LINE_OF_SIGHT = {
    "dense-urban": (0.282, 0.331, 0.398, 0.468, 0.537, 0.612, 0.738, 0.820, 0.981),
    "urban": (0.246, 0.386, 0.493, 0.613, 0.726, 0.805, 0.919, 0.968, 0.992),
    "rural": (0.782, 0.869, 0.919, 0.929, 0.935, 0.940, 0.949, 0.952, 0.998),
}
_CITY_CLUTTER = {
    "s": (34.3, 30.9, 29.0, 27.7, 26.8, 26.2, 25.8, 25.5, 25.5),
    "ka": (44.3, 39.9, 37.5, 35.8, 34.6, 33.8, 33.3, 33.0, 32.9),
}
#: Tables 6.6.2-1 to 3: the shadowing's deviation in line of sight and out of it, and the clutter.
_SHADOWS = {
    ("dense-urban", "s"): (
        (3.5, 3.4, 2.9, 3.0, 3.1, 2.7, 2.5, 2.3, 1.2),
        (15.5, 13.9, 12.4, 11.7, 10.6, 10.5, 10.1, 9.2, 9.2),
        _CITY_CLUTTER["s"],
    ),
    ("dense-urban", "ka"): (
        (2.9, 2.4, 2.7, 2.4, 2.4, 2.7, 2.6, 2.8, 0.6),
        (17.1, 17.1, 15.6, 14.6, 14.2, 12.6, 12.1, 12.3, 12.3),
        _CITY_CLUTTER["ka"],
    ),
    ("urban", "s"): ((4,) * 9, (6,) * 9, _CITY_CLUTTER["s"]),
    ("urban", "ka"): ((4,) * 9, (6,) * 9, _CITY_CLUTTER["ka"]),
    ("rural", "s"): (
        (1.79, 1.14, 1.14, 0.92, 1.42, 1.56, 0.85, 0.72, 0.72),
        (8.93, 9.08, 8.78, 10.25, 10.56, 10.74, 10.17, 11.52, 11.52),
        (19.52, 18.17, 18.42, 18.28, 18.63, 17.68, 16.5, 16.3, 16.3),
    ),
    ("rural", "ka"): (
        (1.9, 1.6, 1.9, 2.3, 2.7, 3.1, 3.0, 3.6, 0.4),
        (10.7, 10.0, 11.2, 11.6, 11.8, 10.8, 10.8, 10.8, 10.8),
        (29.5, 24.6, 21.9, 20.0, 18.7, 17.8, 17.2, 16.9, 16.8),
    ),
}
#: Table 6.6.6.2.1-1.
_TROPOSPHERE = np.array([1.08, 0.48, 0.30, 0.22, 0.17, 0.13, 0.12, 0.12, 0.12])
#: What gases take at the zenith, by whole GHz (ITU-R P.676). Below 10 GHz it counts only low down.
_GASES = {
    **dict(enumerate((0.035, 0.038, 0.039), start=2)),
    **dict(enumerate((0.157, 0.184, 0.215, 0.25, 0.336, 0.458, 0.52, 0.52), start=17)),
    **dict(enumerate((0.5, 0.45, 0.385, 0.32, 0.27, 0.25, 0.252), start=25)),
}


def table_column(elevation_deg: Array) -> Array:
    """That of the nearest of the tables' elevations."""
    return np.maximum((elevation_deg * 0.1 - 0.5).astype(np.intp), 0)


def clear_loss_db(frequency_ghz: float, range_m: Array, elevation_deg: Array) -> Array:
    """Free space (Eq. 6.6-2), gases (6.6-8) and scintillation (6.6.6)."""
    free_space = 32.45 + 20 * np.log10(frequency_ghz * range_m)
    gases = _GASES[round(frequency_ghz)] / np.sin(np.radians(np.maximum(elevation_deg, 1)))
    if frequency_ghz < 6:
        return free_space + gases * (elevation_deg < 10) + 6.22 * frequency_ghz**-1.5
    return free_space + gases + _TROPOSPHERE[table_column(elevation_deg)]


class Surroundings:
    """What stands round a terminal. The report has one table for suburban and rural ground."""

    def __init__(self, kind: str, band: str) -> None:
        kind = "rural" if kind == "suburban" else kind
        self.line_of_sight = np.array(_LINE_OF_SIGHT[kind])
        self._clear_sigma, self._blocked_sigma, self._clutter = np.array(_SHADOWS[kind, band])

    def loss_db(self, elevation_deg: Array, uniform: Array, normal: Array) -> Array:
        """Shadowing and clutter, given each link's two draws."""
        column = table_column(elevation_deg)
        blocked = self._clutter[column] + self._blocked_sigma[column] * normal
        clear = self._clear_sigma[column] * normal
        return np.where(uniform < self.line_of_sight[column], clear, blocked)
