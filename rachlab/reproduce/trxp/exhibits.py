"""What is run for the TRxP paper (Bekele and Choi, Sensors 2021), and beyond it."""

from dataclasses import replace
from itertools import product
from typing import Any

from rachlab.reproduce.machinery.exhibit import (
    ABLATION_SEEDS,
    HEADLINE_SEEDS,
    QUICK_EPISODES,
    Case,
    Exhibit,
    cases,
)
from rachlab.reproduce.trxp.deployments import RULE, drawn_deployments
from rachlab_agents.dqn import Dqn

LEARNING_RATES = (1e-4, 1e-3, 1e-2)
USERS = (150, 300, 600, 900, 1200, 1800)
MACRO_POWERS_DBM = (24, 30, 36, 43, 49)
MACRO_EXTREMES_DBM = (min(MACRO_POWERS_DBM), max(MACRO_POWERS_DBM))
LOADS = (1, 3)
EPISODES_BEFORE_CHANGE = Dqn.default_episodes
EPISODES_AFTER_CHANGE = 150
#: What happens in mid-run: its words, the scenario, and the settings that change.
CHANGES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "deaf": ("A small cell goes deaf", "dense", {"trxps.1.state": "deaf"}),
    "off": ("A small cell goes off", "dense", {"trxps.1.state": "off"}),
    "moved": ("The hotspot moves", "hotspot", {"users.hotspot_centre_m": [200.0, 200.0]}),
}

_INDEX = "nr.prach_configuration_index"
#: Variants of dense-nr, by their names in tables.
NR_VARIANTS: dict[str, dict[str, Any]] = {
    "dense-nr": {},
    "index 135": {_INDEX: 135},
    "64 beams": {"nr.beams": 64},
    "150 users": {"users.count": 150},
    "window of 20 slots": {"nr.rar_window_slots": 20},
    "1,800 users at index 135": {_INDEX: 135, "users.count": 1_800},
}
NR_RULES = ("rsrp", "random", "earliest", "first-in-slot")
NR_INDICES = (52, 135)
NR_BEAMS = (8, 16, 32, 64)

HEADLINE = cases("dense", "rsrp random rsrp-offsets dqn least-backlog")
NR_HEADLINE = cases("dense-nr", " ".join([*NR_RULES, "dqn"]))

#: The paper's recipe varies by about 9% from seed to seed, so five seeds could decide nothing.
_RECIPE_SEEDS = 20
_PAPER_AGENTS = cases("dense", "dqn-paper tabular-q random rsrp", seeds=_RECIPE_SEEDS)
_FIELD = "dqn rsrp rsrp-offsets random least-backlog"
_EVERYONE = (
    "dqn dqn-paper actor-critic tabular-q rsrp rsrp-offsets random experience experience-rsrp "
    "least-backlog"
)
_OWN_TABLES = Case("dense", "tabular-q", {"agent.weights": "per-user"}, name="tabular-q, per user")


def _at(key: str, values: tuple[int, ...], agents: str, label: str) -> dict[str, Case]:
    found: dict[str, Case] = {}
    for value in values:
        found |= cases(
            "dense", agents, f"{label}-{value}/", settings={key: value}, seeds=ABLATION_SEEDS
        )
    return found


def _deployment_cases() -> dict[str, Case]:
    found = cases("dense", _FIELD, "dense/") | cases("hotspot", _FIELD, "hotspot/")
    for number, settings in enumerate(drawn_deployments(), start=1):
        options: dict[str, Any] = {"seeds": ABLATION_SEEDS, "eval_episodes": 20}
        found |= cases("dense", _FIELD, f"drawn-{number}/", settings=settings, **options)
    return found


def _retry_cases() -> dict[str, Case]:
    found: dict[str, Case] = {}
    for load in LOADS:
        users = {"users.count": 900 * load}
        options: dict[str, Any] = {"eval_episodes": None if load == 1 else 10}
        found |= cases("dense-retry", "dqn", f"{load}/", settings=users, **options)
        at_once = users | {"access.backoff_choices_ms": [0]}
        for agent in ("random", "rsrp", "least-backlog"):
            name = f"{agent}, no backoff"
            found[f"{load}/{agent}"] = Case("dense-retry", agent, at_once, name=name, **options)
        for agent in ("random", "rsrp"):
            name = f"{agent}, one choice"
            found[f"{load}/{agent}-once"] = Case("dense", agent, users, name=name, **options)
    return found


def _recovery_cases() -> dict[str, Case]:
    def timing(change: dict[str, Any], episode: int, frozen: bool) -> dict[str, Any]:
        freezing = {"agent.freeze_after": episode} if frozen else {}
        return {"changes": [{"episode": episode, "set": change}], **freezing}

    found = {}
    for key, (_, scenario, change) in CHANGES.items():
        for name in ("online", "frozen", "random", "least-backlog"):
            frozen, learner = name == "frozen", name in ("online", "frozen")
            case = Case(
                scenario,
                name,
                timing(change, EPISODES_BEFORE_CHANGE, frozen),
                ABLATION_SEEDS,
                episodes=EPISODES_BEFORE_CHANGE + EPISODES_AFTER_CHANGE,
                eval_episodes=20,
                quick_settings=timing(change, QUICK_EPISODES // 2, frozen),
            )
            found[f"{key}/{name}"] = (
                replace(case, agent="dqn", name=f"dqn, {name}") if learner else case
            )
    return found


def _nr_learning_cases() -> dict[str, Case]:
    agents = " ".join([*NR_RULES, "dqn", "shortest-queue"])
    found: dict[str, Case] = {}
    for name, settings in NR_VARIANTS.items():
        seeds = ABLATION_SEEDS if settings else HEADLINE_SEEDS
        found |= cases("dense-nr", agents, f"{name}/", settings=settings, seeds=seeds)
    return found


def _nr_selection_cases() -> dict[str, Case]:
    found: dict[str, Case] = {}
    for index, beams in product(NR_INDICES, NR_BEAMS):
        both = {_INDEX: index, "nr.beams": beams}
        for agent, name, settings in (
            ("rsrp", "", both | {"nr.beams_offered": 1}),
            ("random", "random, TRxP alone", both | {"nr.beams_offered": 1}),
            ("dqn", "dqn, TRxP alone", both | {"nr.beams_offered": 1}),
            ("first-in-slot", "first-in-slot, TRxP and beam", both),
        ):
            case = Case("dense-nr", agent, settings, ABLATION_SEEDS, eval_episodes=20, name=name)
            found[f"{index}/{beams}/{agent}"] = case
    return found


_POSITIONS = (
    "The paper plots against 'positions', which it does not define: its text fits both places in "
    "the area and stages of the run. Both are drawn, with place as the distance from the macro "
    "cell."
)

PAPER = [
    Exhibit(
        "trxp-fig5a",
        "TRxP paper, Fig. 5a: learning",
        "Reward against training episode, averaged over pairs of episodes. The paper's Eq. 26, "
        "1 / sum(1 / D) over such a pair, falls as results improve, so the mean reward is drawn "
        "beside it. The claims are about reward that rises with performance, so they are judged "
        "on the mean, and shown uncounted for Eq. 26. dqn-paper is the paper's recipe: its state "
        "and Table 2.",
        {name: _PAPER_AGENTS[name] for name in ("dqn-paper", "random", "rsrp")},
        "trxp.learning:fig5a",
    ),
    Exhibit(
        "trxp-fig5b",
        "TRxP paper, Fig. 5b: learning rate",
        "The paper does not list the rates that it compares. We take Table 2's 0.0001, and ten "
        "and a hundred times that, in the paper's recipe.",
        {
            f"{rate:g}": Case(
                "dense",
                "dqn-paper",
                {"agent.learning_rate": rate},
                ABLATION_SEEDS,
                name=f"{rate:g}",
            )
            for rate in LEARNING_RATES
        },
        "trxp.learning:fig5b",
    ),
    Exhibit(
        "trxp-fig6",
        "TRxP paper, Fig. 6: success probability",
        f"{_POSITIONS} The paper's success probability fits a whole request or one preamble. "
        "With 50 attempts a request leaves an agent little room to gain, so we take a preamble.",
        _PAPER_AGENTS,
        "trxp.access:fig6",
    ),
    Exhibit(
        "trxp-fig7",
        "TRxP paper, Fig. 7: access delay",
        f"Mean delay of completed requests. {_POSITIONS} The paper gives no geometry, powers or "
        "burst length; ours make the macro cell overload at the peak of a burst.",
        _PAPER_AGENTS | _at("trxps.0.power_dbm", MACRO_EXTREMES_DBM, "dqn-paper rsrp", "macro"),
        "trxp.access:fig7",
    ),
    Exhibit(
        "trxp-fig8",
        "TRxP paper, Fig. 8: waiting time as training goes on",
        "The share of requests that wait longer than a delay budget, in the first three groups of "
        "50 training episodes (a sample of four from each), exploration included.",
        cases("dense", "dqn-paper", episodes=150, eval_episodes=3, seeds=10),
        "trxp.learning:fig8",
    ),
    Exhibit(
        "trxp-fig9",
        "TRxP paper, Fig. 9: waiting time of each algorithm",
        "The share of all requests that wait longer than a delay budget, or fail, after training.",
        _PAPER_AGENTS,
        "trxp.access:fig9",
    ),
]

EXTRA = [
    Exhibit(
        "extra-learning-pays",
        "Where learning pays",
        "The default learner is trained afresh at each load, and at each power of the macro cell.",
        _at("users.count", USERS, "dqn rsrp random least-backlog", "users")
        | _at("trxps.0.power_dbm", MACRO_POWERS_DBM, "dqn rsrp random least-backlog", "macro"),
        "trxp.beyond:learning_pays",
    ),
    Exhibit(
        "extra-cost",
        "What each agent costs",
        "Section 5.4.4 of the TRxP paper bounds memory and time but measures neither. Each trained "
        "agent plays one episode of dense, on the machine that ran the command.",
        cases("dense", _EVERYONE),
        "trxp.cost_figure:present",
        timed=True,
    ),
]

BEYOND = [
    Exhibit(
        "beyond-trxp-selection",
        "Every agent on dense",
        "All keep to the paper's action space. dqn is our default, and not the paper's recipe. "
        "rsrp-offsets is the operator's usual remedy: RSRP with an offset for each cell, tuned by "
        "search. tabular-q has one table for all users, so one for each user is shown too.",
        cases("dense", _EVERYONE) | {"own": _OWN_TABLES},
        "trxp.beyond:selection",
    ),
    Exhibit(
        "beyond-trxp-deployments",
        "The same defaults on other deployments",
        f"dense, hotspot and ten deployments drawn at random, with no retuning. {RULE}",
        _deployment_cases(),
        "trxp.beyond:deployments",
    ),
    Exhibit(
        "beyond-trxp-retry",
        "Choosing again at each retry (larger action space)",
        "On dense-retry a user picks a TRxP and a backoff window at every attempt, which the paper "
        "does not allow. Baselines marked 'no backoff' also choose again, and retry at once; those "
        "marked 'one choice' keep the paper's rules. The learner is trained at each load.",
        _retry_cases(),
        "trxp.beyond:retry",
    ),
    Exhibit(
        "beyond-trxp-recovery",
        "Recovering from a change",
        "After training, a small cell goes deaf (it still broadcasts, but hears no preamble), or "
        "goes off, or the hotspot moves to the opposite corner. The online policy goes on learning "
        "(Algorithm 2); the frozen one is the same policy, with learning stopped at the change.",
        _recovery_cases(),
        "trxp.recovery:recovery",
    ),
    Exhibit(
        "beyond-nr-learning",
        "Choosing cell and beam on NR",
        "dqn, with its defaults for NR, is trained afresh on dense-nr and on five variants. Its "
        "reward and settings were chosen on dense-nr and on the variants with 64 beams, 150 users "
        "and 1,800 users, with other seeds. The best rule is the quickest that is no oracle.",
        _nr_learning_cases(),
        "trxp.nr:learning",
    ),
    Exhibit(
        "beyond-nr-selection",
        "The paper's question, asked again on NR",
        "What choosing the TRxP gains when a user takes each TRxP's strongest beam, as the number "
        "of beams and the PRACH configuration vary. A rule that chooses the beam too is shown.",
        _nr_selection_cases(),
        "trxp.nr:selection",
    ),
]
