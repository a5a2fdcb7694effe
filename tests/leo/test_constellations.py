"""Orbit files in CelesTrak's formats, written here by sgp4, and the sky that they give."""

import csv
import io
import json
import re
from contextlib import closing

import numpy as np
import pytest
from sgp4 import exporter
from sgp4.api import Satrec

import rachlab
from rachlab import InputError, load_scenario
from rachlab.models.leo.catalogue import walker
from rachlab.models.leo.sky import WALKER_EPOCH, Sky, elevation_deg
from rachlab.runs.plan import make_plan

SHELL = {"constellation.planes": 24, "constellation.satellites_per_plane": 12}
HIGH = {"site.min_elevation_deg": 55}  # so that there are often fewer than four in view
SECONDS = np.arange(0.0, 600, 7)


@pytest.fixture(scope="module")
def tles():
    """Each satellite's name and two lines."""
    entries = []
    shell = load_scenario("leo-walker", SHELL).constellation
    for number, satellite in enumerate(walker(shell, WALKER_EPOCH), start=40_001):
        satellite.orbit.satnum_str, satellite.orbit.intldesg = str(number), "26001A"
        satellite.orbit.classification = "U"
        entries.append((f"TESTSAT-{number - 40_000}", *exporter.export_tle(satellite.orbit)))
    return entries


@pytest.fixture(scope="module")
def texts(tles):
    records = [exporter.export_omm(Satrec.twoline2rv(*lines), name) for name, *lines in tles]
    table = io.StringIO()
    writer = csv.DictWriter(table, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    segments = ("".join(f"<{k}>{v}</{k}>" for k, v in record.items()) for record in records)
    bodies = "".join(
        f"<omm><body><segment><data>{x}</data></segment></body></omm>" for x in segments
    )
    lines = ("".join(f"{k:<14} = {v}\r\n" for k, v in record.items()) for record in records)
    kvn = "".join(f"CCSDS_OMM_VERS = 2.0\r\nCOMMENT EPOCH = UTC\r\n{x}\r\n" for x in lines)
    with_units = re.sub(r"(INCLINATION.*)\r", r"\1 [deg]", kvn)
    return {
        "kvn": kvn,
        "kvn with units and days of the year": with_units.replace("-01-01T", "-001T"),
        "three-line": "".join(f"{name:<24}\r\n{one}\r\n{two}\r\n" for name, one, two in tles),
        "two-line": "".join(f"{one}\n{two}\n" for _, one, two in tles),
        "json": json.dumps(records),
        "csv": table.getvalue(),
        "csv with headings in words": table.getvalue().replace("_", " "),
        "xml": f'<?xml version="1.0" encoding="UTF-8"?>\n<ndm>{bodies}</ndm>',
    }


@pytest.fixture
def plan(tmp_path):
    def plan(text, settings=None):
        (tmp_path / "gp.php").write_text(text)
        file = {"constellation.file": str(tmp_path / "gp.php")}
        return make_plan("leo", "random", file | (settings or {}))

    return plan


def sky_of(scenario):
    return Sky(scenario.constellation, scenario.site, scenario.episode_seconds)


def test_every_format_gives_the_sky_of_the_shell_that_it_was_written_from(texts, plan):
    shell = load_scenario("leo-walker", SHELL | {"site.min_elevation_deg": 25})
    expected, places = sky_of(shell).highest(SECONDS)
    assert len(np.unique(expected)) > 3
    for form, text in texts.items():
        which, passes = sky_of(plan(text).scenario).highest(SECONDS)
        np.testing.assert_array_equal(which, expected, form)
        # Within a TLE's rounding.
        np.testing.assert_allclose(passes.position_m, places.position_m, atol=50, err_msg=form)


def test_the_quick_search_finds_what_propagating_everything_does():
    sky = sky_of(load_scenario("leo-walker", HIGH))
    seen, places = sky.ever_in_view(SECONDS)
    elevation = elevation_deg(places)
    order = np.argsort(-elevation, axis=0)[:4]
    expected = np.where(np.take_along_axis(elevation, order, 0) >= 55, seen[order], -1).T
    assert (expected == -1).any()
    np.testing.assert_array_equal(sky.highest(SECONDS)[0], expected)


def test_a_geostationary_satellite_stands_where_geometry_puts_it(plan):
    # Greenwich's sidereal angle was 280.4606 degrees at J2000, so this one is over longitude 0.
    elements = {"EPOCH": "2000-01-01T12:00:00", "MEAN_MOTION": 1.0027379, "MEAN_ANOMALY": 280.4606}
    zeros = ["BSTAR", "ECCENTRICITY", "ARG_OF_PERICENTER", "INCLINATION", "RA_OF_ASC_NODE"]
    site = {"site.latitude_deg": 0, "site.longitude_deg": 30}
    sky = sky_of(plan(json.dumps([elements | dict.fromkeys(zeros, 0)]), site).scenario)
    places = sky.highest(np.array([0.0, 20_000]))[1].position_m[:, 0]
    expected = np.degrees(np.arctan2(np.cos(np.pi / 6) - 6378.137 / 42164.2, np.sin(np.pi / 6)))
    np.testing.assert_allclose(elevation_deg(places), expected, atol=0.1)
    assert (places[:, 0] < -2e7).all()  # to the west


def test_actions_are_masked_as_satellites_rise_and_set():
    with closing(load_scenario("leo-walker", HIGH).start([])) as simulation:
        step, offered = simulation.reset(0), set()
        while not step.truncated:
            assert step.requests.action_mask[:, 0].all()
            offered.add(int(step.requests.action_mask[0, 1:].sum()))
            step = simulation.step(np.zeros(10, int))
    assert len(offered) > 1


@pytest.mark.parametrize(
    ("form", "old", "new", "message"),
    [
        ("three-line", "2 40003  53.0", "2 40003  54.0", r"line 9: TESTSAT-3 \(40003\).*checksum"),
        ("two-line", "2 40003  53.0", "2 40003 53.0", r"line 6: satellite \(40003\).*69 columns"),
        ("json", '"INCLINATION": 53', '"INCLINATION": 553', r"TESTSAT-1 \(40001\): INCLINATION"),
        ("csv", "2026-01-01T00:00:00.000000", "1/1/2026 0:00", r"TESTSAT-1 \(40001\): EPOCH"),
        ("xml", "MEAN_MOTION>", "MOTION>", r"TESTSAT-1 \(40001\): MEAN_MOTION is missing"),
        ("kvn", "BSTAR ", "DRAG ", r"TESTSAT-1 \(40001\): BSTAR is missing"),
        ("json", "}]", "", "damaged or cut short"),
    ],
)
def test_a_damaged_record_is_named(form, old, new, message, texts, plan):
    assert old in texts[form]
    with pytest.raises(InputError, match=f"gp.php: {message}"):
        plan(texts[form].replace(old, new))


def test_elements_far_from_their_epoch_are_named_or_left_out(texts, plan):
    with pytest.raises(InputError, match=r"TESTSAT-1 .* days from their epoch.*newer file"):
        plan(texts["csv"], {"site.time": "2026-06-01"})
    one_old = texts["csv"].replace("2026-01-01T", "2025-01-01T", 1)
    with pytest.raises(InputError, match=r"TESTSAT-1 .*skip_stale"):
        plan(one_old)
    assert len(sky_of(plan(one_old, {"constellation.skip_stale": True}).scenario).satellites) == 287


def test_a_file_that_has_changed_is_another_scenario(texts, plan):
    first = plan(texts["csv"])
    assert plan(texts["json"]).identity() != first.identity()
    with pytest.raises(InputError, match="has changed"):
        first.scenario.start([])


def test_the_iot_model_runs_on_a_file_as_on_its_shell(texts, tmp_path):
    (tmp_path / "gp.php").write_text(next(iter(texts.values())))
    site = {"site.time": "2026-01-01", "terminals.count": 500, "episode.occasions": 50}
    shell = SHELL | {"constellation.altitude_km": 550, "constellation.phasing": 17}
    on_file, on_shell = (
        rachlab.run("leo-iot", "load-barring", site | x, eval_episodes=4).metrics["mean_delay_ms"]
        for x in ({"constellation.file": tmp_path / "gp.php"}, shell)
    )
    assert on_file == pytest.approx(on_shell, rel=0.01)
