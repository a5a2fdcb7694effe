"""Finished runs, read back and grouped: one agent at one point of a grid, over its seeds."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rachlab.runs.folder import DESCRIPTION, Run, is_finished, load_run, read_versioned
from rachlab.scenarios.base import Metric, Scenario
from rachlab.sweep import statistics
from rachlab.sweep.statistics import Estimate, Sample
from rachlab.sweep.store import RUNS, failure_file
from rachlab.validation import Table
from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError

MANIFEST = "sweep.json"
BASELINES = "baselines"
#: Agents whose shares of requests served differ by more than this have no gain over each other.
ALIKE = 0.001
MAX_SHOWN = 4
_UNDEFINED = Estimate(np.nan, np.nan)
_UNITS = {unit.lower(): unit for unit in ("ms", "m", "km", "dB", "dBm", "GHz", "MHz", "deg", "mJ")}


@dataclass(frozen=True)
class Group:
    agent: str
    runs: Sequence[Run]  # one for each seed
    point: Table = field(default_factory=dict)
    name: str = ""  # what to call it, where the agent's name would not tell it from another
    shown: Sequence[str] = ()  # the metrics that were asked for, in place of the usual ones

    @property
    def scenario(self) -> Scenario:
        return self.runs[0].scenario

    @property
    def oracle(self) -> bool:
        return self.runs[0].description["oracle"]

    @property
    def coordinated(self) -> bool:
        """Whether the conformance check found that one user's row decides another's."""
        return not self.oracle and any(run.summary.get("coordinated") for run in self.runs)

    @property
    def loaded(self) -> bool:
        description = self.runs[0].description
        return bool(description["loaded_model"] or description.get("given_policy"))

    @property
    def trained_centrally(self) -> bool:
        """Whether one learner was given the rewards of many users."""
        description = self.runs[0].description
        is_many = description.get("policy", {}).get("users") != 1
        is_shared = description["agent_settings"].get("weights") != "per-user"
        learns = description.get("learns", True)  # with several roles, another may be the learner
        return (self.trained or self.loaded) and learns and is_many and is_shared

    @property
    def headline(self) -> list[Metric]:
        """The model's metrics and the user's own. A model that names one gets its first few."""
        named, own = list(self.scenario.ranking[0]), list(self.scenario.hooks.metrics)
        if self.shown:
            known = {metric.key: metric for metric in (*self.scenario.headline, *named)}
            return [known.get(key) or Metric(key, in_words(key), 4) for key in self.shown]
        rest = [key for key in self.runs[0].metrics if key not in (named[0].key, *own)]
        more = [*rest[: MAX_SHOWN - 1], *own] if len(named) == 1 else own
        return named + [Metric(key, in_words(key), 4) for key in more]

    @property
    def ranked_on(self) -> Metric:
        return self.scenario.ranking[0][0]

    def bounds(self, metric: str) -> tuple[float, float]:
        known = next((x for x in self.headline if x.key == metric), Metric(metric, metric))
        return known.least, known.most

    @property
    def larger_action_space(self) -> bool:
        return self.scenario.larger_action_space

    @property
    def trained(self) -> bool:
        return self.runs[0].summary["episodes"] > 0

    @property
    def label(self) -> str:
        kind = " (oracle)" if self.oracle else " (coordinated)" if self.coordinated else ""
        return (self.name or self.agent) + kind

    def estimate(self, metric: str) -> Estimate:
        return statistics.mean(*paired(metric, self))

    def serves_more_than(self, other: Group) -> float:
        """The difference in the share of requests served, or 0 if it is too small to matter."""
        if not self.scenario.served:
            return 0.0
        ours, theirs = paired(self.scenario.served, self, other)
        lead = ours.value - theirs.value
        return lead if abs(lead) > ALIKE else 0.0

    def drops_among(self, groups: Iterable[Group]) -> bool:
        """Whether it serves fewer requests than one of these, and so has no rank over it."""
        return any(self.serves_more_than(other) < 0 for other in groups)

    def gain_over(self, reference: Group) -> Estimate:
        """The share by which the metric that agents are ranked on beats the reference's.

        It is undefined unless both serve as many, since dropping slow requests would pass for it.
        """
        if self.serves_more_than(reference):
            return _UNDEFINED
        ours, theirs = paired(self.ranked_on.key, self, reference)
        lead = ours - theirs if self.scenario.ranking[1] else theirs - ours
        return statistics.ratio(lead, theirs).scaled(np.sign(theirs.value))

    def gap_closed(self, start: Group, goal: Group) -> Estimate:
        """The share of the way from one agent's result to another's that this one covers."""
        if self.serves_more_than(start) or self.serves_more_than(goal):
            return _UNDEFINED
        ours, first, last = paired(self.ranked_on.key, self, start, goal)
        return statistics.ratio(ours - first, last - first)

    def curves(self, metric: str) -> Array:
        """The metric in each training episode, as (seeds, episodes)."""
        return np.array([_by_episode(run, "train", metric) for run in self.runs])


def best_of(groups: Sequence[Group]) -> Group | None:
    """By its mean, of two or more. No oracle counts, nor one that coordinates or serves fewer."""
    fair = [group for group in groups if not (group.oracle or group.coordinated)]
    sign = 1 if groups[0].scenario.ranking[1] else -1
    scores = [
        np.nan if group.drops_among(fair) else sign * group.estimate(group.ranked_on.key).value
        for group in fair
    ]
    return fair[int(np.nanargmax(scores))] if len(fair) > 1 and np.isfinite(scores).any() else None


def paired(metric: str, *groups: Group) -> list[Sample]:
    """Each group's results on the seeds that all share; a seed fixes the evaluation episodes.

    The replicates are those seeds or, if there is only one, its evaluation episodes.
    """
    by_seed = [{run.summary["seed"]: run for run in group.runs} for group in groups]
    seeds = [seed for seed in by_seed[0] if all(seed in runs for runs in by_seed)]
    if len(seeds) == 1:
        only = [runs[seeds[0]] for runs in by_seed]
        return [Sample(run.metrics[metric], _by_episode(run, "eval", metric)) for run in only]
    return [Sample.of([runs[seed].metrics[metric] for seed in seeds]) for runs in by_seed]


def _by_episode(run: Run, phase: str, metric: str) -> Array:
    return run.episodes[metric].to_numpy(float)[run.episodes["phase"] == phase]


class Missing(NamedTuple):
    what: str
    cause: str


@dataclass(frozen=True)
class Study:
    """A run with its baselines, or a sweep."""

    folder: Path
    groups: list[Group]
    missing: list[Missing]

    @property
    def axes(self) -> list[str]:
        """The keys whose values differ between points."""
        points = [group.point for group in self.groups]
        keys = points[0] if points else {}
        return [key for key in keys if any(point[key] != points[0][key] for point in points)]

    def by_point(self) -> list[list[Group]]:
        points: dict[str, list[Group]] = {}
        for group in self.groups:
            points.setdefault(json.dumps(group.point), []).append(group)
        return list(points.values())

    def rows(self) -> list[Table]:
        """The tidy table: a row for each run."""
        return [
            {
                **group.point,
                "agent": group.agent,
                "seed": run.summary["seed"],
                "oracle": group.oracle,
                "coordinated": group.coordinated,
                "larger_action_space": group.larger_action_space,
                **run.metrics,
                "run": str(run.folder.relative_to(self.folder)),
            }
            for group in self.groups
            for run in group.runs
        ]


def load_study(folder: str | Path) -> Study:
    path = Path(folder)
    if (path / MANIFEST).exists():
        return _load_sweep(path)
    if not (path / DESCRIPTION).exists():
        raise InputError(f"{path} holds no run, sweep or reproduction")
    main = load_run(path)
    others = [Run(other) for other in path.glob(f"{BASELINES}/*") if is_finished(other)]
    order = {name: rank for rank, name in enumerate(main.scenario.baseline_agents)}
    others.sort(key=lambda run: (order.get(run.summary["agent"], len(order)), run.folder))
    point = {"scenario": main.summary["scenario"]}
    return Study(path, _grouped((point, run.summary["agent"], run) for run in [main, *others]), [])


def read_manifest(folder: Path) -> list[Table]:
    return read_versioned(folder / MANIFEST, ["runs"])["runs"]


def describe(point: Table) -> str:
    return ", ".join(f"{key}={shown(value)}" for key, value in point.items())


def in_words(key: str) -> str:
    """A setting as an axis or a column is headed: `traffic.burst_ms` is "Traffic burst, ms"."""
    *words, last = re.split(r"[._]", key.removesuffix(".count"))
    text = f"{' '.join(words)}, {_UNITS[last]}" if last in _UNITS else " ".join([*words, last])
    return text[:1].upper() + text[1:].replace("rxps", "RxP")


def shown(value: Any) -> str:
    """A setting's value as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def why_missing(folder: Path) -> str:
    """Empty for a run that is finished and whole."""
    if is_finished(folder):
        try:
            Run(folder).check_whole()
        except InputError as error:
            return str(error)
        return ""
    if not failure_file(folder).exists():
        return "not run yet"
    gist = failure_file(folder).read_text(encoding="utf-8").partition("\n")[0]
    return f"{gist} (see {failure_file(folder)})"


def _load_sweep(folder: Path) -> Study:
    found, missing = [], []
    for entry in read_manifest(folder):
        run = folder / RUNS / entry["run"]
        if cause := why_missing(run):
            what = f"{entry['agent']}, {describe(entry['point'])}, seed {entry['seed']}"
            missing.append(Missing(what, cause))
        else:
            found.append((entry["point"], entry["agent"], Run(run)))
    return Study(folder, _grouped(found), missing)


def _grouped(runs: Iterable[tuple[Table, str, Run]]) -> list[Group]:
    members: dict[tuple[str, str], list[Run]] = {}
    for point, agent, run in runs:
        members.setdefault((json.dumps(point), agent), []).append(run)
    # A user's FILE.py:Class goes by its class, unless two would then look alike.
    short = {agent: agent.rpartition(":")[2] for _, agent in members}
    names = short if len(set(short.values())) == len(short) else {}
    return [
        Group(agent, seeds, json.loads(point), names.get(agent, ""))
        for (point, agent), seeds in members.items()
    ]
