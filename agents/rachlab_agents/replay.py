"""A replay memory for each set of weights, in one array."""

import numpy as np

from rachlab_agents.groups import rank_in_group
from rachlab_agents.interface import Array


class Replay:
    """Keeps each copy's newest rows. A copy that has none yet gives rows of zeros."""

    def __init__(self, copies: int, capacity: int, width: int) -> None:
        self.rows = np.zeros((copies, capacity, width), np.float32)
        self.added = np.zeros(copies, np.int64)

    def add(self, copy: Array, rows: Array) -> None:
        copies, capacity, width = self.rows.shape
        counts = np.bincount(copy, minlength=copies)
        rank = rank_in_group(copy, counts)
        if counts.max() > capacity:
            newest = rank >= counts[copy] - capacity
            copy, rank, rows = copy[newest], rank[newest], rows[newest]
        self.rows.reshape(-1, width)[copy * capacity + (self.added[copy] + rank) % capacity] = rows
        self.added += counts

    def sample(self, batches: int, size: int, rng: np.random.Generator) -> Array:
        """(batches, copies, size, width), drawn with replacement."""
        copies, capacity, width = self.rows.shape
        held = np.minimum(self.added, capacity)[:, None]
        chosen = (rng.random((batches, copies, size)) * held).astype(np.int64)
        chosen += np.arange(copies)[:, None] * capacity
        return self.rows.reshape(-1, width).take(chosen, axis=0)

    def restore(self, rows: Array, added: Array) -> bool:
        """Take back the filled part of a memory, if it was of this size."""
        copies, capacity, width = self.rows.shape
        if rows.shape != (copies, min(added.max(), capacity), width):
            return False
        self.rows[:, : rows.shape[1]] = rows
        self.added[:] = added
        return True
