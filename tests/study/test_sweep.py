"""Sweeps, in real worker processes and on a real Dask cluster on loopback."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rachlab

DASK = Path(sys.executable).with_name("dask")
AGENTS = """
import os, time
import rachlab
from rachlab_agents.selectors import Random

class Slow(Random):
    def start_episode(self, rng, learning):
        super().start_episode(rng, learning)
        time.sleep(0.01)

class Raises(Random):
    def act(self, requests):
        if self.spec.users == 60:
            raise ArithmeticError("sixty")
        return super().act(requests)

class Dies(Random):
    def act(self, requests):
        os.abort()
"""
GRID = """
agents = ["rsrp", "agents.py:Slow"]
seeds = 4
eval_episodes = 3
[set]
episode.occasions = 100
[vary]
users.count = [30, 60, 90]
"""
SWEEP = ["sweep", "grid.toml", "--no-figures", "--out"]


def write_files(folder):
    (folder / "agents.py").write_text(AGENTS)
    (folder / "grid.toml").write_text(GRID)


@pytest.fixture(autouse=True)
def files(tmp_path):
    write_files(tmp_path)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The grid's table, from a local sweep that nothing disturbed."""
    folder = tmp_path_factory.mktemp("unbroken")
    write_files(folder)
    subprocess.run([sys.executable, "-m", "rachlab", *SWEEP, "out"], cwd=folder, check=True)
    return table(folder / "out")


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/summary.json")}


def table(folder):
    return (folder / "results.csv").read_text()


def test_a_killed_sweep_resumes_to_the_table_of_an_unbroken_one(
    unbroken, cli, start, eventually, is_gone, tmp_path
):
    process = start(*SWEEP, "broken")
    assert eventually(lambda: len(finished(tmp_path / "broken")) >= 10, 60)
    workers = process.children(recursive=True)
    process.kill()
    assert eventually(lambda: all(is_gone(worker.pid) for worker in workers))
    kept = finished(tmp_path / "broken")
    assert len(kept) < 24
    cli(*SWEEP, "broken")
    assert kept.items() < finished(tmp_path / "broken").items()
    assert table(tmp_path / "broken") == unbroken
    assert len(pd.read_csv(tmp_path / "broken/results.csv")) == 24


def test_a_cluster_that_loses_a_worker_gives_the_local_table(
    unbroken, cli, start, eventually, tmp_path
):
    contact = tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("scheduler", *loopback, "--port", 0, "--scheduler-file", contact, program=DASK)
    assert eventually(lambda: contact.exists() and contact.read_text(), 60)
    address = json.loads(contact.read_text())["address"]
    workers = []
    for name in ("first", "second"):
        (tmp_path / name).mkdir()  # each sees neither the agent's file nor the results folder
        options = [*loopback, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        workers.append(start("-C", name, DASK, "worker", address, *options, program="env"))
    sweep = start(*SWEEP, "cluster", "--scheduler", address)
    assert eventually(lambda: workers[0].children() and finished(tmp_path / "cluster"), 90)
    workers[0].kill()
    assert len(finished(tmp_path / "cluster")) < 24
    errors = sweep.communicate(timeout=200)[1]
    assert sweep.returncode == 0, errors
    assert table(tmp_path / "cluster") == unbroken

    mapped = ["sweep", "--scenario=munich", "--agents=rsrp", "--seeds=2", "--eval-episodes=1"]
    cli(*mapped, "--no-figures", "--scheduler", address, "--out=mapped")
    name = hashlib.sha256(rachlab.load_scenario("munich").map_file.read_bytes()).hexdigest()
    assert len(list((tmp_path / "second").rglob(name))) == 1


def test_a_run_that_fails_or_crashes_is_reported_and_loses_no_other(cli, tmp_path):
    agents = ["--agents", "agents.py:Dies,agents.py:Raises,rsrp", "--seeds", 1]
    errors = cli(*SWEEP, "sweep", *agents, status=1)
    assert "users.count=60, seed 0: ArithmeticError: sixty" in errors
    assert errors.count("its process died: SIGABRT") == 3
    with pytest.warns(UserWarning, match="4 runs are missing"):
        results = rachlab.load_results(tmp_path / "sweep")
    assert results.agent.value_counts().to_dict() == {"rsrp": 3, "agents.py:Raises": 2}


def test_runs_are_reused_only_if_scenario_agent_seed_and_code_all_match(cli, tmp_path):
    def runs_after(*options):
        cli(*SWEEP, "sweep", "--vary", "users.count=30", "--seeds", 1, "--workers", 1, *options)
        return finished(tmp_path / "sweep")

    first = runs_after()
    assert runs_after() == first
    original = table(tmp_path / "sweep")
    assert len(runs_after("--seed", 7)) == 4
    assert table(tmp_path / "sweep/earlier-1") == original
    assert len(runs_after("--set", "access.preambles=9")) == 6
    (tmp_path / "agents.py").write_text(AGENTS.replace("0.01", "0.001"))
    assert len(runs_after()) == 7


def test_the_python_api_takes_a_class_and_gives_a_tidy_table(tmp_path):
    class First(rachlab.Agent):
        def act(self, requests):
            return requests.action_mask.argmax(axis=1)

    grid = {"vary": {"users.count": [100, 900]}, "seeds": 2, "eval_episodes": 2}
    results = rachlab.run_sweep("dense", ["random", First], out=tmp_path / "sweep", **grid)
    delay = results.pivot_table("mean_delay_ms", "users.count", "agent")
    assert len(results) == 8
    assert delay.loc[900, "First"] > delay.loc[900, "random"] > delay.loc[100, "random"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 3", "grid.toml: seed: unknown key; did you mean 'seeds'"),
        ("seeds = 1e9", "the limit is 100,000"),
        ("[vary]\nusers.count = 9", "users.count: should be a list"),
        ("set.users.count = 9\nvary.users.count = [9]", "both set and varied"),
        ('scenario = ["dense", "leo"]\nagents = "random"', "different models"),
    ],
)
def test_a_wrong_grid_is_refused_before_any_run(text, message, cli, tmp_path):
    (tmp_path / "grid.toml").write_text(text)
    assert message in cli(*SWEEP, "sweep", status=2)
    assert not (tmp_path / "sweep").exists()
