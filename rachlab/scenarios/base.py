"""What a model is: everything that the rest of rachlab asks of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import Field

from rachlab.scenarios.drawable import Drawable
from rachlab.scenarios.drawn import Draw, DrawnSimulation, DrawnTally
from rachlab.scenarios.features import Features
from rachlab.scenarios.hooks import Hook, HookedReward, HookedTally, Hooks
from rachlab.scenarios.simulation import ColumnMeans, Records, Simulation, Tally
from rachlab.scenarios.view import REQUEST_COLUMNS, Layout, View
from rachlab.user.code import Code
from rachlab.validation import Layer, Table, nest, validate
from rachlab_agents.interface import LEAD
from rachlab_agents.joiner import Reward, own_reward
from rachlab_agents.settings import InputError, Settings, suggest


class Metric(NamedTuple):
    key: str
    label: str
    decimals: int = 2
    #: What it cannot pass, and no interval is drawn past.
    least: float = -inf
    most: float = inf


class Change(Settings):
    """Settings that take effect from a training episode onwards, and in evaluation."""

    episode: Annotated[int, Field(ge=1)]
    set: dict[str, Any]


class Scenario(Drawable, ABC):
    """A subclass is a model, its fields are the model's keys, and an instance is a scenario."""

    #: The preset that holds the defaults, if the fields have none.
    defaults: ClassVar[str] = ""
    features: ClassVar[Features] = Features()
    #: The metrics that tables show. Agents are ranked on the first.
    headline: ClassVar[tuple[Metric, ...]] = (Metric("mean_reward", "Mean reward", 4),)
    higher_is_better: ClassVar[bool] = True
    #: The metric that is the share of requests served, if the first leaves out all the others.
    served: ClassVar[str] = ""
    #: The agents that a learner is shown beside. Gains are quoted against the first two.
    baselines: ClassVar[tuple[str, ...]] = ("random",)
    #: The learner that `compare` adds to them.
    learner: ClassVar[str] = "dqn"

    model: str = ""
    changes: list[Change] = Field(default=[])
    hooks: Hooks = Hooks()
    #: For each role but the one that `--agent` plays, its `agent` and that agent's settings.
    roles: dict[str, Table] = Field(default={})

    @abstractmethod
    def simulate(self, features: Sequence[str]) -> Simulation:
        """A simulation whose observations hold at least these features; in this order is quickest.

        The features of each further role come as a keyword argument.
        """

    def tally(self) -> Tally:
        return ColumnMeans()

    def features_of(self, role: str) -> Features:
        """`features`, unless the settings or the role decide them."""
        return self.features

    @property
    def ranking(self) -> tuple[Sequence[Metric], bool]:
        """`headline` and `higher_is_better`, unless the settings decide them."""
        return self.headline, self.higher_is_better

    @property
    def baseline_agents(self) -> Sequence[str]:
        """`baselines`, unless the settings decide them."""
        return self.baselines

    def agent_defaults(self, agent: str, role: str) -> Table:
        """Settings that suit an agent of this name here. The user's own lie on them."""
        return {}

    @property
    def categories(self) -> Mapping[str, Sequence[str]]:
        """The words that the codes in a column of the records or the facts stand for."""
        return {}

    def action_meaning(self, role: str) -> str:
        """A trained policy is loaded only where this reads the same."""
        return "the model's own actions"

    def option_meaning(self, role: str) -> str:
        """The same for a policy that fits any number of options: what each of them stands for."""
        return self.action_meaning(role)

    @property
    def larger_action_space(self) -> bool:
        """Whether users have choices that they lack in the paper, which results must then say."""
        return False

    @property
    def requests_per_episode(self) -> int:
        """Roughly. Sweeps start long runs first, and learners judge their memory by it."""
        return 1_000

    @property
    def training_length(self) -> float:
        """How many times its `default_episodes` a learner trains here."""
        return 1

    @property
    def default_eval_episodes(self) -> int:
        return 20

    def memory_bytes(self, features: Sequence[str]) -> int:
        """About what a simulation with these features holds, if that can be much."""
        return 0

    @classmethod
    def resolve_files(cls, layers: Sequence[Layer]) -> list[Layer]:
        """Deal with the paths in each layer, which are relative to its folder."""
        return list(layers)

    def files(self) -> Sequence[Path]:
        """The files that a simulation reads. A run is not reused once one of them has changed."""
        return self.data_files()

    def data_files(self) -> Sequence[Path]:
        """Those of them that travel to a cluster's workers. Open each at `located(path)`."""
        return []

    def check_by_running(self) -> None:
        """Raise InputError("key: cause") for what can be stored but not run, or takes a trial."""

    def caveats(self, references: Sequence[str], is_preset: bool) -> list[str]:
        """Notes for a table of gains over these agents."""
        return []

    def figures(self, groups: Sequence[Any], folder: Path) -> Sequence[Any]:
        """Draw its own figures of a comparison's `Group`s, and give their `Picture`s."""
        return []

    def draw(self, stem: Path) -> str:
        """Draw the scenario itself for `rachlab deployment`, and say what the picture shows."""
        raise InputError(f"the {self.model} model has no picture of its deployment")

    def raytrace(self, options: Table, path: Path, report: Callable[[int, int], None]) -> Table:
        """Write a radio map for `rachlab raytrace`, and give the keys that put it to use."""
        raise InputError(f"the {self.model} model has no radio maps")

    def trace(
        self, features: Sequence[str], play: Callable[[Simulation], object], **roles: Sequence[str]
    ) -> Records:
        """Every event of the episode that `play` plays on a simulation with these features."""
        raise InputError(f"the {self.model} model has no event trace")

    # What follows is rachlab's use of the above. A model overrides none of it.

    def offered(self, role: str = LEAD) -> Features:
        """The model's features and the user's own, which join "local" unless they are oracles'."""
        features = self.features_of(role)
        if role != LEAD or not self.hooks.features:
            return features
        known = [*features.local, *features.oracle, *REQUEST_COLUMNS]
        local: list[str] = []
        oracle: list[str] = []
        for name, hook in self._feature_hooks(self.hooks.features).items():
            if name in (*known, *features.groups, "local", "paper"):
                raise InputError(f"{hook.key}: the model has a feature of this name already")
            for need in features.idle.keys() & hook.needs:
                raise hook.fault(f"takes '{need}', which needs {features.idle[need]}")
            hook.require(known)
            (oracle if set(hook.needs) & set(features.oracle) else local).append(name)
        return replace(
            features,
            local=(*features.local, *local),
            oracle=(*features.oracle, *oracle),
            groups={**features.groups, "local": (*features.members("local"), *local)},
        )

    def start(self, features: Sequence[str], **roles: Sequence[str]) -> View:
        """A simulation whose observations hold just these features or groups, in this order."""
        simulation = self._simulate_for(features, roles)
        try:
            return self.view(simulation, features, **roles)
        except BaseException:
            simulation.close()
            raise

    def _simulate_for(
        self, features: Sequence[str], roles: Mapping[str, Sequence[str]]
    ) -> Simulation:
        if not self.is_drawn:
            others = {role: self.needed_for(names, role) for role, names in roles.items()}
            return self.simulate(self.needed_for(features), **others)

        def start(seed: int) -> Draw:
            values = self._draw_ranges(seed)
            drawn = self._settled(values, seed)
            numbers = {
                f"drawn_{k}": float(x) for k, x in values.items() if isinstance(x, int | float)
            }
            return Draw(drawn._simulate_for(features, roles), drawn.whole_tally, numbers)

        specs = []
        for extreme in self.extremes():
            with closing(extreme._simulate_for(features, roles)) as simulation:
                specs.append(simulation.specs)
        return DrawnSimulation(start, specs)

    def needed_for(self, features: Sequence[str], role: str = LEAD) -> list[str]:
        """The model's own features behind these, each once."""
        offered = self.offered(role)
        singles = [single for name in features for single in offered.members(name)]
        hooks = self._feature_hooks(singles if role == LEAD else ())
        own = self.features_of(role)
        needs = [x for hook in hooks.values() for x in hook.needs if x in (*own.local, *own.oracle)]
        return [name for name in dict.fromkeys([*singles, *needs]) if name not in hooks]

    def view(self, simulation: Simulation, features: Sequence[str], **roles: Sequence[str]) -> View:
        for role in simulation.roles.keys() - roles.keys():
            raise InputError(f"roles.{role}.agent: '{role}' decide too; name their agent here")
        for role in roles.keys() - simulation.roles.keys():
            raise InputError(f"roles.{role}: no such role; {suggest(role, simulation.roles)}")
        layouts = {}
        for role, names in {LEAD: features, **roles}.items():
            offered = self.offered(role)
            asked = [(name, offered.members(name)) for name in names]
            singles = [x for _, members in asked for x in members] if role == LEAD else []
            layouts[role] = Layout(simulation.specs[role], asked, self._feature_hooks(singles))
        return View(simulation, layouts)

    def reward_in_force(self) -> Reward:
        return HookedReward(self.hooks.reward, self.categories) if self.hooks.reward else own_reward

    def whole_tally(self) -> Tally:
        """The model's metrics and the user's own."""
        if self.is_drawn:
            return DrawnTally()
        own = self.hooks.metrics
        return HookedTally(self.tally(), own, self.categories) if own else self.tally()

    def as_table(self) -> Table:
        """Every key, as TOML and JSON can hold it."""
        unset = {"hooks": self.hooks == Hooks(), "roles": not self.roles}
        unused = {key for key in unset if unset[key]}
        return self.written(mode="json", exclude_none=True, exclude=unused, fallback=_in_words)

    def stages(self) -> dict[int, Self]:
        """The scenario in force from episode 0, and from the episode of each change."""
        stages = {0: self}
        layers = [Layer("scenario", self.written(exclude={"changes"}))] if self.changes else []
        for change in sorted(self.changes, key=lambda change: change.episode):
            layers.append(Layer(f"the change at episode {change.episode}", nest(change.set)))
            for key in layers[-1].values.keys() & {"model", "changes", "roles"}:
                raise InputError(f"{layers[-1].source}: {key}: cannot change in mid-run")
            stages[change.episode] = validate(type(self), layers).as_tested()
        return stages

    def _feature_hooks(self, names: Iterable[str]) -> dict[str, Hook]:
        own = self.hooks.features
        return {name: Hook(f"features.{name}", own[name]) for name in names if name in own}


def _in_words(function: Any) -> str:
    """A change may hold a function."""
    return str(Code(function))
