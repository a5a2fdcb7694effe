"""Measures of training that several of the eRACH paper's figures share."""

from typing import cast

import numpy as np

from rachlab.figures.marks import block_means
from rachlab.models.leo.settings import LeoSettings
from rachlab.sweep.statistics import Sample
from rachlab.sweep.study import Group
from rachlab_agents.interface import Array

CUMULATIVE_REWARD = "Cumulative reward of a terminal"
THROUGHPUT = "Throughput, Mbit/s"
BLOCKS = 40


def leo(group: Group) -> LeoSettings:
    return cast(LeoSettings, group.scenario)


def smoothed(group: Group, metric: str) -> tuple[Array, Array]:
    curves = group.curves(metric)
    return block_means(curves, max(curves.shape[1] // BLOCKS, 1))


def episodes_to_converge(group: Group) -> Sample:
    """When smoothed throughput has first gone 90% of the way from its first to its last level."""
    # Not reward: selfish terminals first lose some by sending more, and end near where they began.
    episodes, rates = smoothed(group, "throughput_mbps")
    rise = rates - rates[:, :1]
    final = rise[:, -max(len(episodes) // 10, 1) :].mean(axis=1, keepdims=True)
    return Sample.of(episodes[(rise * np.sign(final) >= 0.9 * np.abs(final)).argmax(axis=1)])
