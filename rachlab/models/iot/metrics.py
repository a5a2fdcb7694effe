"""Throughput, delay and fairness, from the records of packets."""

import numpy as np

from rachlab.models.iot.queues import DELIVERED, FATES
from rachlab.models.iot.settings import IotSettings
from rachlab.models.leo.metrics import jain_index
from rachlab.scenarios.simulation import Means, Metrics, Records


class PacketTally:
    """A total is the mean over the episodes, which are equally long."""

    def __init__(self, scenario: IotSettings) -> None:
        self._seconds, self._terminals = scenario.duration_ms / 1e3, scenario.terminals.count
        self._means = Means()

    def add(self, records: Records) -> Metrics:
        fates = np.bincount(records["fate"], minlength=len(FATES))
        done = records["fate"] == DELIVERED
        delay, no_view, preambles = (
            records[name][done].astype(float) if done.any() else np.array([np.nan])
            for name in ("delay_ms", "no_view_ms", "preambles")
        )
        each = np.bincount(records["terminal"][done], minlength=self._terminals)
        return self._means.add(
            {
                "throughput_per_s": fates[DELIVERED] / self._seconds,
                "offered_per_s": fates.sum() / self._seconds,
                **{
                    f"{x}_share": n / (fates.sum() or np.nan)
                    for x, n in zip(FATES, fates, strict=True)
                },
                "mean_delay_ms": delay.mean(),
                "p95_delay_ms": np.percentile(delay, 95),
                "mean_no_view_ms": no_view.mean(),
                "mean_contention_ms": (delay - no_view).mean(),
                "mean_preambles": preambles.mean(),
                "jain_index": jain_index(each),
            }
        )

    def total(self) -> Metrics:
        return self._means.total()
