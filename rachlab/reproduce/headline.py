"""The main results of the models in one figure, and in a sentence each."""

from pathlib import Path

from matplotlib.axes import Axes

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing
from rachlab.report.comparison import LARGER_ACTION_SPACE
from rachlab.report.table import Number, percent
from rachlab.reproduce.machinery.findings import Findings, Groups, under
from rachlab.reproduce.trxp.nr import best_rule
from rachlab.sweep.study import Group


def _delays(axes: Axes, point: Groups, title: str) -> None:
    groups = point.values()
    ranked = sorted(  # worst first, and one that drops requests is worse than any that serves them
        groups, key=lambda g: (not g.drops_among(groups), -g.estimate("mean_delay_ms").value)
    )
    successes = sorted({f"{group.estimate('success_probability').value:.2%}" for group in groups})
    success = successes[0] if len(successes) == 1 else f"{successes[0]} to {successes[-1]}"
    marks.bars(axes, ranked, "mean_delay_ms", 1)
    axes.set(title=title, xlabel=f"Mean access delay, ms (success {success})")


def _result(group: Group, unit: str) -> Number:
    return Number(group.estimate(group.ranked_on.key), 1, unit)


def headline(groups: Groups, stem: Path) -> Findings:
    nr, trxp, leo = (under(groups, name) for name in ("nr", "trxp", "leo"))
    with drawing(stem, 3.2, wide=True) as figure:
        panels = figure.subplot_mosaic([["nr", "leo"], ["trxp", "leo"]])
        _delays(panels["nr"], nr, "Choosing cell and beam on NR (dense-nr)")
        _delays(panels["trxp"], trxp, "Choosing the TRxP (dense)")
        ranked = sorted(leo.values(), key=lambda group: group.estimate("throughput_mbps").value)
        marks.bars(panels["leo"], ranked, "throughput_mbps", 1)
        panels["leo"].set_title("LEO random access (leo)")
        panels["leo"].set_xlabel(f"Throughput, Mbit/s\n* {LARGER_ACTION_SPACE}")
    gist = (
        f"Beyond the papers: on NR's beams our DQN's mean delay is {_result(nr['dqn'], ' ms')}, "
        f"against {_result(nr['rsrp'], ' ms')} for the strongest beam and "
        f"{_result(best_rule(nr), ' ms')} for the best rule. On dense it is "
        f"{percent(trxp['dqn'].gain_over(trxp['random']))} below random choice. With another "
        f"learner and rho = 4, LEO terminals reach {_result(leo['erach-frame'], ' Mbit/s')}."
    )
    caption = "Means and 95% intervals over seeds, on episodes that training never saw."
    return Findings([Picture(stem, caption, wide=True)], gist=[gist])
