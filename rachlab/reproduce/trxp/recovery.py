"""An online policy beside a frozen one, when the network changes in mid-run."""

from pathlib import Path

from rachlab.figures import Picture, marks
from rachlab.figures.style import GREY, PURPLE, drawing, legend_above
from rachlab.report.table import percent
from rachlab.reproduce.machinery.findings import (
    Findings,
    Groups,
    difference,
    points,
    results_table,
    under,
)
from rachlab.reproduce.machinery.verdicts import Claim, target
from rachlab.reproduce.trxp.exhibits import CHANGES
from rachlab.sweep.study import Group

_PANELS = {"mean_delay_ms": "Mean delay, ms", "success_probability": "Success"}


def _recovers(words: str, online: Group, frozen: Group) -> Claim:
    """Mean delays leave out failed requests, so they compare only where success is alike."""
    lead = difference("success_probability", online, frozen)
    if online.serves_more_than(frozen):
        statement, measure = "success above", points(lead)
    else:
        statement, measure = "mean delay below", percent(online.gain_over(frozen))
    measured = target(
        f"{words}: the online policy's {statement} the frozen one's", measure, least=0
    )
    successes = (f"{group.estimate('success_probability').value:.4f}" for group in (online, frozen))
    return measured._replace(ours=f"{measured.ours} (success {' and '.join(successes)})")


def recovery(groups: Groups, stem: Path) -> Findings:
    events = {words: under(groups, key) for key, (words, *_) in CHANGES.items()}
    with drawing(stem, 3.6, wide=True) as figure:
        panels = figure.subplots(2, len(events), sharex=True, height_ratios=[3, 2])
        for column, (words, event) in zip(panels.T, events.items(), strict=True):
            styles = dict(zip(event, marks.styles(list(event.values())), strict=True))
            styles["frozen"] |= {"color": PURPLE, "marker": "p"}
            change = event["online"].scenario.changes[0].episode
            end = event["online"].runs[0].summary["episodes"]
            for axes, metric in zip(column, _PANELS, strict=True):
                for name, group in reversed(event.items()):
                    if group.trained:
                        marks.curve(axes, group.curves(metric), styles[name], width=2)
                    else:
                        line = styles[name] | {"marker": "", "linestyle": "--"}
                        axes.plot([change, end], [group.estimate(metric).value] * 2, **line)
                axes.axvline(change + 0.5, color=GREY, linestyle=":", linewidth=0.8)
            column[0].set_title(words)
            column[1].set_xlabel("Episode")
        for axes, label in zip(panels[:, 0], _PANELS.values(), strict=True):
            axes.set_ylabel(label)
        legend_above(figure, 4)

    tables, targets = [], []
    for key, (words, event) in zip(CHANGES, events.items(), strict=True):
        tables.append(
            results_table(f"{stem.name}-{key}", f"{words}: at the end", [*event.values()])
        )
        targets.append(_recovers(words, event["online"], event["frozen"]))
    caption = (
        "Each episode's results, with 95% bands; the dotted line is the change. Dashed lines are "
        "baselines after it."
    )
    return Findings([Picture(stem, caption, wide=True)], tables, targets=targets)
