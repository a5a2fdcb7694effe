"""A key that is called idle has no effect, and has one once it is switched on."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rachlab import InputError, load_scenario
from rachlab_agents import choice

BUSY = {
    "users.count": 200,
    "users.hotspot_share": 0.5,
    "episode.occasions": 60,
    "traffic.burst_ms": 10,
    "traffic.period_ms": 100,
    "access.preambles": 8,
    "access.barring_time_ms": 20,
    "access.reselect": True,
}
#: The first of each switches the most keys on.
SWITCHES = {
    "users.placement": ["hotspot", "uniform"],
    "users.speed_mps": [[50, 50], [0, 0]],
    "channel.model": ["akdeniz", "ideal", "3gpp-umi"],
    "traffic.model": ["beta", "uniform"],
    "access.procedure": ["two-step", "four-step"],
    "access.max_attempts": [10, 1],
    "access.detection": ["snr", "tr37868"],
    "access.collisions": ["unseen", "seen"],
    "access.msg4_per_slot": [1, 0],
    "access.harq_error": [0.6, 0],
    "access.harq_max": [3, 1],
    "access.barring": ["dynamic", "fixed"],
    "access.barring_factor": [0.5, 1],
    "access.backoff_choices_ms": [[], [0, 30]],
    "reward.model": ["cost", "inverse-delay"],
}
OTHER_VALUES = {
    "users.hotspot_share": 0.9,
    "users.hotspot_centre_m": [200, 100],
    "users.hotspot_sigma_m": 5,
    "users.height_m": 9,
    "channel.frequency_ghz": 73,
    "channel.redraw_distance_m": 0.1,
    "traffic.alpha": 0.5,
    "traffic.beta": 0.5,
    "access.two_step_attempts": 1,
    "access.backoff_ms": 70,
    "access.power_ramp_db": 9,
    "access.noise_dbm": -70,
    "access.min_snr_db": 30,
    "access.capture_db": 0,
    "access.harq_max": 2,
    "access.msg3_harq_rtt_ms": 60,
    "access.msg4_harq_rtt_ms": 60,
    "access.contention_timer_ms": 0,
    "access.barring_time_ms": 90,
    "access.barring_target_load": 0.05,
    "reward.failed_preamble_ms": 1,
}


def idle_keys(scenario):
    tables = [(name, table) for name, table in scenario if hasattr(table, "idle_keys")]
    inner = {f"{name}.{key}": x for name, table in tables for key, x in table.idle_keys().items()}
    idle = inner | scenario.idle_keys()
    return {key: switch for key, switch in idle.items() if switch != "a table [nr]"}


def everything_seen(scenario):
    rng = np.random.default_rng(0)
    with closing(scenario.start(["local", "eligible", "backlog"])) as simulation:
        steps = [simulation.reset(1)]
        while not steps[-1].terminated:
            steps.append(simulation.step(choice.uniform(steps[-1].requests.action_mask, rng)))
        columns = [*simulation.records().values()]
    for requests, outcomes, *_ in steps:
        columns += [*requests, outcomes.reward, *outcomes.facts.values()]
    return b"".join(column.tobytes() for column in columns)


@settings(max_examples=40)
@given(st.fixed_dictionaries({key: st.sampled_from(x) for key, x in SWITCHES.items()}))
def test_changing_idle_keys_changes_nothing(dense_with, switches):
    idle = idle_keys(dense_with(BUSY | switches))
    assert all(reason.split()[0] in SWITCHES for reason in idle.values())
    changed = switches | {key: OTHER_VALUES[key] for key in idle}
    assert everything_seen(dense_with(BUSY | changed)) == everything_seen(
        dense_with(BUSY | switches)
    )


@pytest.mark.parametrize("key", OTHER_VALUES)
def test_each_of_those_keys_can_be_idle_and_can_matter(dense_with, key):
    on = (
        BUSY
        | {name: values[0] for name, values in SWITCHES.items()}
        | {"access.target_power_dbm": -117}
    )
    assert not idle_keys(dense_with(on))
    assert everything_seen(dense_with(on | {key: OTHER_VALUES[key]})) != everything_seen(
        dense_with(on)
    )
    others = {"access.barring_factor": 1, "access.collisions": "seen", "access.msg4_per_slot": 0}
    off = ({name: values[1]} | others for name, values in SWITCHES.items())
    assert any(key in idle_keys(dense_with(on | switch)) for switch in off)


@pytest.mark.parametrize("power", [{"users.max_power_dbm": -30}, {"access.target_power_dbm": -90}])
def test_powers_cost_energy_even_where_detection_ignores_them(dense_with, power):
    base = BUSY | {"access.detection": "tr37868"}
    assert not power.keys() & idle_keys(dense_with(base))
    assert everything_seen(dense_with(base | power)) != everything_seen(dense_with(base))


NR_ON = BUSY | {
    "access.target_power_dbm": -112,
    "users.speed_mps": [50, 50],
    "trxps.0.azimuth_deg": 30,
    "nr.antenna": "array",
    "nr.elevation_beams": 2,
    "nr.blockers_per_m2": 0.5,
}
NR_OTHER_VALUES = {
    "nr.prach_configuration_index": 135,
    "nr.tdd_pattern": "DDDDDDSUUU",
    "nr.rar_window_slots": 20,
    "nr.beams": 8,
    "nr.ssb_per_occasion": 2,
    "nr.msg1_fdm": 2,
    "nr.beams_offered": 2,
    "nr.beams_per_slot": 2,
    "nr.users_per_slot": 1,
    "nr.max_grant_slots": 12,
    "nr.capture_db": 30,
    "nr.ssb_period_ms": 80,
    "nr.antenna": "simple",
    "nr.sector_width_deg": 60,
    "nr.array_rows": 8,
    "nr.array_columns": 8,
    "nr.elevation_beams": 3,
    "nr.elevation_step_deg": 5,
    "nr.blockers_per_m2": 0.1,
    "nr.blocker_speed_mps": 9,
    "nr.blocker_width_m": 2,
    "nr.blocker_height_m": 4,
    "nr.blocker_loss_db": 5,
    "trxps.0.azimuth_deg": 200,
    "trxps.0.tilt_deg": 9,
    "trxps.0.beams": 4,
    "channel.model": "3gpp-umi",
    "channel.frequency_ghz": 73,
    "channel.redraw_distance_m": 0.1,
    "access.contention_timer_ms": 5,
    "access.preambles": 4,
}
NR_REPLACED = {
    "access.occasion_period_ms": 1,
    "access.slot_ms": 1,
    "access.preamble_ms": 3,
    "access.rar_window_slots": 2,
    "access.grants_per_occasion": 1,
    "access.msg4_per_slot": 1,
    "access.collisions": "unseen",
    "access.harq_error": 0.5,
}


@pytest.mark.parametrize("key", NR_OTHER_VALUES)
def test_each_key_of_nr_matters(nr_with, key):
    assert {f"nr.{name}" for name, _ in nr_with({}).nr} <= NR_OTHER_VALUES.keys()
    assert key not in idle_keys(nr_with(NR_ON))
    changed = nr_with(NR_ON | {key: NR_OTHER_VALUES[key]})
    assert everything_seen(changed) != everything_seen(nr_with(NR_ON))


@pytest.mark.parametrize("detection", ["snr", "tr37868"])
def test_the_keys_that_are_idle_on_nr_change_nothing(nr_with, detection):
    base = BUSY | {"access.detection": detection}
    idle = idle_keys(nr_with(base))
    assert idle.keys() >= {*NR_REPLACED, "nr.array_rows", "nr.blocker_loss_db"}
    values = OTHER_VALUES | NR_OTHER_VALUES | NR_REPLACED
    changed = nr_with(base | {key: values[key] for key in idle})
    assert everything_seen(changed) == everything_seen(nr_with(base))
    with pytest.raises(InputError, match=r"rar_window_slots: has no .* set nr.rar_window_slots"):
        load_scenario("dense-nr", {"access.rar_window_slots": 20})


def test_the_full_stacks_timer_needs_no_harq():
    assert "access.contention_timer_ms" in idle_keys(load_scenario("lte-timing"))
    assert "access.contention_timer_ms" not in idle_keys(load_scenario("fullstack"))
