"""What the episode loop, run folders and figures need of any model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

from pydantic import Field

from rachlab.validation import Layer, Table, nest, validate
from rachlab_agents.interface import Array, Spec, Step
from rachlab_agents.settings import InputError, Settings, suggest

Records = Mapping[str, Array]
Metrics = dict[str, float]


class Simulation(Protocol):
    """A running model. Arrays that it hands out never change afterwards."""

    spec: Spec

    def reset(self, seed: int) -> Step:
        """Start an episode, at any time. A seed below 2**51 replays exactly."""

    def step(self, actions: Array) -> Step:
        """Apply one allowed action for each row of the last requests, and run on."""

    def records(self) -> Records:
        """The columns of the finished episode's per-request table."""

    def close(self) -> None: ...


@runtime_checkable
class Divisible(Protocol):
    """A simulation that can play an episode as several stretches of time, side by side."""

    def reset_in_stretches(self, seed: int, stretches: int) -> Step:
        """Like `reset`, with at most this many. Decision ids rise with the simulated time."""


class Tally(Protocol):
    """Turns records into metrics, in memory that does not grow with the episodes."""

    def add(self, records: Records) -> Metrics:
        """Count an episode in, and give its own metrics. An undefined one is NaN."""

    def total(self) -> Metrics:
        """The metrics of all the episodes together."""


class Metric(NamedTuple):
    key: str
    label: str
    decimals: int


class Change(Settings):
    """Settings that take effect from a training episode onwards, and in evaluation."""

    episode: Annotated[int, Field(ge=1)]
    set: dict[str, Any]


class Scenario(Settings, ABC):
    """The checked settings of one model."""

    #: The metrics that tables show. Agents are ranked on the first.
    headline: ClassVar[tuple[Metric, ...]]
    higher_is_better: ClassVar[bool]
    #: The agents that a learner is shown beside. Gains are quoted against the first.
    baselines: ClassVar[tuple[str, ...]]
    #: The words that the codes in a column of the records stand for.
    categories: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    #: Names that stand for several features, such as "paper" and "local".
    feature_groups: ClassVar[Mapping[str, tuple[str, ...]]]
    local_features: ClassVar[tuple[str, ...]]
    oracle_features: ClassVar[tuple[str, ...]]

    model: str
    changes: list[Change] = Field(default=[])

    @property
    def larger_action_space(self) -> bool:
        """Whether users have choices that they lack in the paper, which results must then say."""
        return False

    @property
    @abstractmethod
    def requests_per_episode(self) -> int: ...

    @property
    @abstractmethod
    def default_eval_episodes(self) -> int: ...

    @abstractmethod
    def start(self, features: Sequence[str]) -> Simulation:
        """Start a simulation whose observations hold these features or groups, in this order."""

    @abstractmethod
    def tally(self) -> Tally: ...

    @classmethod
    def resolve_files(cls, values: Table, folder: Path, earlier: Table) -> Table:
        """Deal with the paths, relative to its folder, in a layer that lies on `earlier`."""
        return values

    def check_by_running(self) -> None:
        """Raise InputError("key: cause") for a fault that only a quick simulation shows."""

    def check_features(self, features: Sequence[str], agent: str, oracle: bool) -> None:
        known = [*self.feature_groups, *self.local_features, *self.oracle_features]
        for name in features:
            if name not in known:
                raise InputError(
                    f"agent '{agent}' observes '{name}', which the {self.model} model does not "
                    f"have; {suggest(name, known)}"
                )
            if name in self.oracle_features and not oracle:
                raise InputError(
                    f"agent '{agent}' observes '{name}', which no user could know; only a class "
                    "that declares `oracle = True` may"
                )

    def single_features(self, features: Sequence[str]) -> list[str]:
        """These names with each group spelt out, in the order of their columns."""
        return [single for name in features for single in self.feature_groups.get(name, (name,))]

    def columns(self, features: Sequence[str], widths: Mapping[str, int]) -> dict[str, slice]:
        """Where each name, and each member of a group, lies in an observation."""
        columns: dict[str, slice] = {}
        end = 0
        for name in features:
            start = end
            for single in self.single_features([name]):
                columns[single] = slice(end, end + widths[single])
                end += widths[single]
            columns[name] = slice(start, end)
        return columns

    def stages(self) -> dict[int, Self]:
        """The scenario in force from episode 0, and from the episode of each change."""
        stages = {0: self}
        layers = [Layer("scenario", self.model_dump(exclude={"changes"}))]
        for change in sorted(self.changes, key=lambda change: change.episode):
            layers.append(Layer(f"the change at episode {change.episode}", nest(change.set)))
            stages[change.episode] = validate(type(self), layers)
        return stages
