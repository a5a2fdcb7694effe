"""The Gymnasium and PettingZoo environments, on real simulations."""

import functools
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from ns3bridge.env import BridgeEnv
from rachlab import InputError, load_scenario, run
from rachlab.envs import parallel_env
from rachlab.episode import play
from rachlab.models.program.build import build
from rachlab.models.program.model import ProgramScenario
from rachlab_agents.registry import find_agent

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ID = "rachlab/TRxP-v0"
SMALL = {"dense": {"users.count": 60, "episode.occasions": 250}, "leo": {"episode.slots": 30}}
ENDING = {"dense": (True, False), "leo": (False, True)}
RETRYING = {"users.count": 300, "episode.occasions": 150, "access.reselect": True}
either = pytest.mark.parametrize("scenario", SMALL)


def strongest(env, observation, mask):
    signal = observation[env.features["signal"]]
    idle = len(mask) - len(signal)  # a LEO terminal's first action is to back off
    return idle + int(np.where(mask[idle:], signal, -np.inf).argmax())


def under_rsrp(name, settings, seed):
    """The mean reward and the metrics that rachlab's own episode loop gives."""
    scenario, kind = load_scenario(name, settings), find_agent("rsrp")
    simulation = scenario.start(kind.observes)
    reward = play(simulation, kind(simulation.spec, kind.settings, None), seed)["mean_reward"]
    metrics = scenario.tally().add(simulation.records())
    simulation.close()
    return reward, metrics


def play_one_user(env, seed):
    observation, info = env.reset(seed=seed)
    rewards, ending = [], (False, False)
    while not any(ending):
        action = strongest(env, observation, info["action_mask"])
        observation, reward, *ending, info = env.step(action)
        rewards.append(reward)
    return rewards, tuple(ending)


def play_all_users(env, seed):
    observations, _ = env.reset(seed=seed)
    earned, decisions = dict.fromkeys(env.agents, 0.0), 0
    while env.agents:
        actions = {name: strongest(env, *observations[name].values()) for name in env.deciding}
        observations, rewards, terminations, truncations, _ = env.step(actions)
        earned = {name: earned[name] + rewards[name] for name in earned}
        decisions += len(actions)
    return earned, decisions, set(zip(terminations.values(), truncations.values(), strict=True))


@either
def test_a_pickled_copy_passes_gymnasiums_checker(scenario):
    with gymnasium.make(ID, scenario=scenario, settings=SMALL[scenario]) as env:
        check_env(env.unwrapped)
        with pickle.loads(pickle.dumps(env.unwrapped)) as copy:
            np.testing.assert_equal(copy.reset(seed=3), env.reset(seed=3))


@either
def test_pettingzoos_checkers(scenario):
    env = pickle.loads(pickle.dumps(parallel_env(scenario, SMALL[scenario])))
    parallel_api_test(env, num_cycles=200)
    parallel_seed_test(lambda: parallel_env(scenario, SMALL[scenario]))
    observations, _ = env.reset(seed=1)
    assert all(observations[name] in env.observation_space(name) for name in env.agents)
    env.close()


@pytest.mark.parametrize(("scenario", "settings"), [*SMALL.items(), ("dense", RETRYING)])
def test_both_environments_replay_the_episode_loop_reward_for_reward(scenario, settings):
    mean_reward, metrics = under_rsrp(scenario, settings, seed=8)
    everyone = parallel_env(scenario, settings)
    earned, decisions, endings = play_all_users(everyone, seed=8)
    assert endings == {ENDING[scenario]}
    requests = decisions if scenario == "leo" else metrics["requests"]
    assert sum(earned.values()) / requests == pytest.approx(mean_reward)
    np.testing.assert_equal(everyone.metrics(), metrics)
    everyone.close()

    best = max(earned, key=earned.get)
    user = everyone.possible_agents.index(best)
    with gymnasium.make(ID, scenario=scenario, settings=settings, user=user).unwrapped as env:
        rewards, ending = play_one_user(env, seed=8)
        assert ending == ENDING[scenario]
        assert sum(rewards) == pytest.approx(earned[best])
        np.testing.assert_equal(env.metrics(), metrics)
        with pytest.raises(ValueError, match="call reset"):
            env.step(0)


def test_the_others_follow_the_chosen_selector_and_keep_their_features_to_themselves():
    delay = {}
    for others in "rsrp", "least-backlog":
        with gymnasium.make(ID, others=others, features="signal").unwrapped as env:
            assert env.observation_space.shape == (5,)
            play_one_user(env, seed=2)
            delay[others] = env.metrics()["mean_delay_ms"]
    assert delay["least-backlog"] < 0.6 * delay["rsrp"]


def test_the_others_can_follow_a_trained_model(tmp_path):
    settings = {"users.count": 300, "episode.occasions": 100}
    run("dense", "tabular-q", settings, episodes=3, eval_episodes=1, out=tmp_path / "run")
    options = {"settings": settings, "others": "tabular-q", "load": tmp_path / "run"}
    with gymnasium.make(ID, **options).unwrapped as env:
        first = play_one_user(env, seed=4), env.metrics()
        np.testing.assert_equal((play_one_user(env, seed=4), env.metrics()), first)
    assert first[1]["success_probability"] > 0.9


def test_one_user_survives_a_masked_action_and_refuses_an_impossible_one():
    with gymnasium.make(ID, settings=SMALL["dense"]).unwrapped as env:
        _, info = next(
            x for x in (env.reset(seed=s) for s in range(99)) if 0 in x[1]["action_mask"]
        )
        assert env.action_masks().tolist() == info["action_mask"].astype(bool).tolist()
        for action in 5, -1, 0.5, np.nan, [0, 1]:
            with pytest.raises(ValueError, match="from 0 to 4"):
                env.step(action)
        _, reward, _, _, info = env.step(info["action_mask"].argmin())
        assert info["action_was_masked"]
        assert reward > 0


def test_all_users_survive_masked_actions_and_a_missing_one_is_named():
    env = parallel_env("dense")
    observations, infos = env.reset(seed=1)
    assert env.deciding == [name for name in env.deciding if infos[name]["deciding"]] != []
    with pytest.raises(ValueError, match=env.deciding[0]):
        env.step({})
    replaced = 0
    for _ in range(10):
        masks = {name: observations[name]["action_mask"] for name in env.deciding}
        observations, *_, infos = env.step({name: mask.argmin() for name, mask in masks.items()})
        flagged = {name for name, info in infos.items() if info["action_was_masked"]}
        assert flagged == {name for name, mask in masks.items() if not mask.all()}
        replaced += len(flagged)
    assert replaced
    env.close()


def test_unseeded_resets_differ_and_observations_never_change():
    with gymnasium.make(ID, settings=SMALL["dense"]) as env:
        first, _ = env.reset()
        kept = first.copy()
        assert not np.array_equal(env.reset()[0], first)
        env.step(0)
    np.testing.assert_array_equal(first, kept)


@pytest.mark.parametrize("mode", [None, "async"])
def test_a_vector_environment_matches_single_ones(mode):
    envs = gymnasium.make_vec(ID, 3, vectorization_mode=mode, settings=SMALL["dense"])
    observations, infos = envs.reset(seed=10)
    with gymnasium.make(ID, settings=SMALL["dense"]) as env:
        np.testing.assert_array_equal(observations[2], env.reset(seed=12)[0])
    np.testing.assert_array_equal(infos["action_mask"], envs.call("action_masks"))
    assert sum(envs.step([0, 1, 2])[2] for _ in range(12)).min() >= 2
    envs.close()


def test_a_vector_environment_takes_gymnasiums_own_options():
    twice = functools.partial(gymnasium.wrappers.FrameStackObservation, stack_size=2)
    options = {"vector_kwargs": {"copy": False}, "wrappers": [twice], "features": "signal"}
    envs = gymnasium.make_vec(ID, 3, settings=SMALL["dense"], **options)
    assert envs.reset(seed=1)[0].shape == (3, 2, 5)
    assert not envs.copy
    envs.close()


def test_a_render_mode_is_taken_and_said_to_do_nothing():
    parallel_env("leo", SMALL["leo"], render_mode=None).close()
    with pytest.warns(UserWarning, match="nothing to render"):
        parallel_env("leo", SMALL["leo"], render_mode="human").close()


def test_a_step_limit_truncates():
    envs = gymnasium.make_vec(ID, 2, max_episode_steps=1)
    envs.reset(seed=1)
    assert envs.step([0, 0])[3].all()
    envs.close()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"others": "rsrq"}, "did you mean 'rsrp'"),
        ({"others": "actor-critic"}, "has to be trained first"),
        ({"features": "backlog"}, "no user could know"),
        ({"features": []}, "at least one"),
        ({"user": 900}, "from 0 to 899"),
        ({"settings": {"changes": [{"episode": 5, "set": {"users.count": 9}}]}}, "changes"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(ID, **options)


def price(preambles, fate):
    return np.where(fate == "completed", -preambles, -99)


def loudest(signal):
    return signal.max(axis=1)


def rank(signal):
    return signal[:, 0].argsort().argsort()


def all_preambles(preambles):
    return preambles.sum()


def test_both_environments_honour_a_loaded_scenarios_hooks():
    hooks = {"reward": price, "features": {"loudest": loudest}, "metrics": {"sent": all_preambles}}
    scenario = load_scenario("dense", SMALL["dense"] | {"users.count": 400, "hooks": hooks})
    everyone = parallel_env(scenario)
    earned, _, _ = play_all_users(everyone, seed=8)
    metrics = everyone.metrics()
    everyone.close()
    failed = metrics["requests"] - metrics["completed"]
    assert metrics["sent"] > metrics["requests"] > 1000
    cost = metrics["mean_preambles"] * metrics["completed"] + 99 * failed
    assert -sum(earned.values()) == pytest.approx(cost)

    with gymnasium.make(ID, scenario=scenario, user=7).unwrapped as env:
        observation, _ = env.reset(seed=8)
        assert observation[env.features["loudest"]] == observation[env.features["signal"]].max()
        assert sum(play_one_user(env, seed=8)[0]) == earned["user_7"] < 0
        assert env.metrics()["sent"] == metrics["sent"]


def test_a_feature_that_tells_of_other_users_is_refused():
    with pytest.raises(InputError, match=r"hooks\.features\.rank: .* other users' rows"):
        parallel_env("dense", {"hooks.features.rank": rank})


def test_the_steps_of_a_request_sum_to_its_whole_cost():
    settings = RETRYING | {"reward.model": "cost"}
    env = parallel_env("dense", settings)
    earned, decisions, _ = play_all_users(env, seed=8)
    requests = env.metrics()["requests"]
    env.close()
    assert decisions > 1.1 * requests
    # rsrp chooses alike at every attempt, so choosing once gives the same episode.
    whole, _ = under_rsrp("dense", settings | {"access.reselect": False}, seed=8)
    assert sum(earned.values()) / requests == pytest.approx(whole)


def test_a_program_is_played_as_its_own_environment_plays_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    example = (Path(__file__).parents[1] / "examples/rate_control.cc").read_text()
    source = tmp_path / "whole_rates.cc"
    source.write_text(example.replace('<float>("rate_mbps"', '<int32_t>("rate_mbps"'))
    scenario = load_scenario(ProgramScenario, {"program.source": source})
    with BridgeEnv([build(scenario.program)[0]]) as bare:
        bare.reset(seed=5)
        expected = [bare.step(step % 3)[1] for step in range(9)]
    assert len(set(expected)) > 1
    with gymnasium.make(ID, scenario=scenario) as env:
        env.reset(seed=5)
        assert [env.step(step % 3)[1] for step in range(9)] == pytest.approx(expected)

    env = parallel_env(scenario, {"hooks.reward": lambda reward: -2 * reward})
    env.reset(seed=5)
    paid = [env.step({"user_0": step % 3})[1]["user_0"] for step in range(9)]
    env.close()
    assert paid == pytest.approx(-2 * np.array(expected))


def test_pettingzoo_can_leave_out_the_users_who_neither_decide_nor_earn():
    def steps(**options):
        env = parallel_env("dense", {"users.count": 60, "episode.occasions": 40}, **options)
        env.reset(seed=1)
        while env.agents:
            yield env.step(dict.fromkeys(env.deciding, 0))
        env.close()

    pairs = list(zip(steps(), steps(only_active=True), strict=True))
    for whole, part in pairs:
        kept = part[0].keys()
        np.testing.assert_equal(part, tuple({name: x[name] for name in kept} for x in whole))
        assert not any(whole[1][x] or whole[4][x]["deciding"] for x in whole[0].keys() - kept)
    assert len(pairs[0][1][0]) < 30 < len(pairs[-1][1][0])
