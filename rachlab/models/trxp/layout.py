"""The table [layout]: a rule that draws the area, the sites and the number of users."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from rachlab.idle import idle
from rachlab.models.trxp.sections import MAX_TRXPS, MAX_USERS, Gain, Power
from rachlab.validation import Table
from rachlab_agents.settings import Probability, Settings

#: The keys that a layout sets.
LAID_OUT = (
    *("area.width_m", "area.height_m", "trxps", "users.count"),
    *("users.placement", "users.hotspot_share", "users.hotspot_centre_m"),
)


class SiteLayout(Settings):
    """The defaults are the sizes of `dense`."""

    trxps: Annotated[int, Field(ge=1, le=MAX_TRXPS)] = 5
    area_per_trxp_m2: Annotated[float, Field(ge=100, le=1e6)] = 12_500.0
    #: The area's width over its height.
    aspect: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    users_per_trxp: Annotated[float, Field(ge=1, le=MAX_USERS)] = 180.0
    #: So many of the users, at most all, crowd round one place.
    hotspot_users: Annotated[int, Field(ge=0, le=MAX_USERS)] = 0
    #: Of the TRxPs. Above 0, at least one is a macro cell.
    macro_share: Probability = 0.2
    macro_power_dbm: Power = 43.0
    macro_gain_db: Gain = 24.0
    #: Each small cell draws its own power between these.
    small_power_dbm: Annotated[list[Power], Field(min_length=2, max_length=2)] = Field(
        default=[27.0, 33.0]
    )
    small_gain_db: Gain = 18.0
    height_m: Annotated[float, Field(ge=0, le=1000)] = 10.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.small_power_dbm[0] > self.small_power_dbm[1]:
            raise ValueError("small_power_dbm: should be [weakest, strongest]")
        if self.users > MAX_USERS:
            raise ValueError(
                f"users_per_trxp: makes {self.users:,} users; the limit is {MAX_USERS:,}"
            )
        return self

    def idle_keys(self) -> dict[str, str]:
        macro, small = ("macro_power_dbm", "macro_gain_db"), ("small_power_dbm", "small_gain_db")
        return {
            **idle(not self.macro_share, macro, "layout.macro_share above 0"),
            **idle(self.macro_share == 1, small, "layout.macro_share below 1"),
        }

    @property
    def users(self) -> int:
        return round(self.trxps * self.users_per_trxp)

    def draw(self, rng: np.random.Generator) -> Table:
        """A value for each key of `LAID_OUT`. A hotspot lies in the inner 60% of each side."""
        sites = self.draw_sites(rng)
        size = np.array([sites["area.width_m"], sites["area.height_m"]])
        return sites | {
            "users.count": self.users,
            "users.placement": "hotspot" if self.hotspot_users else "uniform",
            "users.hotspot_share": min(self.hotspot_users / self.users, 1.0),
            "users.hotspot_centre_m": (size * rng.uniform(0.2, 0.8, 2)).round().tolist(),
        }

    def draw_sites(self, rng: np.random.Generator) -> Table:
        """The area, and sites that stand anywhere in the inner 80% of each of its sides."""
        area = self.trxps * self.area_per_trxp_m2
        size = np.sqrt([area * self.aspect, area / self.aspect]).round()
        macros = max(round(self.macro_share * self.trxps), self.macro_share > 0)
        weakest, strongest = self.small_power_dbm
        trxps = [
            {
                "position_m": [*(size * rng.uniform(0.1, 0.9, 2)).round().tolist(), self.height_m],
                "power_dbm": self.macro_power_dbm
                if is_macro
                else round(rng.uniform(weakest, strongest), 1),
                "antenna_gain_db": self.macro_gain_db if is_macro else self.small_gain_db,
            }
            for is_macro in np.arange(self.trxps) < macros
        ]
        return {"area.width_m": float(size[0]), "area.height_m": float(size[1]), "trxps": trxps}
