"""PPO beside the DQN, and the pretrained policies on deployments that they never saw."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import cast

import numpy as np

from rachlab.figures import Picture, marks
from rachlab.figures.style import BLACK, drawing, legend_above, looks
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.report.comparison import interval_note
from rachlab.report.table import Cell, Number, Table
from rachlab.reproduce.machinery.findings import (
    Findings,
    Groups,
    results_table,
    under,
)
from rachlab.reproduce.machinery.verdicts import Claim, target
from rachlab.reproduce.trxp.beyond import delay_above, delay_and_success
from rachlab.reproduce.trxp.general_exhibits import TEST_DRAWS
from rachlab.reproduce.trxp.nr import best_rule
from rachlab.sweep.statistics import Estimate, Sample, mean
from rachlab.sweep.study import Group

#: Each rival by its name, as a function of the groups of one deployment.
Rivals = dict[str, Callable[[Groups], Group]]


def ppo(groups: Groups, stem: Path) -> Findings:
    points = {name: under(groups, name) for name in ("dense", "dense-nr")}
    with drawing(stem, 2.6, wide=True) as figure:
        for axes, (name, point) in zip(figure.subplots(1, 2), points.items(), strict=True):
            marks.training(axes, list(point.values()), "mean_delay_ms")
            axes.set(title=name, ylabel="Mean delay, ms")
        legend_above(figure, 5)
    tables = [
        results_table(f"{stem.name}-{x}", f"On {x}", list(points[x].values())) for x in points
    ]
    targets = [
        target(
            f"{name}: ppo's mean delay above dqn's", delay_above(point["ppo"], point["dqn"]), most=3
        )
        for name, point in points.items()
    ]
    caption = "Mean delay during training. Dashed lines are rules."
    return Findings([Picture(stem, caption, wide=True)], tables, targets=targets)


def plain(groups: Groups, stem: Path) -> Findings:
    findings, above = _against(groups, stem, {x: itemgetter(x) for x in ("random", "experience")})
    targets = []
    for name, shares in above.items():
        count = Number(Estimate(sum(x.estimate.value < 0 for x in shares), np.nan), 0)
        surely = sum(x.estimate.high < 0 for x in shares)
        claim = target(
            f"Unseen deployments on which pretrained is below {name}", count, len(shares)
        )
        targets.append(claim._replace(why=f"on {surely} of them the whole interval is"))
    return replace(findings, targets=targets)


def load(groups: Groups, stem: Path) -> Findings:
    findings, above = _against(groups, stem, {x: itemgetter(x) for x in ("dqn", "load-softmax")})
    worst = _at_worst("With load broadcast, pretrained above a DQN trained there", above["dqn"], 4)
    return replace(findings, targets=[worst])


def nr(groups: Groups, stem: Path) -> Findings:
    findings, above = _against(groups, stem, {"the best rule": best_rule})
    worst = _at_worst("On NR, pretrained above the best rule", above["the best rule"], 5)
    return replace(findings, targets=[worst])


def _at_worst(statement: str, shares: Sequence[Number], most: float) -> Claim:
    worst = shares[int(np.argmax([x.estimate.value for x in shares]))]  # NaN, if any is
    return target(f"{statement}, on the worst of {len(shares)} deployments", worst, most=most)


def _describe(scenario: TrxpSettings) -> str:
    users, nr = scenario.users, scenario.nr
    words = [f"{len(scenario.trxps)} TRxPs", f"{users.count:,} users"]
    words += [f"{users.hotspot_share:.0%} in a hotspot"] * (users.placement == "hotspot")
    words += [f"window {scenario.access.load_window_ms:.0f} ms"] * bool(
        scenario.access.load_window_ms
    )
    words += [f"index {nr.prach_configuration_index}", f"{nr.beams} beams"] if nr else []
    return ", ".join(words)


def _against(
    groups: Groups, stem: Path, rivals: Rivals
) -> tuple[Findings, dict[str, list[Number]]]:
    """Also gives how far the policy's delay is above each rival's, on each deployment."""
    points = [under(groups, str(draw)) for draw in TEST_DRAWS]
    scenarios = [cast(TrxpSettings, point["pretrained"].scenario) for point in points]
    above = {
        name: [delay_above(point["pretrained"], rival(point)) for point in points]
        for name, rival in rivals.items()
    }
    with drawing(stem, 2.7) as figure:
        axes = figure.subplots()
        for name, shares in above.items():
            sizes, estimates = [len(x.trxps) for x in scenarios], [x.estimate for x in shares]
            marks.points(
                axes, sizes, estimates, label=f"against {name}", ls="", **looks(above)[name]
            )
        axes.axhline(0, color=BLACK, linewidth=0.8)
        axes.set(xlabel="TRxPs of the deployment", ylabel="pretrained's delay above the rival's, %")
        marks.log_scale(axes, "x")
        legend_above(figure)
    rows: list[list[Cell]] = [
        [str(draw), _describe(scenario), *map(delay_and_success, point.values()), *shares]
        for draw, scenario, point, *shares in zip(
            TEST_DRAWS, scenarios, points, *above.values(), strict=True
        )
    ]
    averages = (mean(Sample.of([x.estimate.value for x in shares])) for shares in above.values())
    blank = [""] * len(points[0])
    rows.append(
        ["Mean", "The interval is over deployments", *blank, *(Number(x, 1, "%") for x in averages)]
    )
    labels = [group.label for group in points[0].values()]
    columns = ["Test draw", "Deployment", *labels, *(f"pretrained above {name}" for name in above)]
    notes = [
        interval_note(list(points[0].values())),
        "It has no value where pretrained serves fewer.",
    ]
    table = Table(stem.name, "Mean delay, ms (success)", columns, rows, notes)
    caption = "Each point is one deployment. Below the line, the pretrained policy is the quicker."
    return Findings([Picture(stem, caption)], [table]), above
