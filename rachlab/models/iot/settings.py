"""The tables of a satellite IoT scenario. The defaults are in leo-iot.toml."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rachlab.idle import idle
from rachlab.models.iot.link import BANDS_GHZ, BUDGETS, Budget
from rachlab.models.leo.sections import Orbits, Site
from rachlab.models.leo.settings import MAX_SECONDS_AT_A_SITE
from rachlab.scenarios.arrivals import Arrivals, Period
from rachlab_agents.settings import Settings

MAX_PACKETS = 20_000_000
MAX_QUEUED = 100_000_000

Duration = Annotated[float, Field(ge=0, le=3_600_000)]
Decibels = Annotated[float, Field(ge=-60, le=120)]
Cost = Annotated[float, Field(ge=0, le=1e6)]


class Episode(Settings):
    occasions: Annotated[int, Field(ge=1, le=1_000_000)]


class Terminals(Settings):
    count: Annotated[int, Field(ge=1, le=1_000_000)]
    radius_km: Annotated[float, Field(ge=0, le=2_000)]
    placement_seed: Annotated[int, Field(ge=0)]

    def idle_keys(self) -> dict[str, str]:
        return idle(not self.radius_km, ["placement_seed"], "terminals.radius_km above 0")


class Shell(Orbits):
    model: Literal["walker", "file"]


class Direction(Settings):
    """What is left out is TR 38.821's."""

    frequency_ghz: float | None = None
    eirp_dbm: Decibels | None = None
    gt_db_per_k: Decibels | None = None
    bandwidth_mhz: Annotated[float, Field(ge=1e-4, le=2_000)] | None = None


class Link(Settings):
    band: Literal["s", "ka"]
    surroundings: Literal["rural", "suburban", "urban", "dense-urban"]
    min_cnr_db: Decibels
    uplink: Direction = Direction()
    downlink: Direction = Direction()

    @property
    def budgets(self) -> dict[str, Budget]:
        return {
            name: usual._replace(**getattr(self, name).model_dump(exclude_none=True))
            for name, usual in BUDGETS[self.band].items()
        }

    @model_validator(mode="after")
    def _check(self) -> Self:
        low, high = BANDS_GHZ[self.band]
        for name, budget in self.budgets.items():
            if not low <= budget.frequency_ghz <= high:
                raise ValueError(
                    f'{name}.frequency_ghz: the tables of band "{self.band}" hold from {low:g} to '
                    f"{high:g} GHz, not at {budget.frequency_ghz:g}"
                )
        return self


class Traffic(Arrivals):
    #: Packets offered over the capacity. It sets the period.
    load: Annotated[float, Field(ge=1e-4, le=100)] | None = None
    queue_limit: Annotated[int, Field(ge=1, le=10_000)]
    deadline_ms: Period

    def idle_keys(self) -> dict[str, str]:
        return super().idle_keys() | idle(bool(self.load), ["period_ms"], "no traffic.load")


class Access(Settings):
    occasion_period_ms: Annotated[float, Field(ge=1, le=60_000)]
    preambles: Annotated[int, Field(ge=1, le=1_024)]
    response_ms: Duration
    switch_ms: Duration
    backoff_ms: Duration
    frame_slots: Annotated[int, Field(ge=1, le=4_096)]

    def occasions_in(self, duration_ms: float) -> int:
        return math.ceil(duration_ms / self.occasion_period_ms - 1e-9)


class Reward(Settings):
    failure: Cost
    switch: Cost
    repeat: Cost
    rest_ms: Period


class IotSettings(Settings):
    episode: Episode
    terminals: Terminals
    constellation: Shell
    site: Site
    link: Link
    traffic: Traffic
    access: Access
    reward: Reward

    @property
    def duration_ms(self) -> float:
        return self.episode.occasions * self.access.occasion_period_ms

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.duration_ms > MAX_SECONDS_AT_A_SITE * 1e3:
            raise ValueError(
                f"episode.occasions: they last {self.duration_ms / 1e3:,.0f} s; the limit is "
                f"{MAX_SECONDS_AT_A_SITE:,} s"
            )
        if self.terminals.count * self.traffic.queue_limit > MAX_QUEUED:
            raise ValueError(f"traffic.queue_limit: all queues may hold {MAX_QUEUED:,} together")
        return self
