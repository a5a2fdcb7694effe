"""What a program's declared tables mean to an agent, by the conventions of `BridgeEnv`."""

import math

import numpy as np

from ns3bridge import Column, Schema
from ns3bridge.schema import ACTION_MASK, DECISION_ID, REWARD, TIME, USER
from rachlab.scenarios.features import Features
from rachlab_agents.interface import LEAD, Array
from rachlab_agents.settings import InputError

ORACLE_PREFIX, SCALED_PREFIX = "oracle_", "scaled_"
MAX_ACTIONS = 4_096


def roles_of(schema: Schema) -> dict[str, Deciders]:
    """The users are the table of that name or else the first answered; others go by their names."""
    answered = [name for name, actions in schema.replies.items() if actions]
    if not answered:
        raise InputError("program: it declares no actions; call agent.AddActions(table).AddColumn")
    first = "users" if "users" in answered else answered[0]
    others = {name: Deciders(schema, name, name) for name in answered if name != first}
    return {LEAD: Deciders(schema, first, LEAD), **others}


class Deciders:
    """One answered table. An action is a number for each combination of its action columns."""

    def __init__(self, schema: Schema, table: str, role: str) -> None:
        self.table, self.role, self.columns = table, role, schema.tables[table]
        if not self.columns:
            raise InputError(f"program: its answered table '{table}' has no column")
        self._choices = {x: _choices(x, column) for x, column in schema.replies[table].items()}
        self._sizes = [len(values) for values in self._choices.values()]
        self.actions = math.prod(self._sizes)
        if self.actions > MAX_ACTIONS:
            raise InputError(
                f"program: '{table}' has {self.actions:,} actions; the limit is {MAX_ACTIONS:,}"
            )
        mask = self.columns.get(ACTION_MASK)
        if mask and mask.shape != (self.actions,):
            raise InputError(
                f"program: {ACTION_MASK} has {math.prod(mask.shape)} values in a row, and there "
                f"are {self.actions} actions"
            )
        #: Whether actions go to the program as they are.
        self.is_plain = [values.start for values in self._choices.values()] == [0]
        self._observed = [name for name in self.columns if name not in (REWARD, ACTION_MASK)]

    @property
    def declared_users(self) -> int | None:
        choices = self.columns[USER].choices if USER in self.columns else None
        return choices.stop if choices else None

    @property
    def meaning(self) -> str:
        return " and ".join(f"{x} from {y.start} to {y.stop - 1}" for x, y in self._choices.items())

    def features(self) -> Features:
        """Each column as it is and scaled. Networks get the scaled ones, tables the plain."""
        secret = [name for name in self._observed if name.startswith(ORACLE_PREFIX)]
        plain = [name for name in self._observed if name not in secret]
        state = [name for name in plain if name not in (USER, DECISION_ID, TIME)] or plain
        return Features(
            local=[*plain, *(SCALED_PREFIX + name for name in plain)],
            oracle=[*secret, *(SCALED_PREFIX + name for name in secret)],
            groups={"paper": state, "local": [SCALED_PREFIX + name for name in state]},
        )

    def width(self, feature: str) -> int:
        return math.prod(self.columns[self.source(feature)].shape)

    def reply(self, actions: Array) -> dict[str, Array]:
        parts = zip(self._choices.items(), np.unravel_index(actions, self._sizes), strict=True)
        return {name: part + values.start for (name, values), part in parts}

    def source(self, feature: str) -> str:
        return feature if feature in self.columns else feature.removeprefix(SCALED_PREFIX)


def _choices(name: str, column: Column) -> range:
    if column.choices:
        return column.choices
    kind = "an array" if column.shape else "continuous" if column.dtype.kind == "f" else "unbounded"
    raise InputError(
        f"program: its action '{name}' is {kind}, and these agents choose among discrete ones; "
        "declare a bool, or an integer with a range such as {0, 3}"
    )
