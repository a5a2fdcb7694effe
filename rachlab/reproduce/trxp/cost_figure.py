"""The figure and table of each agent's memory and time per decision."""

from pathlib import Path

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing
from rachlab.report.table import Cell, Number, Table
from rachlab.reproduce.machinery.costs import costs_of
from rachlab.reproduce.machinery.findings import Findings, Groups
from rachlab.reproduce.machinery.verdicts import NOT_COUNTED, Claim
from rachlab.sweep.statistics import Estimate, Sample, mean

_MEASURES = {
    "alone_us": ("One decision alone, µs", 1),
    "batched_us": ("Per decision in a batch, µs", 2),
    "policy_kb": ("Policy, kB", 2),
    "learning_kb": ("While learning, kB", 1),
}


def present(groups: Groups, stem: Path) -> Findings:
    everyone = list(groups.values())
    measured = {agent: [costs_of(run) for run in group.runs] for agent, group in groups.items()}
    costs: dict[str, dict[str, Estimate]] = {
        key: {agent: mean(Sample.of([c[key] for c in runs])) for agent, runs in measured.items()}
        for key in _MEASURES
    }
    with drawing(stem, 2.5, wide=True) as figure:
        panels = figure.subplots(1, len(_MEASURES), sharey=True)
        for axes, (key, (label, decimals)) in zip(panels, _MEASURES.items(), strict=True):
            marks.estimate_bars(axes, everyone, list(costs[key].values()), decimals)
            axes.set_xlabel(label)
            if key.endswith("_kb"):
                axes.set_xscale("symlog", linthresh=1)
                axes.margins(x=0.6)
                axes.xaxis.set_major_formatter("{x:,.0f}")
                axes.xaxis.get_major_locator().set_params(numticks=3)
    rows: list[list[Cell]] = [
        [group.label, *(Number(costs[key][agent], d) for key, (_, d) in _MEASURES.items())]
        for agent, group in groups.items()
    ]
    notes = [
        f"CPU time of one core of {measured['dqn'][0]['processor']}, with 95% intervals over the "
        "seeds. A batch is all the users of one occasion. Memory counts the arrays that an agent "
        "holds, a full replay memory included, and not Python or TensorFlow themselves."
    ]
    network, table = (costs["learning_kb"][agent].value for agent in ("dqn-paper", "tabular-q"))
    claim = Claim(
        "The DQN needs less memory than a Q table (Section 5.4.4)",
        "possibly",
        f"{network:,.0f} kB against {table:,.1f} kB",
        NOT_COUNTED,
        "the paper offers it only as a possibility, for a growing number of states",
    )
    columns = ["Agent", *(label for label, _ in _MEASURES.values())]
    picture = Picture(stem, "Time and memory of each agent on dense.", wide=True)
    return Findings([picture], [Table(stem.name, "Costs", columns, rows, notes)], [claim])
