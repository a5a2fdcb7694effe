"""Every figure and table of the reproduction, drawn from a few tiny runs that stand in for all."""

import pkgutil

import pytest

from rachlab import load_run, run
from rachlab.figures import style
from rachlab.reproduce.catalogue import EXHIBITS
from rachlab.reproduce.machinery.costs import costs_of, measure
from rachlab.reproduce.machinery.summary import opening, verdict_sections
from rachlab.sweep.study import Group
from rachlab_agents.interface import Learner
from rachlab_agents.registry import find_agent

TRXP = {"users.count": 200, "episode.occasions": 60}
CHANGE = {"changes": [{"episode": 3, "set": {"trxps.1.power_dbm": 27}}]}
LEO = {"episode.slots": 120}
STAND_INS = {
    "trxp learner": ("dense", "tabular-q", TRXP | CHANGE),
    "trxp selector": ("dense", "random", TRXP),
    "nr learner": ("dense-nr", "rsrp-offsets", TRXP),
    "nr selector": ("dense-nr", "random", TRXP),
    "leo learner": ("leo", "erach", LEO),
    "leo selector": ("leo", "rach", LEO),
    "dropper": ("dense", "random", TRXP | {"access.max_attempts": 1}),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    runs = {}
    for name, arguments in STAND_INS.items():
        folders = [tmp_path_factory.mktemp("run") for _ in range(2)]
        for seed, folder in enumerate(folders):
            run(*arguments, episodes=6, eval_episodes=2, seed=seed, out=folder)
        runs[name] = [load_run(folder) for folder in folders]
    for one in runs["trxp learner"] + runs["trxp selector"]:
        measure(one)
    return runs


@pytest.fixture
def present(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(style, "FORMATS", ("pdf",))  # one is enough, and takes half the time

    def present(name, droppers=()):
        groups = {}
        for key, case in EXHIBITS[name].cases.items():
            model = "leo" if case.scenario.startswith("leo") else "trxp"
            model = "nr" if case.scenario.endswith("-nr") else model
            kind = "learner" if issubclass(find_agent(case.agent), Learner) else "selector"
            stand_in = "dropper" if case.agent in droppers else f"{model} {kind}"
            groups[key] = Group(case.agent, runs[stand_in], name=case.name)
        presenter = pkgutil.resolve_name(f"rachlab.reproduce.{EXHIBITS[name].presenter}")
        return presenter(groups, tmp_path / name)

    return present


@pytest.mark.parametrize("name", EXHIBITS)
def test_every_exhibit_is_presented(name, present):
    findings = present(name)
    assert findings.pictures or findings.tables
    assert all(table.markdown() for table in findings.tables)


@pytest.mark.parametrize(
    "name",
    [
        "trxp-fig7",
        "trxp-fig9",
        *(f"beyond-trxp-{x}" for x in ("selection", "deployments", "retry")),
    ],
)
def test_a_learner_that_drops_requests_wins_no_comparison(name, present):
    findings = present(name, droppers=("dqn", "dqn-paper"))
    entries = [*findings.claims, *findings.targets]
    comparisons = [x for x in entries if not x.statement.endswith("dqn's mean delay")]
    # Two short runs leave the interval of a difference in success too wide to call it missed.
    assert all(
        x.verdict in ("not reproduced", "missed") or ("success" in x.statement and x.ours[0] == "-")
        for x in comparisons
    )
    assert not {x.verdict for x in comparisons} & {"reproduced", "met"}
    assert comparisons
    assert not any("nan" in f"{x.ours} {x.why}" for x in entries)


def test_fitted_numbers_are_shown_and_left_out_of_the_tally(present):
    shown = {name: present(name) for name in ("erach-table2", "erach-table5")}
    counted, uncounted = verdict_sections(shown, quick=False)
    assert [row[1] for row in uncounted.tables[0].rows[:2]] == [
        "RACH: Throughput, Mbit/s",
        "eRACH at rho = 0: Throughput, Mbit/s",
    ]
    ((paper, *counts),) = opening(EXHIBITS, shown, quick=False).tables[0].rows
    assert (paper, sum(map(int, counts))) == ("eRACH paper", len(counted.tables[0].rows))
    assert counted.text[0].startswith("Of 19 claims")


def test_a_network_costs_four_bytes_for_each_weight(tmp_path):
    linear = TRXP | {"agent.hidden": [], "agent.observation": ["signal"]}
    trained = run("dense", "dqn", linear, episodes=1, eval_episodes=1, out=tmp_path)
    measure(trained)
    trxps = 5
    assert costs_of(trained)["policy_kb"] == 4 * (trxps * trxps + trxps) / 1000
