"""A full disk, a damaged file, too little memory or Ctrl-C gets a message, and loses nothing."""

import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import rachlab
from rachlab_agents.selectors import Random

RACHLAB = Path(sys.executable).with_name("rachlab")


@pytest.mark.parametrize(("agent", "kilobytes"), [("random", 1), ("random", 50), ("dqn", 30)])
def test_a_write_that_fails_is_told_and_the_run_can_go_on(
    agent, kilobytes, start, cli, monkeypatch
):
    monkeypatch.delenv("TF_XLA_FLAGS")  # or the write that fails is to the tests' own cache
    words = ["run", "--agent", agent, "--no-figures", "--out", "run"]
    if agent == "dqn":
        words += ["--episodes", 2, "--set", "users.count=20", "--eval-episodes", 1]
    # The limit comes once the simulator has its shared memory, which counts as a file too.
    code = f"""
import resource, sys
from rachlab.cli import main
def limit(event, arguments):
    if event == "open" and "run.json" in str(arguments[0]):
        resource.setrlimit(resource.RLIMIT_FSIZE, ({kilobytes}_000, -1))
sys.addaudithook(limit)
main()"""
    process = start("-c", code, *words, program=sys.executable)
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (1, False), errors
    assert errors.splitlines()[-1].startswith("rachlab: ")
    assert errors.endswith("File too large\n")
    assert agent in cli(*words)


@pytest.mark.parametrize("name", ["requests.parquet", "episodes.csv", "summary.json", "run.json"])
def test_a_report_names_a_file_that_is_cut_short(name, cli, tmp_path):
    rachlab.run("sparse", "random", eval_episodes=4, out=tmp_path / "run")
    file = tmp_path / "run" / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert cli("report", "run", status=2).startswith(f"rachlab: run/{name} is damaged")


def test_ctrl_c_while_the_libraries_load_is_quiet(start, eventually):
    for delay in (0, 0.02, 0.05, 0.1, 0.2, 0.4):
        process = start("run", "--episodes", 10_000)
        status = Path(f"/proc/{process.pid}/status")

        def handles_sigterm(status=status):  # as the command does from its first line
            caught = status.read_text().partition("SigCgt:")[2].split()[0]
            return int(caught, 16) >> (signal.SIGTERM - 1) & 1

        assert eventually(handles_sigterm)
        time.sleep(delay)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
        assert (process.returncode, "Traceback" in errors) == (130, False), errors


@pytest.mark.parametrize(
    "swallow",
    [
        "with contextlib.suppress(KeyboardInterrupt): signal.raise_signal(signal.SIGINT)",
        "weakref.finalize(set(), signal.raise_signal, signal.SIGINT)",
    ],
    ids=["library", "finaliser"],
)
def test_a_ctrl_c_that_is_swallowed_still_stops_the_run(swallow, cli, write):
    write(
        "deaf.py",
        f"""
        import contextlib, signal, weakref, rachlab

        {swallow}

        class First(rachlab.Agent):
            def act(self, requests):
                return requests.action_mask.argmax(axis=1)
        """,
    )
    errors = cli("run", "--agent", "deaf.py:First", status=130)
    assert ("Stopped" in errors, "Traceback" in errors) == (True, False)


def test_what_cannot_fit_in_memory_is_refused_before_it_starts(start, tmp_path):
    words = "run --set users.count=9000 --set agent.weights=per-user --out run"
    process = start("--as=1500000000", RACHLAB, *words.split(), program="prlimit")
    assert "GB of memory, of 1.5" in process.communicate()[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])


def test_a_network_that_is_too_large_leaves_no_folder_in_the_way(cli, tmp_path):
    words = "run --scenario massive --set agent.weights=per-user --out run"
    assert "agent.hidden" in cli(*words.split(), status=2)
    assert not list(tmp_path.iterdir())


def test_the_python_api_takes_what_python_users_have(tmp_path):
    scenario = rachlab.load_scenario("sparse", {"users.speed_mps": (0, np.float32(2))})
    numbers = {"seed": np.int64(3), "eval_episodes": np.int32(1)}
    run = rachlab.run(
        scenario, "random", {"users.count": np.int64(7)}, out=tmp_path / "a", **numbers
    )
    assert (run.metrics["requests"], run.scenario.users.speed_mps) == (35, [0, 2])
    grid = {"vary": {"users.count": np.arange(1, 3)}, "seeds": np.arange(2), "eval_episodes": 1}
    assert len(rachlab.run_sweep(scenario, "random", out=tmp_path / "b", **grid)) == 4
    with pytest.raises(rachlab.InputError, match="give the class Random, not an instance"):
        rachlab.run("dense", Random(None, None, None))
    assert {"run", "run_sweep", "Agent", "Scenario"} <= set(dir(rachlab))
    assert all(getattr(rachlab, name) for name in dir(rachlab))
