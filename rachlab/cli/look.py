"""Commands that show what there is, before any study."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from rachlab.cli import options
from rachlab.cli.results import check_new_file


def list_names(
    name: Annotated[
        str | None, Argument(help="A scenario or an agent, to print all its settings.")
    ] = None,
) -> None:
    """List the scenarios and agents, or the settings of one."""
    from rachlab.cli import catalogue

    print(catalogue.settings_of(name) if name else catalogue.everything())


def deployment(
    scenario: options.Scenario = "dense", settings: options.Set = None, out: options.Out = None
) -> None:
    """Draw a scenario's sites, users and coverage, or its sky."""
    from rachlab.runs.claim import out_folder
    from rachlab.scenarios.loading import load_scenario, short_name
    from rachlab.validation import parse_assignments

    checked = load_scenario(scenario, parse_assignments(settings or []))
    if out:
        check_new_file(out / "deployment.png", ".png")

    with out_folder(out, f"{short_name(scenario)}-deployment") as folder:
        stem = folder / "deployment"
        if checked.is_drawn:
            print("This is test draw 0; --set test_draw=N shows another.")
        print(checked.drawn(0).draw(stem))
    print(f"The picture is {stem}.png, and {stem}.pdf")


def trace(
    scenario: options.Scenario = "dense",
    agent: options.Agent = "rsrp",
    settings: options.Set = None,
    seed: options.Seed = 0,
    load: options.Load = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV file. Default: new, under runs/.")
    ] = None,
    requests: Annotated[
        bool, Option("--requests", help="A row for each request, which traffic.file can replay.")
    ] = False,
) -> None:
    """Write every event of one episode as CSV."""
    from rachlab.files import atomic
    from rachlab.runs.claim import new_folder
    from rachlab.runs.plan import make_plan
    from rachlab.validation import parse_assignments

    plan = make_plan(scenario, agent, parse_assignments(settings or []), seed=seed, load=load)
    if out:
        check_new_file(out, ".csv")

    from rachlab.runs.trace import trace_episode

    events = trace_episode(plan, requests)
    path = out or new_folder(f"{plan.scenario_name}-trace") / "trace.csv"
    with atomic(path) as draft:
        events.to_csv(draft, index=False)
    print(f"{len(events):,} {'requests' if requests else 'events'} are in {path}")


def check(
    agent: options.Agent,
    scenario: options.Scenario = "dense",
    settings: options.Set = None,
    load: options.Load = None,
) -> None:
    """Check that an agent keeps the rules."""
    from rachlab.api import check_agent
    from rachlab.validation import parse_assignments

    found = check_agent(agent, scenario, parse_assignments(settings or []), load=load)
    answers = {
        "Gives each row an allowed action": True,
        "Lets no user's row decide another's": found.decides_alone,
        "Repeats with a seed": found.repeats,
        "Loads the policy that it saves, if it learns": found.restores,
    }
    for question, holds in answers.items():
        print(f"{'yes' if holds else 'NO ':<4} {question}")
    raise Exit(0 if all(found) else 1)


def flags() -> None:
    """Print the compiler flags for a C++ program that uses the access model."""
    from rachlab.bindings import module_flags

    print(shlex.join(module_flags()))
