"""The tables that compare agents: their headline metrics, and their paired gains."""

from collections.abc import Sequence

from rachlab.report.table import Cell, Number, Table, percent
from rachlab.runs.folder import Run
from rachlab.scenarios.loading import load_scenario
from rachlab.sweep.statistics import Estimate
from rachlab.sweep.study import ALIKE, Group, Study, best_of, in_words, shown

LARGER_ACTION_SPACE = "larger action space than the paper's"
ORACLE_NOTE = "An oracle uses what no user could know."
COORDINATED_NOTE = "A coordinated agent lets one user's row decide another's, as no user could."
SERVED_NOTE = (
    f"Agents whose success differs by over {ALIKE * 100:g} points are not compared on delay, which "
    "leaves out the requests that fail."
)
BEST_NOTE = (
    "The best mean is bold, leaving out agents that are oracles, are coordinated or serve fewer."
)
_UNLIKE = ("none: serves fewer", "none: serves more")


def headline_columns(group: Group) -> list[str]:
    return [metric.label for metric in group.headline]


def headline_cells(group: Group) -> list[Cell]:
    return [Number(group.estimate(metric.key), metric.decimals) for metric in group.headline]


def run_table(run: Run) -> Table:
    """One run's headline metrics without intervals, which would take longer than a baseline."""
    group = Group(run.summary["agent"], [run])
    cells = [Number(Estimate(run.metrics[x.key], float("nan")), x.decimals) for x in group.headline]
    title = f"{run.summary['scenario']}: {run.summary['eval_episodes']} evaluation episodes"
    columns = ["Agent", *headline_columns(group)]
    return Table("summary", title, columns, [[group.label, *cells]], agent_notes([group]))


def study_tables(study: Study) -> list[Table]:
    if not study.groups:
        return []
    return [table for table in (_summary(study), _gains(study)) if table.rows]


def agents_across(study: Study) -> list[Table]:
    """A column for each agent, as in a paper. A sweep has a row for each point and metric."""
    labels = {group.agent: group.label for group in study.groups}
    if len(labels) < 2:
        return []
    first = study.groups[0]
    metrics = first.headline[:1] if study.axes and not first.shown else first.headline
    rows: list[list[Cell]] = []
    for metric in metrics:
        for groups in study.by_point():
            best = best_of(groups) if metric.key == first.ranked_on.key else None
            cells: dict[str, Cell] = dict.fromkeys(labels, "")
            for x in groups:
                cells[x.agent] = Number(x.estimate(metric.key), metric.decimals, is_best=x is best)
            place = [shown(groups[0].point[axis]) for axis in study.axes]
            rows.append([metric.label, *place, *cells.values()])
    notes = [interval_note(study.groups), *agent_notes(study.groups)]
    notes += [BEST_NOTE] * any(metric.key == first.ranked_on.key for metric in metrics)
    columns = ["Metric", *map(in_words, study.axes), *labels.values()]
    return [Table("agents", "Agents side by side", columns, rows, notes)]


def interval_note(groups: Sequence[Group]) -> str:
    fewest, most = (pick(len(group.runs) for group in groups) for pick in (min, max))
    if most == 1:
        return (
            "One seed, on episodes that training never saw: the 95% intervals are over those "
            "episodes, and leave out how training varies between seeds."
        )
    seeds = str(most) if fewest == most else f"up to {most}"
    note = f"Means and 95% intervals over {seeds} seeds, on episodes that training never saw."
    if loaded := _names([group for group in groups if group.loaded]):
        note += (
            f" Every seed of {loaded} has the same loaded model: its training is not replicated."
        )
    return note


def agent_notes(groups: Sequence[Group]) -> list[str]:
    """What a reader must know of these agents to compare them."""
    central = _names([group for group in groups if group.trained_centrally])
    notes = {
        ORACLE_NOTE: any(group.oracle for group in groups),
        COORDINATED_NOTE: any(group.coordinated for group in groups),
        f"Trained centrally, on all users' rewards: {central}.": central,
        f"These results have a {LARGER_ACTION_SPACE}.": all(x.larger_action_space for x in groups),
    }
    return [note for note, applies in notes.items() if applies]


def _summary(study: Study) -> Table:
    groups, axes = study.groups, study.axes
    dropping = {id(x) for point in study.by_point() for x in point if x.drops_among(point)}
    rows = [[*_place(x, study, id(x) in dropping), *headline_cells(x)] for x in groups]
    lacks_reference = len({group.agent for group in groups}) > 1 and not _references(study)
    first, second = (*groups[0].scenario.baseline_agents, "", "")[:2]
    flags = {
        SERVED_NOTE: dropping,
        f"Add the agent {second} to see gains over it and over {first}.": lacks_reference,
        f"{len(study.missing)} runs are missing from this table.": study.missing,
    }
    notes = [interval_note(groups), *agent_notes(groups), *(x for x in flags if flags[x])]
    title = "Results" if "scenario" in axes else f"Results on {groups[0].point['scenario']}"
    columns = [*map(in_words, axes), "Agent", *headline_columns(groups[0])]
    return Table("summary", title, columns, rows, notes)


def _gains(study: Study) -> Table:
    first, references = study.groups[0], _references(study)
    beside = first.scenario.ranking[0][1:2]
    rows = []
    for groups in study.by_point():
        here = {group.agent: group for group in groups}
        if len(here) > 1 and references and here.keys() >= set(references):
            for group in (group for group in groups if group.agent != references[0]):
                gains = [_gain(group, here[name]) for name in references]
                more = [Number(group.estimate(x.key), x.decimals) for x in beside]
                rows.append([*_place(group, study), *gains, *more])
    labels = {group.agent: group.label for group in study.groups}
    side = "Above" if first.scenario.ranking[1] else "Below"
    columns = [*map(in_words, study.axes), "Agent", *(f"{side} {labels[x]}" for x in references)]
    title = f"Gain in {first.ranked_on.label.partition(',')[0].lower()}, on the same episodes"
    defaults = first.scenario.defaults and load_scenario(first.scenario.defaults)
    notes = first.scenario.caveats(references, all(x.scenario == defaults for x in study.groups))
    notes += [SERVED_NOTE] if any(cell in _UNLIKE for row in rows for cell in row) else []
    notes += [COORDINATED_NOTE] if any(group.coordinated for group in study.groups) else []
    return Table("gains", title, [*columns, *(x.label for x in beside)], rows, notes)


def _gain(group: Group, reference: Group) -> Cell:
    if group is reference:
        return ""
    lead = group.serves_more_than(reference)
    return _UNLIKE[lead > 0] if lead else percent(group.gain_over(reference))


def _references(study: Study) -> list[str]:
    """The model's first two baselines or, without them, the first agent."""
    agents, scenario = [group.agent for group in study.groups], study.groups[0].scenario
    usual = [name for name in scenario.baseline_agents[:2] if name in agents]
    # A gain that comes with a caveat never stands alone.
    is_alone = len(usual) < len(scenario.baseline_agents[:2]) and scenario.caveats(usual, False)
    return [] if is_alone else usual or agents[:1]


def _place(group: Group, study: Study, drops: bool = False) -> list[str]:
    larger = group.larger_action_space and not all(g.larger_action_space for g in study.groups)
    label = group.label + " (larger action space)" * larger + " (serves fewer)" * drops
    return [*(shown(group.point[axis]) for axis in study.axes), label]


def _names(groups: Sequence[Group]) -> str:
    return ", ".join(dict.fromkeys(group.name or group.agent for group in groups))
