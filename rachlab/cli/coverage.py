"""What `rachlab deployment` measures and draws."""

from pathlib import Path
from typing import cast

import numpy as np

from rachlab.figures.deployment import deployment
from rachlab.scenarios.base import Scenario
from rachlab.scenarios.trxp.schema import MAX_LINKS_WITHOUT_REACH, TrxpScenario
from rachlab.scenarios.trxp.survey import survey

SAMPLE = 20_000


def draw_coverage(scenario: Scenario, stem: Path) -> None:
    _draw_ground(cast(TrxpScenario, scenario), stem)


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
