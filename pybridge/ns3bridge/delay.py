"""Actions that reach the program only after some simulated time."""

import math
from collections import deque
from collections.abc import Mapping

from ns3bridge.schema import Schema, Table, users_of

# Two times that differ by less than this are one, whatever their sums have rounded to.
_ROUNDING_MS = 1e-7


class ActionDelay:
    """One episode's actions on their way. Until a user's first arrives, its rows are idle."""

    def __init__(self, schema: Schema, delay_ms: float) -> None:
        self._delay_ms = delay_ms - _ROUNDING_MS
        self._idle = {
            table: {name: column.idle for name, column in actions.items()}
            for table, actions in schema.replies.items()
        }
        self._queues: dict[tuple[str, int], deque[tuple[float, Table]]] = {}
        self._asked: dict[str, list[int]] = {}

    def note(self, tables: Mapping[str, Table]) -> None:
        """Remembers whom a message asks."""
        self._asked = {table: users_of(tables[table]) for table in self._idle}

    def swap(self, chosen: Mapping[str, Table], time_ms: float) -> None:
        """Replaces each row by the newest of its user's that has arrived."""
        for table, actions in chosen.items():
            for row, user in enumerate(self._asked[table]):
                first = [(-math.inf, self._idle[table])]
                queue = self._queues.setdefault((table, user), deque(first))
                own = {name: values[row].copy() for name, values in actions.items()}
                queue.append((time_ms + self._delay_ms, own))
                while len(queue) > 1 and queue[1][0] <= time_ms:
                    queue.popleft()
                for name, value in queue[0][1].items():
                    actions[name][row] = value
