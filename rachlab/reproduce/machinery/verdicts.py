"""The rules that turn results into verdicts. Each judges a whole interval, and never a mean."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rachlab.report.table import Number
from rachlab.sweep.statistics import Estimate

TOLERANCE = 0.05
#: In percent, or in points of a share. A lead that is surely smaller than this is none.
LEAST_LEAD = 1.0
REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED = "reproduced", "inconclusive", "not reproduced"
UNDECIDABLE, NOT_COUNTED = "not decidable from the paper", "not counted"
MET, MISSED = "met", "missed"
UNDEFINED = "it has no value, as between agents that serve different shares of the requests"
RULES = (
    f"A number is reproduced if our whole 95% interval lies within {TOLERANCE:.0%} of it, or in "
    "the range that its row states, and not reproduced if the whole interval lies outside. A claim "
    "that one thing beats another is reproduced if the whole interval of the lead, paired by seed, "
    f"is above 0, and otherwise not reproduced if it is all below {LEAST_LEAD:g}% (or point). "
    "Anything else is inconclusive."
)
TARGET_RULES = (
    "A target is met if the whole 95% interval meets it, missed if none of it does, and otherwise "
    "inconclusive. A result with no interval is judged as it stands."
)
_KINDEST_FIRST = (REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED)


class Claim(NamedTuple):
    """A statement of a paper's, or a target of ours."""

    statement: str
    theirs: str
    ours: str
    verdict: str
    why: str = ""

    def because(self, cause: str) -> Claim:
        """With something that the data or the paper show, if it was not reproduced."""
        if self.verdict != NOT_REPRODUCED:
            return self
        return self._replace(why="; ".join(filter(None, [self.why, cause])))

    def not_counted(self, why: str) -> Claim:
        return self._replace(verdict=NOT_COUNTED, why=why)


def judge(estimate: Estimate, least: float = -math.inf, most: float = math.inf) -> str:
    margin = estimate.margin if math.isfinite(estimate.margin) else 0.0
    low, high = estimate.value - margin, estimate.value + margin
    if least <= low and high <= most:
        return REPRODUCED
    return INCONCLUSIVE if least <= high and low <= most else NOT_REPRODUCED


def range_claim(
    statement: str, theirs: str, ours: Number, least: float = -math.inf, most: float = math.inf
) -> Claim:
    why = UNDEFINED if math.isnan(ours.estimate.value) else ""
    return Claim(statement, theirs, str(ours), judge(ours.estimate, least, most), why)


def number_claim(statement: str, paper: float, ours: Number) -> Claim:
    ends = sorted(paper * (1 + side * TOLERANCE) for side in (-1, 1))
    claim = range_claim(statement, f"{paper:g}{ours.unit}", ours, *ends)
    miss = ours.estimate.value / paper - 1
    size = f"ours is {abs(miss):.0%} {'higher' if miss > 0 else 'lower'}"
    return claim if math.isnan(miss) else claim.because(size)


def lead_claim(statement: str, lead: Number) -> Claim:
    """`lead`, in percent or in points, is a difference that the paper says is positive."""
    claim = range_claim(statement, "yes", lead, least=LEAST_LEAD)
    if lead.estimate.low > 0:
        return claim._replace(verdict=REPRODUCED)
    if math.isnan(lead.estimate.value):
        return claim
    return claim.because("the opposite holds" if lead.estimate.high < 0 else "any lead is tiny")


def harshest(parts: Iterable[Claim]) -> Claim:
    """The verdict on a claim that needs all of these. Of equals, it is the first."""
    return max(parts, key=lambda claim: _KINDEST_FIRST.index(claim.verdict))


def target(statement: str, ours: Number, least: float = -math.inf, most: float = math.inf) -> Claim:
    bound = f"at least {least:g}" if math.isfinite(least) else f"at most {most:g}"
    claim = range_claim(statement, bound + ours.unit, ours, least, most)
    words = {REPRODUCED: MET, NOT_REPRODUCED: MISSED}
    return claim._replace(verdict=words.get(claim.verdict, claim.verdict))
