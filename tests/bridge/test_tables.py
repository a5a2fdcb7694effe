"""Tables, actions and episodes between Simulator and ns3bridge::Agent."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ns3bridge import Column, Simulator


def noise_of_episode(simulator, seed):
    noise = []
    tables, terminated, truncated = simulator.reset(seed)
    while not (terminated or truncated):
        noise += tables["requests"]["noise"].tolist()
        tables, terminated, truncated = simulator.step(tables["requests"]["noise"] % 10)
    return noise


def test_schema_and_metadata_arrive_as_declared(tables):
    note = 'a "quoted"\tline\\ µ'
    with Simulator([tables, "width=4", f"note={note}"]) as simulator:
        assert simulator.schema.tables["requests"] == {
            "id": Column("i8"),
            "noise": Column("u1"),
            "observation": Column("f4", (4,)),
            "mask": Column("?", (3,)),
        }
        assert simulator.schema.actions == {"action": Column("i4", low=0, high=9)}
        assert simulator.metadata["note"] == note


@pytest.mark.parametrize("width", [0, 7])
def test_row_count_changes_with_no_size_setting(tables, width):
    counts = [0, 1, 500, 100_000, 2]
    with Simulator([tables, f"width={width}", *(f"rows={n}" for n in counts)]) as simulator:
        message = simulator.reset(1)
        for step, rows in enumerate(counts):
            requests = message.tables["requests"]
            np.testing.assert_array_equal(requests["id"], 2**40 + np.arange(rows), strict=True)
            expected = np.full((rows, width), step + 0.5, np.float32)
            np.testing.assert_array_equal(requests["observation"], expected, strict=True)
            assert (requests["mask"] == (np.arange(3) == step % 3)).all()
            assert all(column.flags.c_contiguous for column in requests.values())
            assert len(message.tables["records"]["seed"]) == 0
            actions = np.arange(rows) % 10
            message = simulator.step(actions)
            np.testing.assert_array_equal(message.tables["echoes"]["half"], actions / 2)
        assert message.truncated


@pytest.mark.parametrize("terminate", [0, 1])
def test_last_message_carries_data_and_its_ending(tables, terminate):
    with Simulator([tables, "steps=1", f"terminate={terminate}"]) as simulator:
        simulator.reset(2**64 - 1)
        last = simulator.step([1, 2, 3])
        assert (last.terminated, last.truncated) == (terminate, not terminate)
        assert last.tables["records"]["seed"].tolist() == [2**64 - 1]
        with pytest.raises(ValueError, match="call reset"):
            simulator.step([])


def test_arrays_handed_out_never_change(tables):
    with Simulator(tables) as simulator:
        first = simulator.reset(1).tables
        snapshot = pickle.dumps(first)
        noise_of_episode(simulator, 2)
    assert pickle.dumps(first) == snapshot


@pytest.mark.parametrize("episodes", [-1, 1])
def test_a_seed_replays_and_unseeded_resets_differ(tables, episodes):
    with Simulator([tables, f"episodes={episodes}"]) as simulator:
        first = noise_of_episode(simulator, 0)
        pid = simulator.pid
        simulator.reset(5)
        simulator.step([0, 0, 0])
        assert noise_of_episode(simulator, 0) == first
        assert (simulator.pid == pid) == (episodes == -1)
        assert noise_of_episode(simulator, None) != noise_of_episode(simulator, None)


@pytest.mark.parametrize("seed", [-1, 2**64])
def test_a_seed_out_of_range_is_refused(tables, seed):
    with pytest.raises(ValueError, match="seed"):
        Simulator(tables).reset(seed)


def test_returning_from_main_truncates_with_the_last_rows(tables):
    with Simulator([tables, "fault=return"]) as simulator:
        for _ in range(2):
            simulator.reset()
            last = simulator.step([4, 5, 6])
            assert last.truncated
            assert last.tables["echoes"]["action"].tolist() == [4, 5, 6]


@pytest.mark.parametrize(("episodes", "resets"), [(-1, 1000), (1, 150)])
def test_resets_keep_memory_descriptors_and_settings(tables, episodes, resets):
    def usage():
        processes = [psutil.Process(), psutil.Process(simulator.pid)]
        counts = [x.num_fds() for x in processes] + [len(processes[0].children())]
        return counts, sum(x.memory_info().rss for x in processes)

    settings = ["width=0", "verbose=false", f"episodes={episodes}", "steps=2", "rows=2000"]
    with Simulator([tables, *settings]) as simulator:
        for index in range(resets):
            message = simulator.reset(index)
            for _ in range(index % 3):
                simulator.step(np.zeros(2000, int))
            if index == 30:
                counts, memory = usage()
        simulator.reset()
        assert message.tables["requests"]["observation"].shape == (2000, 0)
        assert simulator.metadata["verbose"] == "false"
        assert all(now <= before for now, before in zip(usage()[0], counts, strict=True))
        assert usage()[1] < memory + 2_000_000


@pytest.mark.parametrize(
    ("actions", "problem"),
    [
        ([1, 2], r"'action' needs the shape \(3,\), got \(2,\)"),
        ([[1, 2, 3]], "'action' needs the shape"),
        (1, "'action' needs the shape"),
        ([1, np.nan, 3], "'action' .* got nan in row 1"),
        ([1, 2, 10], "'action' .* from 0 to 9, got 10 in row 2"),
        ([-1, 2, 3], "'action' .* got -1"),
        ([1.5, 2, 3], "'action' .* got 1.5"),
        ([2**32 + 1, 2, 3], "'action' .* got 4294967297"),
        (["1", "2", "3"], "'action' needs numbers"),
        ([1, [2, 3], 4], "'action' needs numbers"),
        (None, "'action' needs numbers"),
        ({"other": [1, 2, 3]}, r"keys \['action'\]"),
    ],
)
def test_a_bad_action_names_its_field_and_can_be_retried(tables, actions, problem):
    with Simulator(tables) as simulator:
        simulator.reset()
        with pytest.raises(ValueError, match=problem):
            simulator.step(actions)
        assert simulator.step([7, 8, 9]).tables["echoes"]["action"].tolist() == [7, 8, 9]


def test_several_action_columns_come_by_name(tables):
    with Simulator([tables, "power=1", "rows=1"]) as simulator:
        simulator.reset()
        with pytest.raises(ValueError, match=r"keys \['action', 'power'\]"):
            simulator.step([1])
        with pytest.raises(ValueError, match=r"'power' .* got nan"):
            simulator.step({"action": 1, "power": [0, np.nan]})
        at_the_limits = np.float32([[-0.1, 0.1]])
        assert simulator.step({"action": 3, "power": at_the_limits}).tables["echoes"]["action"] == 3


def test_actions_of_any_numeric_type_and_layout_arrive_intact(tables):
    @settings(max_examples=60)
    @given(
        st.lists(st.integers(0, 9), min_size=6, max_size=6),
        st.sampled_from(["i1", "u2", ">i4", "i8", "u8", "q", "f2", "f4", ">f8", "g"]),
        st.sampled_from([1, 2, -1]),
    )
    def check(values, dtype, stride):
        simulator.reset(1)
        actions = np.array(values, dtype)[::stride][:3]
        assert simulator.step(actions).tables["echoes"]["action"].tolist() == actions.tolist()

    with Simulator(tables) as simulator:
        check()


@pytest.mark.parametrize("workers", ["threads", "processes"])
def test_sixteen_simulations_at_once(tables, workers):
    command = [tables, "steps=300"]
    with Simulator(command) as alone:
        expected = [noise_of_episode(alone, seed) for seed in range(16)]
        alone.reset(0)
        if workers == "threads":
            pool, copies = ThreadPoolExecutor(16), [Simulator(command) for _ in range(16)]
        else:
            pool, copies = (
                ProcessPoolExecutor(16, multiprocessing.get_context("fork")),
                [alone] * 16,
            )
        with pool:
            assert list(pool.map(noise_of_episode, copies, range(16))) == expected
        # Neither its pickled nor its forked copies have disturbed it.
        assert alone.step([0, 0, 0]).tables["requests"]["noise"].tolist() == expected[0][3:6]


def test_paths_with_spaces_work_and_the_directory_is_left_alone(tables, tmp_path, monkeypatch):
    program = tmp_path / "my programs" / "a b; $c"
    program.parent.mkdir()
    program.symlink_to(tables)
    monkeypatch.chdir(tmp_path)
    with Simulator(program, cwd=program.parent) as simulator:
        assert noise_of_episode(simulator, 1)
        assert psutil.Process(simulator.pid).cwd() == str(program.parent)
    assert Path.cwd() == tmp_path
    assert sorted(tmp_path.rglob("*")) == [program.parent, program]


def test_a_launcher_that_closes_descriptors_may_stand_between(tables):
    launcher = "import subprocess, sys; sys.exit(subprocess.run(sys.argv[1:]).returncode)"
    with Simulator([sys.executable, "-c", launcher, tables]) as simulator:
        assert len(noise_of_episode(simulator, 1)) == 15


def test_close_lets_the_program_leave_main(tables, capfd):
    with Simulator(tables, show_output=True) as simulator:
        simulator.reset()
    assert "left main" in capfd.readouterr().err


def test_the_simulator_sleeps_while_the_agent_thinks(tables, eventually):
    with Simulator(tables) as simulator:
        simulator.reset()
        process = psutil.Process(simulator.pid)
        assert eventually(lambda: process.status() == psutil.STATUS_SLEEPING)


def test_importing_the_bridge_loads_nothing_heavy():
    code = "import sys, ns3bridge, ns3bridge.ns3ai; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not {"gymnasium", "cppyy", "typer"} & set(modules.split())
