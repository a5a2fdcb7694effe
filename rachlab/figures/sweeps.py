"""The figures of a sweep: metrics against a varied key."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from rachlab.figures import Picture, marks
from rachlab.figures.style import GREY, drawing, legend_above
from rachlab.scenarios.base import Metric
from rachlab.sweep.presentation import Presentation
from rachlab.sweep.study import Group, Study, describe, in_words, shown
from rachlab_agents.settings import InputError

MAX_SLICES = 12
MAX_TICKS = 8
LINE_STYLES = ("-", "--", ":", "-.")


def against_settings(study: Study, folder: Path, chosen: Presentation) -> list[Picture]:
    """The key with the most values runs along x. Each setting of the rest gets a figure."""
    free = [key for key in study.axes if key != chosen.lines]
    along = chosen.along or max(free, key=lambda key: len(_values(study.groups, key)))
    if chosen.lines and len(_values(study.groups, chosen.lines)) > len(LINE_STYLES):
        raise InputError(
            f"'{chosen.lines}' has more values than the {len(LINE_STYLES)} line styles"
        )
    slices: dict[str, list[Group]] = {}
    for group in study.groups:
        others = {key: group.point[key] for key in free if key != along}
        slices.setdefault(describe(others), []).append(group)
    name = re.sub(r"\W+", "-", along)
    pictures = []
    for number, (rest, groups) in enumerate(list(slices.items())[:MAX_SLICES], start=1):
        stem = folder / (f"{name}-{number}" if rest else name)
        metrics, left_out = marks.telling_metrics(groups)
        caption = f"Results against {along}{f' at {rest}' if rest else ''}, with 95% intervals."
        if len(slices) > MAX_SLICES:
            caption += f" This is slice {number} of {len(slices)}; the tables hold them all."
        if any(_drops(group, groups) for group in groups):
            caption += " At a hollow marker, the agent serves fewer requests than another."
        shown_metrics = metrics if chosen.metrics else metrics[:2]
        _draw(groups, shown_metrics, replace(chosen, along=along), stem, rest)
        pictures.append(Picture(stem, caption + left_out))
    return pictures


def _values(groups: Sequence[Group], key: str) -> list[str]:
    return list(dict.fromkeys(shown(group.point.get(key)) for group in groups))


def _drops(group: Group, groups: Sequence[Group]) -> bool:
    return group.drops_among(other for other in groups if other.point == group.point)


def _draw(
    groups: Sequence[Group], metrics: Sequence[Metric], chosen: Presentation, stem: Path, title: str
) -> None:
    along, names = chosen.along, _values(groups, chosen.along)
    numeric = all(type(group.point[along]) in (int, float) for group in groups)
    agents = list({group.agent: group for group in groups}.values())
    dashes = dict(zip(_values(groups, chosen.lines), cycle(LINE_STYLES)))
    with drawing(stem, 1.5 + 1.15 * len(metrics)) as figure:
        shares = [3] + [2] * (len(metrics) - 1)
        grid = figure.subplots(len(metrics), sharex=True, height_ratios=shares, squeeze=False)
        panels = list(grid[:, 0])
        for rank, (agent, style) in enumerate(zip(agents, marks.styles(agents), strict=True)):
            shift = 0.5 * (rank + 0.5) / len(agents) - 0.25
            for value, dash in dashes.items():
                line = [
                    (x.point[along] if numeric else names.index(shown(x.point[along])) + shift, x)
                    for x in groups
                    if x.agent == agent.agent and _values([x], chosen.lines) == [value]
                ]
                line.sort(key=lambda point: point[0])
                joined = {"linestyle": dash if numeric or chosen.lines else ""}
                _line(panels, metrics, line, groups, style | joined)
                style = style | {"label": None}
        for value, dash in dashes.items() if chosen.lines else ():
            panels[0].plot([], [], dash, color=GREY, label=f"{in_words(chosen.lines)} = {value}")
        for axes in panels if "y" in chosen.log else ():
            marks.log_scale(axes, "y")
        _scale_x(panels[-1], groups, chosen, numeric)
        panels[0].set_title(title, wrap=True)
        legend_above(figure)


def _line(
    panels: Sequence[Axes],
    metrics: Sequence[Metric],
    line: Sequence[tuple[float, Group]],
    everyone: Sequence[Group],
    style: dict[str, Any],
) -> None:
    for axes, metric in zip(panels, metrics if line else (), strict=False):
        estimates = [group.estimate(metric.key) for _, group in line]
        marks.points(axes, [x for x, _ in line], estimates, (metric.least, metric.most), **style)
        axes.set_ylabel(metric.label)
    for x, group in line:
        if _drops(group, everyone):
            hollow = {"color": style["color"], "mfc": "white", "markersize": 5}
            panels[0].plot(x, group.estimate(metrics[0].key).value, "o", zorder=3, **hollow)


def _scale_x(axes: Axes, groups: Sequence[Group], chosen: Presentation, numeric: bool) -> None:
    axes.set_xlabel(in_words(chosen.along))
    values = sorted({group.point[chosen.along] for group in groups}) if numeric else []
    is_positive = numeric and values[0] > 0
    if "x" in chosen.log and not is_positive:
        raise InputError(f"'{chosen.along}' needs numbers above 0 for a logarithmic axis")
    if not numeric:
        names = _values(groups, chosen.along)
        tilt = 30 if sum(map(len, names)) > 45 else 0
        axes.set_xticks(range(len(names)), names, rotation=tilt, ha="right" if tilt else "center")
        return
    if "x" in chosen.log or (is_positive and values[-1] >= 30 * values[0]):
        marks.log_scale(axes, "x")
    if len(values) <= MAX_TICKS:
        axes.set_xticks(values, [f"{value:,.10g}" for value in values])
        axes.set_xticks([], minor=True)
