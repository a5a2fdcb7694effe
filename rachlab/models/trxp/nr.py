"""The table [nr], and the occasions that the C++ works out from it."""

import subprocess
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from rachlab.bindings import native_path
from rachlab.idle import idle
from rachlab.models.trxp.attributes import options
from rachlab.models.trxp.sections import Access, Beams, Capture, Count
from rachlab_agents.interface import Array
from rachlab_agents.settings import Settings

SLOT_MS = 0.125
#: Everything repeats after 160 ms.
PATTERN_SLOTS = 1_280
#: What `episode.occasions` counts on NR, so that no PRACH configuration changes the traffic.
HALF_FRAME_MS = 5.0
MAX_PROCESSING_MS = 100

#: As TS 38.331 has them.
_ALLOWED: dict[str, list[float]] = {
    "ssb_per_occasion": [0.125, 0.25, 0.5, 1, 2, 4, 8, 16],
    "msg1_fdm": [1, 2, 4, 8],
    "ssb_period_ms": [0, 5, 10, 20, 40, 80, 160],
}
_ARRAY = ("array_rows", "array_columns", "elevation_beams", "elevation_step_deg")
_BLOCKER = ("blocker_speed_mps", "blocker_width_m", "blocker_height_m", "blocker_loss_db")

#: The keys of [access] that NR has no use for, each with what stands in for it.
REPLACED = {
    "occasion_period_ms": "nr.prach_configuration_index places the occasions",
    "slot_ms": f"a slot lasts {SLOT_MS} ms",
    "preamble_ms": "a preamble lies within its slot",
    "rar_window_slots": "set nr.rar_window_slots",
    "grants_per_occasion": "set nr.users_per_slot",
    "msg4_per_slot": "set nr.users_per_slot",
    "collisions": "they are always unseen",
    "capture_db": "set nr.capture_db",
    **dict.fromkeys(
        ("harq_error", "harq_max", "msg3_harq_rtt_ms", "msg4_harq_rtt_ms"),
        "only a collision loses a message",
    ),
}


class Nr(Settings):
    """The defaults are those of dense-nr, so that any deployment can be given the table."""

    prach_configuration_index: Annotated[int, Field(ge=0, le=255)] = 52
    tdd_pattern: Annotated[str, Field(pattern="^[DSU]+$", max_length=160)] = "DDDDDDDSUU"
    rar_window_slots: Count = 80
    beams: Beams = 16
    ssb_per_occasion: float = 1.0
    msg1_fdm: int = 1
    beams_offered: Beams = 3
    beams_per_slot: Beams = 1
    users_per_slot: Count = 16
    max_grant_slots: Count = 38
    capture_db: Capture = 3.0
    #: 0 for measurements that are always fresh.
    ssb_period_ms: float = 0.0

    antenna: Literal["simple", "array"] = "simple"
    sector_width_deg: Annotated[float, Field(ge=10, le=180)] = 120.0
    array_rows: Annotated[int, Field(ge=1, le=32)] = 4
    array_columns: Annotated[int, Field(ge=1, le=32)] = 4
    elevation_beams: Annotated[int, Field(ge=1, le=8)] = 1
    elevation_step_deg: Annotated[float, Field(gt=0, le=90)] = 15.0

    blockers_per_m2: Annotated[float, Field(ge=0, le=10)] = 0.0
    blocker_speed_mps: Annotated[float, Field(gt=0, le=100)] = 1.0
    blocker_width_m: Annotated[float, Field(ge=0.01, le=100)] = 0.5
    blocker_height_m: Annotated[float, Field(gt=0, le=100)] = 1.8
    blocker_loss_db: Annotated[float, Field(gt=0, le=100)] = 20.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, allowed in _ALLOWED.items():
            if (value := getattr(self, key)) not in allowed:
                raise ValueError(f"{key}: should be one of {allowed}, not {value:g}")
        if (self.elevation_beams - 1) * self.elevation_step_deg > 90:
            raise ValueError("elevation_step_deg: the lowest of elevation_beams points past 90")
        return self

    @property
    def ssbs_sharing(self) -> int:
        """How many split the preambles of one occasion."""
        return max(int(self.ssb_per_occasion), 1)

    def idle_keys(self) -> dict[str, str]:
        return {
            **idle(self.elevation_beams == 1, _ARRAY[-1:], "nr.elevation_beams above 1"),
            **idle(self.antenna != "array", _ARRAY, 'nr.antenna = "array"'),
            **idle(not self.blockers_per_m2, _BLOCKER, "nr.blockers_per_m2 above 0"),
        }


def link_values(nr: Nr, paths: str) -> dict[str, dict[str, Any]]:
    """The attributes that give beams to a link model, by their C++ class."""
    antenna = f"ns3::{nr.antenna.title()}BeamAntenna"
    return {
        "BeamLinkModel": {
            "paths": f"ns3::{paths}",
            "antenna": antenna,
            "ssb_period_ms": nr.ssb_period_ms,
        },
        "BeamAntenna": {"sector_width_deg": nr.sector_width_deg},
        "ArrayBeamAntenna": nr.model_dump(include=set(_ARRAY)),
        "Blockers": nr.model_dump(include={"blockers_per_m2", *_BLOCKER}),
    }


def procedure_values(nr: Nr, access: Access) -> dict[str, dict[str, Any]]:
    """The attributes of NR's procedure, by their C++ class."""
    elsewhere = {"preambles", "delay_budget_ms", *REPLACED}
    prach = {"prach_configuration_index", "tdd_pattern", "ssb_per_occasion", "msg1_fdm"}
    return {
        "NrPrachConfiguration": nr.model_dump(include=prach) | {"preambles": access.preambles},
        "BeamScheduler": nr.model_dump(
            include={"beams_per_slot", "users_per_slot", "max_grant_slots"}
        ),
        "RachParameters": access.model_dump(exclude=elsewhere)
        | nr.model_dump(include={"rar_window_slots", "capture_db"})
        | {"slot_ms": SLOT_MS, "preamble_ms": SLOT_MS, "collisions": "unseen"}
        | {"reselect_beam": True, "delay_from": "waking"},
    }


class Occasions(NamedTuple):
    """The occasions of 160 ms. The last four arrays have an item for each that has SSBs."""

    per_slot: int
    prach_slots: Array  # those that are valid, whether they have SSBs or not
    association_end: Array  # the slot after its association period
    slot: Array
    place: Array  # in its slot: by frequency, and then by time
    first_ssb: Array

    @property
    def association_slots(self) -> int:
        """The length of the first association period."""
        return int(self.association_end[0])


def occasions(nr: Nr, access: Access, beams: int) -> Occasions:
    """Those of a TRxP with so many beams. Raises ValueError("key: cause") if access cannot work."""
    for key in ("preamble_processing_ms", "rar_processing_ms", "msg3_processing_ms"):
        if getattr(access, key) > MAX_PROCESSING_MS:
            raise ValueError(f"access.{key}: with [nr], the limit is {MAX_PROCESSING_MS}")
    return _ask(f"--beams={beams}", *options(procedure_values(nr, access)))


@lru_cache(maxsize=256)
def _ask(*arguments: str) -> Occasions:
    command = [str(native_path("nr-occasions")), *arguments]
    answer = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    head, _, rest = answer.partition("\n")
    if head.startswith("fault "):
        raise ValueError(head.removeprefix("fault "))
    per_slot, *slots = map(int, head.split())
    return Occasions(per_slot, np.array(slots), *np.array(rest.split(), int).reshape(-1, 4).T)
