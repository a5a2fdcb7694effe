"""NR's reward, and what the DQN makes of it."""

import pytest

import rachlab


def test_the_dqn_finds_the_convention_and_keeps_it_when_loaded(tmp_path):
    options = {"seed": 41, "eval_episodes": 10}
    rsrp = rachlab.run("dense-nr", "rsrp", out=tmp_path / "rsrp", **options).metrics
    dqn = rachlab.run("dense-nr", "dqn", episodes=150, out=tmp_path / "dqn", **options).metrics
    assert dqn["mean_delay_ms"] < rsrp["mean_delay_ms"] / 3
    assert dqn["success_probability"] >= rsrp["success_probability"]
    assert rsrp["first_in_slot"] < 0.7 < 0.9 < dqn["first_in_slot"]
    again = rachlab.run("dense-nr", "dqn", load=tmp_path / "dqn", out=tmp_path / "again", **options)
    assert again.metrics == dqn
    with pytest.raises(rachlab.InputError, match=r"agent\.network = per-option; this run has flat"):
        rachlab.run("dense-nr", "dqn", {"agent.network": "flat"}, load=tmp_path / "dqn")


def test_a_per_option_network_needs_a_feature_of_each_option():
    settings = {"agent.network": "per-option", "agent.observation": ["slot"]}
    with pytest.raises(rachlab.InputError, match="use 'flat'"):
        rachlab.run("leo", "dqn", settings, episodes=1)


def test_any_deployment_that_is_given_the_table_gets_its_reward_unless_it_says_otherwise():
    nr = {"nr.beams": 8}
    assert rachlab.load_scenario("hotspot").reward.model == "inverse-delay"
    assert rachlab.load_scenario("hotspot", nr).reward.model == "cost"
    own = rachlab.load_scenario("hotspot", nr | {"reward.model": "inverse-delay"})
    assert rachlab.load_scenario(own).reward.model == "inverse-delay"
