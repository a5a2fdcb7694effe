"""A TRxP deployment before any training: its sites, its users and what it covers."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from rachlab.figures import Picture
from rachlab.figures.style import drawing
from rachlab.models.trxp.figures import draw_sites, draw_users
from rachlab.models.trxp.nr import Nr, occasions
from rachlab.models.trxp.nr_figures import draw_beams, draw_occasions, draw_slots
from rachlab.models.trxp.settings import MAX_LINKS_WITHOUT_REACH, TrxpSettings
from rachlab.models.trxp.survey import survey
from rachlab.scenarios.simulation import Records
from rachlab.validation import Table
from rachlab_agents.interface import Array

CELLS = 32
SAMPLE = 20_000
MAX_SECTORS = 6


def draw_deployment(scenario: TrxpSettings, stem: Path) -> str:
    sample = min(SAMPLE, MAX_LINKS_WITHOUT_REACH // len(scenario.trxps))
    users = survey(scenario, sample)
    deployment(scenario, users, survey(scenario, sample, everywhere=True), stem)
    sample = len(users["trxp"])
    shares = np.bincount(users["trxp"][users["trxp"] >= 0], minlength=1) / sample
    return (
        f"Of {sample:,} sampled users, {np.mean(users['candidates'] > 0):.1%} reach a TRxP and "
        f"{np.mean(users['candidates'] > 1):.1%} have a choice.\n"
        f"TRxP {shares.argmax()} is the strongest for the most of them: {shares.max():.1%}."
    )


def deployment(scenario: TrxpSettings, users: Records, everywhere: Records, stem: Path) -> Picture:
    """Both records come from `survey`: one of the scenario's users, and one of the whole area."""
    width, height = scenario.area.width_m, scenario.area.height_m
    covered = everywhere["candidates"] > 0
    names = [site.name or str(number) for number, site in enumerate(scenario.trxps)]
    heights = [float(np.clip(1.9 * height / width + 0.65, 1.4, 5))] + [2.9] * bool(scenario.nr)
    with drawing(stem, sum(heights), wide=True) as figure:
        rows = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        if scenario.nr:
            _draw_nr(rows[1], scenario, scenario.nr)
        panels = rows[0].subplots(1, 3, sharex=True, sharey=True)
        draw_users(panels[0], users["x_m"], users["y_m"], users["trxp"])
        panels[0].set(title="Users, by their strongest TRxP", ylabel="y, m")
        layers = [
            ("Strongest RSRP, dBm", everywhere["rsrp_dbm"], covered),
            ("TRxPs in reach", everywhere["candidates"], np.ones_like(covered)),
        ]
        for axes, (title, values, counted) in zip(panels[1:], layers, strict=True):
            xs, ys = everywhere["x_m"][counted], everywhere["y_m"][counted]
            means = _cell_means(xs, ys, values[counted], width, height)
            colours = colormaps["cividis"].with_extremes(bad="white")
            image = axes.imshow(means, colours, origin="lower", extent=(0, width, 0, height))
            scale = axes.inset_axes((1.03, 0, 0.04, 1))
            rows[0].colorbar(image, cax=scale, ticks=MaxNLocator(5))
            axes.set_title(title)
        for axes in panels:
            draw_sites(axes, scenario, names if axes is panels[0] else ())
    return Picture(stem, "Sites, users and coverage. Grey users reach no TRxP.", wide=True)


def _draw_nr(figure: SubFigure, scenario: TrxpSettings, nr: Nr) -> None:
    """Of the first mast that is not off, with all its sectors."""
    sites = {number: site for number, site in enumerate(scenario.trxps) if site.state != "off"}
    sites = sites or {0: scenario.trxps[0]}
    first = min(sites)
    mast = [n for n, site in sites.items() if site.position_m[:2] == sites[first].position_m[:2]]
    mast = mast[:MAX_SECTORS]
    panels = figure.subplot_mosaic("bs;bo", width_ratios=[1, 1.7], height_ratios=[1, 6])
    draw_beams(
        panels["b"],
        _strongest_beams(scenario, mast),
        mast,
        "by the map" if scenario.map_file else "in line of sight",
    )
    draw_sites(panels["b"], scenario)
    mapped = occasions(nr, scenario.access, scenario.beams[first])
    draw_slots(panels["s"], nr, mapped)
    draw_occasions(panels["o"], nr, mapped, scenario.beams[first], first)


def _strongest_beams(scenario: TrxpSettings, mast: list[int]) -> Records:
    """A survey of these TRxPs alone, numbered from 0: by the map, or with nothing in the way."""
    sites = [site.model_dump() | {"state": "on"} for site in scenario.trxps]
    changes: Table = {"channel.rsrp_min_dbm": -200.0}
    if scenario.map_file:
        alone = [x if n in mast else x | {"state": "off"} for n, x in enumerate(sites)]
        found = survey(scenario, SAMPLE, True, changes | {"trxps": alone})
        reached = {name: column[found["trxp"] >= 0] for name, column in found.items()}
        return reached | {"trxp": np.searchsorted(mast, reached["trxp"])}
    changes |= {
        "trxps": [sites[number] for number in mast],
        "channel.model": "ideal",
        "channel.max_candidates": MAX_SECTORS,
        "nr.blockers_per_m2": 0.0,
    }
    return survey(scenario, SAMPLE, True, changes)


def _cell_means(xs: Array, ys: Array, values: Array, width: float, height: float) -> Array:
    side = np.sqrt(width * height) / CELLS
    bins = [np.linspace(0, size, min(round(size / side), 256) + 2) for size in (height, width)]
    sums, counts = (np.histogram2d(ys, xs, bins, weights=w)[0] for w in (values, None))
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
