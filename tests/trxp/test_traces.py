"""Recorded arrivals and movement."""

from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rachlab
from rachlab import InputError, load_scenario
from rachlab.episode import play
from rachlab.runs.plan import make_plan
from rachlab.sweep.study import load_study

ARRIVALS = "user,time_ms\n0,12.5\n2,1250.25\n1,700\n0,2000\n"
EXPECTED = [(0, 12.5), (0, 2000), (1, 700), (2, 1250.25)]
NS2 = """
$node_(0) set X_ 10.0
$node_(0) set Y_ 20.0
$node_(0) set Z_ 0
$ns_ at 1.0 "$node_(0) setdest 60.0 220.0 100.0"
$ns_ at 0.0 "$node_(0) setdest 110.0 20.0 50.0"
# a parked car
$node_(1) set X_ 200
$node_(1) set Y_ -1.6
$ns_ at 0.0 "$node_(1) setdest 200 -1.6 0.00"
$ns_ at 0.5 "$node_(2) setdest 100 150 50";
$node_(2) set X_ 100
$node_(2) set Y_ 100
"""


def played(values, scenario="dense-nr", seed=0):
    plan = make_plan(scenario, "rsrp", values)
    with closing(plan.start(plan.scenario)) as view:
        play(view, plan.agents(view.specs), seed)
        return pd.DataFrame(view.records()).sort_values(["user", "start_ms"])


def arrivals(values, **options):
    return list(played(values, **options)[["user", "start_ms"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("scenario", "drawn"),
    [
        ("dense", []),
        ("dense-nr", ["--set", "traffic.model=poisson"]),
        ("mixed", ["--set", "classes.urgent.traffic.model=periodic"]),
    ],
)
def test_an_exported_episode_replays_to_the_same_requests(cli, tmp_path, scenario, drawn):
    common = ["trace", "--requests", "--scenario", scenario, "--agent", "random", "--seed", 3]
    cli(*common, *drawn, "--out", "first.csv")
    cli(*common, "--set", "traffic.file=first.csv", "--out", "again.csv")
    first, again = (pd.read_csv(tmp_path / name) for name in ("first.csv", "again.csv"))
    assert len(first) > 4_000
    pd.testing.assert_frame_equal(first, again)


@pytest.mark.parametrize(
    "text",
    [
        ARRIVALS,
        "\ufeffArrivals, March\r\n\r\nUE ID;Time (s)\r\n0;0,0125\r\n2;1,25025\r\n1;0,7\r\n0;2\r\n",
        "device\ttime\tsize\n\tms\tB\n0\t12.5\t1\n# two\n2\t1250.25\n1\t700\t3\n0\t2e3\nTotal\t4\n",
        'user,time\na,12.5 ms\nc,"1,250.25 ms"\nb,0.7 s\nuser,time\na,2 s\n',
        "imsi,time_us\n26201000001,12500\n26201000077,1250250\n26201000002,7e5\n26201000001,2e6\n",
        "user,start_ms\n0.0,12.5\n002,1250.25\n1.0,700\n0,2000\n",
    ],
)
def test_arrivals_as_people_save_them(write, text):
    assert arrivals({"traffic.file": write("a.csv", text)}) == EXPECTED


def test_arrivals_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("User", "Time (ms)"), *EXPECTED]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert arrivals({"traffic.file": tmp_path / "a.xlsx"}) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "user,timestamp\n1,2026-03-31 14:05:10.5+02:00\n0,2026-03-31T12:05:09.250Z\n",
        "user,time_s\n1,1774958710.5\n0,1774958709.25\n",
    ],
)
def test_a_clock_counts_from_the_first_arrival(write, text):
    assert arrivals({"traffic.file": write("a.csv", text)}) == [(0, 0), (1, 1250)]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2500)), min_size=1, max_size=30))
def test_each_row_is_one_request_in_any_order(write, rows):
    file = write("a.csv", "user,time_ms\n" + "".join(f"{user},{ms}\n" for user, ms in rows))
    expected = sorted((user, -(-ms // 5) * 5) for user, ms in rows)
    assert arrivals({"traffic.file": file}, scenario="dense") == expected


def test_training_and_evaluation_play_different_stretches_of_a_long_trace(write):
    rows = "".join(f"{user},{user * 2.5 + 1}\n" for user in (0, 1, 2, 5, 6))
    values = {"traffic.file": write("a.csv", f"user,time_s\n{rows}")}
    odd, even = (
        {x for seed in range(odd, 6, 2) for x in arrivals(values, seed=seed)} for odd in (1, 0)
    )
    assert odd == {(1, 1000), (5, 1000)}
    assert even == {(0, 1000), (2, 1000), (6, 1000)}


def test_a_trace_can_name_its_users_classes(write):
    text = "user,time_ms,class\n0,5,ordinary\n1,5,Urgent\n2,5,ordinary\n"
    assert list(played({"traffic.file": write("a.csv", text)}, "mixed").user_class) == [0, 1, 0]
    with pytest.raises(InputError, match="no class 'urgnt'; did you mean 'urgent'"):
        played({"traffic.file": write("b.csv", text.replace("Urgent", "urgnt"))}, "mixed")


def places(write, movement, rows):
    text = "user,time_s\n" + "".join(f"{user},{seconds}\n" for user, seconds in rows)
    records = played({"traffic.file": write("a.csv", text), "users.movement": movement}, "dense")
    return records[["x_m", "y_m"]].to_numpy()


def test_users_follow_their_tracks(write):
    track = write("m.csv", "vehicle,time_s,x,y\nbus,2,30,50\ncar,0,9,9\nbus,1,10,10\n")
    found = places(write, track, [("bus", 0.5), ("bus", 1.25), ("bus", 2.4), ("car", 2)])
    assert found == pytest.approx(np.array([[10, 10], [15, 20], [30, 50], [9, 9]]))


def test_movement_keeps_in_step_with_the_stretch_that_is_played(write):
    values = {
        "traffic.file": write("a.csv", "user,time_s\n0,101\n0,104\n"),
        "users.movement": write("m.csv", "user,time_s,x,y\n0,100,0,0\n0,110,100,0\n"),
    }
    assert [played(values, "dense", seed).x_m.item() for seed in (0, 1)] == pytest.approx([10, 40])


def test_users_stand_where_a_list_puts_them(write):
    records = played({"users.movement": write("m.csv", "x (km),y (km)\n0.1,0.02\n0.03,0.2\n")})
    assert records.groupby("user")[["x_m", "y_m"]].mean().to_numpy().tolist() == [
        [100, 20],
        [30, 200],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ns3_reads_an_ns2_file(write, encoding):
    file = write("city.tcl", "")
    file.write_text(NS2.lstrip(), encoding=encoding, newline="\r\n")
    found = places(write, file, [(0, 0.5), (0, 1.5), (1, 1), (2, 0.25), (2, 1), (2, 2)])
    expected = [[35, 20], [60, 70], [200, -1.6], [100, 100], [100, 125], [100, 150]]
    assert found == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize(
    ("key", "name", "text", "cause"),
    [
        ("traffic.file", "a.csv", "user,time\n0,1\n", "line 2, column 'time': '1' has no unit"),
        ("traffic.file", "a.csv", "user,when\n0,1\n", "no header row names the columns time and"),
        ("traffic.file", "a.csv", "user,time_s\n", "no row follows"),
        ("traffic.file", "a.csv", "user,time_s\n0,1\n1,\n", "line 3, .* is empty"),
        ("traffic.file", "a.csv", "user,time\n,2026-03-31 14:05:09\n", "line 2, .* is empty"),
        ("traffic.file", "a.csv", "user,time_s\n0,1\n#N/A,2\n", "line 3, .* spreadsheet's error"),
        ("traffic.file", "a.csv", "user,time_s\n0,1\n1,nan\n", "line 3, .* not a usable number"),
        ("traffic.file", "a.csv", "user,time_s\n0,1\nb,soon\n", "line 3, .* is not a number"),
        ("traffic.file", "a.csv", "user,time_s\n0,1,5\n", "line 2: 3 values under 2 headings"),
        ("traffic.file", "a.csv", 'user,time_ms\n0,"1,250"\n', "may be thousands or a decimal"),
        ("traffic.file", "a.csv", "user,time\n0,01/02/2026 10:00\n", "should read as 2026-03-31"),
        ("traffic.file", "a.csv", "user,time_s\n0,0\n1,1.8e9\n", "span over the limit of 366"),
        ("traffic.file", "a.csv", "user,t_s,event\n0,1,a\n0,2,b\n", "a second kind of event"),
        ("traffic.file", "a.csv", "episode,user,t_s\n0,0,1\n1,0,2\n", "a second episode"),
        ("traffic.file", "a.csv", "user,t_s,start_ms\n0,0,1\n", "both look like the time"),
        ("users.movement", "m.csv", "x,y\n10,900\n", r"to \(10, 900\) m, and the area"),
        ("users.movement", "m.csv", "user,x,y\n0,1,1\n0,2,2\n", "lines 2 and 3 put one user in"),
        ("users.movement", "m.csv", "t_s,x,y\n0,1,1\n", "no column 'user'"),
        ("users.movement", "m.tcl", NS2.replace("110.0 ", "11O "), "line 5: .* is neither"),
        ("users.movement", "m.tcl", NS2.replace("(2) set Y", "(1) set Y"), "node 2 has no first"),
    ],
)
def test_a_bad_trace_is_refused_by_name(write, key, name, text, cause):
    with pytest.raises(InputError, match=f"{key}: .*{cause}"):
        make_plan("dense", "rsrp", {key: write(name, text)})


def test_keys_that_a_trace_replaces_are_refused(write):
    file = write("a.csv", ARRIVALS)
    with pytest.raises(InputError, match=r"traffic\.period_ms: has no effect"):
        load_scenario("dense", {"traffic.file": file, "traffic.period_ms": 9})
    with pytest.raises(InputError, match=r"users\.count: is 2, and traffic\.file has 3 users"):
        make_plan("dense", "rsrp", {"traffic.file": file, "users.count": 2})


def test_a_changed_trace_is_a_changed_scenario_and_a_run_opens_without_it(write, tmp_path):
    file = write("a.csv", ARRIVALS)

    def requests():
        options = {"seeds": 1, "eval_episodes": 1, "out": tmp_path / "study"}
        return rachlab.run_sweep("dense", "rsrp", {"traffic.file": file}, **options).requests.item()

    assert requests() == 4
    file.write_text(ARRIVALS + "1,1500\n")
    assert requests() == 5
    assert load_scenario("dense", {"traffic.file": file}).data_files() == [file]
    file.unlink()
    assert load_study(tmp_path / "study").groups[0].scenario.users.count == 3
