"""Everything that decides a run's numbers, checked before anything heavy loads."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from rachlab.idle import idle_keys, refuse_idle
from rachlab.runs.cast import AgentSource, Player, find_player
from rachlab.runs.saved import Saved, check_fit, describe_policy, find_saved, models_digest
from rachlab.runs.trial import try_episode
from rachlab.scenarios.base import Scenario
from rachlab.scenarios.loading import Source, idle_in_stages, load_scenario, short_name
from rachlab.scenarios.registry import code_of
from rachlab.scenarios.view import View
from rachlab.user import inputs
from rachlab.user.code import Code
from rachlab.validation import Layer, Table, nest, plain, validate
from rachlab_agents.interface import LEAD, Agent, Spec
from rachlab_agents.settings import InputError, Settings

MAX_EPISODES = 10_000_000
#: Draws differ far more than the episodes of one scenario do.
MIN_TEST_DRAWS = 20


class Schedule(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    episodes: Annotated[int, Field(ge=0, le=MAX_EPISODES)]
    eval_episodes: Annotated[int, Field(ge=1, le=MAX_EPISODES)]


@dataclass(frozen=True)
class Plan:
    scenario_name: str
    #: The scenario in force from each episode on. The user's code in them is loaded already.
    stages: Mapping[int, Scenario]
    cast: Mapping[str, Player]  # by role, the users first
    seed: int
    episodes: int
    eval_episodes: int
    first_episode: int = 0  # how many episodes a loaded model has trained for
    loaded_model: str | None = None  # its digest
    #: Digests of the user's code, and of the files known so far to lie behind it and the scenario.
    code: tuple[str, ...] = ()
    files: inputs.Digests = field(default_factory=dict)
    policies: Mapping[str, Table] = field(default_factory=dict)
    #: On a cluster's worker, where its copy of each of the scenario's data files is.
    copies: Mapping[Path, Path] = field(default_factory=dict)
    memory_bytes: int = 0
    tensorboard: bool = False

    @property
    def scenario(self) -> Scenario:
        return self.stages[0]

    @property
    def agent_name(self) -> str:
        return self.cast[LEAD].name

    @property
    def agent(self) -> type[Agent]:
        return self.cast[LEAD].kind

    @property
    def settings(self) -> Settings:
        return self.cast[LEAD].settings

    @property
    def model(self) -> Path | None:
        return self.cast[LEAD].model

    @property
    def features(self) -> tuple[str, ...]:
        return self.cast[LEAD].features

    def start(self, stage: Scenario) -> View:
        features = {role: player.features for role, player in self.cast.items()}
        return stage.start(features.pop(LEAD), **features)

    def agents(self, specs: Mapping[str, Spec]) -> dict[str, Agent]:
        return {
            role: player.make(specs[role], [self.seed, rank] if rank else self.seed)
            for rank, (role, player) in enumerate(self.cast.items())
        }

    def identity(self) -> Table:
        """Plans with one identity give the same numbers, for one version of the code and files."""
        identity = {
            "scenario": self.scenario.as_table(),
            "agent": self.agent_name,
            "agent_settings": self.settings.model_dump(mode="json"),
            "seed": self.seed,
            "episodes": self.episodes,
            "eval_episodes": self.eval_episodes,
            "first_episode": self.first_episode,
            "loaded_model": self.loaded_model,
        }
        return json.loads(json.dumps(identity))


def make_plan(
    scenario: Source = "dense",
    agent: AgentSource = "dqn",
    settings: Mapping[str, Any] | None = None,
    *,
    episodes: int | None = None,
    eval_episodes: int | None = None,
    seed: int = 0,
    load: str | Path | None = None,
    tensorboard: bool = False,
    tolerated: Collection[str] = (),
) -> Plan:
    """Check a run's inputs. `settings` has dotted keys; those under `agent.` are the agent's."""
    changes = nest(settings or {})
    player = find_player(agent)
    own = {LEAD: (player, Layer(f"--set for {player.name}", {"agent": changes.pop("agent", {})}))}
    stages = load_scenario(scenario, changes, tolerated=tolerated).stages()
    own |= _other_roles(stages[0], str(scenario))

    learners = {role: player for role, (player, _) in own.items() if player.learns}
    if load is not None and not learners:
        raise InputError(f"agent '{player.name}' does not learn, so it has no model to load")
    saved = {} if load is None else {x: find_saved(Path(load), x, y) for x, y in learners.items()}
    cast = {
        role: _configure(stages[0], role, *own[role], saved.get(role), tolerated) for role in own
    }

    if episodes is None:
        usual = (getattr(learner.kind, "default_episodes", 0) for learner in learners.values())
        episodes = 0 if saved else round(max(usual, default=0) * stages[0].training_length)
    last = stages[max(stages)]
    counts = {"seed": seed, "episodes": episodes, "eval_episodes": eval_episodes}
    if eval_episodes is None:
        counts["eval_episodes"] = max(last.default_eval_episodes, MIN_TEST_DRAWS * last.is_drawn)
    schedule = validate(Schedule, [Layer("option", plain(counts))])
    plan = Plan(
        scenario_name=short_name(scenario),
        stages=stages,
        cast=cast,
        seed=schedule.seed,
        episodes=schedule.episodes if learners else 0,
        eval_episodes=schedule.eval_episodes,
        first_episode=max((one.episodes for one in saved.values()), default=0),
        loaded_model=models_digest(one.model for one in saved.values()),
        tensorboard=tensorboard,
    )
    plan = _tried(plan, str(scenario) if isinstance(scenario, str | Path) else plan.scenario_name)
    for role, one in saved.items():
        check_fit(one, cast[role], plan.policies[role])
    return _with_code(plan)


def supporting_cast(scenario: Scenario) -> dict[str, Player]:
    """The players of the further roles, where nothing is trained."""
    cast = {}
    for role, (player, own) in _other_roles(scenario, "scenario").items():
        cast[role] = player = _configure(scenario, role, player, own, None, ())
        player.require_trained(f"here, roles.{role}.agent should name a rule")
        _check_features(scenario, role, player)
    return cast


def idle_in_plan(plan: Plan) -> dict[str, str]:
    return idle_in_stages(plan.stages.values()) | _idle_for_agent(plan.settings)


def _idle_for_agent(settings: Settings) -> dict[str, str]:
    return {f"agent.{key}": switch for key, switch in idle_keys(settings).items()}


def _other_roles(scenario: Scenario, source: str) -> dict[str, tuple[Player, Layer]]:
    others = {}
    for role, table in scenario.roles.items():
        if role == LEAD or not role.isidentifier():
            raise InputError(f"{source}: roles.{role}: not a further role; --agent plays it")
        if not isinstance(table.get("agent"), str):
            raise InputError(f"{source}: roles.{role}.agent: name an agent")
        settings = {key: value for key, value in table.items() if key != "agent"}
        layer = Layer(f"{source}: roles.{role}", {"agent": settings})
        others[role] = find_player(table["agent"]), layer
    return others


def _configure(
    scenario: Scenario,
    role: str,
    player: Player,
    own: Layer,
    saved: Saved | None,
    tolerated: Collection[str],
) -> Player:
    """The user's settings lie on those that its model was trained with, and on its defaults."""
    defaults = player.settings.model_dump() | scenario.agent_defaults(player.name, role)
    layers = [
        Layer(player.name, {"agent": defaults}),
        Layer(str(saved and saved.model), {"agent": saved.settings if saved else {}}),
        own,
    ]
    if not isinstance(own.values["agent"], dict):
        raise InputError(f"{own.source}: agent: is a table of settings; --agent names the agent")
    inner = [layer._replace(values=layer.values["agent"]) for layer in layers]
    settings = validate(type(player.settings), inner, prefix="agent.")
    refuse_idle(layers, 2, _idle_for_agent(settings), tolerated)
    return replace(player, settings=settings, model=saved.model if saved else None)


def _tried(plan: Plan, source: str) -> Plan:
    """Start every stage now, so that none is refused when training reaches it."""
    policies: dict[str, Table] = {}
    first: Mapping[str, Spec] = {}
    memory_bytes = 0
    for episode, stage in plan.stages.items():
        with _blamed_on(f"{source}: the change at episode {episode}" if episode else source):
            extremes = stage.extremes()
            for extreme in extremes:
                extreme.check_by_running()
            for role, player in plan.cast.items():
                _check_features(stage, role, player)
            with closing(plan.start(stage)) as view:
                specs = view.specs
                _check_derived(view, plan.cast[LEAD])
                if procedure := plan.agent.procedure:
                    view.reset_following(procedure, 1)
                try_episode(stage, view)
            first = first or specs
            needed = max(x.memory_bytes(x.needed_for(plan.features)) for x in extremes)
            requests = max(x.requests_per_episode for x in extremes)
            for role, player in plan.cast.items():
                policy = describe_policy(stage, role, player, specs[role])
                _check_alike(policies.setdefault(role, policy), policy)
                decisions = requests if plan.episodes else 0
                needed += player.kind.memory_bytes(first[role], player.settings, decisions)
            memory_bytes = max(memory_bytes, needed)
    return replace(plan, policies=policies, memory_bytes=memory_bytes)


@contextmanager
def _blamed_on(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__


def _check_features(scenario: Scenario, role: str, player: Player) -> None:
    scenario.offered(role).check(player.features, f"agent '{player.name}'", player.kind.oracle)


def _check_derived(view: View, player: Player) -> None:
    for name, feature in view.layouts[LEAD].derived.items():
        if feature.mixes_rows and not player.kind.oracle:
            raise InputError(
                f"hooks.features.{name}: a row's value depends on other users' rows, which no user "
                f"could know; agent '{player.name}' may observe it only as an oracle"
            )


def _check_alike(first: Table, later: Table) -> None:
    for key in ("actions", "features"):
        if first[key] != later[key]:
            raise InputError(f"alters the {key}, from {first[key]} to {later[key]}")
    if later["users"] > first["users"]:
        raise InputError("adds users; start with the most")


def _with_code(plan: Plan) -> Plan:
    code: list[Code] = [player.code for player in plan.cast.values() if player.code]
    code += code_of(plan.scenario)
    code += [hook for stage in plan.stages.values() for hook in stage.hooks.code()]
    versions = [version for one in code for version in one.loaded.version]
    files = inputs.digests(file for stage in plan.stages.values() for file in stage.files())
    files |= inputs.digests(file for player in plan.cast.values() for file in player.policy_files)
    versions += map(str, files.values())
    if code:
        settings = [player.settings.model_dump(mode="json") for player in plan.cast.values()]
        text = json.dumps([settings, plan.scenario.as_table()], ensure_ascii=False)
        named = (file for file in inputs.named_files(text, Path()) if file.is_file())
        files |= inputs.digests(named) | inputs.imported_modules()
    for one in code:
        files |= one.loaded.files
    return replace(plan, code=tuple(versions), files=files)
