"""What `rachlab deployment` measures and draws."""

from pathlib import Path
from typing import cast

import numpy as np

from rachlab.figures.deployment import deployment
from rachlab.figures.sky import Tracks, sky
from rachlab.scenarios.base import Scenario
from rachlab.scenarios.leo.geometry import Lanes
from rachlab.scenarios.leo.schema import LeoScenario
from rachlab.scenarios.leo.sky import Sky, elevation_deg
from rachlab.scenarios.trxp.schema import MAX_LINKS_WITHOUT_REACH, TrxpScenario
from rachlab.scenarios.trxp.survey import survey

SAMPLE = 20_000
SKY_MOMENTS = 130


def draw_coverage(scenario: Scenario, stem: Path) -> None:
    if isinstance(scenario, LeoScenario):
        _draw_sky(scenario, stem)
    else:
        _draw_ground(cast(TrxpScenario, scenario), stem)


def _draw_sky(scenario: LeoScenario, stem: Path) -> None:
    seconds = np.linspace(0, scenario.episode_seconds, SKY_MOMENTS, endpoint=False)
    if scenario.constellation.model == "lanes":
        passes = Lanes(scenario.constellation).passes(seconds, np.random.default_rng(0))
        position_m, offered = passes.position_m.swapaxes(0, 1), passes.visible.T
        names = [f"plane {number + 1}" for number in range(len(offered))]
        lowest, title = 0.0, "The nearest of each plane"
    else:
        above = Sky(scenario)
        seen, position_m = above.ever_in_view(seconds)
        offered = (above.highest(seconds)[0] == seen[:, None, None]).any(axis=2)
        names = [above.satellites[index].name for index in seen]
        lowest = scenario.site.min_elevation_deg
        title = f"{len(above.satellites):,} satellites, from {above.start:%Y-%m-%d %H:%M} UTC"
    elevation = elevation_deg(position_m)
    elevation[elevation < lowest] = np.nan
    azimuth = np.arctan2(position_m[..., 0], position_m[..., 1])
    sky(Tracks(seconds, azimuth, elevation, offered, names), title, stem)
    in_view = np.isfinite(elevation).sum(axis=0)
    count = " to ".join(map(str, sorted({in_view.min(), in_view.max()})))
    print(f"{title}: {count} are in view through one episode.")


def _draw_ground(scenario: TrxpScenario, stem: Path) -> None:
    sample = min(SAMPLE, MAX_LINKS_WITHOUT_REACH // len(scenario.trxps))
    users = survey(scenario, sample)
    deployment(scenario, users, survey(scenario, sample, everywhere=True), stem)
    shares = np.bincount(users["trxp"][users["trxp"] >= 0], minlength=1) / sample
    print(
        f"Of {sample:,} sampled users, {np.mean(users['candidates'] > 0):.1%} reach a TRxP and "
        f"{np.mean(users['candidates'] > 1):.1%} have a choice.\n"
        f"TRxP {shares.argmax()} is the strongest for the most of them: {shares.max():.1%}."
    )
