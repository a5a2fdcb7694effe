"""The agent at the cell, beside the rules for barring."""

from pathlib import Path
from typing import cast

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.report.comparison import ORACLE_NOTE, interval_note
from rachlab.report.table import Cell, Number, Table
from rachlab.reproduce.machinery.findings import Findings, Groups, results_table, under
from rachlab.reproduce.machinery.verdicts import target
from rachlab.reproduce.trxp.beyond import delay_above, delay_and_success
from rachlab.reproduce.trxp.general_exhibits import CONTROL, CONTROL_USERS
from rachlab.sweep.statistics import Estimate, Sample, mean
from rachlab.sweep.study import Group

TRAINED_USERS, LIGHT_USERS = 30_000, 10_000
#: A barred user waits at least this share of the barring time, and nobody else waits so long.
SHORTEST_BARRING = 0.7


def _barred(group: Group) -> Estimate:
    least_ms = SHORTEST_BARRING * cast(TrxpSettings, group.scenario).access.barring_time_ms
    tables = (run.requests(["start_ms", "end_ms"]) for run in group.runs)
    return mean(Sample.of([(x["end_ms"] - x["start_ms"] >= least_ms).mean() for x in tables]))


def control(groups: Groups, stem: Path) -> Findings:
    loads = {users: under(groups, str(users)) for users in sorted({*CONTROL_USERS, TRAINED_USERS})}
    trained, agents = loads[TRAINED_USERS], list(loads[LIGHT_USERS])
    with drawing(stem, 2.6, wide=True) as figure:
        delay, success = figure.subplots(1, 2)
        for agent, style in zip(
            agents, marks.styles(list(loads[LIGHT_USERS].values())), strict=True
        ):
            for axes, metric in (delay, "mean_delay_ms"), (success, "success_probability"):
                estimates = [point[agent].estimate(metric) for point in loads.values()]
                marks.points(
                    axes,
                    [users / 1_000 for users in loads],
                    estimates,
                    trained["dqn"].bounds(metric),
                    **style,
                )
                axes.set_xlabel("Thousands of users")
        marks.log_scale(delay, "y")
        delay.set_ylabel("Mean delay, ms")
        success.set_ylabel("Success")
        legend_above(figure, 4)

    above = {users: delay_above(x["dqn"], x["known-backlog"]) for users, x in loads.items()}
    barred = {users: Number(_barred(x["dqn"]).scaled(100), 3, "%") for users, x in loads.items()}
    rows: list[list[Cell]] = [
        [f"{users:,}", *(delay_and_success(point[x]) for x in agents), above[users], barred[users]]
        for users, point in loads.items()
    ]
    columns = ["Users", *(trained[x].label for x in agents), "dqn above the oracle", "dqn bars"]
    notes = [interval_note(list(trained.values())), ORACLE_NOTE]
    tables = [
        results_table(stem.name, f"On {CONTROL}", list(trained.values())),
        Table(f"{stem.name}-loads", "Mean delay, ms (success)", columns, rows, notes),
    ]
    served = Number(trained["dqn"].estimate("success_probability").scaled(100), 2, "%")
    waited = Number(trained["dqn"].estimate("mean_delay_ms"), 0, " ms")
    targets = [
        target(f"{CONTROL}: dqn's success", served, least=99.5),
        target(f"{CONTROL}: dqn's mean delay", waited, most=2_200),
        *(
            target(
                f"The same policy with {users:,} users: delay above the oracle",
                above[users],
                most=10,
            )
            for users in loads
            if users >= LIGHT_USERS
        ),
        *(
            target(f"The same policy with {users:,} users: requests barred", barred[users], most=0)
            for users in loads
            if users <= LIGHT_USERS
        ),
    ]
    caption = f"One policy, trained with {TRAINED_USERS:,} users, beside the rules at each load."
    return Findings([Picture(stem, caption, wide=True)], tables, targets=targets)
