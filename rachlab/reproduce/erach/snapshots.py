"""The eRACH paper's snapshots of single slots: Table III and Fig. 8."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from rachlab.figures import Picture
from rachlab.figures.style import BLACK, BLUE, VERMILION, drawing, legend_above
from rachlab.models.leo.figures import first_episode, middle, slot_grid
from rachlab.models.leo.geometry import place_terminals
from rachlab.report.table import Cell, Number, Table, percent
from rachlab.reproduce.erach.training import leo
from rachlab.reproduce.machinery.findings import Findings, Groups, points
from rachlab.reproduce.machinery.verdicts import lead_claim, range_claim
from rachlab.sweep.statistics import Sample, mean
from rachlab.sweep.study import Group
from rachlab_agents.interface import Array

TABLE_III = {"rach": (67, 27, 42, 24), "erach": (77, 99, 79, 97)}
#: A terminal with less than this, in percent of an even share, has backed off for good.
STARVED = 10


def _use(group: Group) -> Sample:
    """For each seed, the share of (slot, satellite, preamble) resources that somebody sent on."""
    scenario = leo(group)
    shares = []
    for run in group.runs:
        table = run.requests(["episode", "slot", "action", "preamble"])
        used = len(table[table["action"] > 0].drop_duplicates())
        slots = len(table) / scenario.terminals.count
        shares.append(used / (slots * scenario.options * scenario.access.preambles))
    return Sample.of(shares)


def _top_view(axes: Axes, terminals: Array, actions: Array, collided: Array) -> None:
    """The satellites are hundreds of kilometres off, so they are drawn at the sides."""
    ground = terminals[:, :2] - terminals[:, :2].mean(axis=0)
    ground = ground / np.abs(ground).max()
    satellites = np.array([[-2.0, 0], [2.0, 0]])
    for place, action, lost in zip(ground, actions, collided, strict=True):
        if action:
            colour, label, line = (VERMILION, "Collision", "--") if lost else (BLUE, "Success", "-")
            axes.plot(*np.c_[place, satellites[action - 1]], line, color=colour, label=label)
    axes.plot(*ground.T, "o", color=BLACK, label="Terminal")
    axes.plot(*satellites.T, "D", color=BLACK, fillstyle="none", markersize=6, label="Satellite")
    axes.set(xticks=[], yticks=[], xlim=(-2.3, 2.3), ylim=(-1.25, 1.25))
    axes.spines[:].set_visible(True)


def table3(groups: Groups, stem: Path) -> Findings:
    rows: list[list[Cell]] = []
    uses = {agent: _use(group) for agent, group in groups.items()}
    with drawing(stem, 2.7, wide=True) as figure:
        for panels, (agent, group) in zip(figure.subplots(2, 4), groups.items(), strict=True):
            scenario = leo(group)
            columns = first_episode(group, ["action", "preamble", "collided"])
            slots = range(len(columns[0]))[middle(len(columns[0]), 10)]
            shown = []
            for axes, slot in zip(panels, slots, strict=False):
                actions, preambles, collided = (column[slot] for column in columns)
                used = len(set(zip(actions[actions > 0], preambles[actions > 0], strict=True)))
                shown.append(f"{used / (scenario.options * scenario.access.preambles):.0%}")
                _top_view(axes, place_terminals(scenario.terminals), actions, collided)
                axes.set_title(f"Slot {slot}: {shown[-1]} used")
            panels[0].set_ylabel(group.label.replace(", ", ",\n"))
            paper = ", ".join(f"{share}%" for share in TABLE_III[agent])
            rows.append([group.label, paper, ", ".join(shown), percent(mean(uses[agent]))])
        legend_above(figure, 4)
    seeds = min(len(group.runs) for group in groups.values())
    ours, theirs = (Sample.of(uses[agent].replicates[:seeds]) for agent in ("erach", "rach"))
    claims = [lead_claim("eRACH uses more of the resources than RACH", points(mean(ours - theirs)))]
    headings = ["Agent", "Paper's four slots", "Our four slots", "Ours, over all slots"]
    caption = "Who sent to which satellite. A terminal without a line backed off. Not to scale."
    table = Table(stem.name, "Use of resources", headings, rows)
    return Findings([Picture(stem, caption, wide=True)], [table], claims)


def _worst_share(group: Group) -> Number:
    """The worst-served terminal's throughput, in percent of an even share."""
    shares = [x.metrics["min_terminal_mbps"] / x.metrics["throughput_mbps"] for x in group.runs]
    return percent(mean(Sample.of(shares)).scaled(leo(group).terminals.count))


def fig8(groups: Groups, stem: Path) -> Findings:
    coop, erach = (_worst_share(groups[agent]) for agent in ("erach-coop", "erach"))
    claims = [
        range_claim(
            f"Under eRACH-Coop a terminal backs off for good (under {STARVED}% of an even share)",
            "yes",
            coop,
            most=STARVED,
        ),
        range_claim(f"Under eRACH none does (over {STARVED}%)", "yes", erach, least=STARVED),
    ]
    return Findings([slot_grid(list(groups.values()), stem, slots=10)], claims=claims)
