import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rachlab_agents import Outcomes, Requests, Step
from rachlab_agents.joiner import Joiner


def step(ids, users, settled, **ending):
    ids, settled = np.array(ids, np.int64), np.array(settled, np.int64)
    observation = ids[:, None].astype(np.float32)
    requests = Requests(ids, np.array(users, np.int32), observation, np.ones((len(ids), 2), bool))
    return Step(requests, Outcomes(settled, (settled + 0.5).astype(np.float32)), **ending)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(1, 30), st.booleans()), max_size=25),
    st.booleans(),
)
def test_each_settled_decision_comes_once_with_its_reward_and_successor(decisions, terminated):
    """Decision i is made at step i, and settles `lateness` steps on, if the episode lasts."""
    due = [index + lateness for index, (_, lateness, _) in enumerate(decisions)]
    joiner, taken = Joiner(), []
    for now, (user, _, take) in enumerate(decisions):
        settling = [index for index, when in enumerate(due) if when == now]
        joiner.add(step([now], [user], settling), np.array([now % 2]))
        taken += [joiner.take()] if take else []
    last = [index for index, when in enumerate(due) if len(due) <= when < len(due) + 10]
    joiner.add(step([], [], last, terminated=terminated, truncated=not terminated))
    taken.append(joiner.take())

    expected = []
    for index, (user, _, _) in enumerate(decisions):
        following = [later for later in range(index + 1, len(due)) if decisions[later][0] == user]
        if due[index] < len(due) + 10 and (following or terminated):
            expected.append((index, user, index % 2, index + 0.5, [*following, None][0]))
    got = [
        (seen[0], user, action, reward, None if terminal else after[0])
        for batch in taken
        for user, seen, _, action, reward, after, _, terminal, _ in zip(*batch, strict=True)
    ]
    assert sorted(got) == expected
    for batch in taken:
        linked = batch.successor >= 0
        assert (batch.observation[batch.successor[linked]] == batch.next_observation[linked]).all()


def test_a_reward_for_an_unknown_decision_is_an_error():
    joiner = Joiner()
    joiner.add(step([0, 1], [0, 1], [7]), np.zeros(2, int))
    with pytest.raises(ValueError, match="not open"):
        joiner.take()
