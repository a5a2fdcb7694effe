"""TRxP results that the paper lacks: where learning pays, other deployments, and retries."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from rachlab.figures import Picture, marks
from rachlab.figures.overview import comparison
from rachlab.figures.style import BLACK, drawing, legend_above, looks
from rachlab.models.trxp.model import GEOMETRY_CAVEAT
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.report.comparison import LARGER_ACTION_SPACE, interval_note
from rachlab.report.table import Cell, Number, Table, percent
from rachlab.reproduce.machinery.findings import (
    Findings,
    Groups,
    above,
    difference,
    quotient,
    results_table,
    under,
)
from rachlab.reproduce.machinery.verdicts import Claim, target
from rachlab.reproduce.trxp.access import PAPER_GAIN, gains_table, unless_dropping
from rachlab.reproduce.trxp.exhibits import LOADS, MACRO_POWERS_DBM, USERS
from rachlab.sweep.statistics import Estimate, Sample, mean
from rachlab.sweep.study import Group

GAP_TARGET = 70


def _delay_cells(group: Group) -> list[Cell]:
    return [
        Number(group.estimate("mean_delay_ms"), 2),
        Number(group.estimate("success_probability"), 4),
    ]


def delay_and_success(group: Group) -> str:
    return f"{_delay_cells(group)[0]} ({group.estimate('success_probability').value:.4f})"


def _imbalance_db(group: Group) -> float:
    macro, small, *_ = cast(TrxpSettings, group.scenario).trxps
    return macro.power_dbm + macro.antenna_gain_db - small.power_dbm - small.antenna_gain_db


def learning_pays(groups: Groups, stem: Path) -> Findings:
    powers = [under(groups, f"macro-{power}") for power in MACRO_POWERS_DBM]
    sweeps: dict[str, dict[float, Groups]] = {
        "Users": {count: under(groups, f"users-{count}") for count in USERS},
        "Macro cell's lead in radiated power, dB": {_imbalance_db(p["dqn"]): p for p in powers},
    }
    rows: list[list[Cell]] = []
    with drawing(stem, 3.8, wide=True) as figure:
        panels = figure.subplots(2, 2, sharex="col")
        for column, (axis, points) in zip(panels.T, sweeps.items(), strict=True):
            for axes, reference in zip(column, ("rsrp", "random"), strict=True):
                for agent in ("dqn", "least-backlog", "random"):
                    line = [point[agent] for point in points.values()]
                    gains = [p[agent].gain_over(p[reference]).scaled(100) for p in points.values()]
                    if agent != reference:
                        marks.points(axes, list(points), gains, **marks.styles(line)[0])
                axes.set_ylabel(f"Delay below {reference}, %")
            column[1].set_xlabel(axis)
            for value, point in points.items():
                dqn = point["dqn"]
                below = [percent(dqn.gain_over(point[name])) for name in ("rsrp", "random")]
                rows.append([f"{axis}: {value:g}", *_delay_cells(dqn), *below])
        legend_above(figure)
    columns = ["Setting", "Mean delay, ms", "Success", "Below rsrp", "Below random"]
    notes = [interval_note(list(groups.values())), GEOMETRY_CAVEAT]
    caption = "Gain in mean delay across load (left) and power imbalance (right)."
    table = Table(stem.name, "dqn at each setting", columns, rows, notes)
    return Findings([Picture(stem, caption, wide=True)], [table])


def success_no_lower(where: str, ours: Group, reference: Group) -> Claim:
    """Differences under one request in ten thousand count as none."""
    lead = Number(difference("success_probability", ours, reference), 5)
    return target(f"{where}: success, less that of {reference.label}", lead, least=-0.0001)


def delay_above(ours: Group, rival: Group) -> Number:
    """It is undefined if ours serves fewer. Serving more is allowed, and earns no credit."""
    return unless_dropping(above("mean_delay_ms", ours, rival), ours, rival)


def least_gain(ours: Group, reference: Group) -> Number:
    gains = [replace(ours, runs=[run]).gain_over(reference).value for run in ours.runs]
    return percent(Estimate(np.min(gains), np.nan))


def selection(groups: Groups, stem: Path) -> Findings:
    dqn = groups["dqn"]
    over_oracle = dqn.gain_over(groups["least-backlog"]).scaled(-1)
    targets = [
        target(
            "dense: dqn's mean delay below rsrp (this depends on our geometry and load, so it does "
            "not confirm the paper's figure)",
            percent(dqn.gain_over(groups["rsrp"])),
            least=round(100 * PAPER_GAIN, 2),
        ),
        target("dense: below random", percent(dqn.gain_over(groups["random"])), least=10),
        target("dense: above least-backlog (oracle)", percent(over_oracle), most=7),
        success_no_lower("dense", dqn, groups["rsrp"]),
        *(
            target(f"dense: below {name}, in the worst seed", least_gain(dqn, groups[name]), least)
            for name, least in (("rsrp", 56), ("random", 5))
        ),
    ]
    table = gains_table(stem.name, "All agents on dense", groups)
    return Findings([comparison(list(groups.values()), stem)], [table], targets=targets)


def _gap(point: Groups, agent: str) -> Estimate:
    return point[agent].gap_closed(point["random"], point["least-backlog"])


def deployments(groups: Groups, stem: Path) -> Findings:
    points = {name: under(groups, name) for name in (key.split("/")[0] for key in groups)}
    with drawing(stem, 3.2) as figure:
        axes = figure.subplots()
        for shift, agent in ((-0.12, "dqn"), (0.12, "rsrp-offsets")):
            values, margins = 100 * np.array([_gap(point, agent) for point in points.values()]).T
            places, look = np.arange(len(points)) + shift, looks([agent])[agent]
            axes.errorbar(values, places, xerr=margins, label=agent, ls="", elinewidth=0.8, **look)
        axes.axvline(GAP_TARGET, color=BLACK, linestyle=":", linewidth=0.8, label="target")
        axes.update_datalim([(0, 0), (100, 0)])
        axes.set_yticks(range(len(points)), list(points))
        axes.invert_yaxis()
        axes.set_xlabel("Gap closed, from random to the oracle, %")
        legend_above(figure)

    drawn = [_gap(point, "dqn") for name, point in points.items() if name.startswith("drawn")]
    shares = np.array([gap.value for gap in drawn])
    closed = {
        "hotspot": _gap(points["hotspot"], "dqn"),
        "the ten drawn deployments, on average (interval over deployments)": mean(
            Sample(shares.mean(), shares)  # undefined if any one is
        ),
        "the worst of the ten": drawn[shares.argmin()],
    }
    targets = [
        target(
            f"Gap from random to the oracle that dqn closes on {where}", percent(gap), GAP_TARGET
        )
        for where, gap in closed.items()
    ]
    left = [
        difference("mean_delay_ms", p["dqn"], p["least-backlog"]).value for p in points.values()
    ]
    tuned = [_gap(p, "rsrp-offsets").value for name, p in points.items() if "drawn" in name]
    offsets = percent(Estimate(float(np.mean(tuned)), np.nan))
    caption = (
        "How much of the gap in mean delay from random (0) to least-backlog (100) is closed. On "
        f"every deployment dqn ends {min(left):.1f} to {max(left):.1f} ms above the oracle. Over "
        f"the ten, rsrp-offsets closes {offsets}."
    )
    return Findings(
        [Picture(stem, caption)], _deployment_tables(points, stem.name), targets=targets
    )


def _deployment_tables(points: dict[str, dict[str, Group]], name: str) -> list[Table]:
    gaps: list[list[Cell]] = []
    delays: list[list[Cell]] = []
    for place, point in points.items():
        scenario = cast(TrxpSettings, point["dqn"].scenario)
        area, users = scenario.area, scenario.users
        layout = f"{len(scenario.trxps)} TRxPs, {users.count:,} users ({users.placement})"
        closed = [percent(_gap(point, agent)) for agent in ("dqn", "rsrp-offsets")]
        gaps.append([place, f"{layout}, {area.width_m:g} by {area.height_m:g} m", *closed])
        delays.append([place, *map(delay_and_success, point.values())])
    notes = [interval_note([group for point in points.values() for group in point.values()])]
    labels = [group.label for group in points["dense"].values()]
    return [
        Table(name, "Gap closed", ["Deployment", "Layout", "dqn", "rsrp-offsets"], gaps, notes),
        Table(f"{name}-delays", "Mean delay, ms (success)", ["Deployment", *labels], delays, notes),
    ]


def retry(groups: Groups, stem: Path) -> Findings:
    loads = {load: under(groups, str(load)) for load in LOADS}
    with drawing(stem, 3.6, wide=True) as figure:
        rows = figure.subplots(len(loads), 2, sharey=True)
        for (delay, success), point in zip(rows, loads.values(), strict=True):
            marks.bars(delay, list(point.values()), "mean_delay_ms", 2)
            marks.bars(success, list(point.values()), "success_probability", 4)
            users = cast(TrxpSettings, point["dqn"].scenario).users.count
            delay.set_xlabel(f"Mean delay with {users:,} users, ms")
            success.set_xlabel(f"Success with {users:,} users")
        figure.suptitle(f"All but 'one choice' have a {LARGER_ACTION_SPACE}")
    tables = [
        results_table(
            f"{stem.name}-{load}x",
            f"At {load} times the load of dense",
            list(point.values()),
            notes=[f"All but 'one choice' have a {LARGER_ACTION_SPACE}."],
        )
        for load, point in loads.items()
    ]
    usual, heavy = loads.values()
    where, triple = "dense-retry (larger action space)", "Three times the load"
    # The baseline to beat is the quickest that is no oracle, of those that succeed as often.
    rivals = [group for key, group in heavy.items() if key != "dqn" and not group.oracle]
    surest = max(rivals, key=lambda group: round(group.estimate("success_probability").value, 3))
    reliable = [g for g in rivals if not g.drops_among([surest])]
    best = min(reliable, key=lambda group: group.estimate("mean_delay_ms").value)
    relative = Number(quotient("mean_delay_ms", heavy["dqn"], best), 2, " times")
    delay = Number(usual["dqn"].estimate("mean_delay_ms"), 2, " ms")
    targets = [
        target(f"{where}: dqn's mean delay", delay, most=8.6),
        success_no_lower(where, usual["dqn"], usual["rsrp-once"]),
        target(
            f"{triple}: mean delay over the best reliable baseline's ({best.label})",
            unless_dropping(relative, heavy["dqn"], best),
            most=1,
        ),
        success_no_lower(triple, heavy["dqn"], best),
    ]
    caption = "Choosing again at each retry, at the usual load and at three times it."
    return Findings([Picture(stem, caption, wide=True)], tables, targets=targets)
