"""The figures that any run, comparison or sweep gets."""

from collections.abc import Sequence
from pathlib import Path

from rachlab.figures import Picture, marks
from rachlab.figures.style import drawing, legend_above
from rachlab.figures.sweeps import against_settings
from rachlab.sweep.presentation import Presentation
from rachlab.sweep.study import Group, Study, describe


def draw_study(study: Study, folder: Path, presentation: Presentation) -> list[Picture]:
    """The main figure first, and then the model's own."""
    groups = study.by_point()[0]
    own = list(groups[0].scenario.figures(groups, folder))
    if study.axes:
        where = describe({key: groups[0].point[key] for key in study.axes})
        pictures = against_settings(study, folder, presentation)
        pictures += [picture._replace(caption=f"At {where}. {picture.caption}") for picture in own]
    else:
        pictures = [comparison(groups, folder / "comparison"), *own] if groups[1:] else own
        if any(group.trained for group in groups):
            pictures.append(learning_curve(groups, folder / "learning-curve"))
    if any(group.larger_action_space for group in study.groups):
        flag = " Includes a larger action space than the paper's."
        pictures = [picture._replace(caption=picture.caption + flag) for picture in pictures]
    return pictures


def learning_curve(groups: Sequence[Group], stem: Path) -> Picture:
    with drawing(stem, 2.7) as figure:
        axes = figure.subplots()
        marks.training(axes, groups, "mean_reward")
        axes.set_ylabel("Mean reward of a decision")
        legend_above(figure)
    caption = (
        "Reward during training, exploration included, with a 95% band if there are several seeds. "
        "Dashed lines are agents that did not train."
    )
    return Picture(stem, caption)


def comparison(groups: Sequence[Group], stem: Path) -> Picture:
    metrics, left_out = marks.telling_metrics(groups)
    with drawing(stem, 0.6 + 0.24 * len(groups), wide=True) as figure:
        panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
        for axes, metric in zip(panels, metrics, strict=True):
            marks.bars(axes, groups, metric.key, metric.decimals)
            axes.set_xlabel(metric.label)
    caption = "Results on unseen episodes, with 95% intervals." + left_out
    if any(group.drops_among(groups) for group in groups):
        caption += " A hatched bar leaves out failed requests that another agent served."
    return Picture(stem, caption, wide=True)
