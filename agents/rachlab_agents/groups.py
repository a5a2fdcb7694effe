"""Finds each row's place among the rows of its user, or of its network, without a Python loop."""

import numpy as np

from rachlab_agents.interface import Array


def rank_in_group(groups: Array, counts: Array) -> Array:
    """For each row, how many earlier rows are in its group."""
    if len(counts) == 1:
        return np.arange(len(groups))
    rank = np.empty(len(groups), np.int64)
    rank[_grouped_order(groups)] = np.arange(len(groups))
    return rank - (counts.cumsum() - counts)[groups]


def next_in_group(groups: Array) -> Array:
    """For each row, the next row of its group, or -1."""
    order = _grouped_order(groups)
    following = np.full(len(groups), -1)
    following[order[:-1]] = np.where(groups[order[1:]] == groups[order[:-1]], order[1:], -1)
    return following


def _grouped_order(groups: Array) -> Array:
    # NumPy sorts 16-bit keys by radix, several times faster.
    keys = groups.astype(np.uint16) if groups.max(initial=0) < 2**16 else groups
    return np.argsort(keys, kind="stable")
