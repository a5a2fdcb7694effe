"""Several kinds of agent under PettingZoo, the simulated time, and actions that come late."""

import sys
from collections import defaultdict

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test

from ns3bridge import Simulator
from ns3bridge.env import BridgeEnv
from ns3bridge.parallel import ParallelBridgeEnv

ACTIONS = {"flows": 3, "cells": [0.5, 12], "core": {"admit": 1, "quota": [0, 5]}}
ECHO = """
from ns3bridge import Agent, Column
now = 0
state = {"heard": Column("i4", [2], [0, 2], [99, 99])}
agent = Agent({"state": state}, {"x": state["heard"]}, now_ms=lambda: now)
for _ in agent.episodes():
    actions = {"x": [[0, 2]]}
    for now in (step * 0.1 for step in range(12)):
        actions = actions and agent.exchange(state={"heard": actions["x"]})
"""


@pytest.fixture
def env(build):
    env = ParallelBridgeEnv(build("kinds"), counts={"cells": 2})
    yield env
    env.close()


def actions_for(env):
    return {agent: ACTIONS[agent.partition("_")[0]] for agent in env.agents}


@pytest.mark.filterwarnings("error")
def test_pettingzoos_own_test_passes_with_no_warning(env):
    parallel_api_test(env)


def test_each_kind_has_its_own_spaces_with_limits_for_each_element(env):
    assert env.action_space("flows_2") == spaces.Discrete(3, start=1)
    assert env.action_space("cells_0") == spaces.Box(np.float32([0, 10]), np.float32([1, 20]))
    assert env.observation_space("cells_1") == spaces.Box(np.float32([0, -90]), np.float32([1, 90]))
    assert env.action_space("core_0")["quota"].low.tolist() == [0, 5]
    env.reset()
    with pytest.raises(ValueError, match=r"from 10 to 20 at element 1, got 1\.0 in row 1"):
        env.step(actions_for(env) | {"cells_1": [1, 1]})
    with pytest.raises(ValueError, match="cells_0 needs an action"):
        env.step({})
    assert "flows_0" in env.step(actions_for(env))[0]


def test_agents_keep_their_periods_join_late_and_leave(env):
    _, infos = env.reset(seed=1)
    due, earned, ends = defaultdict(list), defaultdict(float), {}
    while env.agents:
        for agent in (agent for agent in env.agents if infos[agent]["due"]):
            due[agent].append(infos[agent]["time_ms"])
        observations, rewards, terminated, truncated, infos = env.step(actions_for(env))
        for agent, reward in rewards.items():
            assert observations[agent] in env.observation_space(agent)
            earned[agent] += reward
            if terminated[agent] or truncated[agent]:
                ends[agent] = infos[agent]["time_ms"], terminated[agent]
    assert [due[x] for x in ("flows_1", "cells_1", "core_0")] == [
        [15, 25, 35],
        [0, 20, 40, 60, 80],
        [0, 50],
    ]
    assert (ends["flows_1"], ends["core_0"]) == ((45, True), (80, False))
    # Only those who are there at 50 ms share the bonus.
    assert [earned[x] for x in ("flows_1", "flows_2", "cells_0", "core_0")] == [9, 109, 102, 101]


def test_more_users_than_were_declared_are_refused(build):
    env = ParallelBridgeEnv(build("kinds"))
    with pytest.raises(ValueError, match="'cells' has the user 1: give its number in counts"):
        env.reset()
    env.close()


@settings(max_examples=6)
@given(st.integers(0, 45))
def test_an_action_arrives_at_the_first_decision_after_its_delay(hundredths):
    with BridgeEnv([sys.executable, "-c", ECHO], action_delay_ms=hundredths / 100) as env:
        for _ in range(2):
            assert env.reset()[1] == {"time_ms": 0}
            steps = [env.step([n, 10 + n]) for n in range(1, 9)]
            late = -(-hundredths // 10)
            expected = [[0, 2]] * late + [[n, 10 + n] for n in range(1, 9 - late)]
            assert [step[0].tolist() for step in steps] == expected
    assert [step[4]["time_ms"] for step in steps] == pytest.approx(np.arange(1, 9) / 10)


def test_each_agent_waits_for_its_own_actions(build):
    env = ParallelBridgeEnv(build("kinds"), {"cells": 2}, action_delay_ms=10)
    env.reset()
    rewards = [env.step(actions_for(env))[1] for _ in range(9)]
    env.close()
    assert [x["flows_0"] for x in rewards if x.get("flows_0")] == [1, 3, 3]


def test_a_delay_needs_a_clock(tables):
    with Simulator([tables], action_delay_ms=1) as simulator:
        with pytest.raises(ValueError, match="SetClock"):
            simulator.reset()
        assert simulator.time_ms is None
