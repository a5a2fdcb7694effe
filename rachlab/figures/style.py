"""The look of every figure: a paper's column width, and one colour and marker for each agent."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rachlab.files import atomic

COLUMN_INCHES = 3.5
PAGE_INCHES = 7.16
FORMATS = ("pdf", "png")
LEAST_SPAN = 0.05

# Okabe and Ito's palette, then Paul Tol's muted one. Both are safe for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#888888"
INDIGO, WINE, OLIVE, TEAL, PURPLE = "#332288", "#882255", "#999933", "#44AA99", "#AA4499"

#: For things that are not agents, such as TRxPs, satellites and terminals.
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, INDIGO, OLIVE, WINE, TEAL)

# Agents of different models never share a figure, so they may share a colour.
_AGENTS = {
    "dqn": (BLUE, "o"),
    "dqn-paper": (SKY, "h"),
    "tabular-q": (PINK, "P"),
    "random": (GREY, "x"),
    "rsrp": (VERMILION, "s"),
    "rsrp-offsets": (ORANGE, "D"),
    "experience": (GREEN, "^"),
    "experience-rsrp": (OLIVE, "v"),
    "least-backlog": (BLACK, "*"),
    "earliest": (TEAL, "<"),
    "first-in-slot": (INDIGO, ">"),
    "shortest-queue": (BLACK, "X"),
    "actor-critic": (PURPLE, "p"),
    "ppo": (GREEN, "v"),
    "pretrained": (WINE, "d"),
    "load-softmax": (OLIVE, "<"),
    "fixed-barring": (GREY, "x"),
    "dynamic-barring": (ORANGE, "D"),
    "pseudo-bayesian": (PINK, "P"),
    "known-backlog": (BLACK, "*"),
    "aloha": (ORANGE, "D"),
    "rach": (VERMILION, "s"),
    "erach": (GREEN, "^"),
    "erach-coop": (OLIVE, "v"),
    "erach-paper": (TEAL, "<"),
    "erach-coop-paper": (WINE, ">"),
    "erach-frame": (INDIGO, "o"),
    "erach-scale": (INDIGO, "8"),
    "always-send": (PINK, "P"),
    "best-probability": (SKY, "h"),
    "round-robin": (BLACK, "*"),
}
_SPARE = ((PURPLE, "p"), (TEAL, "<"), (INDIGO, ">"), (WINE, "d"))

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "figure.titlesize": 8,
    "figure.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "errorbar.capsize": 1.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a user's name for something stays text
}

#: Words written across every figure, for results that should not be quoted.
watermark: ContextVar[str] = ContextVar("watermark", default="")


def looks(agents: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each agent's `color` and `marker`. One that is not ours gets a spare, picked by its name."""
    chosen: dict[str, tuple[str, str]] = {}
    for agent in sorted(set(agents)):
        free = [look for look in _SPARE if look not in chosen.values()] or _SPARE
        chosen[agent] = _AGENTS.get(agent) or free[zlib.crc32(agent.encode()) % len(free)]
    return {agent: {"color": color, "marker": marker} for agent, (color, marker) in chosen.items()}


def shades(count: int) -> list[dict[str, Any]]:
    """Looks for variants of one agent, from dark to light."""
    colours = colormaps["viridis"]([0.85 * rank / max(count - 1, 1) for rank in range(count)])
    return [{"color": c, "marker": marker} for c, marker in zip(colours, cycle("osD^vP"))]


@contextmanager
def drawing(stem: Path, height: float = 2.5, wide: bool = False) -> Iterator[Figure]:
    """Give an empty figure, a column or a page wide, then save it as STEM.pdf and STEM.png."""
    with rc_context(_STYLE):
        size = (PAGE_INCHES if wide else COLUMN_INCHES, height)
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        for axes in figure.axes:
            _widen(axes)
        if words := watermark.get():
            centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
            figure.text(0.5, 0.5, words, size=16, alpha=0.2, rotation=20, **centred)
        stem.parent.mkdir(parents=True, exist_ok=True)
        for suffix in FORMATS:
            with atomic(stem.with_name(f"{stem.name}.{suffix}")) as draft:
                undated = {"CreationDate": None} if suffix == "pdf" else None
                figure.savefig(draft, metadata=undated)
            figure.set_layout_engine("none")  # laid out once, for both formats


def _widen(axes: Axes) -> None:
    """A y axis spans at least a few percent of its values, so that it does not magnify noise."""
    low, high = axes.get_ylim()
    lacking = LEAST_SPAN * max(abs(low), abs(high)) - abs(high - low)
    if lacking > 0 and axes.get_autoscaley_on():
        axes.set_ylim(low - lacking, high)


def legend_above(figure: Figure, columns: int = 3) -> None:
    """One legend for all panels, where it hides no data."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    for count in range(columns, 0, -1):
        legend = figure.legend(entries.values(), entries, loc="outside upper center", ncols=count)
        if count == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            break
        legend.remove()
