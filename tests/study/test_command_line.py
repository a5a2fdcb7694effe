"""The real commands, as a user types them."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rachlab.scenarios.loading import presets
from rachlab_agents.registry import AGENTS

ROOT = Path(__file__).parents[2]


def imported_by(*words, cwd):
    command = [sys.executable, "-X", "importtime", "-m", "rachlab", *words]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    modules = set(re.findall(r"^import time:.*\| +(\w+)", result.stderr, re.MULTILINE))
    said = [line for line in result.stderr.splitlines() if not line.startswith("import time:")]
    assert "rachlab" in modules
    return result.returncode, modules, said


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("run --scenario dens", "did you mean 'dense'?"),
        ("run --agent dqm", "did you mean 'dqn'?"),
        ("run --set users.cont=9", "did you mean 'count'?"),
        ("run --set agent.learning_rat=1", "did you mean 'learning_rate'?"),
        ("run --set agent.discount=2", "agent.discount: should be less than 1"),
        ("run --set users.count", "expected SECTION.KEY=VALUE"),
        ("run --episodes -1", "episodes: should be greater"),
        ("run --episode 1", "--episodes"),
        ("run --agent rach", "observes 'collision'"),
        ("run --load nowhere", "no such model"),
        ("run --agent mine.py:Mine", "no such file"),
        ("sweep --vary users.count=9,0", "users.count: should be greater"),
        ("sweep --agents rsrp --vary agent.discount=0,0.5", "none of these agents"),
        ("reproduce --only trxp-fig77", "did you mean 'trxp-fig7'?"),
        ("report nowhere", "holds no run"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_heavy_loads(line, advice, tmp_path):
    status, modules, (message,) = imported_by(*line.split(), cwd=tmp_path)
    assert (status, advice in message) == (2, True), message
    assert not modules & {"tensorflow", "keras", "pandas", "matplotlib", "scipy", "pyarrow"}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("line", ["--agent rsrp", "--scenario leo --agent rach"])
def test_a_baseline_never_imports_tensorflow(line, tmp_path):
    status, modules, _ = imported_by("run", *line.split(), "--eval-episodes", "1", cwd=tmp_path)
    assert (status, modules & {"tensorflow", "keras"}) == (0, set())
    assert len(list(tmp_path.glob("runs/*/summary.json"))) == 1


def test_list_names_everything_and_prints_a_scenario_that_runs(cli, tmp_path):
    assert {*presets(), *AGENTS} <= set(cli("list").split())
    assert "agent.discount = 0.95" in cli("list", "dqn-paper")
    (tmp_path / "mine.toml").write_text(cli("list", "sparse"))
    assert "mine: 50 evaluation" in cli("run", "--scenario", "mine.toml", "--agent", "rsrp")


def test_the_main_job_ends_with_a_table_and_figures(start, tmp_path):
    options = "--scenario dense --episodes 5 --eval-episodes 3 --out main"
    process = start(ROOT / "agents/run_dqn.py", *options.split(), program=sys.executable)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    for agent in ("dqn", "rsrp", "random", r"least-backlog \(oracle\)"):
        assert re.search(rf"^{agent} +\d+\.\d\d ± ", output, re.MULTILINE), output
    figures = {path.name for path in tmp_path.glob("main/figures/*")}
    assert figures >= {"learning-curve.pdf", "delay-cdf.png", "trxp-map.png"}


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        ("hotspot", "reach a TRxP"),
        ("leo", ": 2 are in view"),
        ("leo-walker", "1,584 satellites"),
    ],
)
def test_a_deployment_is_drawn_without_training(scenario, said, cli, tmp_path):
    assert said in cli("deployment", "--scenario", scenario, "--out", "look")
    assert (tmp_path / "look/deployment.png").read_bytes().startswith(b"\x89PNG")


def test_a_trace_shows_rrc_state_and_eligibility_and_replaces_no_file(cli, tmp_path):
    barred = ["--set", "users.count=50", "--set", "access.barring_factor=0.5"]
    cli("trace", *barred, "--out", "events.csv")
    events = pd.read_csv(tmp_path / "events.csv")
    assert set(events.rrc_state[events.event == "connected"]) == {"RRC_CONNECTED"}
    assert set(events.eligible[events.event == "barred"]) == {False}
    assert "exists" in cli("trace", "--out", "events.csv", status=2)


def test_baselines_made_on_the_spare_core_are_those_of_a_plain_run(cli, tmp_path):
    short = ["--eval-episodes", "2", "--no-figures"]
    cli("run", "--agent", "tabular-q", "--episodes", "2", "--baselines", *short, "--out", "both")
    cli("run", "--agent", "random", *short, "--out", "alone")
    beside, alone = (tmp_path / x / "episodes.csv" for x in ("both/baselines/random", "alone"))
    assert beside.read_text() == alone.read_text()
    assert not list((tmp_path / "both/baselines").glob(".*"))
