"""Two-step access, slot by slot (Section III-B), behind the decision interface."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rachlab.models.leo.channel import draw_links
from rachlab.models.leo.geometry import Lanes, place_terminals
from rachlab.models.leo.observer import BY_CLOCK, PER_OPTION, Facts, Observer, feature_widths
from rachlab.models.leo.settings import LeoSettings
from rachlab.models.leo.sky import Sky
from rachlab.scenarios.simulation import Records, Simulation
from rachlab.shortcut import Solution
from rachlab_agents.interface import NO_OPTION, NO_PREAMBLE, Array, Outcomes, Requests, Spec, Step

_FACTS = {"user": "i4", "time_ms": "f8", "satellite": "i8", "collided": "?", "rate_mbps": "f4"}
_NO_OUTCOMES = Outcomes(
    np.empty(0, np.int64), np.empty(0, np.float32), {x: np.empty(0, _FACTS[x]) for x in _FACTS}
)
#: Below any resource, whatever preamble is added to it.
_MASKED = -(2**30)
_CONTENDED = ("satellite", "collided", "rate_mbps")
_FEW_TERMINALS, _MAX_SOLVED = 100, 8_000_000
#: Past 31 rows a network, OpenBLAS starts threads, which is far slower on a busy machine.
_STRETCHES = 31


class LeoSimulation(Simulation):
    """A step is a slot, and a row is a terminal. `reset` does all that actions do not affect."""

    def __init__(self, scenario: LeoSettings, features: Sequence[str]) -> None:
        self._scenario, self._features = scenario, features
        shell, seconds = scenario.constellation, scenario.episode_seconds
        self._orbits = (
            Lanes(shell) if shell.model == "lanes" else Sky(shell, scenario.site, seconds)
        )
        self._terminals_m = place_terminals(scenario.terminals)

        access, terminals = scenario.access, scenario.terminals.count
        chosen = access.preambles if access.choose_preamble else 1
        # Action 0 backs off. In the records, satellites count from 1 for the same reason.
        options = np.r_[NO_OPTION, np.arange(scenario.options).repeat(chosen)]
        self._satellite = options + 1
        widths = feature_widths(scenario)
        spec = Spec.of(terminals, options, {x: widths[x] for x in features}, PER_OPTION)
        self.spec = replace(spec, alike=BY_CLOCK.issuperset(features))

        self._users = np.arange(terminals, dtype=np.int32)
        instants = np.arange(scenario.episode.slots + 1)[:, None]
        self._times_ms = np.broadcast_to(instants * access.slot_ms, (len(instants), terminals))
        self._room = np.where(options == NO_OPTION, terminals, 1)
        # Eq. 21 is a line in the rate, whose offset says whether the preamble collided.
        self._reward_slope = np.array(scenario.reward.per_mbps, np.float32)
        self._reward_offsets = scenario.reward.of(np.zeros(2, np.float32), np.array([False, True]))

    def reset(self, seed: int) -> Step:
        return self._start(seed, self._scenario.access.preambles)

    def reset_following(self, procedure: str, seed: int) -> Step:
        if procedure == NO_PREAMBLE:
            return self._start(seed, preambles=1)
        return super().reset_following(procedure, seed)

    def _start(self, seed: int, preambles: int) -> Step:
        scenario, terminals = self._scenario, self.spec.users
        orbit_rng, error_rng, channel_rng, preamble_rng = np.random.default_rng([seed, 0]).spawn(4)
        chosen = preambles if scenario.access.choose_preamble else 1
        drawn = preambles // chosen

        seconds = self._times_ms[:, 0] / 1000
        passes = self._orbits.passes(seconds, orbit_rng)
        errors_m = error_rng.normal(0, scenario.constellation.position_error_m, passes[0].shape)
        actual_m = passes.position_m + errors_m  # Eq. 1
        links = draw_links(scenario.channel, actual_m, self._terminals_m, channel_rng)
        if scenario.constellation.known_position == "actual":
            passes = passes._replace(position_m=actual_m)
        self._observer = Observer(
            scenario, self._features, self.spec, passes, links.mean_snr, drawn
        )

        # Eq. 15: data flow for only a part of the slot. Satellite 0 stands for backing off.
        duty = scenario.access.data_ms / scenario.access.slot_ms
        self._rates = np.pad(links.capacity_mbps * duty, ((0, 0), (0, 0), (1, 0)))
        self._draws = preamble_rng.integers(drawn, size=(len(seconds), terminals), dtype=np.int32)
        masks = np.insert(passes.visible, 0, True, axis=1)[:, self._satellite]
        self._masks = np.broadcast_to(masks[:, None], (len(masks), terminals, self.spec.actions))
        # In each slot, an action takes the resource `first + drawn preamble`.
        self._chosen_preamble = (np.arange(self.spec.actions) - 1) % chosen
        first = self._satellite * preambles + self._chosen_preamble
        self._resources = (scenario.options + 1) * preambles
        self._first_resources = np.where(masks, first, _MASKED)

        self._ids = np.arange(self._draws.size).reshape(self._draws.shape)
        self._actions = np.zeros((scenario.episode.slots, terminals), np.int16)
        self._facts: list[Facts] = []
        self._now = 0
        return Step(self._requests(0, None), _NO_OUTCOMES)

    def step(self, actions: Array) -> Step:
        now = self._now
        if now == len(self._actions):
            raise RuntimeError("the episode is over; call reset")
        try:
            np.bincount(actions)  # the quickest way to refuse a negative one
            facts = self._contend(now, np.asarray(actions).reshape(self._users.shape))
        except IndexError, TypeError, ValueError:
            raise ValueError(
                "the agent must give each request one action that its mask allows"
            ) from None
        self._actions[now] = actions
        facts |= {"user": self._users, "time_ms": self._times_ms[now]}
        self._facts.append(facts)
        self._now += 1
        outcomes = Outcomes(self._ids[now], self._reward(facts), facts)
        return Step(self._requests(now + 1, facts), outcomes, False, now + 1 == len(self._actions))

    @property
    def solvable_decisions(self) -> int:
        """`experience` looks further back than one slot, and many terminals gain nothing."""
        columns = self.spec.width + self.spec.actions
        is_small = self.spec.users <= _FEW_TERMINALS and self._ids.size * columns <= _MAX_SOLVED
        return self._actions.size if is_small and "experience" not in self._features else 0

    def solve(self, policy: Callable[[Requests], Array]) -> Solution:
        """Plays stretches side by side, then again each slot whose last slot turned out otherwise.

        A terminal recalls only that slot, so the repairs soon die out.
        """
        slots, terminals = self._actions.shape
        first = self._observer.observe(0, None)
        seen = np.empty((slots, *first.shape), np.float32)
        known = {x: np.zeros((slots, terminals), _FACTS[x]) for x in _CONTENDED}
        # A slot is stale until it has been played on what the slot before it finally gave.
        stale = np.ones(slots + 1, bool)
        starts = np.arange(slots) % -(-slots // _STRETCHES) == 0
        budget = 3 * slots
        while len(due := np.flatnonzero(stale[:-1])):
            due = due[starts[due] | ~stale[due - 1]] if budget > 0 else due[:1]
            budget -= len(due)
            seen[due] = self._observer.observe(due, {x: known[x][due - 1] for x in known})
            seen[0] = first
            actions = policy(self._asked_in(due, seen[due])).reshape(-1, terminals)
            changed = (actions != self._actions[due]).any(axis=1)
            self._actions[due] = actions
            for name, values in self._contend(due, actions).items():
                known[name][due] = values
            stale[due] = False
            stale[due[changed] + 1] = True
        decisions = self._asked_in(np.arange(slots), seen)
        facts = {name: values.ravel() for name, values in known.items()}
        self._facts = [facts | {"user": decisions.user, "time_ms": self._times_ms[:-1].ravel()}]
        outcomes = Outcomes(decisions.decision_id, self._reward(facts), self._facts[0])
        final = self._requests(slots, {name: values[-1] for name, values in known.items()})
        self._now = slots
        last = Step(final, outcomes, truncated=True)
        return Solution(Step(decisions, _NO_OUTCOMES), self._actions.ravel().astype(int), last)

    def _asked_in(self, slots: Array, observations: Array) -> Requests:
        ids, users = self._ids[slots].ravel(), np.tile(self._users, len(slots))
        masks = self._masks[slots].reshape(len(ids), -1)
        return Requests(ids, users, observations.reshape(len(ids), -1), masks)

    def _contend(self, slot: int | Array, actions: Array) -> dict[str, Array]:
        """What becomes of the terminals' actions in one slot, or in each of several."""
        if isinstance(slot, int):
            at: int | Array = slot
            apart = self._draws[slot]
        else:
            at = slot[:, None]
            apart = self._draws[slot] + np.arange(len(slot))[:, None] * self._resources
        resource = self._first_resources[at, actions] + apart
        senders = np.bincount(resource.ravel()).take(resource)
        satellite = self._satellite.take(actions)
        collided = senders > self._room.take(actions)  # Eq. 9
        rate_mbps = self._rates[at, self._users, satellite]
        np.putmask(rate_mbps, collided, 0)
        return {"satellite": satellite, "collided": collided, "rate_mbps": rate_mbps}

    def _reward(self, facts: Facts) -> Array:
        reward = facts["rate_mbps"] * self._reward_slope
        reward += self._reward_offsets.take(facts["collided"])
        return reward

    def records(self) -> Records:
        collided, rate_mbps = (
            np.concatenate([facts[name] for facts in self._facts])
            for name in ("collided", "rate_mbps")
        )
        slots, actions = len(self._actions), self._actions.ravel()
        preamble = self._chosen_preamble.astype(np.int16)[actions] + self._draws[:slots].ravel()
        return {
            "slot": np.arange(slots, dtype=np.int32).repeat(self.spec.users),
            "terminal": np.tile(self._users, slots),
            "action": self._satellite.astype(np.int16)[actions],
            "preamble": np.where(actions > 0, preamble, -1).astype(np.int16),
            "collided": collided,
            "rate_mbps": rate_mbps,
            "reward": self._scenario.reward.of(rate_mbps, collided),
        }

    def _requests(self, slot: int, last: Facts | None) -> Requests:
        observation, mask = self._observer.observe(slot, last), self._masks[slot].copy()
        return Requests(self._ids[slot], self._users, observation, mask, self._times_ms[slot])
