"""The layout of a run folder, and reading one back."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rachlab.scenarios.base import Scenario
from rachlab.scenarios.simulation import Metrics
from rachlab.scenarios.stored import load_stored
from rachlab.validation import Table
from rachlab_agents.interface import LEAD
from rachlab_agents.settings import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1

SCENARIO = "scenario.toml"
DESCRIPTION = "run.json"
EPISODES = "episodes.csv"
REQUESTS = "requests.parquet"
TRAINING_REQUESTS = "training_requests.parquet"
SUMMARY = "summary.json"  # written last: a folder that has it is finished
RESULTS, PAGE = "results.csv", "report.html"
RESULT_FILES = (
    SCENARIO,
    DESCRIPTION,
    EPISODES,
    REQUESTS,
    TRAINING_REQUESTS,
    SUMMARY,
    RESULTS,
    PAGE,
)
CHECKPOINTS = "checkpoint-*"

_DESCRIBED = ("agent", "agent_settings", "episodes", "first_episode", "oracle", "versions")
_SUMMARISED = ("scenario", "agent", "seed", "episodes", "eval_episodes", "metrics")


def role_folder(folder: Path, role: str) -> Path:
    """Where a run or a checkpoint keeps the model of a role."""
    return folder if role == LEAD else folder / "roles" / role


def checkpoint_episodes(folder: Path) -> int | None:
    """How many episodes a checkpoint's folder holds; None for any other folder."""
    number = folder.name.removeprefix(CHECKPOINTS[:-1])
    return int(number) if folder.match(CHECKPOINTS) and number.isdecimal() else None


def read_description(folder: Path) -> Table:
    return read_versioned(folder / DESCRIPTION, _DESCRIBED)


def is_finished(folder: Path) -> bool:
    return (folder / SUMMARY).is_file()


@dataclass(frozen=True)
class Run:
    """A finished run. Each part is read when it is first asked for."""

    folder: Path

    @cached_property
    def summary(self) -> Table:
        return read_versioned(self.folder / SUMMARY, _SUMMARISED)

    @property
    def metrics(self) -> Metrics:
        """Over all evaluation episodes together."""
        return {k: float("nan") if v is None else v for k, v in self.summary["metrics"].items()}

    @cached_property
    def description(self) -> Table:
        """The agent, its settings, the seed, the episode counts and the versions."""
        return read_description(self.folder)

    @cached_property
    def scenario(self) -> Scenario:
        return load_stored(self.folder / SCENARIO, self.description.get("ranking"))

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode: `phase` (train or eval), `episode`, `seed` and its metrics."""
        import pandas as pd

        with _reading(self.folder / EPISODES):
            table = pd.read_csv(self.folder / EPISODES)
            expected = self.summary["episodes"] + self.summary["eval_episodes"]
            if len(table) != expected:
                raise ValueError(f"it has {len(table)} of its {expected} rows")
        return table

    def requests(self, columns: list[str] | None = None, training: bool = False) -> pd.DataFrame:
        """A row for each request of evaluation, or of a sample of the training episodes."""
        import pandas as pd
        import pyarrow.parquet as pq

        path = self.folder / (TRAINING_REQUESTS if training else REQUESTS)
        with _reading(path):
            names = pq.read_schema(path).names
        for name in columns or ():
            if name not in names:
                raise InputError(f"{path} has no column '{name}'; {suggest(name, names)}")
        with _reading(path):
            return pd.read_parquet(path, columns=columns)

    def check_whole(self) -> None:
        """Raise InputError if a file is damaged, as far as a quick look shows."""
        _ = self.summary, self.description
        endings = {REQUESTS: b"PAR1", EPISODES: b"\n", SCENARIO: b"\n"}
        for name, ending in endings.items():
            with _reading(self.folder / name), (self.folder / name).open("rb") as file:
                file.seek(-len(ending), os.SEEK_END)
                if file.read() != ending:
                    raise ValueError("it is cut short")


def load_run(folder: str | Path) -> Run:
    path = Path(folder)
    if is_finished(path):
        return Run(path)
    if (path / DESCRIPTION).exists():
        raise InputError(f"{path} holds an unfinished run; repeat its command with --out {path}")
    raise InputError(f"{path} is not a run folder: it has no {SUMMARY}")


def read_versioned(path: Path, keys: Iterable[str] = ()) -> Any:
    with _reading(path):
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        is_newer = content["format_version"] > FORMAT_VERSION
        for key in () if is_newer else keys:
            content[key]
    if is_newer:
        raise InputError(f"{path} was written by a newer rachlab; upgrade to read it")
    return content


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(f"{path} is damaged or is not rachlab's: {cause}") from None
