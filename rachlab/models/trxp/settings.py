"""A whole TRxP scenario: its tables, and the checks that span them."""

import math
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from rachlab.idle import idle, idle_keys
from rachlab.models.trxp import sections
from rachlab.models.trxp.classes import OWN_ACCESS, REST, UserClass, check_classes, class_sizes
from rachlab.models.trxp.layout import LAID_OUT, SiteLayout
from rachlab.models.trxp.nr import HALF_FRAME_MS, PATTERN_SLOTS, REPLACED, SLOT_MS, Nr, occasions
from rachlab.validation import Layer, validate
from rachlab_agents.settings import InputError, Settings

MAX_REQUESTS = 20_000_000
MAX_OPTIONS_OF_ALL_USERS = 64_000_000
MAX_PREAMBLES = 20_000_000
#: Only the Akdeniz channel has a reach, past which links are never looked at.
MAX_LINKS_WITHOUT_REACH = 10_000_000
#: TR 38.901 states one height of mast for each model. Each is (that, the least, the most) here.
MAST_HEIGHTS_M = {"3gpp-umi": (10, 3, 20), "3gpp-uma": (25, 20, 35)}
#: What was settled when a map was traced, or needs the directions of its rays.
IN_A_MAP = (
    "users.height_m",
    *(f"nr.{key}" for key in ("antenna", "sector_width_deg", "ssb_period_ms", "blockers_per_m2")),
)


class TrxpSettings(Settings):
    episode: sections.Episode
    area: sections.Area
    users: sections.Users
    trxps: Annotated[list[sections.Trxp], Field(min_length=1, max_length=sections.MAX_TRXPS)]
    channel: sections.Channel
    traffic: sections.Traffic
    access: sections.Access
    reward: sections.Reward
    nr: Nr | None = None
    cells: sections.Cells | None = None
    layout: SiteLayout | None = None
    classes: dict[str, UserClass] = Field(default={})

    @property
    def class_names(self) -> list[str]:
        """By their codes."""
        return [REST, *self.classes]

    def of_class(self, name: str) -> Self:
        """The scenario as the users of one class have it."""
        changes = self.classes[name].changes if name in self.classes else {}
        tables = {}
        for key, own in changes.items():
            table = getattr(self, key)
            layers = [Layer("", table.model_dump()), Layer(f"classes.{name}", own)]
            try:
                tables[key] = validate(type(table), layers, f"{key}.")
            except InputError as error:
                raise ValueError(str(error).replace(": ", ".", 1)) from None
        return self.model_copy(update=tables | {"classes": {}})

    @property
    def trace_files(self) -> tuple[Path | None, Path | None]:
        """Of the arrivals, and of the movement."""
        arrivals, movement = self.traffic.file, self.users.movement
        return Path(arrivals) if arrivals else None, Path(movement) if movement else None

    @property
    def duration_ms(self) -> float:
        """How long users go on waking. ns-3 counts in whole nanoseconds."""
        period_ms = HALF_FRAME_MS if self.nr else round(self.access.occasion_period_ms, 6)
        return self.episode.occasions * period_ms

    @property
    def map_file(self) -> Path | None:
        return Path(self.channel.map) if self.channel.map and self.channel.model == "map" else None

    @property
    def beams(self) -> list[int]:
        """Of each TRxP."""
        return [site.beams or (self.nr.beams if self.nr else 1) for site in self.trxps]

    @property
    def beams_offered(self) -> int:
        return min(self.nr.beams_offered, max(self.beams)) if self.nr else 1

    def opportunities(self, until_ms: float) -> float:
        """The preambles that all TRxPs offer in an episode whose last request ends then."""
        on = Counter(n for n, x in zip(self.beams, self.trxps, strict=True) if x.state != "off")
        if not self.nr:
            count = max(self.episode.occasions, until_ms // self.access.occasion_period_ms)
            return count * on.total() * self.access.preambles
        shared = self.nr.ssbs_sharing
        ssbs = sum(
            trxps
            * (beams - occasions(self.nr, self.access, beams).first_ssb).clip(max=shared).sum()
            for beams, trxps in on.items()
        )
        patterns = max(self.duration_ms, until_ms) / (PATTERN_SLOTS * SLOT_MS)
        return patterns * ssbs * (self.access.preambles // shared)

    @property
    def drawn_requests(self) -> int:
        """In an episode, unless they are recorded. It may end in the middle of a burst."""
        users = self.layout.users if self.layout else self.users.count
        return sum(
            size * math.ceil(self.duration_ms / self.of_class(name).traffic.period_ms)
            for name, size in class_sizes(self.classes, users).items()
        )

    def idle_keys(self) -> dict[str, str]:
        ideal = self.channel.model == "ideal"
        still = not (any(self.users.speed_mps) or self.users.movement)
        # Where collisions are unseen, the timer ends a loss.
        unseen = self.nr is not None or self.access.collisions == "unseen"
        lossless = not (self.access.harq_error or self.access.msg4_per_slot or unseen)
        replaced = {
            f"access.{key}": f"a scenario without [nr]; with it, {instead}"
            for key, instead in REPLACED.items()
        }
        return {
            **idle(ideal, ["users.height_m"], 'channel.model other than "ideal"'),
            **idle(lossless, ["access.contention_timer_ms"], "access.harq_error above 0"),
            **idle(still, ["channel.redraw_distance_m"], "users.speed_mps above 0"),
            **(replaced | self._idle_for_these_sites() if self.nr else {}),
            **idle(not self.nr, ["reward.sole_grant_ms"], "a table [nr]"),
            **idle(bool(self.map_file), IN_A_MAP, 'channel.model other than "map"'),
            **(self._idle_under(self.cells) if self.cells else {}),
            **idle(self.layout is not None, LAID_OUT, "layout to be left out"),
            **{
                f"classes.{name}.{key}": switch
                for name in self.classes
                for key, switch in idle_keys(self.of_class(name)).items()
                if key.startswith("traffic.") or key.removeprefix("access.") in OWN_ACCESS
                if not switch.startswith("cells.")  # its own value holds, whatever they broadcast
            },
        }

    def live_keys(self) -> list[str]:
        keys = ["access.barring_time_ms", "access.barring_target_load"]
        hotspot = ["users.hotspot_sigma_m"] if self.layout and self.layout.hotspot_users else []
        live = hotspot + (keys if self.cells and self.cells.barring_factors else [])
        if self.classes:
            ordinary = idle_keys(self.of_class(REST)).keys()
            live += ordinary - idle_keys(*map(self.of_class, self.classes)).keys()
        return live

    def _idle_under(self, cells: sections.Cells) -> dict[str, str]:
        return {
            **idle(
                bool(cells.barring_factors), ["access.barring_factor"], "cells.barring_factors = []"
            ),
            **idle(bool(cells.backoffs_ms), ["access.backoff_ms"], "cells.backoffs_ms = []"),
            **idle(
                bool(self.access.backoff_choices_ms),
                ["cells.backoffs_ms"],
                "access.backoff_choices_ms = []",
            ),
            **idle(
                len(self.trxps) == 1 and not self.layout,
                ["cells.offsets_db"],
                "trxps with more than one",
            ),
        }

    def _idle_for_these_sites(self) -> dict[str, str]:
        all_round = all(site.azimuth_deg is None for site in self.trxps)
        own_beams = all(site.beams for site in self.trxps)
        return {
            **idle(all_round, ["nr.sector_width_deg"], "trxps with an azimuth_deg"),
            **idle(own_beams, ["nr.beams"], "trxps with no beams of their own"),
        }

    def check_masts(self) -> None:
        """Not part of validation, so that a stored scenario with such masts still opens."""
        if self.channel.model not in MAST_HEIGHTS_M:
            return
        stated, least, most = MAST_HEIGHTS_M[self.channel.model]
        for number, site in enumerate(self.trxps):
            height = site.position_m[2]
            if site.state != "off" and not least <= height <= most:
                fits = [
                    name for name, (_, low, high) in MAST_HEIGHTS_M.items() if low <= height <= high
                ]
                raise InputError(
                    f"channel.model: TR 38.901 made '{self.channel.model}' for masts of {stated} "
                    f"m, and it is allowed from {least} to {most} m, but TRxP {number} stands "
                    f"at {height:g} m; change its position_m, or use '{[*fits, 'akdeniz'][0]}'"
                )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_classes(self.classes)
        if self.layout and any(self.trace_files):
            raise ValueError("layout: draws its own users, so it cannot go with recorded ones")
        if self.drawn_requests > MAX_REQUESTS and not self.traffic.file:
            raise ValueError(
                f"users.count: with episode.occasions and traffic.period_ms this makes "
                f"{self.drawn_requests:,} requests an episode; the limit is {MAX_REQUESTS:,}"
            )
        links = self.users.count * len(self.trxps)
        if self.channel.model != "akdeniz" and links > MAX_LINKS_WITHOUT_REACH:
            raise ValueError(
                f"channel.model: '{self.channel.model}' measures all {links:,} links of users and "
                f"TRxPs; the limit is {MAX_LINKS_WITHOUT_REACH:,}"
            )
        if self.channel.model == "ideal" and len(self.trxps) > self.channel.max_candidates:
            raise ValueError(
                f"channel.model: on 'ideal' all {len(self.trxps)} TRxPs are in sight, which is "
                "more than channel.max_candidates"
            )
        if self.map_file and self.layout:
            raise ValueError("layout: a radio map holds only for the sites that it was made for")
        x, y = self.users.hotspot_centre_m
        inside = 0 <= x <= self.area.width_m and 0 <= y <= self.area.height_m
        if self.users.placement == "hotspot" and not inside:
            raise ValueError(f"users.hotspot_centre_m: {[x, y]} lies outside the area")
        if self.channel.model.startswith("3gpp") and not 1.5 <= self.users.height_m <= 22.5:
            raise ValueError("users.height_m: TR 38.901's models hold from 1.5 to 22.5")
        return self

    @model_validator(mode="after")
    def _check_cells(self) -> Self:
        if not self.cells:
            return self
        if self.access.barring == "dynamic":
            raise ValueError(
                "access.barring: with [cells] their agent sets the factor; the agent "
                "dynamic-barring follows this rule"
            )
        if self.cells.period_ms < (least := self.duration_ms / self.episode.occasions):
            raise ValueError(f"cells.period_ms: should be at least {least:g}, to hold an occasion")
        return self

    @model_validator(mode="after")
    def _check_nr(self) -> Self:
        if not self.nr:
            for (number, site), key in product(enumerate(self.trxps), sections.BEAM_KEYS):
                if getattr(site, key) is not None:
                    raise ValueError(f"trxps.{number}.{key}: has no effect without a table [nr]")
            return self
        offered = min(len(self.trxps), self.channel.max_candidates) * self.beams_offered
        if self.users.count * offered > MAX_OPTIONS_OF_ALL_USERS:
            raise ValueError(
                f"nr.beams_offered: {self.users.count:,} users with {offered:,} options each pass "
                f"the limit of {MAX_OPTIONS_OF_ALL_USERS:,} in all"
            )
        for name in self.classes:
            occasions(self.nr, self.of_class(name).access, max(self.beams))
        per_slot = occasions(self.nr, self.access, max(self.beams)).per_slot
        if (preambles := len(self.trxps) * per_slot * self.access.preambles) > MAX_PREAMBLES:
            raise ValueError(
                f"access.preambles: all TRxPs have {preambles:,} in one PRACH slot; the limit is "
                f"{MAX_PREAMBLES:,}"
            )
        return self
