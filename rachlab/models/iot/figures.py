"""The figure of the satellite IoT model: how soon packets are delivered."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above
from rachlab.sweep.study import Group

_POINTS = 200


def delivery(groups: Sequence[Group], stem: Path) -> Picture:
    with drawing(stem, 2.7) as figure:
        axes = figure.subplots()
        for group, style in zip(groups, marks.styles(groups), strict=True):
            delays = np.concatenate([run.requests(["delay_ms"])["delay_ms"] for run in group.runs])
            done, shares = delays[~np.isnan(delays)], np.linspace(0, 1, _POINTS)
            if len(done):
                reached = shares * len(done) / len(delays)
                axes.plot(np.quantile(done, shares), reached, markevery=_POINTS // 6, **style)
        axes.set(xlabel="Delay, ms", ylabel="Share of all packets delivered", ylim=(0, 1))
        if axes.lines:
            marks.log_scale(axes, "x")
            legend_above(figure)
    return Picture(
        stem, "A curve stops short of 1 by the packets that were dropped or still queued."
    )
