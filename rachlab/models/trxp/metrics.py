"""The measures of the TRxP paper and of 3GPP TR 37.868, from the per-request records."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rachlab.models.trxp.settings import TrxpSettings
from rachlab.scenarios.simulation import Metrics, Records
from rachlab_agents.interface import Array

PERCENTILES = (10, 50, 90, 95, 99)
NR_GRID_MS = 1 / 16


class _Sums(NamedTuple):
    preambles_of_completed: float
    preambles: float
    collisions: float
    collided_opportunities: float
    opportunities: float
    within_budget: float
    rounded_off_ms: float
    first_in_slot: float
    energy_mj: float


class RequestTally:
    """Delays lie on a grid of slots, so counting each value gives exact pooled percentiles.

    On NR they run from waking and lie on no grid, so percentiles are to the nearest `NR_GRID_MS`.
    """

    def __init__(self, scenario: TrxpSettings, fates: Sequence[str], parts: Sequence[str]) -> None:
        self._scenario = scenario
        self._parts = [f"{part}_ms" for part in parts] if scenario.nr else []
        self._spent = np.zeros(len(self._parts))
        self._fate_names, self._completed = fates, fates.index("completed")
        self._delays: Counter[float] = Counter()
        self._fates = np.zeros(len(fates), np.int64)
        self._sums = np.zeros(len(_Sums._fields))

    def add(self, records: Records) -> Metrics:
        completed = records["fate"] == self._completed
        exact = records["delay_ms"][completed]
        gridded = (exact / NR_GRID_MS).round() * NR_GRID_MS if self._scenario.nr else exact
        delays, counts = np.unique(gridded, return_counts=True)
        spent = np.array([records[part].sum(where=completed) for part in self._parts])
        fates = np.array([np.count_nonzero(records["fate"] == x) for x in range(len(self._fates))])
        sums = _Sums(
            preambles_of_completed=records["preambles"][completed].sum(),
            preambles=records["preambles"].sum(),
            collisions=records["collisions"].sum(),
            collided_opportunities=records["collision_share"].sum(dtype=np.float64),
            opportunities=self._scenario.opportunities(records["end_ms"].max(initial=0)),
            within_budget=(exact <= self._scenario.access.delay_budget_ms).sum(),
            rounded_off_ms=0 if gridded is exact else (exact - gridded).sum(),
            first_in_slot=(records["place"][completed] == 0).sum() if self._scenario.nr else 0,
            energy_mj=np.sum(records.get("energy_mj", np.nan), dtype=np.float64),
        )
        self._delays.update(dict(zip(delays.tolist(), counts.tolist(), strict=True)))
        self._fates += fates
        self._sums += sums
        self._spent += spent
        return self._metrics(delays, counts, fates, sums, spent)

    def total(self) -> Metrics:
        delays = sorted(self._delays)
        counts = np.array([self._delays[delay] for delay in delays], np.int64)
        return self._metrics(np.array(delays), counts, self._fates, _Sums(*self._sums), self._spent)

    def _metrics(
        self, delays: Array, counts: Array, fates: Array, sums: _Sums, spent: Array
    ) -> Metrics:
        requests, completed = int(fates.sum()), int(fates[self._completed])
        ranks = np.searchsorted(counts.cumsum() * 100, np.multiply(PERCENTILES, completed))
        percentiles = delays[ranks].tolist() if completed else [np.nan] * len(PERCENTILES)
        return {
            "mean_delay_ms": _ratio(np.dot(delays, counts) + sums.rounded_off_ms, completed),
            "success_probability": _ratio(completed, requests),
            "within_budget": _ratio(sums.within_budget, requests),
            **{f"p{p}_delay_ms": delay for p, delay in zip(PERCENTILES, percentiles, strict=True)},
            "mean_preambles": _ratio(sums.preambles_of_completed, completed),
            "mean_energy_mj": _ratio(sums.energy_mj, requests),
            "collision_probability": _ratio(sums.collided_opportunities, sums.opportunities),
            "collided_preambles": _ratio(sums.collisions, sums.preambles),
            **{
                f"mean_{x}": _ratio(ms, completed) for x, ms in zip(self._parts, spent, strict=True)
            },
            **({"first_in_slot": _ratio(sums.first_in_slot, completed)} if self._parts else {}),
            "requests": requests,
            **dict(zip(self._fate_names, fates.tolist(), strict=True)),
        }


class ClassTally:
    """The metrics of all users, and of each class under its name and by its own deadline."""

    def __init__(self, scenario: TrxpSettings, fates: Sequence[str], parts: Sequence[str]) -> None:
        self._all = RequestTally(scenario, fates, parts)
        self._each = {
            name: RequestTally(scenario.of_class(name), fates, parts)
            for name in scenario.class_names
        }

    def add(self, records: Records) -> Metrics:
        each = {}
        for code, (name, tally) in enumerate(self._each.items()):
            rows = np.flatnonzero(records["user_class"] == code)
            each[name] = tally.add({key: column[rows] for key, column in records.items()})
        return _side_by_side(self._all.add(records), each)

    def total(self) -> Metrics:
        return _side_by_side(self._all.total(), {k: x.total() for k, x in self._each.items()})


def _side_by_side(whole: Metrics, each: Mapping[str, Metrics]) -> Metrics:
    in_time = np.nansum([own["within_budget"] * own["requests"] for own in each.values()])
    metrics = whole | {"within_budget": _ratio(in_time, whole["requests"])}
    for name, own in each.items():
        own = own | {"missed_deadlines": 1 - own["within_budget"]}
        del own["collision_probability"]  # which is of the cells' preambles, whoever sent them
        metrics |= {f"{name}_{key}": value for key, value in own.items()}
    return metrics


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
