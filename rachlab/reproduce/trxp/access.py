"""The TRxP paper's comparisons of algorithms: Figs. 6, 7 and 9."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above
from rachlab.models.trxp.figures import delays_of, waiting_curve
from rachlab.models.trxp.model import GEOMETRY_CAVEAT
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.report.table import Cell, Number, Table, percent
from rachlab.reproduce.machinery.findings import Findings, Groups, below, results_table, under
from rachlab.reproduce.machinery.verdicts import (
    UNDECIDABLE,
    Claim,
    harshest,
    lead_claim,
    number_claim,
)
from rachlab.reproduce.trxp.exhibits import MACRO_EXTREMES_DBM
from rachlab.sweep.statistics import Estimate, Sample, mean
from rachlab.sweep.study import Group

PAPER_GAIN = 0.5889
RING_M = 30
_RIVALS = ("rsrp", "random", "tabular-q")


def gains_table(name: str, title: str, groups: Groups) -> Table:
    """Results with the gain over rsrp, which is never shown without the gain over random."""
    gains: dict[str, list[Cell]] = {
        f"Below {reference}": [
            "" if key == reference else percent(group.gain_over(groups[reference]))
            for key, group in groups.items()
        ]
        for reference in ("rsrp", "random")
    }
    return results_table(name, title, list(groups.values()), gains, [GEOMETRY_CAVEAT])


def unless_dropping(measure: Number, ours: Group, rival: Group) -> Number:
    """Delays and preambles are lower for an agent that gives up, so it gets no credit for them."""
    undefined = measure._replace(estimate=Estimate(np.nan, np.nan))
    return undefined if ours.drops_among([rival]) else measure


def _by_ring(group: Group) -> list[Any]:
    """For each seed, sums over the requests made in each ring around the macro cell."""
    x, y, _ = cast(TrxpSettings, group.scenario).trxps[0].position_m
    sums = []
    for run in group.runs:
        table = run.requests(["x_m", "y_m", "delay_ms", "preambles"])
        ring = np.hypot(table["x_m"] - x, table["y_m"] - y) // RING_M
        table = table.assign(completed=table["delay_ms"].notna())
        sums.append(table.groupby(ring).sum())
    return sums


def _by_place(
    axes: Axes, groups: Sequence[Group], measure: Callable[[Any], Any], most: float = np.inf
) -> None:
    for group, style in zip(groups, marks.styles(groups), strict=True):
        seeds = _by_ring(group)
        rings = seeds[0].index
        values = np.array([measure(sums.reindex(rings)) for sums in seeds])
        estimates = [mean(Sample.of(ring)) for ring in values.T]
        marks.points(axes, (rings + 0.5) * RING_M, estimates, (0, most), **style)
    axes.set_xlabel("Distance from the macro cell, m")


def _beats_rivals(groups: Groups, what: str, metric: str) -> Claim:
    """The paper's claim that its DQN is best, held against each of its three rivals."""
    statement = f"The DQN beats rsrp, random and tabular-q on {what}"
    ours = groups["dqn-paper"]
    leads = {x: unless_dropping(below(metric, ours, groups[x]), ours, groups[x]) for x in _RIVALS}
    claim = harshest(lead_claim(statement, lead) for lead in leads.values())
    return claim._replace(ours="; ".join(f"{lead} below {x}" for x, lead in leads.items()))


def fig6(groups: Groups, stem: Path) -> Findings:
    everyone = list(groups.values())
    with drawing(stem, 2.4, wide=True) as figure:
        place, stages = figure.subplots(1, 2, sharey=True)
        _by_place(place, everyone, lambda sums: sums.completed / sums.preambles, most=1)
        marks.training(stages, everyone, "mean_preambles", through=np.reciprocal)
        place.set_ylabel("Success of a preamble")
        legend_above(figure, 4)
    served = min(group.estimate("success_probability").value for group in everyone)
    caption = (
        "Success by place after training (left), and during training (right). Of whole requests, "
        f"{served:.3%} or more succeed under each of these agents."
    )
    claim = _beats_rivals(groups, "success (preambles for each request)", "mean_preambles")
    return Findings([Picture(stem, caption, wide=True)], claims=[claim])


def fig7(all_groups: Groups, stem: Path) -> Findings:
    groups = {key: group for key, group in all_groups.items() if "/" not in key}
    everyone = list(groups.values())
    with drawing(stem, 2.4, wide=True) as figure:
        place, stages = figure.subplots(1, 2)
        _by_place(place, everyone, lambda sums: sums.delay_ms / sums.completed)
        marks.training(stages, everyone, "mean_delay_ms")
        place.set_ylabel("Mean delay, ms")
        legend_above(figure, 4)
    headline = _headline_claim(all_groups)
    gist = (
        f"The TRxP paper's headline, a delay {PAPER_GAIN:.2%} below the strongest signal's, is "
        f"{headline.verdict}. Its recipe gives {headline.ours} here{headline.why and '; '}"
        f"{headline.why}."
    )
    claims = [headline, _beats_rivals(groups, "mean delay", "mean_delay_ms")]
    caption = "Delay by place after training (left), and during training (right)."
    table = gains_table(stem.name, "After training on dense", groups)
    return Findings([Picture(stem, caption, wide=True)], [table], claims, gist=[gist])


def _headline_claim(groups: Groups) -> Claim:
    """Undecidable if a power that the paper leaves open can put the gain on either side."""
    statement = "The DQN's mean delay is below the 3GPP algorithm's (rsrp) by"
    gain = percent(groups["dqn-paper"].gain_over(groups["rsrp"]))
    claim = number_claim(statement, 100 * PAPER_GAIN, gain)
    weakest, strongest = MACRO_EXTREMES_DBM
    ends = (under(groups, f"macro-{power}") for power in (weakest, strongest))
    weak, strong = (end["dqn-paper"].gain_over(end["rsrp"]) for end in ends)
    if not weak.high < PAPER_GAIN < strong.high:
        return claim
    why = (
        f"the gain is {percent(weak)} with the macro cell at {weakest} dBm and {percent(strong)} "
        f"at {strongest} dBm, and the paper gives no powers"
    )
    return claim._replace(verdict=UNDECIDABLE, why=why)


def fig9(groups: Groups, stem: Path) -> Findings:
    everyone = list(groups.values())
    with drawing(stem, 2.7) as figure:
        axes = figure.subplots()
        for group, style in zip(everyone, marks.styles(everyone), strict=True):
            waiting_curve(axes, delays_of(group), style)
        legend_above(figure)
    caption = "Waiting time on dense. Each curve levels off at the share of requests that fail."
    claim = _beats_rivals(groups, "waiting time (95th percentile)", "p95_delay_ms")
    return Findings([Picture(stem, caption)], claims=[claim])
