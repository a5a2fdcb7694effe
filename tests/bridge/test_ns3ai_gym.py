"""ns3-ai's Gym interface. The peer sends each action back as the next observation."""

import pickle
import struct

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence

from ns3bridge.ns3ai import Names
from ns3bridge.ns3ai.env import Ns3AiEnv

DISCRETE, BOX, TUPLE, DICT = INT, UINT, FLOAT, DOUBLE = 1, 2, 3, 4
KINDS = {DISCRETE: "Discrete", BOX: "Box", TUPLE: "Tuple", DICT: "Dict"}
SIMULATION_END, GAME_OVER = "1801", "18012001"


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value) if value else b""
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3 | 2) + varint(len(value)) + value if value else b""


def wrap(suffix, kind, body, name=""):
    url = f"type.googleapis.com/ns3_ai_gym.{KINDS[kind]}{suffix}".encode()
    return field(1, kind) + field(2, field(1, url) + field(2, body)) + field(3, name.encode())


def box_space(low, high, element, shape, name=""):
    body = field(1, float(low)) + field(2, float(high)) + field(3, element) + field(4, bytes(shape))
    return wrap("Space", BOX, body, name)


def box_data(element, data, name=""):
    return wrap("DataContainer", BOX, field(1, element) + field(2 + element, data), name)


def group(suffix, kind, parts, name=""):
    return wrap(suffix, kind, b"".join(field(1, part) for part in parts), name)


PAIR = [wrap("Space", DISCRETE, field(1, 5)), box_space(-1, 1, FLOAT, [2, 2])]
SPACE = group(
    "Space",
    DICT,
    [
        box_space(-9, 9, DOUBLE, [1], "double"),
        box_space(-300, 300, INT, [2], "int"),
        group("Space", TUPLE, PAIR, "pair"),
        box_space(0, 70000, UINT, [1], "uint"),
    ],
)
FIRST_PAIR = [
    wrap("DataContainer", DISCRETE, b""),
    box_data(FLOAT, struct.pack("<4f", 0, 0.25, -0.5, 1)),
]
FIRST = group(
    "DataContainer",
    DICT,
    [
        box_data(DOUBLE, struct.pack("<d", 0.1), "double"),
        box_data(INT, varint(-200) + varint(7), "int"),
        group("DataContainer", TUPLE, FIRST_PAIR, "pair"),
        box_data(UINT, varint(66000), "uint"),
    ],
)


@pytest.fixture
def make_env(peer, segment):
    def make(ending=SIMULATION_END, space=SPACE, first=FIRST):
        messages = [(field(1, space) + field(2, space)).hex(), field(1, first).hex(), ending]
        return Ns3AiEnv([peer, "gym", segment.name, *messages], names=Names(segment.name))

    return make


def test_spaces_and_observations_of_every_kind(make_env):
    with make_env() as env:
        expected = {
            "double": spaces.Box(-9, 9, (1,), np.float64),
            "int": spaces.Box(-300, 300, (2,), np.int64),
            "pair": spaces.Tuple([spaces.Discrete(5), spaces.Box(-1, 1, (2, 2), np.float32)]),
            "uint": spaces.Box(0, 70000, (1,), np.int64),
        }
        assert env.observation_space == env.action_space == spaces.Dict(expected)
        observation, info = env.reset(seed=12)
    first = {
        "double": np.array([0.1]),
        "int": np.array([-200, 7]),
        "pair": (0, np.float32([[0, 0.25], [-0.5, 1]])),
        "uint": np.array([66000]),
    }
    assert data_equivalence(observation, first, exact=True)
    assert info == {"info": "RngRun=12"}


@pytest.mark.parametrize(
    ("ending", "flags"), [(SIMULATION_END, (0, 1)), (GAME_OVER, (1, 0)), ("", (0, 1))]
)
def test_actions_arrive_and_endings_differ(make_env, segment, ending, flags):
    with make_env(ending) as env:
        env.action_space.seed(1)
        for _ in range(2):
            env.reset()
            for _ in range(2):
                action = env.action_space.sample()
                observation, *rest, _ = env.step(action)
                np.testing.assert_equal(observation, action)
                assert rest == [1.5, False, False]
            assert env.step(action)[2:4] == flags
            assert not segment.exists()
            with pytest.raises(ValueError, match="call reset"):
                env.step(action)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"int": [1]}, "'action.int' needs the shape"),
        ({"uint": [-1]}, "'action.uint' .* got -1"),
        ({"pair": (2**31, np.zeros((2, 2)))}, r"'action.pair\[0\]' needs int32"),
        ({"pair": (1,)}, "'action.pair' needs a tuple of 2"),
        ({"extra": 1}, "'action' needs a dict with the keys"),
    ],
)
def test_a_bad_action_names_its_field(make_env, change, problem):
    with make_env() as env:
        good, _ = env.reset()
        with pytest.raises(ValueError, match=problem):
            env.step(good | change)
        np.testing.assert_equal(env.step(good)[0], good)


def test_an_action_outside_the_declared_limits_arrives_as_it_is(make_env):
    with make_env() as env:
        action = env.reset()[0] | {"uint": np.array([73_270]), "double": np.array([np.inf])}
        np.testing.assert_equal(env.step(action)[0], action)


SCRIPT = """
import sys
import gymnasium as gym
import ns3ai_gym_env

env = gym.make("ns3ai_gym_env/Ns3-v0", targetName=sys.argv[1], ns3Path="tree", ns3Settings={"n": 3})
print(env.action_space)
for seed in None, 7:
    obs, info = env.reset(seed=seed)
    seen = [obs.tolist(), obs.dtype.name, info]
    while True:
        obs, reward, done, _, info = env.step([len(seen), 2.5, 9])
        seen.append((obs.tolist(), done, _, info))
        if done:
            break
    print(seen)
env.close()
"""


@pytest.mark.parametrize("ending", [SIMULATION_END, GAME_OVER])
def test_a_script_for_ns3ais_environment_runs_unchanged(execute, tmp_path, ending):
    space = box_space(-1, 1, DOUBLE, [2, 2])
    first = box_data(FLOAT, struct.pack("<4f", 0, 0.25, -0.5, 1))
    messages = [(field(1, space) + field(2, space)).hex(), field(1, first).hex(), ending]
    result = execute(SCRIPT, f"gym 'My Seg' {' '.join(messages)}")
    steps = [([n, 2.5, 9.0], n == 5, False, {"info": {}}) for n in (3.0, 4.0, 5.0)]
    episode = str([[0.0, 0.25, -0.5, 1.0], "float64", {}, *steps])
    assert result.stdout.splitlines() == ["Box(-1.0, 1.0, (2, 2), float64)", episode, episode]
    assert "the seed does not reach the program" in result.stderr
    assert (tmp_path / "tree/launches").read_text().count("-- --n=3\n") == 2


def test_an_action_too_long_for_the_buffer_is_refused(make_env):
    with make_env(space=box_space(0, 1, DOUBLE, [100, 2])) as env:
        env.reset()
        with pytest.raises(ValueError, match="1,024 bytes"):
            env.step(np.zeros((100, 2)))


def test_a_pickled_copy_passes_gymnasiums_checker(make_env):
    with pickle.loads(pickle.dumps(make_env())) as env:
        check_env(env, skip_render_check=True)


def test_the_real_ns3ai_program(ns3ai_tree):
    with Ns3AiEnv([ns3ai_tree / "ns3", "run", "ns3ai_apb_gym"]) as env:
        assert env.action_space == spaces.Box(0, 20, (1,), np.int64)
        observation, steps, truncated = env.reset()[0], 0, False
        while not truncated:
            assert observation in env.observation_space
            observation, _, _, truncated, _ = env.step([observation.sum()])
            steps += 1
    assert steps == 10_000
