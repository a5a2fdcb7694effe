"""The tables of a LEO scenario, and what each key may hold. The defaults are in leo.toml."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from rachlab_agents.interface import Array
from rachlab_agents.settings import Settings

MAX_SATELLITES = 100_000

_KEYS_OF_MODELS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("lanes", "walker"): ("planes", "satellites_per_plane", "altitude_km"),
    ("lanes",): ("lane_gap_km", "lane_stagger"),
    ("walker",): ("inclination_deg", "pattern", "phasing"),
    ("file",): ("file_sha256", "max_age_days", "skip_stale"),
}

Altitude = Annotated[float, Field(ge=160, le=40_000)]
Duration = Annotated[float, Field(ge=0.01, le=10_000)]
Positive = Annotated[float, Field(ge=1e-3, le=1e6)]


class Episode(Settings):
    slots: Annotated[int, Field(ge=1, le=1_000_000)]


class Terminals(Settings):
    count: Annotated[int, Field(ge=1, le=100_000)]
    spacing_m: Annotated[float, Field(ge=0, le=1_000_000)]
    placement_seed: Annotated[int, Field(ge=0)]

    def idle_keys(self) -> dict[str, str]:
        return {} if self.spacing_m else {"placement_seed": "terminals.spacing_m above 0"}


class Orbits(Settings):
    model: str
    planes: Annotated[int, Field(ge=1, le=1_000)]
    satellites_per_plane: Annotated[int, Field(ge=1, le=1_000)]
    altitude_km: Altitude
    inclination_deg: Annotated[float, Field(ge=0, le=180)]
    pattern: Literal["delta", "star"]
    phasing: Annotated[int, Field(ge=0)]
    file: str
    file_sha256: str
    max_age_days: Positive
    skip_stale: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model == "file" and not self.file:
            raise ValueError("model: 'file' needs constellation.file, a TLE or OMM file")
        if self.model != "file" and self.file:
            raise ValueError(f"model: '{self.model}' would ignore constellation.file")
        if self.model == "walker" and self.phasing >= self.planes:
            raise ValueError(f"phasing: should be below the number of planes, {self.planes}")
        if self.planes * self.satellites_per_plane > MAX_SATELLITES:
            raise ValueError(f"planes: the limit is {MAX_SATELLITES:,} satellites in all")
        return self

    def idle_keys(self) -> dict[str, str]:
        idle: dict[str, str] = {}
        if self.planes == 1:
            between_planes = ("lane_gap_km", "lane_stagger", "pattern")
            idle |= dict.fromkeys(between_planes, "constellation.planes above 1")
        for models, keys in _KEYS_OF_MODELS.items():
            if self.model not in models:
                named = " or ".join(f'"{model}"' for model in models)
                idle |= dict.fromkeys(keys, f"constellation.model = {named}")
        return idle


class Constellation(Orbits):
    model: Literal["lanes", "walker", "file"]
    position_error_m: Annotated[float, Field(ge=0, le=100_000)]
    known_position: Literal["expected", "actual"]
    lane_gap_km: Annotated[float, Field(ge=0, le=5_000)]
    lane_stagger: Annotated[float, Field(ge=0, le=1)]

    def idle_keys(self) -> dict[str, str]:
        exact = () if self.position_error_m else ("known_position",)
        return super().idle_keys() | dict.fromkeys(exact, "constellation.position_error_m above 0")


class Site(Settings):
    latitude_deg: Annotated[float, Field(ge=-90, le=90)]
    longitude_deg: Annotated[float, Field(ge=-180, le=360)]
    time: str
    window_hours: Annotated[float, Field(ge=0, le=8_784)]
    min_elevation_deg: Annotated[float, Field(ge=0, lt=90)]
    candidates: Annotated[int, Field(ge=1, le=64)]

    @field_validator("time", mode="before")
    @classmethod
    def _as_utc_text(cls, value: Any) -> str:
        """TOML reads a time without quotes as a date or a datetime."""
        text = value.isoformat() if isinstance(value, date) else value
        try:
            return text if text == "epoch" else utc(text).isoformat()
        except TypeError, ValueError, OverflowError:
            raise ValueError(
                f"should be 'epoch' or a time such as 2026-03-01T12:00:00Z, not {value!r}"
            ) from None


def utc(text: str) -> datetime:
    """An ISO 8601 time, which is UTC unless it says otherwise."""
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


class Channel(Settings):
    bandwidth_mhz: Positive
    reference_snr_db: Annotated[float, Field(ge=0, le=300)]
    path_loss_exponent: Annotated[float, Field(ge=1, le=6)]
    los_l1: Annotated[float, Field(ge=0, le=90)]
    los_l2: Annotated[float, Field(ge=0, le=3)]
    nlos_attenuation: Annotated[float, Field(ge=0, le=1)]
    rician_k_db: Annotated[float, Field(ge=-100, le=100)]

    def idle_keys(self) -> dict[str, str]:
        always_in_sight = () if self.los_l1 else ("los_l2", "nlos_attenuation")
        return dict.fromkeys(always_in_sight, "channel.los_l1 above 0")


class Access(Settings):
    preambles: Annotated[int, Field(ge=1, le=1_024)]
    choose_preamble: bool
    signalling_ms: Duration
    data_ms: Duration
    frame_slots: Annotated[int, Field(ge=1, le=4_096)]

    @property
    def slot_ms(self) -> float:
        return self.signalling_ms + self.data_ms


class Reward(Settings):
    rho: Annotated[float, Field(ge=0, le=1e6)]
    success_worth: Positive
    reference_mbps: Positive
    mean: Annotated[float, Field(ge=-1e6, le=1e6)]
    scale: Positive

    @property
    def per_mbps(self) -> float:
        return self.success_worth / self.reference_mbps / self.scale

    def of(self, rate_mbps: Array, collided: Array | bool) -> Array:
        """Eq. 21: g(R - rho c), where g(Y) = (Y - mean) / scale."""
        reward = rate_mbps * self.per_mbps
        reward -= collided * np.float32(self.rho / self.scale)
        reward -= self.mean / self.scale
        return reward
