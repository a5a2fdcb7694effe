"""The default DQN against real ns-3, on a seed that the published results do not use."""

import pytest

import rachlab

SEED = 41


@pytest.fixture
def run(tmp_path):
    def run(scenario, agent, settings=None, **options):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        options = {"seed": SEED, "eval_episodes": 20} | options
        return rachlab.run(scenario, agent, settings, out=out, **options).metrics

    return run


def test_the_default_dqn_beats_rsrp_and_random_and_nears_the_oracle(run):
    dqn, rsrp, random, oracle = (
        run("dense", x) for x in ("dqn", "rsrp", "random", "least-backlog")
    )
    delay = dqn["mean_delay_ms"]
    assert delay < 0.44 * rsrp["mean_delay_ms"]
    assert delay < 0.92 * random["mean_delay_ms"]
    assert oracle["mean_delay_ms"] < delay < 1.07 * oracle["mean_delay_ms"]
    assert dqn["success_probability"] >= rsrp["success_probability"] - 1e-4


def test_only_a_policy_that_goes_on_learning_recovers_from_a_deaf_cell(run):
    change = {"changes": [{"episode": 40, "set": {"trxps.1.state": "deaf"}}]}
    online = run("dense", "dqn", change, episodes=100)
    frozen = run("dense", "dqn", change | {"agent.freeze_after": 40}, episodes=100)
    assert frozen["success_probability"] < 0.9
    assert online["success_probability"] > 0.98


def test_choosing_again_at_each_retry_beats_any_single_choice(run):
    again = run("dense-retry", "dqn", episodes=100)
    assert again["mean_delay_ms"] < 0.87 * run("dense", "least-backlog")["mean_delay_ms"]
    assert again["success_probability"] > 0.999


def test_the_actor_critic_learns_on_the_trxp_model_too(run):
    learnt = run("dense", "actor-critic", episodes=40)
    assert learnt["mean_delay_ms"] < 0.97 * run("dense", "random")["mean_delay_ms"]
