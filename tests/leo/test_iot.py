"""The satellite IoT model: its link, its queues, its sky and its rules."""

import itertools
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rachlab
from ns3bridge.build import compile_program
from rachlab import InputError, load_scenario
from rachlab.episode import play
from rachlab.models.iot.link import BUDGETS, Surroundings, clear_loss_db, table_column
from rachlab.models.iot.region import Region
from rachlab.models.leo.sky import elevation_deg
from rachlab.runs.plan import make_plan
from rachlab_agents import choice

KINDS = {"rural": "Rural", "suburban": "Suburban", "urban": "Urban", "dense-urban": "DenseUrban"}
STRONG = {"link.min_cnr_db": -60}
#: One satellite that is always overhead, far above all terminals.
ONE_SATELLITE = STRONG | {"site.candidates": 1, "terminals.radius_km": 0, "access.switch_ms": 0}
SPARSE = {
    "constellation.planes": 4,
    "constellation.satellites_per_plane": 6,
    "constellation.phasing": 1,
}


def played(values, agent="load-barring", seed=0):
    plan = make_plan("leo-iot", agent, values)
    with closing(plan.start(plan.scenario)) as view:
        play(view, plan.agents(view.specs), seed)
        return plan.scenario.tally().add(view.records()), pd.DataFrame(view.records())


@pytest.mark.parametrize(
    ("band", "direction", "shadow_db", "expected"),
    [
        ("ka", "downlink", 0, 8.5),
        ("ka", "uplink", 0, 18.4),
        ("s", "downlink", 3, 6.6),
        ("s", "uplink", 3, 2.8),
    ],
)
def test_the_cnrs_of_tr_38821s_calibration(band, direction, shadow_db, expected):
    budget = BUDGETS[band][direction]
    loss_db = clear_loss_db(budget.frequency_ghz, np.array([1_075e3]), np.array([30.0]))
    assert budget.cnr_db(loss_db + shadow_db) == pytest.approx(expected, abs=0.2)


def test_the_loss_is_that_of_ns3s_ntn_model(tmp_path):
    compile_program(Path(__file__).with_name("ntn-loss.cc"), tmp_path / "loss", ["-O0"])
    cases = list(itertools.product(KINDS, (2, 20, 30), (8, 14, *range(22, 90, 10), 90)))
    lines = "".join(f"{KINDS[kind]} {ghz} {degrees} 9e5\n" for kind, ghz, degrees in cases)
    told = subprocess.run(
        tmp_path / "loss", input=lines, capture_output=True, text=True, check=True
    )
    for (kind, ghz, degrees), row in zip(cases, np.loadtxt(told.stdout.splitlines()), strict=True):
        around, elevation = Surroundings(kind, "s" if ghz < 6 else "ka"), np.full(4, float(degrees))
        near = around.loss_db(elevation, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]))
        assert near[::2] + clear_loss_db(ghz, 9e5, elevation[:2]) == pytest.approx(
            row[:4:2], abs=0.1
        )
        assert near[1::2] - near[::2] == pytest.approx(row[1:4:2], rel=0.15)
        assert around.line_of_sight[table_column(elevation[0])] == pytest.approx(row[4], abs=0.09)


@pytest.mark.parametrize("busy", [0.05, 0.5])
def test_at_light_load_delay_is_that_of_a_queue_with_vacations(busy):
    # Each packet takes three occasions, and an idle terminal waits for the next one.
    service_ms, occasion_ms, response_ms = 120, 40, 90
    values = {"terminals.count": 4, "access.preambles": 1024, "access.response_ms": response_ms}
    values |= {"traffic.period_ms": service_ms / busy, "traffic.queue_limit": 99}
    metrics, _ = played(ONE_SATELLITE | values | {"episode.occasions": 12_000})
    waiting_ms = busy * service_ms / (2 * (1 - busy)) + occasion_ms / 2
    assert metrics["mean_contention_ms"] == pytest.approx(waiting_ms + response_ms + 5, rel=0.04)


@settings(max_examples=25)
@given(
    model=st.sampled_from(["poisson", "periodic", "beta", "uniform"]),
    period_ms=st.sampled_from([15, 300, 5_000]),
    limit=st.integers(1, 5),
    deadline_ms=st.sampled_from([50, 900, 1e5]),
    sparse=st.booleans(),
    seed=st.integers(0, 99),
)
def test_every_packet_has_one_fate_and_every_decision_one_outcome(
    model, period_ms, limit, deadline_ms, sparse, seed
):
    traffic = {
        "model": model,
        "period_ms": period_ms,
        "queue_limit": limit,
        "deadline_ms": deadline_ms,
    }
    values = {"traffic": traffic, "terminals.count": 40, "access.preambles": 2}
    scenario = load_scenario(
        "leo-iot", values | {"episode.occasions": 80} | (SPARSE if sparse else {})
    )
    rng, simulation = np.random.default_rng(seed), scenario.start(["local", "queue", "age"])
    steps = [simulation.reset(seed)]
    while not steps[-1].terminated:
        steps.append(simulation.step(choice.uniform(steps[-1].requests.action_mask, rng)))
    asked = np.concatenate([step.requests.decision_id for step in steps])
    assert sorted(np.concatenate([step.outcomes.decision_id for step in steps])) == list(asked)
    assert all((step.requests.observation[:, -2:] <= 1).all() for step in steps)
    results = np.concatenate([step.outcomes.facts["result"] for step in steps])
    packets = pd.DataFrame(simulation.records())
    fates = packets.fate.map(dict(enumerate(scenario.categories["fate"])))
    assert (fates == "delivered").sum() == (results == 1).sum() == packets.delay_ms.notna().sum()
    assert packets.preambles.sum() == (results > 0).sum()
    assert not packets.preambles[fates == "overflowed"].any()
    assert (packets.arrival_ms[fates == "expired"] < 3_200 - deadline_ms).all()
    left = np.bincount(packets.terminal[fates == "queued"], minlength=40)
    assert left.tolist() == simulation.simulation._queues.length.tolist()
    assert left.max() <= limit
    answered = (packets.arrival_ms + packets.delay_ms).dropna().groupby(packets.terminal)
    assert (answered.diff().dropna() > 0).all()


@pytest.mark.parametrize("model", ["periodic", "beta"])
def test_each_terminal_has_one_packet_in_a_period(model):
    _, packets = played({"traffic.model": model, "terminals.count": 2_000})
    assert (packets.groupby(["terminal", packets.arrival_ms // 4_000]).size() == 1).all()
    assert len(packets) == 4_000
    mean_ms = 2_000 if model == "periodic" else 1_000 * 3 / 7
    assert (packets.arrival_ms % 4_000).mean() == pytest.approx(mean_ms, rel=0.04)


def test_time_with_no_satellite_is_apart_from_contention():
    values = {"terminals.count": 5, "traffic.period_ms": 4e5, "traffic.deadline_ms": 3.6e6}
    values |= {"episode.occasions": 7_000, "access.occasion_period_ms": 1_000}
    metrics, packets = played(SPARSE | STRONG | values | {"traffic.queue_limit": 50})
    assert metrics["mean_no_view_ms"] > 100_000
    assert 30 < metrics["mean_contention_ms"] < 4_000
    assert (packets.no_view_ms == 0).any()
    assert not (packets.no_view_ms > packets.delay_ms).any()


def test_the_round_trip_and_a_switch_add_to_the_delay():
    calm = STRONG | {"terminals.count": 50, "traffic.period_ms": 2e4, "episode.occasions": 600}
    high = {"constellation.altitude_km": 8_000, "site.min_elevation_deg": 60}
    for values, (least, most) in ({}, (4, 7.3)), (high, (53, 57)):
        packets = played(calm | values | {"access.switch_ms": 0}, "highest-backoff")[1].dropna()
        trip_ms = (packets.arrival_ms + packets.delay_ms - 30 - least + 1) % 40 + least - 1
        assert trip_ms.between(least - 0.2, most).all()
    free, costly = (played(calm | {"access.switch_ms": x}, "spread-backoff")[0] for x in (0, 80))
    assert 25 < costly["mean_delay_ms"] - free["mean_delay_ms"] < 80


def test_a_preamble_too_weak_is_missed():
    scenario = load_scenario(
        "leo-iot", {"link.surroundings": "dense-urban", "terminals.count": 300}
    )
    simulation = scenario.start(["heard"])
    step, heard, results = simulation.reset(0), [], {}
    while not step.terminated:
        heard += step.requests.observation[:, 0].tolist()
        step = simulation.step(np.ones(len(step.requests.user), int))
        results |= dict(zip(step.outcomes.decision_id, step.outcomes.facts["result"], strict=True))
    missed = [
        results[n] == scenario.categories["result"].index("missed") for n in range(len(heard))
    ]
    assert missed == [not x for x in heard]
    assert 0 < np.mean(missed) < 1


def test_each_terminal_sees_what_a_site_in_its_place_would():
    scenario = load_scenario("leo-iot", {"terminals.radius_km": 1_500, "site.latitude_deg": 0})
    region, seconds = Region.of(scenario), np.array([1_000.0])
    view = region.view(np.arange(12), next(region.overhead(seconds)))
    assert len(set(view.satellite[:, 0])) > 4
    for terminal, (east, north, up) in enumerate(region.zeniths[:12]):
        place = {"latitude_deg": np.degrees(np.arcsin(north))}
        place["longitude_deg"] = 11 + np.degrees(np.arctan2(east, up))
        which, passes = Region.of(load_scenario("leo-iot", {"site": place})).sky.highest(seconds)
        assert view.elevation_deg[terminal, 0] == pytest.approx(
            elevation_deg(passes.position_m)[0, 0], abs=0.5
        )
        assert abs(view.visible[terminal].sum() - (which >= 0).sum()) <= 1


def test_in_overload_barring_holds_the_capacity_and_backoff_collapses():
    values = ONE_SATELLITE | {"traffic.load": 3, "episode.occasions": 500}
    capacity = 48 / np.e / 0.04
    barring, backoff = (played(values, x)[0] for x in ("load-barring", "highest-backoff"))
    assert barring["offered_per_s"] == pytest.approx(3 * capacity, rel=0.03)
    assert barring["throughput_per_s"] == pytest.approx(capacity, rel=0.04)
    assert backoff["throughput_per_s"] < capacity / 3


def test_a_policy_learns_to_hold_back_and_fits_another_number_of_satellites(tmp_path):
    small = {"terminals.count": 2_000, "access.preambles": 8, "episode.occasions": 100}
    rachlab.run("leo-iot-loads", "ppo", small, episodes=40, eval_episodes=1, out=tmp_path / "ppo")
    tried = small | {"traffic.load": 3, "site.candidates": 3, "episode.occasions": 300}
    learned, backoff = (
        rachlab.run("leo-iot", agent, tried, eval_episodes=2, load=load).metrics["throughput_per_s"]
        for agent, load in (("ppo", tmp_path / "ppo"), ("spread-backoff", None))
    )
    assert learned > 1.5 * backoff


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"link.band": "x"}, "link.band: 'x' is not known; choose from s, ka"),
        (
            {"link.uplink.frequency_ghz": 14},
            "uplink.frequency_ghz: .* from 1.5 to 4 GHz, not at 14",
        ),
        ({"link.band": "ka", "link.uplink.eirp_dbm": 23}, "link.uplink: its CNR is -.* zenith"),
        ({"traffic.load": 0}, "traffic.load: should be greater"),
        ({"traffic.load": 1, "traffic.period_ms": 9}, "period_ms: has no effect"),
        ({"traffic.period_ms": 0.01}, "traffic: an episode has .* the limit is 20,000,000"),
        ({"terminals.radius_km": 9_000}, "radius_km: should be less"),
        ({"site.latitude_deg": 85}, "no satellite ever rises"),
        ({"episode.occasions": 900_000}, "the limit is 7,200 s"),
    ],
)
def test_what_cannot_be_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        make_plan("leo-iot", "load-barring", values)
