"""Poisson and periodic arrivals, classes of users, and energy."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rachlab import InputError, load_scenario
from rachlab.models.trxp.classes import UserClass, class_sizes
from rachlab_agents import choice

SITE = {"position_m": [125, 125, 10], "power_dbm": 43, "antenna_gain_db": 24}
ONE_CELL = {"trxps": [SITE], "channel.model": "ideal"}
TWO = {"classes.a.share": 0.2, "classes.b.share": 0.3}


def steps_of(scenario, features=("signal",)):
    rng = np.random.default_rng(0)
    with closing(scenario.start(features)) as simulation:
        steps = [simulation.reset(2)]
        while not steps[-1].terminated:
            steps.append(simulation.step(choice.uniform(steps[-1].requests.action_mask, rng)))
        return steps, simulation.records()


def facts_of(steps, name):
    return np.concatenate([step.outcomes.facts[name] for step in steps])


@pytest.mark.parametrize("load", [0.1, 0.5, 1.5])
def test_poisson_arrivals_collide_as_the_closed_form_says(simulate, load):
    users = 50_000
    traffic = {"traffic.model": "poisson", "traffic.period_ms": users * 5 / (64 * load)}
    once = {"access.max_attempts": 1, "access.grants_per_occasion": 64, "users.count": users}
    metrics, _ = simulate(settings=ONE_CELL | traffic | once, episodes=8)
    assert metrics["requests"] == pytest.approx(8 * 500 * 64 * load, rel=0.015)
    assert metrics["collided_preambles"] == pytest.approx(1 - np.exp(-load), abs=0.006)
    assert metrics["collision_probability"] == pytest.approx(
        1 - (1 + load) * np.exp(-load), rel=0.08
    )


def test_a_poisson_users_gaps_are_exponential(simulate):
    traffic = {"traffic.model": "poisson", "traffic.period_ms": 2_000, "users.count": 3}
    _, records = simulate("dense-nr", settings=traffic | {"episode.occasions": 400_000})
    gaps = records.sort_values("start_ms").groupby("user").start_ms.diff().dropna()
    assert stats.kstest(gaps, stats.expon(scale=2_000).cdf).pvalue > 0.001


def test_a_periodic_user_keeps_a_phase_of_its_own(simulate):
    _, records = simulate("dense-nr", settings={"traffic.model": "periodic"})
    starts = np.sort(records.sort_values("user").start_ms.to_numpy().reshape(900, 5))
    assert np.diff(starts) == pytest.approx(500)
    assert stats.kstest(starts[:, 0], stats.uniform(scale=500).cdf).pvalue > 0.001


@given(st.lists(st.floats(0, 0.25), max_size=4), st.integers(1, 10_000))
def test_every_user_is_in_one_class(shares, users):
    sizes = class_sizes({f"c{n}": UserClass(share=x) for n, x in enumerate(shares)}, users)
    assert sum(sizes.values()) == users
    assert min(sizes.values()) >= 0
    assert all(abs(sizes[f"c{n}"] - x * users) <= 1 for n, x in enumerate(shares))


def test_each_class_has_its_own_traffic_and_metrics(simulate):
    own = {"classes.a.traffic": {"model": "periodic", "period_ms": 250}, "classes.b.deadline_ms": 9}
    metrics, records = simulate(settings=TWO | own, episodes=2)
    assert [metrics[f"{x}_requests"] for x in ("a", "b", "ordinary")] == [3_600, 2_700, 4_500]
    assert (records.user_class == np.digitize(records.user, [180, 450]).choose([1, 2, 0])).all()
    b = records[records.user_class == 2]
    assert (b.start_ms % 500 <= 100).all()
    assert metrics["b_mean_delay_ms"] == pytest.approx(b.delay_ms.mean())
    assert metrics["b_missed_deadlines"] == pytest.approx(1 - (b.delay_ms <= 9).mean())
    deadlines = np.where(records.user_class == 2, 9, 500)
    assert metrics["within_budget"] == pytest.approx((records.delay_ms <= deadlines).mean())
    plain, _ = simulate()
    assert {f"a_{key}" for key in plain} - metrics.keys() == {"a_collision_probability"}


@pytest.mark.parametrize("scenario", ["dense", "dense-nr"])
@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("access", {"max_attempts": 2}),
        ("access", {"backoff_ms": 90}),
        ("access", {"target_power_dbm": -118, "power_ramp_db": 1}),
        ("access", {"procedure": "two-step", "two_step_attempts": 2}),
        ("access", {"barring_factor": 0.5, "barring_time_ms": 30}),
        ("users", {"max_power_dbm": -5, "listen_mw": 7, "wait_mw": 3, "amplifier_efficiency": 1}),
    ],
)
def test_a_class_of_everyone_is_the_scenario_with_those_keys(simulate, scenario, table, values):
    short = {"episode.occasions": 30}
    prefix = "classes.all.access" if table == "access" else "classes.all"
    own = {f"{prefix}.{key}": x for key, x in values.items()} | {"classes.all.share": 1.0}
    shared = {f"{table}.{key}": x for key, x in values.items()}
    one, other, plain = (
        simulate(scenario, settings=short | x, episodes=12)[0] for x in (own, shared, {})
    )
    keys = ("mean_delay_ms", "mean_preambles", "mean_energy_mj", "success_probability")
    assert [one[key] for key in keys] == pytest.approx([other[key] for key in keys], rel=0.08)
    assert [one[key] for key in keys] != pytest.approx([plain[key] for key in keys], rel=0.08)


def test_a_class_can_be_exempt_from_the_cells_barring(trace):
    exempt = {"classes.a.access.barring_factor": 1.0, "access.barring": "dynamic"}
    events = trace(TWO | exempt | {"access.preambles": 8, "episode.occasions": 40})
    barred = events.user[events.event == "barred"]
    assert len(barred) > 50
    assert barred.min() >= 180


def test_a_user_observes_its_class_and_earns_by_its_deadline_less_the_tolls():
    own = {"reward.model": "deadline", "classes.urgent.toll": 0.25}
    steps, _ = steps_of(load_scenario("mixed", own), ["user_class"])
    for requests, *_ in steps:
        assert (requests.observation == np.c_[requests.user >= 90, requests.user < 90]).all()
    facts = pd.DataFrame({name: facts_of(steps, name) for name in steps[0].outcomes.facts})
    rivals = facts.groupby(["time_ms", "trxp"]).user_class.transform("sum")
    expected = np.where(
        facts.user_class, facts.delay_ms <= 10, (facts.delay_ms <= 500) - rivals / 4
    )
    assert (np.concatenate([step.outcomes.reward for step in steps]) == expected).all()
    assert 0 < expected[facts.user_class == 1].mean() < 1


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"classes.a.share": 0.7, "classes.b.share": 0.7}, "add up to 1.4"),
        ({"classes.ordinary.share": 0.1}, "names the rest"),
        ({"classes.a.access.preambles": 3}, "classes.a.access.preambles: is not a class's"),
        ({"classes.a.access.backoff_ms": -1}, "classes.a.access.backoff_ms: should be greater"),
        ({"classes.a.traffic": {"model": "poisson", "alpha": 2}}, "a.traffic.alpha: has no effect"),
        ({"classes.a": {"share": 1, "traffic": {"period_ms": 0.01}}}, "the limit is 20,000,000"),
        ({"traffic.model": "poisson", "traffic.burst_ms": 7}, "burst_ms: has no effect"),
    ],
)
def test_classes_that_cannot_be_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario("dense", values)


def test_a_key_that_only_a_class_uses_is_not_idle():
    own = {"classes.a": {"share": 0.5, "traffic": {"model": "beta"}}}
    scenario = load_scenario("dense", own | {"traffic.model": "poisson", "traffic.burst_ms": 7})
    assert scenario.of_class("a").traffic.burst_ms == 7


@pytest.mark.parametrize("values", [{}, {"access.procedure": "two-step"}])
def test_the_energy_of_a_lone_user_is_its_sending_and_its_listening(simulate, values):
    # It sends at 20 dBm, for the preamble and for one slot: Msg3, or the payload.
    loud = {"trxps": [SITE | {"antenna_gain_db": -26}], "access.target_power_dbm": 0}
    _, records = simulate(settings=ONE_CELL | loud | values | {"users.count": 1})
    expected = (100 / 0.2 * 1.125 + 100 * records.delay_ms) / 1000
    assert records.energy_mj.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


def test_on_nr_a_user_listens_through_each_attempt_and_rests_between(simulate):
    _, records = simulate("dense-nr", settings={"channel.model": "ideal"})
    done = records[records.delay_ms.notna()]
    resting = done.occasion_ms + done.backoff_ms
    expected = (100 * (done.delay_ms - resting) + resting) / 1000
    assert done.backoff_ms.any()
    assert done.energy_mj.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4)


@settings(max_examples=5)
@given(st.sampled_from(["dense", "dense-retry"]), st.floats(0.01, 3))
def test_decisions_pay_for_all_of_their_requests_energy(name, cost):
    free, _ = steps_of(load_scenario(name))
    paid, records = steps_of(load_scenario(name, {"reward.cost_per_mj": cost}))
    energy = facts_of(paid, "energy_mj")
    rewards = [np.concatenate([x.outcomes.reward for x in steps]) for steps in (free, paid)]
    assert rewards[0] - rewards[1] == pytest.approx(cost * energy, rel=1e-4, abs=1e-6)
    assert energy.sum() == pytest.approx(records["energy_mj"].sum(), rel=1e-4)
