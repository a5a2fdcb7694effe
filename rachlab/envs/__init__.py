"""Scenarios as Gymnasium and PettingZoo environments. Importing this registers the first.

`gymnasium.make("rachlab/TRxP-v0")` has one learning user and "rachlab/Cell-v0" one learning cell.
`shared_env()` has all users' decisions as its rows, and `parallel_env()` has each as an agent.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from rachlab.envs.parallel import AllUsersEnv
    from rachlab.envs.shared import SharedPolicyEnv

_ONE = "rachlab.envs.single:OneUserEnv"
gymnasium.register("rachlab/TRxP-v0", entry_point=_ONE)
gymnasium.register("rachlab/Cell-v0", entry_point=_ONE, kwargs={"scenario": "tr37868-control"})


def shared_env(*arguments: Any, **options: Any) -> SharedPolicyEnv:
    """A `SharedPolicyEnv`."""
    from rachlab.envs.shared import SharedPolicyEnv

    return SharedPolicyEnv(*arguments, **options)


def parallel_env(*arguments: Any, **options: Any) -> AllUsersEnv:
    """An `AllUsersEnv`, under the name that PettingZoo's own environments use."""
    from rachlab.envs.parallel import AllUsersEnv

    return AllUsersEnv(*arguments, **options)
