"""What a deployment covers, found by letting the simulator measure a sample of users."""

from contextlib import closing

import numpy as np

from rachlab.episode import play
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.models.trxp.simulation import TrxpSimulation
from rachlab.scenarios.simulation import Records
from rachlab.validation import Layer, Table, nest, validate
from rachlab_agents.selectors import Rsrp
from rachlab_agents.settings import InputError


def survey(
    scenario: TrxpSettings, users: int, everywhere: bool = False, changes: Table | None = None
) -> Records:
    """The records of one request each from users who choose their strongest TRxP.

    `x_m`, `y_m`, `trxp`, `rsrp_dbm` and `candidates` then describe the coverage. The users stand
    where the scenario puts them or, with `everywhere`, evenly over the area. Recorded users come
    in their own number.
    """
    recorded = None if everywhere else scenario.users.movement
    period_ms = scenario.duration_ms / scenario.episode.occasions
    at_once = {
        "episode.occasions": 2,
        "users.count": scenario.users.count if recorded else users,
        "users.movement": recorded,
        "traffic.file": None,
        "traffic.model": scenario.traffic.model if scenario.traffic.in_bursts else "uniform",
        "users.placement": "uniform" if everywhere else scenario.users.placement,
        "traffic.burst_ms": period_ms,
        "traffic.period_ms": period_ms * 2,
        "access.max_attempts": 1,
        "access.barring": "fixed",
        "access.barring_factor": 1.0,
        "cells": None,
    }
    values = scenario.model_dump(include=TrxpSettings.model_fields.keys() - {"classes"})
    probe = validate(
        TrxpSettings, [Layer("survey", values), Layer("survey", nest(at_once | (changes or {})))]
    )
    with closing(TrxpSimulation(probe, Rsrp.observes)) as simulation:
        play(simulation, Rsrp(simulation.spec, Rsrp.settings, np.random.default_rng(0)), seed=0)
        return simulation.records()


def check_reach(scenario: TrxpSettings) -> None:
    sample = min(2_000, 200_000 // len(scenario.trxps))
    if not survey(scenario, sample)["candidates"].any():
        raise InputError(
            "trxps: no TRxP is in reach of any of the sampled users; check position_m "
            "against the area, then power_dbm and channel.rsrp_min_dbm"
        )
