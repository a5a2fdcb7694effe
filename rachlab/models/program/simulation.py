"""A bridged program behind the decision interface."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ns3bridge import Message, Simulator, Table
from ns3bridge.schema import DECISION_ID, REWARD, USER
from rachlab.models.program.ledger import ledger_for
from rachlab.models.program.schema import roles_of
from rachlab.models.program.tape import Tape
from rachlab.scenarios.simulation import Records, Simulation
from rachlab_agents.interface import LEAD, Array, Step


class ProgramSimulation(Simulation):
    """A message becomes a step for each role that it has rows for, and then gets one reply."""

    def __init__(
        self, simulator: Simulator, users: Mapping[str, int], features: Mapping[str, Sequence[str]]
    ) -> None:
        self.simulator, schema = simulator, simulator.schema
        self.ledgers = {
            role: ledger_for(simulator, deciders, users[role], features.get(role, ()))
            for role, deciders in roles_of(schema).items()
        }
        self.spec = self.ledgers[LEAD].spec
        self.roles = {role: ledger.spec for role, ledger in self.ledgers.items() if role != LEAD}
        self._no_reply = {x: dict.fromkeys(columns, ()) for x, columns in schema.replies.items()}
        self._reported = [x for x, columns in schema.tables.items() if columns]
        self._reported.remove(self.ledgers[LEAD].deciders.table)
        self._only = self.ledgers[LEAD] if len(schema.replies) == 1 else None
        self._steps: deque[Step] = deque()

    def reset(self, seed: int) -> Step:
        for ledger in self.ledgers.values():
            ledger.reset()
        self._steps.clear()
        self._others = {table: Tape() for table in self._reported}
        return self._read(self.simulator.reset(seed))

    def step(self, actions: Array) -> Step:
        if self._is_over:
            return self._next()
        ledger = self._deciding
        ledger.actions.append(actions)
        reply = actions if ledger.deciders.is_plain else ledger.deciders.reply(actions)
        if not self._only:
            self._reply[ledger.deciders.table] = reply
            return self._next() if self._steps else self._read(self.simulator.step(self._reply))
        # With one role, as in most programs, there is no queue to go through.
        tables, terminated, truncated = message = self.simulator.step(reply)
        if terminated or truncated:
            return self._read(message)
        self._note(tables)
        return ledger.read(tables) or self._read(self._pass())

    def records(self) -> Records:
        """The users' decisions and, alike in every row, the mean of each other table's columns."""
        records = dict(self.ledgers[LEAD].records())
        for table, tape in self._others.items():
            for name, values in zip(
                self.simulator.schema.tables[table], tape.columns(), strict=True
            ):
                if values.ndim == 1 and name not in (USER, DECISION_ID, REWARD):
                    mean = values.mean(dtype=np.float64) if len(values) else np.nan
                    records[f"{table}_{name}"] = np.full(len(records[USER]), mean)
        return records

    def close(self) -> None:
        self.simulator.close()

    def _read(self, message: Message) -> Step:
        while True:
            tables, terminated, truncated = message
            self._note(tables)
            self._is_over = terminated or truncated
            for ledger in self.ledgers.values():
                step = ledger.close(tables, terminated) if self._is_over else ledger.read(tables)
                self._steps += [step] if step else []
            self._reply: dict[str, Any] = dict(self._no_reply)
            if self._steps:
                return self._next()
            message = self._pass()

    def _note(self, tables: Mapping[str, Table]) -> None:
        for name, tape in self._others.items():
            tape.append(tables[name].values())

    def _pass(self) -> Message:
        """The reply to a message that asks nothing."""
        only, *others = self._no_reply.values()
        return self.simulator.step(self._no_reply if others else only)

    def _next(self) -> Step:
        step = self._steps.popleft()
        self._deciding = self.ledgers[step.role]
        return step
