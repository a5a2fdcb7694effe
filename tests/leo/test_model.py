"""The LEO model against counting, and its baselines against a separate model's values."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rachlab import Agent, InputError, load_scenario
from rachlab.episode import play
from rachlab.models.leo.channel import draw_links, line_of_sight_probability
from rachlab.models.leo.geometry import Lanes, place_terminals
from rachlab.models.leo.observer import FEATURES
from rachlab_agents import choice
from rachlab_agents.registry import find_agent


@pytest.mark.parametrize(
    ("agent", "mbps", "collisions", "delay_ms"),
    [
        ("aloha", 11.4, 0.938, 1510),
        ("rach", 47.5, 0.134, 293),
        ("always-send", 57.5, 0.684, 226),
        ("best-probability", 59.5, 0.472, 215),
    ],
)
def test_baselines_are_within_3_percent_of_the_expected(agent, mbps, collisions, delay_ms, run):
    metrics = run(agent, eval_episodes=20).metrics
    ours = [metrics[key] for key in ("throughput_mbps", "collision_rate", "mean_delay_ms")]
    assert ours == pytest.approx([mbps, collisions, delay_ms], rel=0.03)


@pytest.mark.parametrize(("terminals", "planes", "preambles"), [(3, 1, 4), (40, 3, 7)])
def test_successes_follow_the_closed_form_at_any_size(terminals, planes, preambles, run):
    size = {"terminals.count": terminals, "constellation.planes": planes}
    metrics = run("always-send", size | {"access.preambles": preambles}, eval_episodes=3).metrics
    expected = terminals * (1 - 1 / (planes * preambles)) ** (terminals - 1)
    assert metrics["successes_per_slot"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("scenario", "successes", "delay_ms"), [("leo", 2, 160), ("leo-preamble", 4, 35)]
)
def test_a_schedule_reaches_the_limit(scenario, successes, delay_ms, run):
    metrics = run("round-robin", scenario=scenario, eval_episodes=1).metrics
    assert (metrics["successes_per_slot"], metrics["collision_rate"]) == (successes, 0)
    assert metrics["mean_delay_ms"] == pytest.approx(delay_ms)
    assert metrics["jain_index"] > 0.99


@settings(max_examples=40)
@given(
    terminals=st.integers(1, 9),
    planes=st.integers(1, 3),
    preambles=st.integers(1, 3),
    chosen=st.booleans(),
    seed=st.integers(0, 99),
)
def test_exactly_those_who_share_a_resource_collide_and_each_decision_settles_once(
    terminals, planes, preambles, chosen, seed
):
    size = {"terminals.count": terminals, "constellation.planes": planes, "episode.slots": 60}
    access = {"access.preambles": preambles, "access.choose_preamble": chosen}
    rng, asked, paid = np.random.default_rng(seed), [], []
    with closing(load_scenario("leo", size | access).simulate(["rate"])) as simulation:
        step = simulation.reset(seed)
        while not step.truncated:
            asked += step.requests.decision_id.tolist()
            step = simulation.step(choice.uniform(step.requests.action_mask, rng))
            paid += zip(*step.outcomes[:2], strict=True)
        records = simulation.records()
    resources = list(zip(records["slot"], records["action"], records["preamble"], strict=True))
    shared = np.array([resources.count(one) > 1 for one in resources]) & (records["action"] > 0)
    np.testing.assert_array_equal(records["collided"], shared)
    np.testing.assert_array_equal(records["rate_mbps"] > 0, (records["action"] > 0) & ~shared)
    assert sorted(asked) == [decision for decision, _ in sorted(paid)] == sorted(set(asked))
    np.testing.assert_allclose([reward for _, reward in sorted(paid)], records["reward"])


def test_a_pass_takes_the_papers_2604_slots():
    scenario = load_scenario("leo")
    along = Lanes(scenario.constellation).passes(np.arange(3000) / 10, None).position_m[:, 0, 1]
    assert np.diff(along).argmin() == pytest.approx(2604, abs=2)  # the next satellite takes over
    assert (along[10] - along[0]) == pytest.approx(7590, abs=10)


def test_fading_keeps_the_mean_snr_of_eq_6():
    channel = load_scenario("leo").channel
    satellite = np.tile([[[2.5e6, 0, 0.55e6]]], (200_000, 1, 1))
    links = draw_links(channel, satellite, np.zeros((1, 3)), np.random.default_rng(0))
    clear = line_of_sight_probability(channel, np.degrees(np.arctan2(0.55, 2.5)))
    in_sight = 10 ** (channel.reference_snr_db / 10) * np.hypot(2.5e6, 0.55e6) ** -2.1
    expected = in_sight * (clear + 0.2 * (1 - clear))
    assert 0.2 < clear < 0.8
    assert links.mean_snr[0, 0, 0] == pytest.approx(expected, rel=1e-4)
    assert (2 ** (links.capacity_mbps / 100) - 1).mean() == pytest.approx(expected, rel=0.01)


def test_terminals_have_the_mean_spacing_asked_for():
    terminals = load_scenario("leo", {"terminals.count": 900, "terminals.spacing_m": 10}).terminals
    places = place_terminals(terminals)
    assert np.linalg.norm(places[:, None] - places, axis=2).mean() == pytest.approx(10, rel=0.03)


def test_only_the_actual_position_shows_its_error():
    def seen(known, sigma):
        changes = {"constellation.position_error_m": sigma, "constellation.known_position": known}
        return load_scenario("leo", changes).start(["position"]).reset(0).requests.observation

    np.testing.assert_array_equal(seen("expected", 1000), seen("expected", 0))
    assert 1e-4 < np.abs(seen("actual", 1000) - seen("expected", 0)).max() < 1e-2


def history(changes, features=("local",), scenario="leo", seed=4):
    """Each step of a short episode of random choices, and its records."""
    small = {"episode.slots": 12, "access.data_ms": 10_000.0}
    rng = np.random.default_rng(0)
    with closing(load_scenario(scenario, small | changes).start(features)) as simulation:
        steps = [simulation.reset(seed)]
        while not steps[-1].truncated:
            steps.append(simulation.step(choice.uniform(steps[-1].requests.action_mask, rng)))
        return steps, simulation.records()


@pytest.mark.parametrize("feature", [*FEATURES.local, *FEATURES.oracle])
def test_observing_a_feature_never_changes_what_happens(feature):
    np.testing.assert_equal(history({}, [feature])[1], history({}, [])[1])


def test_an_agent_that_observes_no_preamble_is_told_what_to_write(run):
    class Bare(Agent):
        observes = ("no_preamble",)

        def act(self, requests):
            return np.ones(len(requests.user), int)

    with pytest.raises(InputError, match='procedure = "no-preamble"'):
        run(Bare)
    Bare.observes, Bare.procedure = (), "no-preamble"
    assert run(Bare, {"terminals.count": 2}, eval_episodes=1).metrics["collision_rate"] == 1


def test_a_procedure_lasts_for_its_own_episode():
    def collisions(name):
        kind = find_agent(name)
        play(simulation, kind(simulation.spec, kind.settings, np.random.default_rng(0)), 0)
        return simulation.records()["collided"].mean()

    with closing(load_scenario("leo-preamble").start([])) as simulation:
        rates = [collisions(name) for name in ("aloha", "always-send")]
    assert rates == pytest.approx([1 - 0.5**4, 1 - 0.75**4], abs=0.02)


def test_steps_carry_the_time_and_the_facts_of_the_records():
    steps, records = history({})
    times_ms = np.concatenate([step.requests.time_ms for step in steps[:-1]])
    np.testing.assert_array_equal(times_ms, records["slot"] * 10_010.0)
    facts = {
        name: np.concatenate([step.outcomes.facts[name] for step in steps])
        for name in steps[-1].outcomes.facts
    }
    expected = {"user": records["terminal"], "time_ms": times_ms, "satellite": records["action"]}
    np.testing.assert_equal(facts, expected | {x: records[x] for x in ("collided", "rate_mbps")})


@pytest.mark.parametrize("features", [["local"], ["paper", "local"]])
def test_an_observation_splits_into_the_terminals_part_and_each_satellites(features):
    changes = {"access.choose_preamble": True, "site.candidates": 16}
    spec = load_scenario("leo-walker", changes).start(features).spec
    requests = history(changes, features, "leo-walker")[0][5].requests
    user, options, mask = spec.parts(requests.observation, requests.action_mask)

    def columns(*names):
        return [requests.observation[:, spec.features[name]] for name in names]

    np.testing.assert_array_equal(user, np.hstack(columns("slot", "rate", "collision", "action")))
    own = [x.reshape(10, 16, -1) for x in columns("position", "visible", "signal", "experience")]
    np.testing.assert_array_equal(mask, own[1][..., 0])
    assert 0 < mask.mean() < 1
    np.testing.assert_array_equal(options[mask], np.concatenate(own, axis=2)[mask])
    assert not options[~mask].any()


OTHER_VALUES = {
    "terminals": {"placement_seed": 5},
    "channel": {"los_l2": 2.0, "nlos_attenuation": 0.7},
    "site": {
        "latitude_deg": 3.0,
        "longitude_deg": 70.0,
        "time": "2026-02-02T00:00:00Z",
        "window_hours": 2.0,
        "min_elevation_deg": 5.0,
        "candidates": 2,
    },
    "constellation": {
        "planes": 3,
        "satellites_per_plane": 9,
        "altitude_km": 900.0,
        "known_position": "actual",
        "lane_gap_km": 300.0,
        "lane_stagger": 0.3,
        "inclination_deg": 80.0,
        "pattern": "star",
        "phasing": 0,
        "file_sha256": "0",
        "max_age_days": 1.0,
        "skip_stale": True,
    },
}
ONE_PLANE = {"constellation.planes": 1, "constellation.phasing": 0}
GEOSTATIONARY = (
    "OBJECT_NAME,NORAD_CAT_ID,EPOCH,MEAN_MOTION,ECCENTRICITY,INCLINATION,RA_OF_ASC_NODE,"
    "ARG_OF_PERICENTER,MEAN_ANOMALY,BSTAR\n"
    "HIGH,1,2026-01-01T00:00:00,1.0027,0,0,0,0,110,0\n"
)


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({}, 13),
        ({"terminals.spacing_m": 0, "channel.los_l1": 0, "constellation.planes": 1}, 18),
        ({"constellation.position_error_m": 10}, 12),
        ({"constellation.model": "walker", "constellation.altitude_km": 9_000}, 6),
        ({"constellation.model": "walker", "constellation.altitude_km": 9_000, **ONE_PLANE}, 7),
        ({"constellation.file": "orbits.csv"}, 9),
    ],
)
def test_an_idle_key_changes_nothing(changes, count, tmp_path, monkeypatch):
    def observed(scenario):
        with closing(scenario.start(["local"])) as simulation:
            kind = find_agent("random")
            play(simulation, kind(simulation.spec, kind.settings, None), 0)
            return simulation.records(), simulation.reset(0).requests.observation

    monkeypatch.chdir(tmp_path)
    (tmp_path / "orbits.csv").write_text(GEOSTATIONARY)
    scenario = load_scenario("leo", {"episode.slots": 40} | changes)
    tables, idle = {}, set(scenario.idle_keys())
    for name, values in OTHER_VALUES.items():
        table = getattr(scenario, name)
        idle |= {f"{name}.{key}" for key in table.idle_keys()}
        update = {key: x for key, x in values.items() if f"{name}.{key}" in idle}
        tables[name] = table.model_copy(update=update)
    assert len(idle) == count
    assert idle <= {f"{name}.{key}" for name in OTHER_VALUES for key in OTHER_VALUES[name]}
    assert observed(scenario)[0]["rate_mbps"].any()
    np.testing.assert_equal(observed(scenario.model_copy(update=tables)), observed(scenario))


def test_an_action_outside_the_mask_is_refused():
    simulation = load_scenario("leo").start([])
    simulation.reset(0)
    for wrong in ([0, 0, 0, 0, 3], [0, 0, 0, 0, -1], [0, 0], [0], [0.5] * 5):
        with pytest.raises(ValueError, match="mask allows"):
            simulation.step(np.array(wrong))
