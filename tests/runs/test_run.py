"""Run folders: what they hold, that they repeat, and that nothing in them is lost."""

import inspect
import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import rachlab
from ns3bridge import SimulatorError
from rachlab import envs
from rachlab.envs.parallel import AllUsersEnv
from rachlab.envs.shared import SharedPolicyEnv
from rachlab.envs.single import OneUserEnv
from rachlab.episode import episode_seed
from rachlab.runs.execute import execute
from rachlab.runs.plan import make_plan

SMALL = {"users.count": 200, "episode.occasions": 100}
SHORT_PASS = {"episode.slots": 120}
LEARNERS = [
    ("dense", "dqn", SMALL),
    ("dense", "tabular-q", SMALL),
    ("dense", "rsrp-offsets", SMALL),
    ("leo", "erach", SHORT_PASS),
]


def simulators(parent=None):
    return [x for x in psutil.Process(parent).children(True) if x.name() == "trxp-selection"]


@pytest.mark.parametrize(("scenario", "agent", "settings"), LEARNERS)
def test_interrupted_training_resumes_to_the_numbers_of_an_unbroken_run(
    scenario, agent, settings, tmp_path
):
    def interrupt(progress):
        if progress.done == 3:
            signal.raise_signal(signal.SIGINT)

    plan = make_plan(scenario, agent, settings, episodes=8, eval_episodes=2)
    unbroken = execute(plan, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        execute(plan, tmp_path / "broken", interrupt)
    with pytest.raises(rachlab.InputError, match="unfinished"):
        rachlab.load_run(tmp_path / "broken")
    seen = []
    resumed = execute(plan, tmp_path / "broken", seen.append)
    assert seen[0].done == 4
    pd.testing.assert_frame_equal(resumed.episodes, unbroken.episodes)
    pd.testing.assert_frame_equal(resumed.requests(training=True), unbroken.requests(training=True))
    assert resumed.metrics == unbroken.metrics
    assert not list(resumed.folder.glob("checkpoint-*"))


@pytest.mark.parametrize(("scenario", "agent", "settings"), LEARNERS[:2] + LEARNERS[3:])
def test_a_saved_model_evaluates_as_it_did_and_trains_on(scenario, agent, settings, tmp_path):
    def run(name, **options):
        return rachlab.run(scenario, agent, settings, out=tmp_path / name, **options)

    first = run("first", episodes=4, eval_episodes=2)
    assert run("again", load=first.folder, eval_episodes=2).metrics == first.metrics
    further = run("further", load=first.folder, episodes=2, eval_episodes=2).episodes
    assert list(further.episode[further.phase == "train"]) == [4, 5]


def test_seeds_differ_and_agents_meet_the_same_arrivals(tmp_path):
    def arrivals(agent, seed):
        run = rachlab.run(
            "dense", agent, SMALL, seed=seed, eval_episodes=2, out=tmp_path / f"{agent}{seed}"
        )
        table = run.requests(["episode", "user", "start_ms", "x_m", "rsrp_dbm"])
        return table.sort_values(["episode", "user"]).drop(columns="rsrp_dbm").to_numpy()

    np.testing.assert_array_equal(arrivals("rsrp", 1), arrivals("random", 1))
    assert (arrivals("rsrp", 2) != arrivals("rsrp", 3)).any()


def test_no_run_is_evaluated_on_what_any_run_trained_on():
    trained, judged = (
        {episode_seed(seed, episode, training) for seed in range(5) for episode in range(200)}
        for training in (True, False)
    )
    assert len(trained) == len(judged) == 1000
    assert not trained & judged


def test_a_run_folder_describes_itself_and_its_scenario_runs_again(tmp_path):
    run = rachlab.run("hotspot", "random", SMALL, eval_episodes=2, out=tmp_path / "run")
    summary = json.loads((run.folder / "summary.json").read_text())
    assert summary["format_version"] == 1
    assert summary["metrics"]["requests"] == len(run.requests()) == 400
    assert run.metrics["mean_delay_ms"] == pytest.approx(run.requests().delay_ms.mean())
    assert run.description["versions"]["ns3"] == "3.44.post0"
    again = rachlab.run(run.folder / "scenario.toml", "random", eval_episodes=2, out=tmp_path / "b")
    assert again.metrics == run.metrics


def test_results_are_never_written_over(tmp_path):
    rachlab.run("dense", "random", SMALL, eval_episodes=1, out=tmp_path / "run")
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    with pytest.raises(rachlab.InputError, match="finished run"):
        rachlab.run("dense", "rsrp", SMALL, out=tmp_path / "run")
    with pytest.raises(rachlab.InputError, match="not empty"):
        rachlab.run("dense", "rsrp", SMALL, out=tmp_path)
    assert before == {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}


def test_a_folder_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "summary.json").write_text('{"format_version": 2}')
    with pytest.raises(rachlab.InputError, match="newer rachlab"):
        _ = rachlab.load_run(tmp_path).metrics


def test_a_simulator_that_dies_is_an_error_and_another_plan_cannot_take_its_folder(tmp_path):
    def kill(progress):
        simulators()[0].kill()

    with pytest.raises(SimulatorError, match="killed by signal 9"):
        execute(make_plan("dense", "random", SMALL), tmp_path, kill)
    with pytest.raises(rachlab.InputError, match="differs in seed"):
        execute(make_plan("dense", "random", SMALL, seed=1), tmp_path)
    assert execute(make_plan("dense", "random", SMALL), tmp_path).metrics["requests"] == 10_000


def test_ctrl_c_keeps_a_checkpoint_and_leaves_nothing(start, eventually, is_gone, tmp_path):
    process = start("run", "--episodes", 100_000, "--out", "run")
    assert eventually(lambda: list(tmp_path.glob("run/samples/*.parquet")), 90)
    children = process.children(recursive=True)
    assert simulators(process.pid)
    segments = [
        x.path
        for member in (process, *children)
        for x in member.memory_maps()
        if x.path.startswith(("/dev/shm", "/memfd:ns3bridge"))
    ]
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert "--out run" in errors
    assert list(tmp_path.glob("run/checkpoint-*/model.keras"))
    assert eventually(lambda: all(is_gone(child.pid) for child in children))
    assert segments
    assert not any(Path(segment).exists() for segment in segments)


def test_each_public_signature_can_be_read():
    public = [getattr(rachlab, name) for name in rachlab.__all__]
    public += [envs.shared_env, envs.parallel_env, AllUsersEnv, OneUserEnv, SharedPolicyEnv]
    methods = [x for owner in public for _, x in inspect.getmembers(owner)]
    unreadable = []
    for function in filter(inspect.isfunction, public + methods):
        try:
            inspect.signature(function)
        except NameError:  # an annotation names what only the type checker imports
            unreadable.append(function.__qualname__)
    assert unreadable == []
