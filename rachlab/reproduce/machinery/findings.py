"""What an exhibit yields, and the comparisons and tables that many exhibits share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rachlab.figures import Picture
from rachlab.report.comparison import headline_cells, headline_columns, interval_note
from rachlab.report.table import Cell, Number, Table, percent
from rachlab.reproduce.machinery.verdicts import Claim
from rachlab.sweep import statistics
from rachlab.sweep.statistics import Estimate
from rachlab.sweep.study import Group, paired

Groups = Mapping[str, Group]


@dataclass(frozen=True)
class Findings:
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    claims: Sequence[Claim] = ()
    targets: Sequence[Claim] = ()
    gist: Sequence[str] = ()  # sentences for the opening screen


def difference(metric: str, first: Group, second: Group) -> Estimate:
    minuend, subtrahend = paired(metric, first, second)
    return statistics.mean(minuend - subtrahend)


def quotient(metric: str, first: Group, second: Group) -> Estimate:
    return statistics.ratio(*paired(metric, first, second))


def above(metric: str, group: Group, reference: Group) -> Number:
    """In percent of the reference's."""
    ratio = quotient(metric, group, reference)
    return percent(ratio._replace(value=ratio.value - 1))


def below(metric: str, group: Group, reference: Group) -> Number:
    lead = above(metric, group, reference)
    return lead._replace(estimate=lead.estimate.scaled(-1))


def points(share: Estimate) -> Number:
    return Number(share.scaled(100), 1, " points")


def under(groups: Groups, prefix: str) -> dict[str, Group]:
    """The groups whose keys start with `prefix/`, without it."""
    start = f"{prefix}/"
    return {key.removeprefix(start): g for key, g in groups.items() if key.startswith(start)}


def results_table(
    name: str,
    title: str,
    groups: Sequence[Group],
    more: Mapping[str, Sequence[Cell]] | None = None,
    notes: Sequence[str] = (),
    heading: str = "Agent",
) -> Table:
    """Each group's headline metrics, and then any more columns."""
    more = more or {}
    rows = [
        [group.label, *headline_cells(group), *(cells[row] for cells in more.values())]
        for row, group in enumerate(groups)
    ]
    columns = [heading, *headline_columns(groups[0]), *more]
    return Table(name, title, columns, rows, [interval_note(groups), *notes])
