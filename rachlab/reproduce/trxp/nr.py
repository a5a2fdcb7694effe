"""Results on NR's beam-based access: what the DQN learns, and what choosing a TRxP is worth."""

from pathlib import Path

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above
from rachlab.models.trxp.model import NR_CAVEAT
from rachlab.report.comparison import interval_note
from rachlab.report.table import Cell, Number, Table, percent
from rachlab.reproduce.machinery.findings import Findings, Groups, under
from rachlab.reproduce.machinery.verdicts import Claim, target
from rachlab.reproduce.trxp.beyond import delay_and_success, least_gain, success_no_lower
from rachlab.reproduce.trxp.exhibits import NR_BEAMS, NR_INDICES, NR_RULES, NR_VARIANTS
from rachlab.sweep.study import Group


def best_rule(point: Groups) -> Group:
    rules = [point[name] for name in NR_RULES]
    reliable = [rule for rule in rules if not rule.drops_among(rules)]
    return min(reliable, key=lambda rule: rule.estimate("mean_delay_ms").value)


def _targets(points: dict[str, dict[str, Group]]) -> list[Claim]:
    dqn, rsrp = points["dense-nr"]["dqn"], points["dense-nr"]["rsrp"]
    *_, crowded = points
    return [
        target("dense-nr: dqn below rsrp, in the worst seed", least_gain(dqn, rsrp), least=66.7),
        success_no_lower("dense-nr", dqn, rsrp),
        *(
            target(
                f"NR, {name}: dqn above the best rule ({best_rule(point).label})",
                percent(point["dqn"].gain_over(best_rule(point)).scaled(-1)),
                most=0 if name == crowded else 10,
            )
            for name, point in points.items()
        ),
    ]


def learning(groups: Groups, stem: Path) -> Findings:
    points = {name: under(groups, name) for name in NR_VARIANTS}
    shown = [points["dense-nr"][name] for name in ("dqn", *NR_RULES)]
    with drawing(stem, 2.6, wide=True) as figure:
        delay, convention = figure.subplots(1, 2)
        marks.training(delay, shown, "mean_delay_ms")
        marks.training(convention, shown, "first_in_slot")
        delay.set(ylabel="Mean delay, ms", ylim=(0, None))
        convention.set_ylabel("Share on first occasions")
        legend_above(figure, 5)
    rows: list[list[Cell]] = [
        [
            name,
            *map(delay_and_success, point.values()),
            percent(point["dqn"].gain_over(best_rule(point))),
            Number(point["dqn"].estimate("first_in_slot"), 2),
        ]
        for name, point in points.items()
    ]
    labels = [group.label for group in points["dense-nr"].values()]
    columns = ["Scenario", *labels, "dqn below the best rule", "dqn's share on first occasions"]
    notes = [interval_note(list(groups.values())), NR_CAVEAT]
    caption = (
        "Mean delay in training on dense-nr, and the share of completed requests whose "
        "last preamble took the first of its slot's two occasions. Index 135 has only one."
    )
    table = Table(stem.name, "Mean delay, ms (success)", columns, rows, notes)
    return Findings([Picture(stem, caption, wide=True)], [table], targets=_targets(points))


def selection(groups: Groups, stem: Path) -> Findings:
    rows: list[list[Cell]] = []
    agents = ("random", "dqn", "first-in-slot")
    with drawing(stem, 2.6, wide=True) as figure:
        panels = figure.subplots(1, len(NR_INDICES), sharey=True)
        for axes, index in zip(panels, NR_INDICES, strict=True):
            points = [under(groups, f"{index}/{beams}") for beams in NR_BEAMS]
            for agent in agents:
                gains = [point[agent].gain_over(point["rsrp"]).scaled(100) for point in points]
                style = marks.styles([points[0][agent]])[0]
                marks.points(axes, range(len(NR_BEAMS)), gains, **style)
            axes.set_xticks(range(len(NR_BEAMS)), map(str, NR_BEAMS))
            axes.set(title=f"PRACH configuration {index}", xlabel="Beams of each TRxP")
            for beams, point in zip(NR_BEAMS, points, strict=True):
                below = [percent(point[agent].gain_over(point["rsrp"])) for agent in agents]
                rows.append([str(index), str(beams), delay_and_success(point["rsrp"]), *below])
        panels[0].set_ylabel("Delay below rsrp, %")
        legend_above(figure)
    columns = ["Index", "Beams", "rsrp, ms (success)", *(points[0][x].label for x in agents)]
    notes = [interval_note(list(groups.values()))]
    caption = "The gain from TRxP selection, against beams and PRACH configuration."
    table = Table(stem.name, "Mean delay below rsrp", columns, rows, notes)
    return Findings([Picture(stem, caption, wide=True)], [table])
