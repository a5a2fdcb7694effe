"""A TRxP scenario that ns-3's LTE stack can honour."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rachlab.models.trxp.sections import Access
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.validation import Table, read_toml
from rachlab_agents.settings import Settings

MAX_USERS = 5_000
MAX_TRXPS = 100
#: Every user runs every subframe, even when idle.
MAX_USER_SUBFRAMES = 200_000_000

#: The keys of [access] that reach the stack, each with the range that it takes, if it has one.
ADJUSTABLE = {
    "preambles": (4, 64),
    "max_attempts": (1, 200),
    "contention_timer_ms": (100, 2000),
    "connected_ms": (0, 60_000),
    "delay_budget_ms": None,
}


class Lte(Settings):
    resource_blocks: Literal[25, 50, 75, 100]
    payload_bytes: Annotated[int, Field(ge=1, le=1_000_000)]


class LteAccess(Access):
    @model_validator(mode="after")
    def _check_against_the_stack(self) -> Self:
        for key, value in self:
            if key not in ADJUSTABLE and value != (fixed := _lte_timing()[key]):
                raise ValueError(
                    f"{key}: ns-3's LTE stack has no such setting, so leave it at {fixed!r}; "
                    "the preset lte-timing lets it change"
                )
            if (limits := ADJUSTABLE.get(key)) and not limits[0] <= value <= limits[1]:
                raise ValueError(
                    f"{key}: ns-3's LTE stack takes {limits[0]} to {limits[1]}, not {value}"
                )
        return self

    def idle_keys(self) -> dict[str, str]:
        """Each key that may change reaches the stack, whatever the others are."""
        return {}


class FullStackSettings(TrxpSettings):
    access: LteAccess
    lte: Lte

    def idle_keys(self) -> dict[str, str]:
        idle = super().idle_keys()
        del idle["access.contention_timer_ms"]  # it sets T300
        energy = ("users.amplifier_efficiency", "users.listen_mw", "users.wait_mw")
        return idle | dict.fromkeys([*energy, "reward.cost_per_mj"], 'model = "trxp"')

    @field_validator("classes", mode="before")
    @classmethod
    def _refuse_classes(cls, classes: object) -> object:
        if classes:
            raise ValueError(
                "ns-3's LTE stack treats all users alike; extend the preset lte-timing"
            )
        return classes

    @field_validator("nr", mode="before")
    @classmethod
    def _refuse_nr(cls, nr: object) -> None:
        if nr is not None:
            raise ValueError("ns-3's LTE stack has no beams; extend the preset dense-nr")

    @field_validator("cells", mode="before")
    @classmethod
    def _refuse_cells(cls, cells: object) -> None:
        if cells is not None:
            raise ValueError("ns-3's LTE stack has no barring; extend the preset lte-timing")

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        sizes = {
            "users.count": (self.users.count, MAX_USERS, "users"),
            "trxps": (len(self.trxps), MAX_TRXPS, "TRxPs"),
            "episode.occasions": (
                self.users.count * self.episode.occasions,
                MAX_USER_SUBFRAMES,
                "users times occasions",
            ),
        }
        for key, (size, limit, what) in sizes.items():
            if size > limit:
                raise ValueError(
                    f"{key}: the LTE stack is limited to {limit:,} {what}, not {size:,}; the "
                    "preset lte-timing takes more"
                )
        return self


@cache
def _lte_timing() -> Table:
    """The [access] of the preset that mirrors the stack."""
    presets = Path(str(files("rachlab.scenarios") / "presets"))
    dense, twin = (
        read_toml(presets / f"{name}.toml")["access"] for name in ("dense", "lte-timing")
    )
    return dense | twin
