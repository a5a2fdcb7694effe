"""The eRACH paper's ablations: its state, position errors, terminal spacing and rho."""

from pathlib import Path

import numpy as np

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above, looks, shades
from rachlab.models.leo.figures import action_shares
from rachlab.report.comparison import interval_note
from rachlab.report.table import Cell, Number, Table, percent
from rachlab.reproduce.erach.exhibits import RHOS, STATE
from rachlab.reproduce.erach.schemes import row_claims
from rachlab.reproduce.erach.training import (
    CUMULATIVE_REWARD,
    THROUGHPUT,
    episodes_to_converge,
    leo,
)
from rachlab.reproduce.machinery.findings import (
    Findings,
    Groups,
    above,
    below,
    difference,
    points,
    results_table,
)
from rachlab.reproduce.machinery.verdicts import TOLERANCE, Claim, lead_claim, range_claim
from rachlab.sweep.statistics import Estimate, Sample, mean, ratio
from rachlab.sweep.study import Group

TABLE_IV = {"0": "0; about 200", "100": "0; under 300", "10000": "-45; under 2,000"}
TABLE_V = {"0": (66.391, 0.6713), "2": (54.285, 0.4020)}
_MARGIN = 100 * TOLERANCE


def _variant_curves(groups: Groups, stem: Path, metric: str, scale: float, label: str) -> None:
    with drawing(stem, 2.9) as figure:
        axes = figure.subplots()
        for group, style in zip(groups.values(), shades(len(groups)), strict=True):
            marks.curve(axes, group.curves(metric) * scale, style | {"label": group.label})
        axes.set(xlabel="Training episode", ylabel=label)
        legend_above(figure)


def _reward_lead(group: Group, other: Group) -> Cell:
    """In a terminal's cumulative reward over an evaluation episode."""
    lead = difference("mean_reward", group, other).scaled(leo(group).episode.slots)
    return "" if group is other else Number(lead, 1)


def _similar(statement: str, group: Group, other: Group) -> Claim:
    gap = above("throughput_mbps", group, other)
    statement = f"{statement} (throughput within {TOLERANCE:.0%})"
    return range_claim(statement, "yes", gap, -_MARGIN, _MARGIN)


def _costs(statement: str, group: Group, other: Group) -> Claim:
    return lead_claim(f"{statement} (throughput lost)", below("throughput_mbps", group, other))


def _links_alike(group: Group) -> str:
    """Words for a channel that gives no terminal a better satellite, if the runs show one."""
    table = group.runs[0].requests(["terminal", "action", "rate_mbps"])
    rates = table[table["rate_mbps"] > 0].groupby(["terminal", "action"])["rate_mbps"].mean()
    spread = (rates.max() - rates.min()) / rates.mean()
    words = f"the mean rate of a success differs by only {spread:.0%} between links"
    return words if spread < TOLERANCE else ""


def fig4(groups: Groups, stem: Path) -> Findings:
    full = groups["full"]
    _variant_curves(groups, stem, "mean_reward", leo(full).episode.slots, CUMULATIVE_REWARD)
    claims = [_costs(f"The state needs the {STATE[part]}", groups[part], full) for part in STATE]
    more = {"Reward lost": [_reward_lead(full, group) for group in groups.values()]}
    table = results_table(stem.name, "After training", [*groups.values()], more, heading="State")
    return Findings([Picture(stem, "Reward in training, with 95% bands.")], [table], claims)


def fig5(groups: Groups, stem: Path) -> Findings:
    places, look = range(len(groups)), looks(["erach-paper"])["erach-paper"]
    with drawing(stem, 3.2) as figure:
        rate, episodes = figure.subplots(2, sharex=True)
        marks.points(rate, places, [x.estimate("throughput_mbps") for x in groups.values()], **look)
        converged = [mean(episodes_to_converge(group)) for group in groups.values()]
        marks.points(episodes, places, converged, **look)
        rate.set(ylabel=THROUGHPUT, ylim=(0, 1.1 * rate.get_ylim()[1]))
        episodes.set(ylabel="Episodes to converge", xlabel="Variance of the position error, m²")
        episodes.set_xticks(places, [key.replace("e+", "e") for key in groups])
        episodes.set_ylim(bottom=0)
    return Findings([Picture(stem, "Results under position errors, with 95% intervals.")])


def table4(groups: Groups, stem: Path) -> Findings:
    exact, small, large, huge = groups.values()
    rows: list[list[Cell]] = [
        [
            group.label,
            _reward_lead(group, exact),
            Number(mean(episodes_to_converge(group)), 0),
            Number(group.estimate("throughput_mbps"), 2),
            TABLE_IV.get(key, "diverges"),
        ]
        for key, group in groups.items()
    ]
    columns = ["Variance", "Normalised reward", "Episodes to converge", THROUGHPUT, "Paper"]
    notes = [interval_note(list(groups.values()))]
    slow = episodes_to_converge(large)
    usual = Sample.of(episodes_to_converge(exact).replicates[: len(large.runs)])
    claims = [
        _similar(f"A variance of {small.label} does no harm", small, exact),
        _costs(f"A variance of {large.label} costs reward", large, exact),
        lead_claim(
            "It also slows convergence (more episodes)", percent(ratio(slow - usual, usual))
        ),
        range_claim(
            f"Far beyond that, training diverges (throughput falls by over {TOLERANCE:.0%})",
            "yes",
            below("throughput_mbps", huge, exact),
            least=_MARGIN,
        ),
    ]
    table = Table(stem.name, "After training", columns, rows, notes)
    return Findings(tables=[table], claims=claims)


def fig9(groups: Groups, stem: Path) -> Findings:
    _variant_curves(groups, stem, "throughput_mbps", 1, THROUGHPUT)
    claim = _similar("Expected positions do as well as actual ones", *groups.values())
    caption = "Throughput in training, with 95% bands."
    expected, actual = (group.curves("throughput_mbps").mean(axis=0) for group in groups.values())
    if np.allclose(expected, actual, rtol=0.005):
        caption += " One curve hides the other, since they are within 0.5% throughout."
    return Findings([Picture(stem, caption)], claims=[claim])


def _most_backoff(group: Group) -> Estimate:
    """The share of slots that is given to it by the terminal that backs off most."""
    tables = (run.requests(["terminal", "action"]) for run in group.runs)
    return mean(Sample.of([(x["action"] == 0).groupby(x["terminal"]).mean().max() for x in tables]))


def fig10(groups: Groups, stem: Path) -> Findings:
    sparse, dense = groups.values()
    never = percent(sparse.estimate("backoff_share"))
    more = points(difference("backoff_share", dense, sparse))
    claims = [
        range_claim("Sparse terminals never back off (at most 5% of slots)", "0%", never, most=5),
        range_claim(
            "A dense terminal backs off in up to this share of slots (20 to 40%)",
            "about 30%",
            percent(_most_backoff(dense)),
            20,
            40,
        ),
        lead_claim("Dense terminals back off more", more).because(_links_alike(sparse)),
        _similar("Both do equally well", sparse, dense),
    ]
    return Findings([action_shares([sparse, dense], stem)], claims=claims)


def fig11(groups: Groups, stem: Path) -> Findings:
    lead = points(difference("backoff_share", groups["2"], groups["0"]))
    claim = lead_claim("Terminals back off more at rho = 2 than at 0", lead)
    return Findings([action_shares(list(groups.values()), stem)], claims=[claim])


def table5(groups: Groups, stem: Path) -> Findings:
    claims = [
        claim.not_counted("the worth of a success was worked out from this table")
        for rho, group in groups.items()
        for claim in row_claims(f"eRACH at {group.label}", group, TABLE_V[rho])
    ]
    paper = {"Paper": [", ".join(map(str, TABLE_V[rho])) for rho in groups]}
    table = results_table(
        stem.name, "After training", [*groups.values()], paper, heading="Aversion"
    )
    return Findings(tables=[table], claims=claims)


def fig12(groups: Groups, stem: Path) -> Findings:
    with drawing(stem, 3.2) as figure:
        panels = figure.subplots(2, sharex=True)
        for axes, metric in zip(panels, groups["0"].scenario.headline, strict=False):
            estimates = [group.estimate(metric.key) for group in groups.values()]
            marks.points(axes, RHOS, estimates, **looks(["erach-paper"])["erach-paper"])
            axes.set_ylabel(metric.label)
        panels[1].set(xlabel="Collision aversion, rho", xticks=RHOS)
    claims = [
        lead_claim(f"From rho = 0 to 2, {what} falls", below(metric, groups["2"], groups["0"]))
        for metric, what in (
            ("collision_rate", "the collision rate"),
            ("throughput_mbps", "throughput"),
        )
    ]
    return Findings([Picture(stem, "Results after training, with 95% intervals.")], claims=claims)
