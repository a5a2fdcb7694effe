"""A user's own bridged program as a scenario."""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rachlab
from rachlab.runs.plan import make_plan

EXAMPLES = Path(__file__).parents[1] / "examples"
PATHS, QUICKEST = EXAMPLES / "paths.toml", f"{EXAMPLES}/paths.py:Quickest"
HEAD = "import sys\nimport numpy as np\nfrom ns3bridge import Agent, Column\n"
#: Each user is shown a sign, and is paid in its next row for naming it, from `first` up.
SIGNS = """
users = int(sys.argv[-1].partition("=")[2] or 1)
state = {"sign": Column("i4", low=0, high=2), "reward": Column("f4")}
agent = Agent({"state": state}, {"name": Column("i4", low=5, high=7)})
for seed in agent.episodes():
    rng, reward = np.random.default_rng(seed), np.zeros(users)
    for step in range(20):
        sign = rng.integers(3, size=users)
        if (actions := agent.exchange(state={"sign": sign, "reward": reward})) is None:
            break
        reward = PAY * (actions["name"] == 5 + sign)
    agent.end_episode(False, state={"sign": sign, "reward": reward})
"""
#: Users come and go. Rewards come by user, and for all, in messages of their own.
COMINGS = """
users = {"user": Column("i4", low=0, high=2), "action_mask": Column("?", [2])}
tables = {"users": users, "own": {"user": Column("i4"), "reward": Column("f4")}}
team = {"reward": Column("f4"), "load": Column("f4")}
agent = Agent(tables | {"team": team}, {"go": Column("?")})
ask = lambda *who: agent.exchange(users={"user": who, "action_mask": [[0, 1]] * len(who)})
for seed in agent.episodes():
    ask(0, 2)
    agent.exchange(own={"user": [2, 2], "reward": [1, 2]}, team={"reward": [10], "load": [1]})
    ask(2, 1)
    agent.end_episode(False, team={"reward": [100], "load": [3]})
"""
#: Users are paid for matching the cell, which acts half as often and is paid for choosing 1.
TWO_ROLES = """
row = {"x": Column("i4", low=0, high=1), "reward": Column("f4")}
agent = Agent({"cells": row, "users": row}, dict.fromkeys(["cells", "users"], {"y": Column("?")}))
for seed in agent.episodes():
    cell, paid = 0, [0, 0]
    for step in range(10):
        cells = {"x": [0], "reward": [cell]} if step % 2 == 0 else {"x": [], "reward": []}
        if not (actions := agent.exchange(users={"x": [cell] * 2, "reward": paid}, cells=cells)):
            break
        paid, cell = actions["users"]["y"] == cell, int([*actions["cells"]["y"], cell][0])
    agent.end_episode(True, users={"x": [0, 0], "reward": paid}, cells={"x": [0], "reward": [cell]})
"""


@pytest.fixture
def program(write):
    def program(script, more=""):
        write("lab/program.py", HEAD + script.replace("PAY", "1"))
        command = f"command = ['{sys.executable}', 'program.py']"
        return write("lab/mine.toml", f'model = "program"\n{more}\n[program]\n{command}')

    return program


def test_a_learner_reaches_the_examples_rule(tmp_path):
    assert len(PATHS.read_text().splitlines()) < 10
    delay = {
        agent: rachlab.run(PATHS, agent, seed=41, out=tmp_path / agent[-3:]).metrics
        for agent in ("random", QUICKEST, "dqn")
    }
    random, rule, dqn = (metrics["mean_outcomes_delay_ms"] for metrics in delay.values())
    assert dqn < 1.03 * rule < 0.5 * random


def test_its_arguments_are_axes_and_it_gets_the_whole_report(cli, tmp_path):
    agents = ["--agents", f"random,{QUICKEST}", "--seeds", 2, "--eval-episodes", 2]
    axis = ["--vary", "program.arguments.senders=1,5"]
    output = cli("sweep", "--scenario", PATHS, *agents, *axis, "--out", "out")
    delay = rachlab.load_results(tmp_path / "out").pivot_table(
        "mean_outcomes_delay_ms", "program.arguments.senders", "agent"
    )
    assert delay.loc[5, "random"] > delay.loc[1, "random"] > delay.loc[1, QUICKEST]
    gains = pd.read_csv(tmp_path / "out/tables/gains.csv")["Above random, %"]
    assert (gains > 0).all(), output  # though the reward is negative
    assert (tmp_path / "out/figures/program-arguments-senders.pdf").exists()


@pytest.mark.parametrize("users", [1, 6])
def test_one_or_many_deciders_learn_and_resume(users, program):
    def run(out, **options):
        settings = {"program.arguments.users": users, "agent.epsilon_decay": 0.1}
        return rachlab.run(scenario, "tabular-q", settings, episodes=12, out=out, **options)

    def stop(progress):
        if progress.done == 4:
            signal.raise_signal(signal.SIGINT)

    scenario, seen = program(SIGNS), []
    unbroken = run("unbroken")
    assert unbroken.metrics["mean_reward"] == 1
    table = unbroken.requests()
    assert (len(table), set(table.name - table.sign)) == (20 * 20 * users, {5})
    with pytest.raises(KeyboardInterrupt):
        run("broken", callback=stop)
    pd.testing.assert_frame_equal(run("broken", callback=seen.append).episodes, unbroken.episodes)
    assert seen[0].done == 5


def test_a_decision_earns_what_comes_for_its_user_until_the_next(program):
    run = rachlab.run(program(COMINGS), "random", eval_episodes=1, out="run")
    table = run.requests()
    assert list(zip(table.user, table.reward, strict=True)) == [
        (0, 110),
        (2, 13),
        (2, 100),
        (1, 100),
    ]
    assert (set(table.go), run.metrics["mean_team_load"]) == ({1}, 2)


def test_networks_get_scaled_columns_and_oracle_columns_are_guarded(program):
    columns = "{'a': Column('i4', low=2, high=6), 'b': Column('f4', [2]), 'oracle_c': Column('f4')}"
    script = f"""
agent = Agent({{'t': {columns} | {{'reward': Column('f4')}}}}, {{'go': Column('?')}})
for seed in agent.episodes():
    agent.exchange(t={{'a': [5], 'b': [[0, -1000]], 'oracle_c': [9], 'reward': [0]}})"""
    with closing(rachlab.load_scenario(program(script)).start(["local", "paper"])) as simulation:
        (seen,) = simulation.reset(0).requests.observation
    np.testing.assert_allclose(seen, [0.5, 0, np.arcsinh(-1000), 5, 0, -1000], rtol=1e-6)
    with pytest.raises(rachlab.InputError, match="no user could know"):
        make_plan(program(script), "dqn", {"agent.observation": ["oracle_c"]})


def test_each_answered_table_is_a_role_with_its_own_agent(program):
    with pytest.raises(rachlab.InputError, match=r"roles\.cells\.agent: 'cells' decide too"):
        make_plan(program(TWO_ROLES), "random")
    scenario = program(TWO_ROLES, 'roles.cells = { agent = "tabular-q", epsilon_decay = 0.2 }')
    run = rachlab.run(scenario, "tabular-q", episodes=40, eval_episodes=2, out="run")
    assert (run.metrics["mean_reward"], run.metrics["cells_mean_reward"]) == (1, 1)
    again = rachlab.run(scenario, "tabular-q", load="run", eval_episodes=2, out="again")
    assert again.metrics == run.metrics
    alone = rachlab.run(scenario, "random", episodes=10, eval_episodes=2, out="alone").metrics
    assert alone["cells_mean_reward"] == 1 > alone["mean_reward"]


def test_a_sweep_runs_again_when_the_program_changes(program, write):
    def reward():
        options = {"seeds": 1, "eval_episodes": 1, "out": "out"}
        return rachlab.run_sweep("lab/mine.toml", "random", **options).mean_reward[0]

    program(SIGNS)
    first = reward()
    write("lab/program.py", HEAD + SIGNS.replace("PAY", "2"))
    assert reward() == 2 * first > 0


def test_a_source_is_compiled_again_when_a_header_changes(write):
    source = """
        #include <ns3bridge/agent.h>
        #include "my pay.h"
        int main() {
            ns3bridge::Agent agent;
            auto& state = agent.AddTable("state");
            auto reward = state.AddColumn<float>("reward");
            agent.AddActions(state).AddColumn<bool>("go");
            while (agent.NextEpisode()) {
                state.AddRow();
                if (agent.Exchange()) reward[state.AddRow()] = PAY;
            }
        }"""
    write("mine.cc", source)
    write("mine.toml", 'model = "program"\nprogram = { source = "mine.cc", flags = ["-O0"] }')
    for pay in (1, 2):
        write("my pay.h", f"#define PAY {pay}")
        assert rachlab.run("mine.toml", "random", out=f"{pay}").metrics["mean_reward"] == pay
    write("my pay.h", "#define PAY nothing")
    with pytest.raises(rachlab.InputError, match=r"mine\.cc did not compile: .*nothing"):
        make_plan("mine.toml", "random")


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ("{}", "declares no actions"),
        ("{'rate': Column('f4', low=0, high=1)}", "'rate' is continuous"),
        ("{'count': Column('i4')}", "'count' is unbounded"),
        ("{'many': Column('?', [3])}", "'many' is an array"),
        ("{'go': Column('?')}", "no table has a column 'reward'"),
        ("sys.exit('unknown option')", "status 1 before it connected: unknown option"),
    ],
)
def test_a_program_that_no_agent_can_play_is_told_why(actions, message, program):
    script = f"for _ in Agent({{'t': {{'x': Column('f4')}}}}, {actions}).episodes(): pass"
    with pytest.raises(rachlab.InputError, match=rf"mine\.toml: program: .*{message}"):
        make_plan(program(script), "dqn")


def test_a_misspelt_argument_or_metric_is_refused():
    with pytest.raises(rachlab.InputError, match="--sendrs=3"):
        make_plan(PATHS, "random", {"program.arguments.sendrs": 3})
    with pytest.raises(rachlab.InputError, match="did you mean 'mean_outcomes_delay_ms'"):
        make_plan(PATHS, "random", {"program.metric": "mean_outcomes_delay"})


def test_the_5g_lena_example_in_a_tree_where_it_is_built(tmp_path):
    if "LENA_TREE" not in os.environ:
        pytest.skip("set LENA_TREE to an ns-3 tree with examples/lena/gnb-choice.cc built in it")
    example = EXAMPLES / "lena/gnb-choice.toml"

    def result(agent):
        settings = {"program.folder": os.environ["LENA_TREE"]}
        return rachlab.run(example, agent, settings, eval_episodes=4).metrics

    first, again, random = map(result, ["rsrp", "rsrp", "random"])
    assert first == again
    assert first["mean_outcomes_mbps"] > random["mean_outcomes_mbps"] > 0
