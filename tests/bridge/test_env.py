"""The Gymnasium wrapper, and scenarios written in Python."""

import pickle
import subprocess
import sys
import textwrap

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ns3bridge import Simulator, SimulatorError
from ns3bridge.env import BridgeEnv


def scenario(body):
    header = """
        import numpy as np
        from ns3bridge import Agent, Column

        state = {"x": Column("f4", (2,), -9, 9), "action_mask": Column("?", (3,))}
        tables = {"state": state, "outcomes": {"reward": Column("f8")}}
        agent = Agent(tables, {"choice": Column("i4", low=0, high=2)}, metadata={"unit": "ms"})

        def rows(count):
            return {"x": [[i, count] for i in range(count)], "action_mask": [[1, 0, 1]] * count}
    """
    return [sys.executable, "-c", textwrap.dedent(header) + textwrap.dedent(body)]


ROWS_VARY = """
    for seed in agent.episodes():
        rewards = []
        for count in 1, 0, 3, 0:
            actions = agent.exchange(state=rows(count), outcomes={"reward": rewards})
            if actions is None:
                break
            rewards = actions["choice"] * 10 ** np.arange(count)
        agent.end_episode(terminated=True, outcomes={"reward": [0.5]})
"""


def test_each_row_is_a_step_and_rewards_add_up():
    with BridgeEnv(scenario(ROWS_VARY)) as env:
        assert env.action_space == gymnasium.spaces.Discrete(3)
        assert env.observation_space == gymnasium.spaces.Box(-9, 9, (2,), np.float32)
        assert env.simulator.metadata == {"unit": "ms"}
        env.reset()
        env.step(1)
        env.step(1)
        observation, info = env.reset()
        assert (observation.tolist(), info["action_mask"].tolist()) == ([0, 1], [1, 0, 1])
        assert env.action_masks().tolist() == [True, False, True]
        steps = [env.step(2)]
        with pytest.raises(ValueError, match=r"'choice' .* got 3"):
            env.step(3)
        steps += [env.step(action) for action in (1, 0, np.int64(2))]
    assert [(x[0].tolist(), *x[1:4]) for x in steps] == [
        ([0, 3], 2, False, False),
        ([1, 3], 0, False, False),
        ([2, 3], 0, False, False),
        ([2, 3], 201.5, True, False),
    ]
    assert [x["reward"].tolist() for x in steps[3][4]["tables"]["outcomes"]] == [[1, 0, 200], [0.5]]


@pytest.mark.filterwarnings("ignore:.*(infinity|normalized)")
@pytest.mark.parametrize("settings", [["rows=1"], ["rows=2", "rows=0", "power=1"]])
def test_a_pickled_copy_passes_gymnasiums_checker(tables, settings):
    with BridgeEnv([tables, *settings]) as env, pickle.loads(pickle.dumps(env)) as copy:
        check_env(copy, skip_render_check=True)


def test_a_vector_of_environments(tables):
    envs = gymnasium.vector.SyncVectorEnv([lambda: BridgeEnv([tables, "rows=1", "steps=2"])] * 3)
    first, _ = envs.reset(seed=[1, 2, 1])
    assert first["noise"][0] == first["noise"][2] != first["noise"][1]
    assert [envs.step([0, 1, 2])[3].all() for _ in range(4)] == [False, True, False, False]
    envs.close()


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        ("state={'x': [[1, 2]]}", "has the columns"),
        ("state=rows(1) | {'x': [1, 2, 3]}", "'x' needs the shape"),
        ("stat=rows(1)", "no table 'stat'"),
    ],
)
def test_a_python_scenarios_mistake_comes_back_as_its_traceback(call, problem):
    command = scenario(f"for seed in agent.episodes():\n    agent.exchange({call})")
    with pytest.raises(SimulatorError, match="status 1") as caught:
        Simulator(command).reset()
    assert problem in caught.value.stderr


def test_a_python_scenario_started_alone_says_so_in_one_line():
    result = subprocess.run(scenario(""), capture_output=True, text=True, check=False)
    assert result.returncode
    assert "needs an agent" in result.stderr
    assert result.stderr.count("\n") == 1
