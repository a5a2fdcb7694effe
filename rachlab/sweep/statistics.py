"""Means and ratios with 95% intervals, from paired samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rachlab_agents.interface import Array

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: float
    margin: float  # half the interval's width; NaN with fewer than two replicates

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    def scaled(self, factor: float) -> Estimate:
        return Estimate(self.value * factor, self.margin * abs(factor))


@dataclass(frozen=True)
class Sample:
    """A result and its independent replicates. Samples that are subtracted must be paired."""

    value: float
    replicates: Array

    @classmethod
    def of(cls, replicates: Array | list[float]) -> Sample:
        values = np.asarray(replicates, float)
        defined = values[np.isfinite(values)]
        return cls(float(defined.mean()) if len(defined) else np.nan, values)

    def __sub__(self, other: Sample) -> Sample:
        return Sample(self.value - other.value, self.replicates - other.replicates)


def margin(replicates: Array) -> Array:
    """Student's interval for the mean along the first axis, leaving out undefined replicates."""
    from scipy.special import stdtrit

    defined = np.isfinite(replicates)
    count = defined.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = np.where(defined, replicates, 0).sum(axis=0) / count
        squares = np.where(defined, (replicates - centre) ** 2, 0).sum(axis=0)
        return stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(squares / (count - 1) / count)


def mean(sample: Sample) -> Estimate:
    return Estimate(sample.value, float(margin(sample.replicates)))


def ratio(top: Sample, bottom: Sample) -> Estimate:
    """The ratio of two paired means, with its interval by the delta method."""
    if not bottom.value:
        return Estimate(np.nan, np.nan)
    value = top.value / bottom.value
    residuals = top.replicates - value * bottom.replicates
    return Estimate(value, float(margin(residuals)) / abs(bottom.value))
