"""What is run to judge PPO, the pretrained policies and the agent at the cell."""

from dataclasses import replace

from rachlab.reproduce.machinery.exhibit import ABLATION_SEEDS, Case, Exhibit, cases
from rachlab.reproduce.trxp.exhibits import NR_RULES

#: The test draws that the pretrained policies are judged on. They were tuned on 101 to 112.
TEST_DRAWS = range(1, 21)
RIVALS = {
    "streets": ("random", "experience"),
    "streets-load": ("dqn", "load-softmax"),
    "streets-nr": NR_RULES,
}
CONTROL = "tr37868-control"
CONTROL_RULES = ("fixed-barring", "dynamic-barring", "pseudo-bayesian", "known-backlog")
CONTROL_USERS = (5_000, 10_000, 15_000, 20_000, 45_000)


def _pretrained_cases(scenario: str) -> dict[str, Case]:
    found: dict[str, Case] = {}
    for draw in TEST_DRAWS:
        settings, quick = {"test_draw": draw}, {"layout.trxps": 4}
        for agent in ("pretrained", *RIVALS[scenario]):
            episodes = 0 if agent == "pretrained" else None
            case = Case(scenario, agent, settings, ABLATION_SEEDS, episodes, quick_settings=quick)
            found[f"{draw}/{agent}"] = case
    return found


def _control_cases() -> dict[str, Case]:
    found = cases(CONTROL, " ".join(["dqn", *CONTROL_RULES]), "30000/", eval_episodes=20)
    dynamic = {"access.barring": "dynamic", "access.barring_target_load": 0.75}
    for key, name, settings in (
        ("none", "no barring", {}),
        ("each", "dynamic, at each occasion", dynamic),
    ):
        found[f"30000/{key}"] = Case("tr37868", "rsrp", settings, eval_episodes=20, name=name)
    for users in CONTROL_USERS:
        load = {"users.count": users}
        agents = "dqn dynamic-barring pseudo-bayesian known-backlog"
        found |= cases(CONTROL, agents, f"{users}/", settings=load, eval_episodes=10)
        found[f"{users}/dqn"] = replace(found[f"{users}/dqn"], trained_in=found["30000/dqn"])
    return found


_UNSEEN = (
    "The shipped policy acts, with no training, on test draws 1 to 20 of {}, which neither its "
    "training nor its tuning met. Its seeds differ only in their episodes."
)

GENERAL = [
    Exhibit(
        "beyond-ppo",
        "PPO beside the DQN",
        "Both have their default settings, on dense and on dense-nr.",
        cases("dense", "ppo dqn rsrp-offsets random", "dense/")
        | cases("dense-nr", "ppo dqn first-in-slot random", "dense-nr/"),
        "trxp.general:ppo",
    ),
    Exhibit(
        "beyond-pretrained-plain",
        "One policy on unseen deployments",
        _UNSEEN.format("streets"),
        _pretrained_cases("streets"),
        "trxp.general:plain",
    ),
    Exhibit(
        "beyond-pretrained-load",
        "One policy where the load is broadcast",
        _UNSEEN.format("streets-load")
        + " The DQN is trained on each deployment, and sees the load.",
        _pretrained_cases("streets-load"),
        "trxp.general:load",
    ),
    Exhibit(
        "beyond-pretrained-nr",
        "One policy on unseen NR deployments",
        _UNSEEN.format("streets-nr") + " The best rule is the quickest that serves as many as any.",
        _pretrained_cases("streets-nr"),
        "trxp.general:nr",
    ),
    Exhibit(
        "beyond-cells",
        "An agent at the cell",
        "The cell decides every 80 ms. The DQN is trained with 30,000 users, and that policy is "
        "then tried at the other loads. Its reward, its settings and those of the rules were "
        "chosen on other seeds, to reach a success of 99.5%.",
        _control_cases(),
        "trxp.control:control",
    ),
]
