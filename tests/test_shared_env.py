"""The vector environment for one shared policy, and policies from Stable-Baselines3 and PyTorch."""

import importlib.util
import sys
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

import rachlab
from rachlab import InputError
from rachlab.envs import shared_env
from rachlab.runs.plan import make_plan

EXAMPLE = Path(__file__).parents[1] / "examples" / "stable_baselines.py"
needs_torch = pytest.mark.skipif(
    not importlib.util.find_spec("stable_baselines3"), reason="needs `make sb3`"
)


def played(env, steps, seed=0):
    """By (step, row): observations, actions, each decision's own reward, and what was paid."""
    rng, (observations, info) = np.random.default_rng(seed), env.reset(seed=seed)
    shown, actions, paid, own = [], [], [], np.full((steps, env.num_envs), np.nan)
    for _ in range(steps):
        assert observations in env.observation_space
        shown.append(observations)
        actions.append((rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(1))
        observations, rewards, terminated, truncated, info = env.step(actions[-1])
        assert not (terminated | truncated | info["action_was_masked"]).any()
        step, row, reward = env.settled
        assert np.isnan(own[step, row]).all()
        own[step, row] = reward
        paid.append(rewards)
    return np.array(shown), np.array(actions), own, np.array(paid)


@pytest.mark.parametrize("rows", [1, 7, 64])
def test_every_row_is_a_decision_and_gets_its_own_reward_once(rows):
    hooks = {
        "hooks.reward": lambda user, trxp: 10 * user + trxp,
        "hooks.features.who": lambda user: user,
    }
    with closing(shared_env("dense", hooks, num_envs=rows, features=["who", "signal"])) as env:
        shown, actions, own, paid = played(env, 12_000 // (rows + 10))
    settled = ~np.isnan(own)
    assert settled.mean() > 0.6
    assert (own == 10 * shown[..., 0] + actions)[settled].all()
    assert shown[..., 1:].any(axis=-1).all()
    assert paid.sum(axis=0) == pytest.approx(np.nansum(own, axis=0))


def test_a_decision_earns_all_that_follows_it_to_the_end_of_its_request():
    counts = {"hooks.reward": lambda preambles: preambles}
    with closing(shared_env("dense-retry", counts, features="attempts")) as env:
        shown, _, own, _ = played(env, 300)
    before, later = np.expm1(shown[..., 0]).round(), own[:200]
    assert np.nanmax(later) > 3
    # A request of n preambles has one decision with each count of them left, from n to 1.
    firsts = np.nansum(later[before[:200] == 0])
    assert firsts == pytest.approx(np.isfinite(later).sum(), rel=0.1)


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("dense", {}),
        ("leo", {"episode.slots": 20}),
        ("streets", {"layout.trxps": {"between": [2, 4]}, "episode.occasions": 10}),
        ("tr37868-control", {"users.count": 50, "episode.occasions": 400}),
    ],
)
def test_a_seed_replays_across_episodes_and_closing_stops_every_simulator(scenario, settings):
    before = psutil.Process().children(recursive=True)
    with closing(shared_env(scenario, settings, num_envs=8)) as env:
        first, other, again = (played(env, 80, seed) for seed in (1, 2, 1))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first[2], other[2], equal_nan=True)
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_the_rows_earn_what_an_agent_with_that_policy_does(tmp_path):
    with closing(shared_env("dense")) as env:
        own = played(env, 900)[2]
    run = rachlab.run("dense", "random", eval_episodes=15, out=tmp_path)
    assert np.nanmean(own[100:]) == pytest.approx(run.metrics["mean_reward"], rel=0.02)


def test_wrappers_work_and_bad_actions_are_named():
    with closing(gymnasium.wrappers.vector.NormalizeObservation(shared_env(num_envs=32))) as env:
        with pytest.raises(ValueError, match="call reset"):
            env.step(np.zeros(32, int))
        _, info = env.reset(seed=0)
        for bad in (np.zeros(31, int), np.full(32, 5), np.full(32, -1), np.full(32, 0.5)):
            with pytest.raises(ValueError, match="32 whole numbers from 0 to 4"):
                env.step(bad)
        masked = env.step(np.full(32, 4))[-1]["action_was_masked"]
    assert list(masked) == list(info["action_mask"][:, 4] == 0)
    with pytest.raises(InputError, match="num_envs: must be from 1 to 256"):
        shared_env(num_envs=0)


def test_a_missing_policy_is_named():
    with pytest.raises(InputError, match=r"agent\.file: name the saved policy"):
        make_plan("dense", "torch-policy")
    with pytest.raises(InputError, match=r"agent\.file: there is no file .*absent\.zip"):
        make_plan("dense", "torch-policy", {"agent.file": "absent.zip"})


@needs_torch
def test_the_example_beats_random_in_our_tables(start, cli, tmp_path):
    process = start(EXAMPLE, 100_000, program=sys.executable)
    assert process.wait() == 0, process.stderr.read()
    cli(
        "compare",
        "--agents=random,torch-policy",
        "--set=agent.file=ppo.zip",
        "--seeds=1",
        "--workers=1",
        "--no-figures",
        "--out=both",
    )
    delay = rachlab.load_results(tmp_path / "both").set_index("agent")["mean_delay_ms"]
    assert delay["torch-policy"] < 0.97 * delay["random"]


@needs_torch
def test_saved_policies_act_as_their_libraries_do_and_no_code_in_one_runs(start):
    """In a process of its own, so that PyTorch and TensorFlow are never loaded together."""
    process = start(Path(__file__).with_name("torch_policies.py"), program=sys.executable)
    assert process.wait() == 0, process.stderr.read()
