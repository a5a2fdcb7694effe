"""Turns one role's rows into requests, and matches the program's rewards to their decisions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from ns3bridge import Simulator, Table
from ns3bridge.schema import ACTION_MASK, DECISION_ID, REWARD, TIME, USER
from rachlab.models.program.observer import Observer
from rachlab.models.program.schema import Deciders
from rachlab.models.program.tape import Tape
from rachlab.scenarios.simulation import Records
from rachlab_agents.interface import Array, Outcomes, Requests, Spec, Step, from_fields
from rachlab_agents.settings import InputError

Tables = Mapping[str, Table]

_NOTHING = Outcomes(np.empty(0, np.int64), np.empty(0, np.float32))


def ledger_for(
    simulator: Simulator, deciders: Deciders, users: int, features: Sequence[str]
) -> Ledger:
    schema = simulator.schema
    rewarding = (name for name, table in schema.tables.items() if REWARD in table)
    payers = [name for name in rewarding if name == deciders.table or name not in schema.replies]
    if any(schema.tables[name][REWARD].shape for name in payers):
        raise InputError(f"program: a column '{REWARD}' holds one number in a row, not an array")
    numbered = [x for x in payers if x != deciders.table and DECISION_ID in schema.tables[x]]
    if numbered and DECISION_ID in deciders.columns:
        return _Numbered(simulator, deciders, users, features, numbered[:1])
    return _Accruing(simulator, deciders, users, features, payers)


class Ledger(ABC):
    """`payers` are the tables that hold the role's rewards. Each step is in the program's loop."""

    def __init__(
        self,
        simulator: Simulator,
        deciders: Deciders,
        users: int,
        features: Sequence[str],
        payers: Sequence[str],
    ) -> None:
        self._simulator = simulator
        self.deciders, self._payers, self._users = deciders, payers, users
        widths = {name: deciders.width(name) for name in features}
        per_option = [name for name, width in widths.items() if width == deciders.actions > 1]
        self.spec = Spec.of(users, deciders.actions, widths, per_option)
        self._observe = Observer(deciders, features).observe
        self._name, self._role = deciders.table, deciders.role
        self._any_column = next(iter(deciders.columns))
        self._everyone = np.arange(users, dtype=np.int32)
        self._all_allowed = np.ones((users, deciders.actions), bool)
        self._everyone.flags.writeable = self._all_allowed.flags.writeable = False
        self._mask = self._all_allowed

    def reset(self) -> None:
        self.actions: list[Array] = []
        self._tape = Tape()

    @abstractmethod
    def read(self, tables: Tables) -> Step | None:
        """A message's requests, and what has settled; None if it asks nothing of this role."""

    def close(self, tables: Tables, terminated: bool) -> Step:
        """The last message. A user that it has no row for sees its last observation again."""
        last = tables[self._name]
        self._tape.append((_NOTHING.decision_id, self._who(last), *_NOTHING[:2], *last.values()))
        self._history = ids, every, _, _, *columns = self._tape.columns()
        if (ids[1:] <= ids[:-1]).any():
            raise InputError(f"program: {DECISION_ID} should rise through an episode")
        users, from_the_end = np.unique(every[::-1], return_index=True)
        table = {name: x[::-1][from_the_end] for name, x in zip(last, columns, strict=True)}
        requests = self._requests(table, ids.max(initial=0) + 1 + np.arange(len(users)), users)
        self._last = self._settle_all(tables, users, table)
        return Step(requests, self._last, terminated, not terminated, self._role)

    def records(self) -> Records:
        """A row for each decision: what its user saw, did and earned."""
        ids, users, settled, rewards, *columns = self._history
        settled = np.r_[settled, self._last.decision_id]
        if len(np.intersect1d(ids, settled)) < len(settled):
            raise InputError(f"program: a reward's {DECISION_ID} is unknown, or comes twice")
        earned = np.full(len(ids), np.nan, np.float32)
        earned[ids.searchsorted(settled)] = np.r_[rewards, self._last.reward]
        seen = zip(self.deciders.columns, columns, strict=True)
        actions = np.concatenate([_NOTHING.decision_id, *self.actions]).astype(np.int64)
        return {
            **{name: column[: len(ids)] for name, column in seen if column.ndim == 1},
            USER: users[: len(ids)],
            **self.deciders.reply(actions),
            REWARD: earned,
        }

    @abstractmethod
    def _settle_all(self, tables: Tables, users: Array, table: Table) -> Outcomes:
        """What the last message settles, given each user's last row."""

    def _ask(self, table: Table, ids: Array, users: Array, settled: Outcomes) -> Step:
        self._tape.append((ids, users, settled[0], settled[1], *table.values()))
        requests = self._requests(table, ids, users)
        return from_fields(Step, (requests, settled, False, False, self._role))

    def _requests(self, table: Table, ids: Array, users: Array) -> Requests:
        rows = len(ids)
        if ACTION_MASK in table:
            self._mask = table[ACTION_MASK].astype(bool, copy=False)
        elif len(self._mask) != rows:
            self._mask = np.broadcast_to(self._all_allowed[0], (rows, self.spec.actions))
        observation = self._observe(table, rows)
        times = table.get(TIME)
        if times is None and (now := self._simulator.time_ms) is not None:
            times = np.empty(rows)
            times.fill(now)
        return from_fields(Requests, (ids, users, observation, self._mask, times))

    def _who(self, table: Table) -> Array:
        if USER in table:
            return self._checked(table[USER])
        rows = len(table[self._any_column])
        return self._everyone[:rows] if rows <= self._users else self._checked(np.arange(rows))

    def _checked(self, users: Array) -> Array:
        if len(users) == 1:
            least = most = users.item()
        else:
            least, most = users.min(initial=0), users.max(initial=0)
        if least < 0 or most >= self._users:
            raise InputError(
                f"program.deciders: '{self._name}' has user {most if most > 0 else least}, and 0 "
                f"to {self._users - 1} were expected; say here how many there can be"
            )
        return users


class _Numbered(Ledger):
    """The program numbers its decisions, and settles each in a table whose row is the facts."""

    def reset(self) -> None:
        super().reset()
        self._unread: list[Table] = []

    def read(self, tables: Tables) -> Step | None:
        table, paid = tables[self._name], tables[self._payers[0]]
        ids = table[DECISION_ID]
        if not len(ids):
            self._unread.append(paid)
            return None
        return self._ask(table, ids, self._who(table), self._settle(paid))

    def _settle_all(self, tables: Tables, users: Array, table: Table) -> Outcomes:
        return self._settle(tables[self._payers[0]])

    def _settle(self, paid: Table) -> Outcomes:
        if self._unread:
            paid = {name: np.concatenate([x[name] for x in (*self._unread, paid)]) for name in paid}
            self._unread = []
        return from_fields(Outcomes, (paid[DECISION_ID], paid[REWARD], paid, None))


class _Accruing(Ledger):
    """A decision earns what comes for its user until that user's next row, which is the facts.

    A reward in another table comes for the `user` beside it or, without one, for everyone.
    """

    def reset(self) -> None:
        super().reset()
        self._next_id = 0
        self._open = np.full(self._users, -1)
        self._earned = np.zeros(self._users)
        # While everyone decides in every message and is paid there, nothing needs adding up.
        self._in_step = self._payers == [self._name] and USER not in self.deciders.columns

    def read(self, tables: Tables) -> Step | None:
        table = tables[self._name]
        rows = len(table[self._any_column])
        ids = np.arange(self._next_id, self._next_id + rows)
        self._next_id += rows
        if self._in_step and rows == self._users:
            settled = (
                Outcomes(self._open, table[REWARD], table) if self._next_id > rows else _NOTHING
            )
            self._open = ids
            return self._ask(table, ids, self._everyone, settled)
        self._collect(tables)
        if not rows:
            return None
        users = self._who(table)
        settled = self._settle(users, table)
        self._open[users] = ids
        if rows > 1 and (self._open[users] != ids).any():
            raise InputError(f"program: a user has two rows of '{self._name}' in one message")
        return self._ask(table, ids, users, settled)

    def _settle_all(self, tables: Tables, users: Array, table: Table) -> Outcomes:
        self._collect(tables)
        return self._settle(users, table)

    def _collect(self, tables: Tables) -> None:
        if self._in_step:
            self._in_step, self._open = False, self._open.copy()  # it has been handed out
        for name in self._payers:
            table = tables[name]
            if not len(table[REWARD]):
                continue
            if name == self._name or USER in table:
                np.add.at(self._earned, self._who(table), table[REWARD])
            else:
                self._earned += table[REWARD].sum()

    def _settle(self, users: Array, table: Table) -> Outcomes:
        ids, earned = self._open[users], self._earned[users]
        self._earned[users] = 0
        if -1 not in ids.tolist():
            return from_fields(Outcomes, (ids, earned, table, None))
        had = ids >= 0
        return Outcomes(ids[had], earned[had], {name: x[had] for name, x in table.items()})
