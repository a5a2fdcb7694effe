"""Any bridged program as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np
from gymnasium import Space
from pettingzoo import ParallelEnv

from ns3bridge import spaces
from ns3bridge.program import Command
from ns3bridge.schema import (
    ACTION_MASK,
    DECISION_ID,
    DONE,
    REWARD,
    TIME,
    USER,
    Message,
    Schema,
    Table,
    users_of,
)
from ns3bridge.simulator import Simulator, SimulatorOptions

ByAgent = dict[str, Any]
MAX_AGENTS = 1_000_000


class _Kind:
    """The agents of one answered table."""

    def __init__(self, schema: Schema, table: str, count: int) -> None:
        columns, self.actions = schema.tables[table], schema.replies[table]
        special = (USER, DECISION_ID, DONE, REWARD, ACTION_MASK)
        self.observed = {name: x for name, x in columns.items() if name not in special}
        if not (self.observed and self.actions):
            raise ValueError(f"the table {table!r} has no actions, or nothing to observe")
        users = (columns[USER].choices if USER in columns else None) or range(count)
        if len(users) > MAX_AGENTS:
            raise ValueError(f"the table {table!r} has over the limit of {MAX_AGENTS:,} users")
        self.names = {user: f"{table}_{user}" for user in users}
        self.idle = {name: column.idle[None] for name, column in self.actions.items()}


class _Seen(NamedTuple):
    observation: Any
    info: dict[str, Any]


class ParallelBridgeEnv(ParallelEnv):
    """An agent `TABLE_USER` for each user of each answered table, and a step for each message.

    An agent joins with its first row, and leaves with one whose column `done` is true. While it
    has no row, its `info["due"]` is false, it sees its last observation, and its action is ignored.
    `counts` says how many users a table has, where no column `user` with a range does.
    """

    metadata = {"name": "ns3bridge", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(
        self,
        command: Command,
        counts: Mapping[str, int] | None = None,
        **options: Unpack[SimulatorOptions],
    ) -> None:
        self.simulator = Simulator(command, **options)
        schema = self.simulator.schema
        try:
            if not schema.replies or (counts or {}).keys() - schema.replies.keys():
                raise ValueError(f"the tables that have actions are {list(schema.replies)}")
            self._kinds = {x: _Kind(schema, x, (counts or {}).get(x, 1)) for x in schema.replies}
        except ValueError:
            self.simulator.close()
            raise
        self._kind_of = {x: kind for kind in self._kinds.values() for x in kind.names.values()}
        self._lead = self._kinds.get("users") or next(iter(self._kinds.values()))
        self._spaces: dict[str, tuple[Space[Any], Space[Any]]] = {}
        self.possible_agents = list(self._kind_of)
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> Space[Any]:
        return self._spaces_of(agent)[0]

    def action_space(self, agent: str) -> Space[Any]:
        return self._spaces_of(agent)[1]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None or not hasattr(self, "_seeds"):
            self._seeds = np.random.default_rng(seed)
        self.agents = []
        self._live: dict[str, _Seen] = {}
        self._left: set[str] = set()
        self._deciders: dict[int, str] = {}
        seed = int(self._seeds.integers(2**63)) if seed is None else seed
        observations, _, _, _, infos = self._advance(self.simulator.reset(seed))
        if not self.agents:
            raise RuntimeError(f"the episode with seed {seed} ended before any decision")
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise ValueError("no episode is under way: call reset")
        return self._advance(self._answer(actions))

    def close(self) -> None:
        self.simulator.close()

    def _spaces_of(self, agent: str) -> tuple[Space[Any], Space[Any]]:
        if agent not in self._spaces:
            kind = self._kind_of[agent]
            own = spaces.observation_space(kind.observed), spaces.action_space(kind.actions)
            self._spaces[agent] = own
        return self._spaces[agent]

    def _answer(self, actions: ByAgent) -> Message:
        reply: dict[str, Any] = {}
        for table, kind in self._kinds.items():
            rows = [self._row(kind, agent, actions) for agent in self._asked[table]]
            reply[table] = (
                spaces.stacked(rows, kind.actions) if rows else dict.fromkeys(kind.actions, ())
            )
        return self.simulator.step(reply if len(reply) > 1 else reply.popitem()[1])

    def _row(self, kind: _Kind, agent: str, actions: ByAgent) -> Table:
        if agent in self._left:
            return kind.idle
        try:
            return spaces.as_row(actions[agent], kind.actions)
        except KeyError, ValueError:
            raise ValueError(f"{agent} needs an action from {self.action_space(agent)}") from None

    def _advance(self, message: Message) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Runs on until an agent must decide, or to the end."""
        earned: dict[str, float] = {}
        while True:
            tables, terminated, truncated = message
            self._asked = {name: self._read(name, tables[name]) for name in self._kinds}
            self._pay(tables, earned)
            due = {x: None for row in self._asked.values() for x in row if x not in self._left}
            if due or terminated or truncated:
                break
            message = self._answer({})
        over = terminated or truncated
        # One that joins as it ends has nothing to decide, and is never seen.
        told = list(dict.fromkeys([*self.agents, *([] if over else due)]))
        self.agents = [] if over else [agent for agent in told if agent not in self._left]
        now = {} if (time_ms := self.simulator.time_ms) is None else {TIME: time_ms}
        return (
            {agent: self._live[agent].observation for agent in told},
            {agent: earned.get(agent, 0.0) for agent in told},
            {agent: terminated or agent in self._left for agent in told},
            {agent: truncated and agent not in self._left for agent in told},
            {x: self._live[x].info | now | {"due": x in due and not over} for x in told},
        )

    def _read(self, name: str, table: Table) -> list[str]:
        """Takes in an answered table, and gives the agent of each row."""
        kind, users = self._kinds[name], users_of(table)
        if strangers := set(users) - kind.names.keys():
            raise ValueError(f"{name!r} has the user {max(strangers)}: give its number in counts")
        agents = [kind.names[user] for user in users]
        if len(set(agents) - self._left) < len(agents):
            raise ValueError(f"{name!r} has a user twice in one message, or after it was done")
        for row, agent in enumerate(agents):
            info = {x: table[x][row].astype(np.int8) for x in table.keys() & {ACTION_MASK}}
            self._live[agent] = _Seen(spaces.as_observation(table, [*kind.observed], row), info)
            if DONE in table and table[DONE][row]:
                self._left.add(agent)
        if DECISION_ID in table:
            self._deciders.update(zip(table[DECISION_ID].tolist(), agents, strict=True))
        return agents

    def _pay(self, tables: Mapping[str, Table], earned: dict[str, float]) -> None:
        for name, table in tables.items():
            for row, reward in enumerate(table[REWARD].tolist() if REWARD in table else ()):
                if name in self._asked:
                    paid = [self._asked[name][row]]
                elif DECISION_ID in table and self._deciders:
                    paid = [self._deciders[table[DECISION_ID][row]]]
                elif USER in table:
                    paid = [self._lead.names[table[USER][row]]]
                else:
                    paid = self.agents
                for agent in paid:
                    earned[agent] = earned.get(agent, 0.0) + reward
