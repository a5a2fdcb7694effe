"""The model against a separate small model of the same rules: see docs/validation.md."""

import importlib
from pathlib import Path

import pytest

from rachlab import load_scenario, run


@pytest.mark.parametrize(
    ("agent", "delay_ms", "p95_ms", "preambles"),
    [("rsrp", 27.1, 104, 2.44), ("random", 12.3, 44, 1.49), ("least-backlog", 10.4, 34, 1.37)],
)
def test_dense(simulate, agent, delay_ms, p95_ms, preambles):
    metrics, _ = simulate("dense", agent, episodes=80)
    measured = [metrics[key] for key in ("mean_delay_ms", "p95_delay_ms", "mean_preambles")]
    assert measured == pytest.approx([delay_ms, p95_ms, preambles], rel=0.04)


@pytest.mark.parametrize(
    ("burst_ms", "delays_ms"),
    [(150, [20.1, 8.3, 7.5]), (200, [14.3, 6.8, 6.4]), (300, [7.9, 5.9, 5.6])],
)
def test_dense_with_longer_bursts(simulate, burst_ms, delays_ms):
    measured = [
        simulate("dense", agent, {"traffic.burst_ms": burst_ms}, 40)[0]["mean_delay_ms"]
        for agent in ("rsrp", "random", "least-backlog")
    ]
    assert measured == pytest.approx(delays_ms, rel=0.04)


@pytest.mark.parametrize(
    ("settings", "success", "delay_ms", "preambles"),
    [
        ({"users.count": 5_000}, 1, 27.8, 1.54),
        ({"users.count": 10_000}, 1, 32.7, 1.75),
        ({}, 0.311, 67.3, 3.43),
        ({"access.barring_factor": 0.5}, 0.976, 4150, 2.44),
    ],
)
def test_tr37868(simulate, settings, success, delay_ms, preambles):
    metrics, _ = simulate("tr37868", "rsrp", settings, episodes=5)
    assert metrics["success_probability"] == pytest.approx(success, abs=0.015)
    assert metrics["mean_delay_ms"] == pytest.approx(delay_ms, rel=0.04)
    assert metrics["mean_preambles"] == pytest.approx(preambles, rel=0.04)


@pytest.fixture
def small_model(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def test_the_small_model_of_nr_agrees_where_no_table_has_been_made(simulate, small_model):
    settings = {"users.count": 600, "nr.beams": 8, "nr.users_per_slot": 10}
    scenario, burst = load_scenario("dense-nr", settings), small_model("reference_nr").NrBurst
    expected = small_model("reference").expected(scenario, "earliest", 40, burst)
    metrics, _ = simulate("dense-nr", "earliest", settings, episodes=20)
    assert {key: metrics[key] for key in expected} == pytest.approx(expected, rel=0.05)


def test_the_small_model_of_leo_agrees_where_no_table_has_been_made(small_model, tmp_path):
    settings = {"terminals.count": 7, "access.preambles": 3, "constellation.altitude_km": 900}
    expected = small_model("reference_leo").expected(load_scenario("leo", settings))
    for agent, values in expected.items():
        metrics = run("leo", agent, settings, eval_episodes=8, out=tmp_path / agent).metrics
        ours = [metrics[key] for key in ("throughput_mbps", "collision_rate", "mean_delay_ms")]
        assert ours == pytest.approx(values, rel=0.05)


def test_the_small_model_agrees_where_no_table_has_been_made(simulate, small_model):
    settings = {"users.count": 600, "access.preambles": 40, "access.backoff_ms": 35}
    scenario = load_scenario("dense", settings)
    expected = small_model("reference").expected(scenario, "random", 60)
    metrics, _ = simulate("dense", "random", settings, episodes=30)
    assert {key: metrics[key] for key in expected} == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("settings", "published"),
    [
        ({"users.count": 10_000}, (1.000, 1.77, 33.3)),
        ({"users.count": 17_000}, (0.907, 3.17, 62.3)),
        ({}, (0.316, 3.52, 69.4)),
        ({"access.barring_factor": 0.5}, (0.972, 2.46, 4_127)),
    ],
)
def test_tr37868_against_the_simulator_of_pacheco_paramo_and_tello_oquendo(
    simulate, settings, published
):
    metrics, _ = simulate("tr37868", "rsrp", settings, episodes=5)
    keys = "success_probability", "mean_preambles", "mean_delay_ms"
    assert [metrics[key] for key in keys] == pytest.approx(published, rel=0.04)


def test_dynamic_barring_beats_the_fixed_factor(simulate):
    metrics, _ = simulate("tr37868", "rsrp", {"access.barring": "dynamic"}, episodes=5)
    assert metrics["success_probability"] >= 0.99
    assert metrics["mean_delay_ms"] < 3_000


def test_dynamic_barring_leaves_a_light_load_alone(simulate):
    light = {"users.count": 5_000, "access.barring": "dynamic"}
    assert simulate("tr37868", "rsrp", light)[0]["p99_delay_ms"] < 200


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [(33.8, 1.56), (32.1, 1.53), (31.3, 1.67), (10.5, 1.08)]),
        (
            {"nr.prach_configuration_index": 135},
            [(20.3, 1.08), (18.4, 1.07), (11.7, 1.08), (11.3, 1.07)],
        ),
        ({"nr.beams": 64}, [(50.8, 1.43), (49.4, 1.41), (35.4, 1.40), (18.0, 1.07)]),
        ({"users.count": 150}, [(12.9, 1.03), (11.3, 1.03), (8.1, 1.03), (8.1, 1.04)]),
        ({"nr.rar_window_slots": 20}, [(30.8, 1.92), (27.0, 1.78), (27.8, 2.09), (10.3, 1.07)]),
    ],
)
def test_dense_nr(simulate, settings, expected):
    agents = ("rsrp", "random", "earliest", "first-in-slot")
    for agent, wanted in zip(agents, expected, strict=True):
        metrics, _ = simulate("dense-nr", agent, settings, episodes=12)
        measured = (metrics["mean_delay_ms"], metrics["mean_preambles"])
        assert measured == pytest.approx(wanted, rel=0.05), agent
        assert metrics["success_probability"] > 0.999


@pytest.mark.parametrize(("index", "best_rule_ms"), [(52, 10.3), (135, 11.3)])
def test_the_oracle_of_dense_nr_beats_every_rule(simulate, index, best_rule_ms):
    metrics, _ = simulate("dense-nr", "shortest-queue", {"nr.prach_configuration_index": index}, 6)
    assert metrics["mean_delay_ms"] < best_rule_ms
