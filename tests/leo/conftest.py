import pytest

import rachlab


@pytest.fixture
def run(tmp_path):
    """A run on a seed that the published results do not use."""

    def run(agent, settings=None, scenario="leo", **options):
        out = tmp_path / f"run-{len(list(tmp_path.iterdir()))}"
        options = {"seed": 41, "eval_episodes": 8} | options
        return rachlab.run(scenario, agent, settings, out=out, **options)

    return run
