"""`rachlab run`."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rachlab.cli import options
from rachlab.cli.results import present
from rachlab.cli.terminal import Meter, resumable, say, show

if TYPE_CHECKING:
    from rachlab.runs.plan import Plan

_BASELINES = "Also run the scenario's baselines, on the same evaluation episodes."
_FIGURES = "Draw the figures and write report.html. Default: yes with a learner or --baselines."


def run(
    scenario: options.Scenario = "dense",
    agent: options.Agent = "dqn",
    settings: options.Set = None,
    episodes: options.Episodes = None,
    eval_episodes: options.EvalEpisodes = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    load: options.Load = None,
    baselines: Annotated[bool, Option("--baselines/--no-baselines", help=_BASELINES)] = False,
    figures: Annotated[bool | None, Option("--figures/--no-figures", help=_FIGURES)] = None,
    tensorboard: options.TensorBoard = False,
) -> None:
    """Train one agent, and evaluate it on unseen episodes."""
    from rachlab.runs.plan import make_plan
    from rachlab.validation import parse_assignments
    from rachlab_agents import InputError

    changes = parse_assignments(settings or [])
    plan = make_plan(
        scenario,
        agent,
        changes,
        episodes=episodes,
        eval_episodes=eval_episodes,
        seed=seed,
        load=load,
        tensorboard=tensorboard,
    )
    if episodes and not plan.episodes:
        raise InputError(f"--episodes: '{agent}' does not train; did you mean --eval-episodes?")
    shared = {key: value for key, value in changes.items() if key.split(".")[0] != "agent"}
    others = [
        make_plan(scenario, name, shared, eval_episodes=plan.eval_episodes, seed=seed)
        for name in plan.scenario.baseline_agents
        if baselines and name != agent
    ]

    from rachlab.report.comparison import run_table
    from rachlab.runs.folder import Run
    from rachlab.sweep.study import load_study

    with resumable(out, f"{plan.scenario_name}-{agent.rpartition(':')[2]}") as folder:
        _complete_all(plan, folder, others)
    if figures is None:
        figures = bool(others or plan.episodes or plan.model)
    if figures or others:
        present(load_study(folder), figures)
    else:
        show([run_table(Run(folder))])
        print(f"Results are in {folder}; `rachlab report` on that folder draws its figures.")


def _complete_all(plan: Plan, folder: Path, baselines: Sequence[Plan]) -> None:
    from rachlab.runs.claim import is_done

    if is_done(folder, plan):
        say(f"{folder} already holds this run.")
    if not baselines:
        _complete(plan, folder)
        return

    from rachlab.sweep.spare_core import beside
    from rachlab.sweep.study import BASELINES

    others = {folder / BASELINES / x.agent_name.rpartition(":")[2]: x for x in baselines}
    with beside(plan, others):
        _complete(plan, folder)
    for place, other in others.items():
        _complete(other, place)


def _complete(plan: Plan, folder: Path) -> None:
    from rachlab.runs.claim import is_done
    from rachlab.runs.execute import execute
    from rachlab.runs.progress import Progress

    if is_done(folder, plan):
        return

    def watch(progress: Progress) -> None:
        label = f"{plan.agent_name.rpartition(':')[2]}: {progress.phase}"
        reward = f"reward {progress.metrics['mean_reward']:.4f}"
        meter.update(label, progress.done, progress.total, reward)

    with closing(Meter()) as meter:
        execute(plan, folder, watch)
