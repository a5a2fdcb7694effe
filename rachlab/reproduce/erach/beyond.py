"""LEO results that the paper lacks. In each but `recipe`, the first group is our learner."""

from collections.abc import Sequence
from pathlib import Path

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above
from rachlab.models.leo.figures import slot_grid
from rachlab.report.comparison import LARGER_ACTION_SPACE
from rachlab.report.table import Number, percent
from rachlab.reproduce.machinery.findings import Findings, Groups, results_table
from rachlab.reproduce.machinery.verdicts import Claim, target
from rachlab.sweep.statistics import Sample, mean
from rachlab.sweep.study import Group


def _learner(groups: Groups) -> Group:
    return next(iter(groups.values()))


def _throughput(group: Group) -> Number:
    return Number(group.estimate("throughput_mbps"), 2, " Mbit/s")


def _findings(groups: Groups, stem: Path, targets: Sequence[Claim], slots: bool) -> Findings:
    everyone, learner = list(groups.values()), _learner(groups)
    flag = f"This has a {LARGER_ACTION_SPACE}" if learner.larger_action_space else ""
    with drawing(stem, 3.7) as figure:
        panels = figure.subplots(2, sharex=True)
        for axes, metric in zip(panels, learner.scenario.headline, strict=False):
            marks.training(axes, everyone, metric.key)
            axes.set_ylabel(metric.label)
        panels[0].set(xlabel="", title=flag)
        legend_above(figure)
    pictures = [
        Picture(stem, "Training, with 95% bands. Dashed lines are agents that do not learn.")
    ]
    if slots:
        pictures.append(slot_grid([learner, groups["rach"]], stem.with_name(f"{stem.name}-slots")))
    table = results_table(stem.name, "After training", everyone, notes=[f"{flag}."] if flag else [])
    return Findings(pictures, [table], targets=targets)


def _three_targets(where: str, group: Group, mbps: float, collisions: float) -> list[Claim]:
    return [
        target(f"{where}: {group.agent}'s throughput", _throughput(group), least=mbps),
        target(
            f"{where}: collision rate", Number(group.estimate("collision_rate"), 4), most=collisions
        ),
        target(f"{where}: Jain's index", Number(group.estimate("jain_index"), 4), least=0.98),
    ]


def _leads(where: str, groups: Groups) -> list[Claim]:
    learner = _learner(groups)
    return [
        target(
            f"{where}: {learner.label}'s throughput above {rival}'s",
            percent(learner.gain_over(groups[rival])),
            least=0,
        )
        for rival in ("rach", "best-probability")
    ]


def recipe(groups: Groups, stem: Path) -> Findings:
    erach, coop = groups["erach"], groups["erach-coop"]
    targets = [
        target("leo: erach's throughput", _throughput(erach), least=62.3),
        target("leo: erach's Jain's index", Number(erach.estimate("jain_index"), 4), least=0.98),
        target("leo: erach-coop's throughput", _throughput(coop), least=72),
    ]
    table = results_table(stem.name, "After training on leo", list(groups.values()))
    return Findings(tables=[table], targets=targets)


def turns(groups: Groups, stem: Path) -> Findings:
    return _findings(
        groups, stem, _three_targets("leo-turns", _learner(groups), 72, 0.1), slots=True
    )


def preambles(groups: Groups, stem: Path) -> Findings:
    targets = _three_targets("leo-preamble (larger action space)", _learner(groups), 140, 0.02)
    return _findings(groups, stem, targets, slots=True)


def scale(groups: Groups, stem: Path) -> Findings:
    learner = _learner(groups)
    where = "500 terminals" + (" (larger action space)" if learner.larger_action_space else "")
    minutes = mean(Sample.of([run.summary["seconds"]["train"] / 60 for run in learner.runs]))
    took = target(f"{where}: training, beside other runs", Number(minutes, 1, " min"), most=10)
    return _findings(groups, stem, [*_leads(where, groups), took], slots=False)


def sky(groups: Groups, stem: Path) -> Findings:
    return _findings(groups, stem, _leads("leo-walker", groups), slots=False)
