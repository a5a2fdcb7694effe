"""The eRACH paper's comparison of schemes: Table II, and Figs. 6 and 7."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above, shades
from rachlab.report.table import Number
from rachlab.reproduce.erach.exhibits import JUDGED, READINGS
from rachlab.reproduce.erach.training import (
    CUMULATIVE_REWARD,
    THROUGHPUT,
    episodes_to_converge,
    leo,
    smoothed,
)
from rachlab.reproduce.machinery.findings import (
    Findings,
    Groups,
    above,
    below,
    results_table,
    under,
)
from rachlab.reproduce.machinery.verdicts import (
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    lead_claim,
    number_claim,
    range_claim,
)
from rachlab.sweep.statistics import Sample, mean
from rachlab.sweep.study import Group

#: In the order of the headline metrics: throughput, collision rate, delay and Jain's index.
TABLE_II = {
    "aloha": (12.249, 0.9339, 1441.1, 0.8921),
    "rach": (47.679, 0.1338, 293.1, 0.9917),
    "erach": (62.347, 0.6614, 197.1, 0.9887),
    "erach-coop": (73.716, 0.4000, 151.2, 0.8000),
}
NAMES = {"aloha": "Slotted ALOHA", "rach": "RACH", "erach": "eRACH", "erach-coop": "eRACH-Coop"}


def row_claims(name: str, group: Group, paper: Sequence[float]) -> list[Claim]:
    """A claim for each number of a row, whose columns are the first headline metrics."""
    return [
        number_claim(f"{name}: {x.label}", theirs, Number(group.estimate(x.key), x.decimals))
        for x, theirs in zip(group.scenario.headline, paper, strict=False)
    ]


def _verdicts(group: Group, scheme: str) -> Counter[str]:
    return Counter(claim.verdict for claim in row_claims("", group, TABLE_II[scheme]))


def _score(group: Group, scheme: str) -> str:
    verdicts = _verdicts(group, scheme)
    return f"{verdicts[REPRODUCED]} reproduced, {verdicts[NOT_REPRODUCED]} not"


def _by_reading(groups: Groups, scheme: str) -> str:
    counts = {x: _verdicts(groups[f"{x}/{scheme}"], scheme)[REPRODUCED] for x in READINGS}
    if not any(counts.values()):
        return "none under any reading"
    *others, last = (f"{count} under {reading}" for reading, count in counts.items())
    return f"{', '.join(others)} and {last}"


def table2(groups: Groups, stem: Path) -> Findings:
    judged = {**groups, **under(groups, JUDGED)}
    rows = {x: row_claims(NAMES[x], judged[x], paper) for x, paper in TABLE_II.items()}
    rows["rach"][0] = rows["rach"][0].not_counted("the link's one constant is fitted to it")
    erach, coop, rach = (judged[key] for key in ("erach", "erach-coop", "rach"))
    leads = {
        "eRACH has more throughput than RACH": above("throughput_mbps", erach, rach),
        "eRACH has less delay than RACH": below("mean_delay_ms", erach, rach),
        "eRACH-Coop has more throughput than eRACH": above("throughput_mbps", coop, erach),
        "eRACH is fairer than eRACH-Coop": above("jain_index", erach, coop),
    }
    claims = [claim for row in rows.values() for claim in row]
    claims += [lead_claim(statement, lead) for statement, lead in leads.items()]

    schemes = [key.rpartition("/")[2] for key in groups]
    more = {
        "Paper": [", ".join(f"{value:g}" for value in TABLE_II.get(x, ())) for x in schemes],
        "Of those four": [
            _score(group, x) if x in TABLE_II else ""
            for x, group in zip(schemes, groups.values(), strict=True)
        ],
    }
    table = results_table(stem.name, "After training on leo", [*groups.values()], more)
    alone, together = (_by_reading(groups, scheme) for scheme in ("erach", "erach-coop"))
    gist = (
        "The eRACH paper's training can be read in three ways. Of eRACH's four numbers in Table "
        f"II we reproduce {alone}, and of eRACH-Coop's {together}. The paper's claims are judged "
        f"at {JUDGED}."
    )
    return Findings(tables=[table], claims=claims, gist=[gist])


def fig6(groups: Groups, stem: Path) -> Findings:
    with drawing(stem, 2.8, wide=True) as figure:
        panels = figure.subplots(1, len(groups), sharey=True)
        for axes, group in zip(panels, groups.values(), strict=True):
            for terminal, style in enumerate(shades(leo(group).terminals.count)):
                rewards = group.curves(f"terminal_{terminal}_reward")[:1]
                marks.curve(axes, rewards, style | {"label": f"Terminal {terminal}"})
            axes.set(title=group.label, xlabel="Training episode", ylabel=CUMULATIVE_REWARD)
            axes.label_outer()
        legend_above(figure, 5)
    episodes = Number(mean(episodes_to_converge(groups[JUDGED])), 0)
    claim = range_claim("Episodes to converge (at most 525)", "about 500", episodes, most=525)
    _, rates = smoothed(groups[JUDGED], "throughput_mbps")
    if not mean(Sample.of(rates[:, -1] - rates[:, 0])).low > 0:
        claim = claim.not_counted("its throughput is not seen to rise")
    return Findings([Picture(stem, "Each terminal's reward.", wide=True)], claims=[claim])


def fig7(groups: Groups, stem: Path) -> Findings:
    with drawing(stem, 2.9) as figure:
        axes = figure.subplots()
        marks.training(axes, list(groups.values()), "throughput_mbps")
        axes.set_ylabel(THROUGHPUT)
        legend_above(figure)
    episodes, rates = smoothed(groups["erach"], "throughput_mbps")
    behind = rates <= groups["rach"].estimate("throughput_mbps").value
    # One that is behind to the end needs at least the whole run.
    last_behind = Sample.of([max(episodes[row], default=0) for row in behind])
    statement = "Episodes until eRACH stays above RACH (at most 210)"
    claim = range_claim(statement, "about 200", Number(mean(last_behind), 0), most=210)
    if not behind.any():
        claim = claim.not_counted("it is above from the start, so this tests no learning")
    caption = (
        "Throughput during training. An untrained policy picks evenly among backing off and "
        "the two satellites."
    )
    return Findings([Picture(stem, caption)], claims=[claim])
