"""The tables of a TRxP scenario, and what each key may hold. The defaults are in dense.toml."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rachlab.idle import idle
from rachlab.scenarios.arrivals import Arrivals, Period
from rachlab_agents.settings import Probability, Settings

MAX_USERS = 1_000_000
MAX_TRXPS = 2_000
MAX_CELL_ACTIONS = 4_096
#: The keys of a TRxP that need [nr].
BEAM_KEYS = ("azimuth_deg", "tilt_deg", "beams")

Length = Annotated[float, Field(gt=0, le=100_000)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Speed = Annotated[float, Field(ge=0, le=300)]
Power = Annotated[float, Field(ge=-50, le=90)]
ReceivedPower = Annotated[float, Field(ge=-200, le=0)]
Gain = Annotated[float, Field(ge=-30, le=60)]
Duration = Annotated[float, Field(ge=0, le=3_600_000)]
Count = Annotated[int, Field(ge=1, le=10_000)]
Beams = Annotated[int, Field(ge=1, le=64)]
Capture = Annotated[float, Field(ge=0, le=100)]
Factor = Annotated[float, Field(ge=0.001, le=1)]
Offset = Annotated[float, Field(ge=0, le=100)]
Draw = Annotated[float, Field(ge=0, le=100_000)]


class Episode(Settings):
    occasions: Annotated[int, Field(ge=1, le=10_000_000)]


class Area(Settings):
    width_m: Length
    height_m: Length


class Users(Settings):
    count: Annotated[int, Field(ge=1, le=MAX_USERS)]
    placement: Literal["uniform", "hotspot"]
    hotspot_share: Probability
    hotspot_centre_m: Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
    hotspot_sigma_m: Length
    speed_mps: Annotated[list[Speed], Field(min_length=2, max_length=2)]
    height_m: Annotated[float, Field(ge=0, le=1000)]
    max_power_dbm: Power
    antenna_gain_db: Gain
    amplifier_efficiency: Annotated[float, Field(ge=0.001, le=1)]
    listen_mw: Draw
    wait_mw: Draw
    #: A file of positions or tracks, in place of the keys that place and move users.
    movement: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.speed_mps[0] > self.speed_mps[1]:
            raise ValueError(f"speed_mps: should be [slowest, fastest], not {self.speed_mps}")
        if self.placement == "hotspot" and not self.hotspot_share:
            raise ValueError("placement: a hotspot needs users.hotspot_share above 0")
        return self

    def idle_keys(self) -> dict[str, str]:
        hotspot = ("hotspot_share", "hotspot_centre_m", "hotspot_sigma_m")
        placing = ("placement", "speed_mps", *hotspot)
        return {
            **idle(self.placement != "hotspot", hotspot, 'users.placement = "hotspot"'),
            **idle(bool(self.movement), placing, 'users.movement = ""'),
        }


class Trxp(Settings):
    position_m: Annotated[list[Coordinate], Field(min_length=3, max_length=3)]
    power_dbm: Power
    antenna_gain_db: Gain
    #: "off" is silent. "deaf" goes on broadcasting but detects no preamble: a sleeping cell.
    state: Literal["on", "off", "deaf"] = "on"
    name: str = ""
    # The rest need [nr].
    #: Makes it a sector that faces this way: a compass bearing, clockwise from the y axis.
    azimuth_deg: Annotated[float, Field(ge=-360, le=360)] | None = None
    #: Downwards.
    tilt_deg: Annotated[float, Field(ge=-90, le=90)] | None = None
    #: In place of nr.beams.
    beams: Beams | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0 <= self.position_m[2] <= 1000:
            raise ValueError(
                f"position_m: the height should be 0 to 1000, not {self.position_m[2]}"
            )
        return self


class Channel(Settings):
    model: Literal["akdeniz", "ideal", "3gpp-umi", "3gpp-uma", "map"]
    map: str | None = None
    frequency_ghz: Annotated[float, Field(ge=0.5, le=100)]
    subcarriers: Annotated[int, Field(ge=1, le=100_000)]
    rsrp_min_dbm: ReceivedPower
    redraw_distance_m: Length
    max_candidates: Annotated[int, Field(ge=1, le=64)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model == "map" and not self.map:
            raise ValueError("model: 'map' needs channel.map, which names its file")
        if self.model == "akdeniz" and self.frequency_ghz not in (28, 73):
            raise ValueError(
                f"frequency_ghz: the Akdeniz channel was measured at 28 and 73, not "
                f'{self.frequency_ghz:g}; channel.model = "3gpp-umi" takes any'
            )
        return self

    def idle_keys(self) -> dict[str, str]:
        return {
            **idle(self.model != "akdeniz", ["redraw_distance_m"], 'channel.model = "akdeniz"'),
            **idle(self.model == "ideal", ["frequency_ghz"], 'channel.model other than "ideal"'),
            **idle(bool(self.map) and self.model != "map", ["map"], 'channel.model = "map"'),
        }


class Traffic(Arrivals):
    #: Recorded arrivals, in place of all that are drawn.
    file: str | None = None

    def idle_keys(self) -> dict[str, str]:
        return super().idle_keys() | idle(
            bool(self.file), Arrivals.model_fields, 'traffic.file = ""'
        )


class Access(Settings):
    procedure: Literal["four-step", "two-step"]
    two_step_attempts: Count
    preambles: Count
    max_attempts: Count
    delay_budget_ms: Period
    occasion_period_ms: Annotated[float, Field(ge=0.1, le=10_000)]
    slot_ms: Annotated[float, Field(ge=0.01, le=10)]
    preamble_ms: Period
    preamble_processing_ms: Duration
    rar_window_slots: Count
    grants_per_occasion: Count
    rar_processing_ms: Duration
    msg3_processing_ms: Duration
    backoff_ms: Duration
    detection: Literal["snr", "tr37868"]
    target_power_dbm: ReceivedPower
    power_ramp_db: Annotated[float, Field(ge=0, le=30)]
    noise_dbm: ReceivedPower
    min_snr_db: Annotated[float, Field(ge=-60, le=60)]
    collisions: Literal["seen", "unseen"]
    capture_db: Capture
    msg4_per_slot: Annotated[int, Field(ge=0, le=10_000)]
    harq_error: Probability
    harq_max: Annotated[int, Field(ge=1, le=100)]
    msg3_harq_rtt_ms: Duration
    msg4_harq_rtt_ms: Duration
    contention_timer_ms: Duration
    barring: Literal["fixed", "dynamic"]
    barring_factor: Factor
    barring_time_ms: Duration
    barring_target_load: Annotated[float, Field(ge=0.01, le=5)]
    load_window_ms: Duration
    connected_ms: Duration
    reselect: bool
    backoff_choices_ms: Annotated[list[Duration], Field(max_length=16)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.backoff_choices_ms and not self.reselect:
            raise ValueError("backoff_choices_ms: a choice of backoff needs access.reselect = true")
        return self

    def idle_keys(self) -> dict[str, str]:
        fixed = self.barring == "fixed"
        round_trips = ("msg3_harq_rtt_ms", "msg4_harq_rtt_ms")
        harq = ("harq_max", *round_trips)
        snr = ("noise_dbm", "min_snr_db")
        # Dynamic barring reckons with the backoff, even if nobody takes one.
        retries = ["two_step_attempts", "power_ramp_db", *(["backoff_ms"] if fixed else [])]
        return {
            **idle(self.max_attempts == 1, retries, "access.max_attempts above 1"),
            **idle(
                self.procedure != "two-step", ["two_step_attempts"], 'access.procedure = "two-step"'
            ),
            **idle(bool(self.backoff_choices_ms), ["backoff_ms"], "access.backoff_choices_ms = []"),
            **idle(self.detection != "snr", snr, 'access.detection = "snr"'),
            **idle(self.collisions == "seen", ["capture_db"], 'access.collisions = "unseen"'),
            **idle(self.harq_max == 1, round_trips, "access.harq_max above 1"),
            **idle(not self.harq_error, harq, "access.harq_error above 0"),
            **idle(fixed, ["barring_target_load"], 'access.barring = "dynamic"'),
            **idle(
                fixed and self.barring_factor == 1,
                ["barring_time_ms"],
                'access.barring_factor below 1, or access.barring = "dynamic"',
            ),
        }


class Cells(Settings):
    """What the TRxPs may broadcast. An action is one value from each list, the last fastest."""

    period_ms: Annotated[float, Field(ge=1, le=3_600_000)] = 80.0
    #: An empty list keeps access.barring_factor, and likewise access.backoff_ms.
    barring_factors: Annotated[list[Factor], Field(max_length=64)] = Field(default=[])
    backoffs_ms: Annotated[list[Duration], Field(max_length=16)] = Field(default=[])
    offsets_db: Annotated[list[Offset], Field(min_length=1, max_length=16)] = Field(default=[0.0])
    reward: Literal["throughput", "delay"] = "throughput"
    #: Under "throughput", the connections that a request which gives up counts against.
    drop_cost: Annotated[float, Field(ge=0, le=10_000)] = 16.0
    #: Under "throughput", what any action but the first costs while all preambles are idle.
    control_cost: Annotated[float, Field(ge=0, le=1)] = 0.08

    @model_validator(mode="after")
    def _check(self) -> Self:
        lists = self.barring_factors, self.backoffs_ms, self.offsets_db
        actions = math.prod(len(values) or 1 for values in lists)
        if actions > MAX_CELL_ACTIONS:
            raise ValueError(
                f"barring_factors: with the other lists this makes {actions:,} actions; "
                f"the limit is {MAX_CELL_ACTIONS:,}"
            )
        if actions < 2:
            raise ValueError(
                "barring_factors: the cells have nothing to choose; list at least two values here, "
                "in cells.backoffs_ms or in cells.offsets_db"
            )
        return self

    def idle_keys(self) -> dict[str, str]:
        return idle(
            self.reward != "throughput",
            ["drop_cost", "control_cost"],
            'cells.reward = "throughput"',
        )


class Reward(Settings):
    model: Literal["inverse-delay", "cost", "deadline"]
    cost_per_mj: Annotated[float, Field(ge=0, le=1e6)]
    failed_preamble_ms: Duration
    sole_grant_ms: Duration

    def idle_keys(self) -> dict[str, str]:
        charges = ["failed_preamble_ms", "sole_grant_ms"]
        return idle(self.model != "cost", charges, 'reward.model = "cost"')
