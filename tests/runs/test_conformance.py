"""The conformance check: ours pass it, and it finds what it is meant to."""

import numpy as np
import pytest

import rachlab
from rachlab_agents.registry import AGENTS, find_agent
from rachlab_agents.selectors import Random

ON_LEO = ("aloha", "rach", "always-send", "best-probability", "round-robin", "erach")
ON_IOT = ("highest-backoff", "spread-backoff", "load-barring")
ON_NR = ("earliest", "first-in-slot", "shortest-queue")
AT_CELLS = ("fixed-barring", "dynamic-barring", "pseudo-bayesian", "known-backlog")
CELLS = {"cells.barring_factors": [1, 0.7, 0.4], "cells.period_ms": 10, "roles.users.agent": "rsrp"}
COUNTING = ("least-backlog", "shortest-queue")


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "torch-policy"])
def test_our_agents_conform_and_only_the_counting_oracles_are_coordinated(name):
    where = "dense-nr" if name in ON_NR else "dense", {"episode.occasions": 30}
    if name.startswith(ON_LEO):
        where = "leo", {"episode.slots": 60}
    if name in ON_IOT:
        where = "leo-iot", {"episode.occasions": 30, "terminals.count": 300, "traffic.load": 1}
    where[1].update(CELLS if name in AT_CELLS else {})
    where[1].update({"access.load_window_ms": 20} if name == "load-softmax" else {})
    where[1].update({"classes.urgent.share": 0.2} if name == "reserve-cell" else {})
    assert rachlab.check_agent(name, *where) == (name not in COUNTING, True, True)
    assert name not in COUNTING or find_agent(name).oracle


def preferring(wanted, requests, rng):
    mask = requests.action_mask
    liked = np.arange(mask.shape[1]) == np.reshape(wanted, (-1, 1))
    return np.where(mask, liked + rng.random(mask.shape), -1).argmax(axis=1)


class Counter(rachlab.Agent):
    def act(self, requests):
        sent, actions = np.zeros(self.spec.actions), []
        for mask in requests.action_mask:
            actions.append(np.where(mask, sent + self.rng.random(len(sent)), np.inf).argmin())
            sent[actions[-1]] += 1
        return np.array(actions, int)


class ByPosition(rachlab.Agent):
    def act(self, requests):
        return preferring(np.arange(len(requests.user)) % self.spec.actions, requests, self.rng)


class SharedCoin(rachlab.Agent):
    def act(self, requests):
        return preferring((requests.user + self.rng.integers(9)) % 3, requests, self.rng)


class SeesTheCrowd(rachlab.Agent):
    def act(self, requests):
        return preferring(len(requests.user) % self.spec.actions, requests, self.rng)


class RemembersOthers(rachlab.Agent):
    """Goes by how many decided in the step before."""

    before = 0

    def act(self, requests):
        wanted, self.before = self.before % self.spec.actions, len(requests.user)
        return preferring(wanted, requests, self.rng)


class InALoop(rachlab.Agent):
    """Takes a number of draws that depends on earlier rows, but lets none decide another."""

    def act(self, requests):
        return [self.rng.choice(np.flatnonzero(mask)) for mask in requests.action_mask]


class Loyal(rachlab.Agent):
    """Each user draws a favourite for the episode."""

    def start_episode(self, rng, learning):
        super().start_episode(rng, learning)
        self.favourite = rng.integers(self.spec.actions, size=self.spec.users)

    def act(self, requests):
        return preferring(self.favourite[requests.user], requests, self.rng)


class ByOwnNumber(rachlab.Agent):
    def act(self, requests):
        return preferring(requests.user % self.spec.actions, requests, self.rng)


@pytest.mark.parametrize("scenario", ["dense", "sparse", "leo"])
@pytest.mark.parametrize(
    ("agent", "alone"),
    [
        *((x, False) for x in (Counter, ByPosition, SharedCoin, SeesTheCrowd, RemembersOthers)),
        *((x, True) for x in (InALoop, Loyal, ByOwnNumber)),
    ],
)
def test_it_tells_who_decides_alone(agent, alone, scenario):
    short = {"episode.slots": 40} if scenario == "leo" else {"episode.occasions": 30}
    assert rachlab.check_agent(agent, scenario, short).decides_alone == alone


def test_a_coordinated_agent_is_labelled_wherever_it_is_shown(write, cli, tmp_path):
    rachlab.run_sweep("dense", ["random", Counter, InALoop], seeds=1, eval_episodes=2, out="out")
    assert list(rachlab.load_results("out").coordinated) == [False, True, False]
    output = cli("report", "out")
    assert "Counter (coordinated)" in output
    assert "InALoop (" not in output
    assert "Counter (coordinated)" in (tmp_path / "out/tables/gains.tex").read_text()


def test_the_command_says_what_an_agent_lacks(write, cli, start):
    write(
        "mine.py",
        """
        import numpy as np, rachlab
        class Mine(rachlab.Agent):
            def act(self, requests):
                return (np.random.random(5) + requests.action_mask).argmax(axis=1)
        """,
    )
    process = start("check", "--agent", "mine.py:Mine")
    assert "NO   Repeats with a seed" in process.communicate()[0]
    assert process.returncode == 1
    assert "NO" not in cli("check", "--agent", "random")


class Table(Random, rachlab.Learner):
    def learn(self, transitions):
        pass

    def save(self, where, exactly):
        np.savez(where / self.model_file)

    def load(self, file):
        pass


def test_a_learner_may_name_its_arguments_as_it_likes(tmp_path):
    run = rachlab.run("sparse", Table, episodes=2, eval_episodes=1, out=tmp_path)
    assert (run.folder / "model.npz").exists()


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"save": lambda self, folder: None}, r"save should take \(self, folder, resumable\)"),
        ({"save": lambda self, *_: 1 / 0}, r"cannot save: .*py, line \d+: ZeroDivisionError"),
        ({"act": lambda self, requests: 0}, "a whole number for each of"),
        ({"act": lambda self, requests: requests.user * 0 + 7}, "chose 7 where action_mask allows"),
        ({"act": lambda self, requests: requests.action_mask.argmin(1)}, "action_mask allows"),
        ({"observes": "signal"}, "is a tuple"),
    ],
)
def test_a_faulty_agent_is_refused_before_anything_is_written(methods, message, write, tmp_path):
    with pytest.raises(rachlab.InputError, match=message):
        rachlab.run("dense", type("Faulty", (Table,), methods))
    assert not list(tmp_path.iterdir())


def test_a_learner_that_forgets_what_it_saved_is_never_resumed(tmp_path):
    class Forgets(Table):
        best = 0

        def learn(self, transitions):
            self.best = 1

        def act(self, requests):
            return preferring(self.best, requests, self.rng)

    def stop(progress):
        if progress.phase == "eval":
            raise KeyboardInterrupt

    assert not rachlab.check_agent(Forgets, "sparse").restores
    with pytest.raises(KeyboardInterrupt):
        rachlab.run("sparse", Forgets, episodes=2, out=tmp_path, callback=stop)
    assert not list(tmp_path.glob("checkpoint-*"))
