"""Named arrays in an `.npz` file, which holds numbers and never code."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError


def read_arrays(path: Path, required: Iterable[str] = ()) -> dict[str, Array]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, or is not a file of plain arrays") from None
    for name in required:
        if not isinstance(arrays.get(name), np.ndarray):
            raise InputError(f"{path} was not saved by this agent: it has no '{name}'")
    return arrays
