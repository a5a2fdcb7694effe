"""The TRxP paper's figures of training: Figs. 5a, 5b and 8."""

from pathlib import Path

import numpy as np

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above, shades
from rachlab.models.trxp.figures import waiting_curve
from rachlab.report.table import Number, percent
from rachlab.reproduce.machinery.findings import Findings, Groups, above, points, results_table
from rachlab.reproduce.machinery.verdicts import Claim, lead_claim, range_claim
from rachlab.sweep.statistics import Sample, mean
from rachlab.sweep.study import Group
from rachlab_agents.interface import Array

BUDGET_MS = 20
_REWARD = "Mean reward, 1/ms"


def _equation_26(group: Group) -> Array:
    """1 / sum(1 / D) over each pair of training episodes, as (seeds, pairs)."""
    _, inverse = marks.block_means(1 / group.curves("mean_delay_ms"), 2)
    return 0.5 / inverse


def fig5a(groups: Groups, stem: Path) -> Findings:
    with drawing(stem, 2.5, wide=True) as figure:
        reward, equation = figure.subplots(1, 2)
        everyone = list(groups.values())
        marks.training(reward, everyone, "mean_reward", width=2)
        for group, style in zip(everyone, marks.styles(everyone), strict=True):
            if group.trained:
                marks.curve(equation, _equation_26(group).repeat(2, axis=1), style, width=2)
            else:
                marks.level(equation, group.estimate("mean_delay_ms").value / 2, style)
        reward.set_ylabel(_REWARD)
        equation.set(xlabel="Training episode", ylabel="Eq. 26, ms (lower is better)")
        for axes in (reward, equation):
            marks.log_scale(axes, "x")
            for line in axes.lines:
                line.set_markevery(0.2)
        legend_above(figure, 4)

    episodes, rewards = marks.block_means(groups["dqn-paper"].curves("mean_reward"), 2)
    as_printed = _shape_claims(episodes, _equation_26(groups["dqn-paper"]))
    claims = _shape_claims(episodes, rewards) + [
        claim.not_counted("this takes Eq. 26 as printed, which is highest where delay is worst")
        for claim in as_printed
    ]
    caption = "Training on dense, with 95% bands. Dashed lines are agents that do not learn."
    return Findings([Picture(stem, caption, wide=True)], claims=claims)


def _shape_claims(episodes: Array, rewards: Array) -> list[Claim]:
    peak = Number(mean(Sample.of(episodes[rewards.argmax(axis=1)])), 0)
    later = rewards[:, min(10, rewards.shape[1] - 1) :]
    dips = percent(mean(Sample.of((later < rewards[:, :1]).mean(axis=1))))
    return [
        range_claim("The episode at which the reward peaks (10 to 40)", "about 20", peak, 10, 40),
        range_claim(
            "After episode 20, the share of episodes with less reward than the first (at most 5%)",
            "0%",
            dips,
            most=5,
        ),
    ]


def fig5b(groups: Groups, stem: Path) -> Findings:
    rates = list(groups.values())
    with drawing(stem) as figure:
        axes = figure.subplots()
        for group, style in zip(rates, shades(len(rates)), strict=True):
            marks.curve(axes, group.curves("mean_reward"), style | {"label": f"rate {group.label}"})
        axes.set(xlabel="Training episode", ylabel=_REWARD)
        legend_above(figure)
    lead = above("mean_reward", rates[0], rates[-1])
    statement = (
        f"A lower learning rate ends better (reward at {rates[0].label} above {rates[-1].label})"
    )
    table = results_table(stem.name, "dqn-paper after training", rates, heading="Learning rate")
    picture = Picture(stem, "dqn-paper at three learning rates, with 95% bands.")
    return Findings([picture], [table], [lead_claim(statement, lead)])


def _delays_by_third(group: Group) -> list[list[Array]]:
    """The sampled delays of each third of training, for each seed."""
    thirds: list[list[Array]] = [[], [], []]
    for run in group.runs:
        table = run.requests(["episode", "delay_ms"], training=True)
        for third, rows in table.groupby(table["episode"] * 3 // run.summary["episodes"]):
            thirds[third].append(rows["delay_ms"].to_numpy())
    return thirds


def fig8(groups: Groups, stem: Path) -> Findings:
    thirds = _delays_by_third(groups["dqn-paper"])
    size = groups["dqn-paper"].runs[0].summary["episodes"] // 3
    with drawing(stem) as figure:
        axes = figure.subplots()
        for third, style in enumerate(shades(3)):
            label = f"Episodes {third * size + 1} to {(third + 1) * size}"
            waiting_curve(axes, np.concatenate(thirds[third]), style | {"label": label})
        legend_above(figure)
    first, _, last = (Sample.of([(~(seed <= BUDGET_MS)).mean() for seed in x]) for x in thirds)
    claim = lead_claim(
        "Waiting time falls from the first group of episodes to the third (fall in the share over "
        f"{BUDGET_MS} ms)",
        points(mean(first - last)),
    )
    caption = "dqn-paper's waiting time in training. A request that fails waits for ever."
    return Findings([Picture(stem, caption)], claims=[claim])
