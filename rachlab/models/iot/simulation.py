"""Packets through two-step access, occasion by occasion, behind the decision interface."""

import math
from collections.abc import Sequence

import numpy as np

from rachlab.models.iot.observer import Asked, observe, spec_of
from rachlab.models.iot.queues import Queues
from rachlab.models.iot.region import Links, Overhead, Region
from rachlab.models.iot.satellites import Satellites
from rachlab.models.iot.settings import IotSettings
from rachlab.scenarios.simulation import Records, Simulation
from rachlab_agents.interface import Array, Outcomes, Requests, Step

LIGHT_M_PER_MS = 299_792.458
#: A terminal with no satellite in view looks again after so long.
LOOK_AGAIN_MS = 1_000
RESULTS = ("waited", "delivered", "collided", "missed")
WAITED, DELIVERED, COLLIDED, MISSED = range(len(RESULTS))
_NONE = -1


def capacity_per_s(scenario: IotSettings) -> float:
    """The most that random preambles deliver: 1/e of those of every satellite on offer."""
    per_occasion = Region.of(scenario).satellites_on_offer * scenario.access.preambles / math.e
    return per_occasion * 1e3 / scenario.access.occasion_period_ms


def period_ms(scenario: IotSettings) -> float:
    """Between one terminal's packets."""
    load = scenario.traffic.load
    if not load:
        return scenario.traffic.period_ms
    return 1e3 * scenario.terminals.count / (load * capacity_per_s(scenario))


class _Terminals:
    """What each is doing. Only those that are `busy` with a packet are ever visited."""

    def __init__(self, count: int) -> None:
        self.busy = np.empty(0, np.intp)
        self.is_busy, self.has_failed, self.switched, self.is_heard = np.zeros((4, count), bool)
        self.decides_at, self.last_action = np.zeros((2, count), np.int32)
        self.sends_at, self.satellite = np.full((2, count), _NONE, np.int32)
        self.decision = np.zeros(count, np.int64)
        self.round_trip_ms, self.decided_ms, self.rested = np.zeros((3, count))
        self.served_ms = np.full(count, -np.inf)


class IotSimulation(Simulation):
    """A row is a terminal that has a packet and a satellite in view, and waits for nothing."""

    def __init__(self, scenario: IotSettings, features: Sequence[str]) -> None:
        self._scenario, self._access = scenario, scenario.access
        self._region, self._period_ms = Region.of(scenario), period_ms(scenario)
        self.spec = spec_of(scenario, features)
        self._worth = np.array([0, 1, *[-scenario.reward.failure] * 2], np.float32)

    def reset(self, seed: int) -> Step:
        scenario, access = self._scenario, self._access
        sky, links, traffic, self._rng = np.random.default_rng([seed, 0]).spawn(4)
        seconds = np.arange(scenario.episode.occasions) * access.occasion_period_ms / 1e3
        start = sky.uniform(0, scenario.site.window_hours * 3600)
        self._sky = enumerate(self._region.overhead(start + seconds))
        self._links = Links(scenario, links)
        self._queues = Queues(scenario, self._period_ms, traffic)
        self._satellites = Satellites(len(self._region.sky.satellites), access.preambles)
        self._terminals = _Terminals(scenario.terminals.count)
        self._decisions = 0
        self._settled: list[tuple[Array, ...]] = []
        return self._run_on()

    def step(self, actions: Array) -> Step:
        if self._asked is None:
            raise RuntimeError("the episode is over; call reset")
        actions, mask = np.asarray(actions), self._mask
        fits = actions.shape == mask.shape[:1] and actions.dtype.kind in "iu"
        if not (
            fits and (mask & (actions[:, None] == np.arange(mask.shape[1]))).sum() == len(mask)
        ):
            raise ValueError("the agent must give each request one action that its mask allows")
        self._follow(self._asked, actions)
        self._contend(self._asked.occasion, self._overhead)
        return self._run_on()

    def records(self) -> Records:
        return self._queues.records()

    def _run_on(self) -> Step:
        """To the next occasion at which a terminal decides, or to the end."""
        for occasion, overhead in self._sky:
            self._asked, self._overhead = self._ask(occasion, overhead), overhead
            if self._asked:
                return Step(self._requests(self._asked), self._outcomes())
            self._contend(occasion, overhead)
        self._asked, state = None, self._terminals
        self._queues.admit(self._scenario.duration_ms)
        switching = state.busy[state.sends_at[state.busy] >= self._scenario.episode.occasions]
        self._settle(switching, np.full(len(switching), WAITED))
        shapes = [(0,), (0,), (0, self.spec.width), (0, self.spec.actions), (0,)]
        nobody = Requests(*map(np.empty, shapes, ["i8", "i4", "f4", "?", "f8"], strict=True))
        return Step(nobody, self._outcomes(), terminated=True)

    def _ask(self, occasion: int, overhead: Overhead) -> Asked | None:
        state, queues, period_ms = self._terminals, self._queues, self._access.occasion_period_ms
        arrivers = queues.admit(occasion * period_ms)
        state.busy = np.concatenate([state.busy, arrivers[~state.is_busy[arrivers]]])
        state.is_busy[arrivers] = True
        due = state.busy[state.decides_at[state.busy] <= occasion]
        if not len(due):
            return None
        queues.expire(due, occasion * period_ms)
        state.is_busy[due] = has_packet = queues.length[due] > 0
        state.busy, due = state.busy[state.is_busy[state.busy]], due[has_packet]
        view = self._region.view(due, overhead)
        if not (sees := view.visible[:, 0]).all():
            state.decides_at[due[~sees]] = until = occasion + self._access.occasions_in(
                LOOK_AGAIN_MS
            )
            queues.wait_in_the_dark(due[~sees], occasion * period_ms, until * period_ms)
            due, view = due[sees], view.of(sees)
        if not len(due):
            return None
        # One that has not sent yet is camped on its highest satellite.
        camped = np.where(state.satellite[due] == _NONE, view.satellite[:, 0], state.satellite[due])
        margin_db, serving = self._links.margin_db(due, view), view.satellite == camped[:, None]
        since_ms = occasion * period_ms - state.served_ms[due]
        state.rested[due] = rested = -np.expm1(-since_ms / self._scenario.reward.rest_ms)
        last = state.last_action[due], state.has_failed[due], rested
        return Asked(occasion, due, view, margin_db, serving, *last)

    def _requests(self, asked: Asked) -> Requests:
        rows, now_ms = len(asked.terminals), asked.occasion * self._access.occasion_period_ms
        ids = np.arange(self._decisions, self._decisions + rows)
        self._decisions += rows
        self._terminals.decision[asked.terminals] = ids
        self._terminals.decided_ms[asked.terminals] = now_ms
        self._mask = np.ones((rows, self.spec.actions), bool)
        self._mask[:, 1:] = asked.view.visible
        observation = observe(self._scenario, self.spec, asked, self._queues, self._satellites)
        users = asked.terminals.astype(np.int32)
        return Requests(ids, users, observation, self._mask.copy(), np.full(rows, now_ms))

    def _follow(self, asked: Asked, actions: Array) -> None:
        """Sets each terminal to wait, or to send once it has switched satellite."""
        state, access, now = self._terminals, self._access, asked.occasion
        state.last_action[asked.terminals] = actions
        waiting = asked.terminals[actions == 0]
        window = max(access.occasions_in(access.backoff_ms), 1)
        state.decides_at[waiting] = now + 1 + self._rng.integers(window, size=len(waiting))
        state.switched[waiting] = False
        self._settle(waiting, np.full(len(waiting), WAITED))

        rows = np.flatnonzero(actions)
        sending, chosen = asked.terminals[rows], (rows, actions[rows] - 1)
        state.switched[sending] = switched = ~asked.serving[chosen]
        state.sends_at[sending] = at = now + switched * access.occasions_in(access.switch_ms)
        state.satellite[sending] = asked.view.satellite[chosen]
        state.is_heard[sending] = asked.margin_db[chosen] >= 0
        state.round_trip_ms[sending] = trip_ms = 2 * asked.view.range_m[chosen] / LIGHT_M_PER_MS
        answered = np.ceil((trip_ms + access.response_ms) / access.occasion_period_ms)
        state.decides_at[sending] = at + answered

    def _contend(self, occasion: int, overhead: Overhead) -> None:
        state, access = self._terminals, self._access
        senders = state.busy[state.sends_at[state.busy] == occasion]
        if not len(senders):
            self._satellites.count(overhead.satellite, 0)
            return
        heard = state.is_heard[senders]
        preambles = self._rng.integers(access.preambles, size=np.count_nonzero(heard))
        alone = self._satellites.hear(
            overhead.satellite, state.satellite[senders[heard]], preambles
        )
        results = np.full(len(senders), MISSED)
        results[heard] = np.where(alone, DELIVERED, COLLIDED)
        sent_ms = occasion * access.occasion_period_ms
        answer_ms = sent_ms + access.response_ms + state.round_trip_ms[senders]
        self._queues.send(senders, results == DELIVERED, answer_ms)
        state.served_ms[senders[results == DELIVERED]] = sent_ms
        self._settle(senders, results)

    def _settle(self, terminals: Array, results: Array) -> None:
        state = self._terminals
        state.has_failed[terminals] = results >= COLLIDED
        own = state.decision, state.decided_ms, state.switched, state.rested
        self._settled.append((terminals, results, *(values[terminals] for values in own)))

    def _outcomes(self) -> Outcomes:
        nobody = np.empty(0, np.intp)
        self._settle(nobody, nobody)
        user, results, ids, time_ms, switched, rested = map(
            np.concatenate, zip(*self._settled, strict=True)
        )
        self._settled = []
        reward = self._worth[results] - switched * np.float32(self._scenario.reward.switch)
        reward -= (results == DELIVERED) * (1 - rested) * self._scenario.reward.repeat
        facts = {"user": user, "time_ms": time_ms, "result": results, "switched": switched}
        return Outcomes(ids, reward, facts)
