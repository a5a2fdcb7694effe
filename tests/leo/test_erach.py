"""The learners on the LEO model, with real Keras."""

import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rachlab.episode import play
from rachlab.runs.plan import make_plan
from rachlab_agents.groups import next_in_group, sums_along
from rachlab_agents.policy_learner import rows_by_policy

USERS = st.lists(st.integers(0, 3), min_size=1, max_size=40).map(np.array)
PEAK_KB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def test_erach_passes_the_papers_throughput_fairly(run):
    metrics = run("erach").metrics
    assert metrics["throughput_mbps"] > 62.3
    assert metrics["jain_index"] > 0.98


def test_collisions_fall_as_rho_rises(run):
    runs = (run("erach", {"reward.rho": x}, episodes=20, eval_episodes=2) for x in (0, 4))
    rates = [one.metrics["collision_rate"] for one in runs]
    assert rates[0] > rates[1] + 0.2


def test_cheap_talk_nears_two_successes_a_slot(run):
    assert run("erach-coop", episodes=60).metrics["successes_per_slot"] > 1.9


@pytest.mark.parametrize(
    ("scenario", "mbps", "collisions"), [("leo-turns", 70, 0.1), ("leo-preamble", 140, 0.02)]
)
def test_terminals_learn_to_take_turns_without_talking(scenario, mbps, collisions, run):
    metrics = run("erach-frame", scenario=scenario).metrics
    assert metrics["throughput_mbps"] > mbps
    assert metrics["collision_rate"] < collisions
    assert metrics["jain_index"] > 0.95  # seeds give 0.98 to 1; one terminal left out, 0.8


@pytest.mark.parametrize(
    ("agent", "successes"),
    # By counting: each sends with probability 2/3, or all go to one satellite.
    [("random", 5 * 2 / 3 * (5 / 6) ** 4), ("rsrp", 5 / 16)],
)
def test_the_trxp_selectors_run_here(agent, successes, run):
    lopsided = {"constellation.lane_stagger": 0.5}
    assert run(agent, lopsided).metrics["successes_per_slot"] == pytest.approx(successes, rel=0.04)


@pytest.mark.parametrize("agent", ["dqn", "tabular-q"])
def test_the_trxp_learners_learn_here(agent, run):
    averse = {"reward.rho": 20, "episode.slots": 200}
    rewards = run(agent, averse, episodes=60).episodes.mean_reward
    assert rewards.iloc[-8:].mean() > rewards.iloc[0] + 0.5


def test_a_terminals_update_depends_on_no_other_terminals_rows():
    from rachlab_agents import Spec, Transitions
    from rachlab_agents.actor_critic import Erach
    from rachlab_agents.interface import Seen

    def weights_after(others_reward):
        rng = np.random.default_rng(0)
        agent = Erach(Spec(2, np.arange(3), {"paper": slice(0, 4)}), Erach.settings, rng)
        user, state = np.arange(64) % 2, rng.random((64, 4), np.float32)
        mask, action = np.ones((64, 3), bool), rng.integers(3, size=64)
        reward = np.float32(np.where(user, others_reward, 1) * action)
        rows = np.arange(64)
        seen = Seen(state, rows, mask)
        agent.learn(Transitions(user, action, reward, user < 9, user * 0, {}, seen, rows, rows))
        return agent._snapshot.weights[-2]

    first, second = weights_after(1), weights_after(-1)
    np.testing.assert_array_equal(first[0], second[0])
    assert (first[1] != second[1]).any()


def taught(name, settings):
    """A learner that has trained a little, an episode's transitions, and its records."""
    plan = make_plan("leo", name, {"episode.slots": 120, **settings})
    with closing(plan.scenario.start(plan.features)) as simulation:
        agent, taken = plan.agent(simulation.spec, plan.settings, np.random.default_rng(0)), []
        for seed in (1, 3, 5):
            play(simulation, agent, seed, training=True)
        agent.learn = taken.append
        play(simulation, agent, 7, training=True)
        return agent, *taken, simulation.records()


@pytest.mark.parametrize("name", ["erach-paper", "erach-coop-paper"])
def test_the_papers_agents_learn_from_algorithm_1s_return(name):
    agent, transitions, records = taught(name, {"agent.learning_rate": 0.01})
    reward = records["reward"].reshape(120, 5)
    if name == "erach-coop-paper":  # Eq. 26: the network's throughput, with no cost of collisions
        rate = records["rate_mbps"].reshape(120, 5).mean(axis=1, keepdims=True)
        reward = np.tile((2.5 * rate / 36.34 - 0.655) / 5, 5)
    to_the_end = reward[::-1].cumsum(axis=0)[::-1]
    np.testing.assert_allclose(agent.returns(transitions), to_the_end.ravel(), atol=1e-4)


def test_a_lambda_return_mixes_in_the_critic_and_ends_with_it(tmp_path):
    import keras

    settings = {"agent.discount": 0.9, "agent.trace": 0.6, "agent.learning_rate": 0.01}
    agent, transitions, records = taught("erach-frame", settings)
    agent.save(tmp_path, resumable=False)
    after = transitions.next_observation.reshape(120, 5, -1).swapaxes(0, 1)
    values = keras.saving.load_model(tmp_path / "model.keras")(after)[1].numpy()[..., 0].T
    later, expected = values[-1], []
    for reward, value in zip(records["reward"].reshape(120, 5)[::-1], values[::-1], strict=True):
        later = reward + 0.9 * (0.4 * value + 0.6 * later)
        expected.insert(0, later)
    assert np.abs(values).mean() > 0.05
    np.testing.assert_allclose(agent.returns(transitions), np.ravel(expected), atol=1e-4)


def test_1000_terminals_train_in_under_2_gb_and_about_as_estimated(start):
    options = ["--set", "terminals.count=1000", "--episodes", 1, "--eval-episodes", 1]
    command = ["run", "--scenario", "leo", "--agent", "erach-scale", *options, "--no-figures"]
    # A child's peak starts from its parent's size, so a small process stands between.
    process = start(
        "-c", PEAK_KB, sys.executable, "-m", "rachlab", *command, program=sys.executable
    )
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    peak = 1024 * int(output.split()[-1])
    assert peak < 2e9

    plan = make_plan("leo", "erach-scale", {"terminals.count": 1000})
    with closing(plan.scenario.start(plan.features)) as simulation:
        estimate = plan.agent.memory_bytes(simulation.spec, plan.settings, 2_604_000)
    estimate += plan.scenario.memory_bytes(plan.features)
    assert estimate == pytest.approx(peak, rel=0.25)


@given(USERS, st.floats(0, 1))
def test_advantages_are_the_discounted_sums_of_a_users_later_errors(users, decay):
    errors = np.random.default_rng(len(users)).normal(size=len(users))
    expected = [
        sum(decay**age * error for age, error in enumerate(errors[row:][users[row:] == user]))
        for row, user in enumerate(users)
    ]
    np.testing.assert_allclose(sums_along(errors, next_in_group(users), decay), expected, atol=1e-4)


@given(USERS, st.integers(1, 5))
def test_each_row_is_dealt_once_and_to_its_own_network(policy, batches):
    table = rows_by_policy(policy, 4, np.random.default_rng(0).permutation(len(policy)), batches)
    assert sorted(table[table >= 0]) == list(range(len(policy)))
    assert (policy[table[table >= 0]] == (table >= 0).nonzero()[1]).all()


@pytest.mark.parametrize(
    ("scenario", "agent", "sharpness"),
    [
        ("leo", "erach", 1),
        ("leo", "erach", 300),  # so that the last slot all but decides the next
        ("leo-preamble", "erach-frame", 1),
        ("leo-walker", "erach-coop", 10),
    ],
)
def test_the_shortcut_teaches_just_what_playing_in_order_does(scenario, agent, sharpness):
    def taught(kind):
        learner = kind(simulation.spec, plan.settings, np.random.default_rng(0))
        rng, lessons = np.random.default_rng(1), []
        for layer in learner._snapshot.weights:
            layer[...] = rng.normal(size=layer.shape) * 0.1
        learner._snapshot.weights[-2][...] *= sharpness
        learner.learn = lessons.append
        results = play(simulation, learner, 3, training=True)
        columns = ("observation", "action", "reward", "next_observation", "successor")
        return results, simulation.records(), [getattr(lessons[0], name) for name in columns]

    plan = make_plan(scenario, agent, {"episode.slots": 400})
    with closing(plan.start(plan.scenario)) as simulation:
        in_order = taught(type("InOrder", (plan.agent,), {}))
        simulation.step = None
        np.testing.assert_equal(taught(plan.agent), in_order)
