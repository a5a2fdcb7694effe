"""The marks that many figures share: curves with bands, levels, and estimates with intervals."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from rachlab.figures.style import looks
from rachlab.scenarios.base import Metric
from rachlab.sweep.statistics import Estimate, margin
from rachlab.sweep.study import ALIKE, Group
from rachlab_agents.interface import Array

MAX_POINTS = 125
#: What a metric cannot pass.
Bounds = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)


def styles(groups: Sequence[Group]) -> list[dict[str, Any]]:
    """Each group's colour, marker and label."""
    look = looks(group.agent for group in groups)
    return [look[group.agent] | {"label": _legend_text(group)} for group in groups]


def _legend_text(group: Group) -> str:
    """Matplotlib leaves out a label that starts with an underscore."""
    return f" {group.label}" if group.label.startswith("_") else group.label


def block_means(curves: Array, width: int) -> tuple[Array, Array]:
    """The middle episode of each block of `width`, from 1, and each seed's mean over the block."""
    starts = np.arange(0, curves.shape[1], width)
    ends = np.minimum(starts + width, curves.shape[1])
    defined = np.isfinite(curves)
    sums = np.add.reduceat(np.where(defined, curves, 0), starts, axis=1)
    with np.errstate(invalid="ignore"):
        return (starts + ends + 1) / 2, sums / np.add.reduceat(defined, starts, axis=1, dtype=int)


def curve(
    axes: Axes, curves: Array, style: dict[str, Any], width: int = 0, bounds: Bounds = UNBOUNDED
) -> None:
    """The mean of (seeds, episodes), in its 95% band. Long curves are averaged in blocks."""
    episodes, values = block_means(curves, width or -(-curves.shape[1] // MAX_POINTS))
    centre, spread = values.mean(axis=0), margin(values)
    axes.plot(episodes, centre, markevery=max(len(episodes) // 6, 1), **style)
    low, high = np.clip([centre - spread, centre + spread], *bounds)
    axes.fill_between(episodes, low, high, color=style["color"], alpha=0.18, linewidth=0)


def level(axes: Axes, value: float, style: dict[str, Any]) -> None:
    """An agent that does not learn, as a dashed line across a learning curve."""
    axes.axhline(value, color=style["color"], label=style["label"], linestyle="--", linewidth=1)


def training(
    axes: Axes,
    groups: Sequence[Group],
    metric: str,
    width: int = 0,
    through: Callable[[Any], Any] = np.asarray,
) -> None:
    """A metric, or a function of it, against the training episode."""
    for group, style in zip(groups, styles(groups), strict=True):
        if group.trained:
            curve(axes, through(group.curves(metric)), style, width, group.bounds(metric))
        else:
            level(axes, float(through(group.estimate(metric).value)), style)
    axes.set_xlabel("Training episode")
    axes.locator_params(axis="x", integer=True)


def whiskers(estimates: Sequence[Estimate], bounds: Bounds) -> tuple[Array, Array]:
    """The values, and how far each interval reaches down and up within what is possible."""
    values, margins = np.array(estimates).T
    ends = np.clip([values - margins, values + margins], *bounds)
    return values, np.nan_to_num(np.abs(ends - values))


def points(
    axes: Axes, xs: Any, estimates: Sequence[Estimate], bounds: Bounds = UNBOUNDED, **style: Any
) -> None:
    axes.errorbar(xs, *whiskers(estimates, bounds), elinewidth=0.8, **style)


def bars(axes: Axes, groups: Sequence[Group], metric: str, decimals: int) -> None:
    """Where the metric leaves out failed requests, those who serve fewer get a hollow bar."""
    estimates = [group.estimate(metric) for group in groups]
    drawn = estimate_bars(axes, groups, estimates, decimals, groups[0].bounds(metric))
    for bar, group in zip(drawn, groups, strict=True):
        if metric != group.scenario.served and group.drops_among(groups):
            bar.set(edgecolor=bar.get_facecolor(), facecolor="white", hatch="////")


def estimate_bars(
    axes: Axes,
    groups: Sequence[Group],
    estimates: Sequence[Estimate],
    decimals: int,
    bounds: Bounds = UNBOUNDED,
) -> BarContainer:
    """A bar for each group, from the top down, with its value written beside it."""
    values, reach = whiskers(estimates, bounds)
    colours = [style["color"] for style in styles(groups)]
    places = np.arange(len(groups))
    thin = {"elinewidth": 0.8, "ecolor": "#555555"}
    drawn = axes.barh(places, values, 0.65, xerr=reach, color=colours, error_kw=thin)
    axes.bar_label(drawn, [f"{value:,.{decimals}f}" for value in values], padding=2, fontsize=7)
    axes.set_yticks(places, [group.label for group in groups])
    axes.set_ylim(len(groups) - 0.5, -0.5)
    if (values > 0).all() and values.max() > 20 * np.median(values):  # one would flatten the rest
        axes.set_xscale("log")
    axes.margins(x=0.6 if (values < 0).any() else 0.25)
    axes.grid(axis="y", visible=False)
    return drawn


def telling_metrics(groups: Sequence[Group]) -> tuple[list[Metric], str]:
    """The headline, less what is alike in every group, and a caption's words for that.

    The first metric stays, and so do any that the user asked for.
    """
    first, *others = groups[0].headline
    kept, words = [first], ""
    for metric in others:
        values = np.array([group.estimate(metric.key).value for group in groups])
        if groups[0].shown or not np.ptp(values) <= ALIKE * abs(values).max():
            kept.append(metric)
        else:
            words += f" {metric.label} is about {values.mean():.{metric.decimals}f} for all."
    return kept, words


def log_scale(axes: Axes, which: str) -> None:
    """A logarithmic axis, labelled with plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_data_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if 0 < high < 300 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
