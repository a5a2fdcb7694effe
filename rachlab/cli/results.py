"""`rachlab report`, and how the other commands end."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rachlab.cli.options import split_names
from rachlab.cli.terminal import say, show

if TYPE_CHECKING:
    from rachlab.sweep.presentation import Presentation
    from rachlab.sweep.study import Missing, Study

MAX_LISTED = 10


def report(
    folder: Annotated[Path, Argument(help="The folder of a run, a sweep or a reproduction.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The page. Default: FOLDER/report.html.")
    ] = None,
    metrics: Annotated[list[str] | None, Option(metavar="A,B", help="The metrics to show.")] = None,
    agents: Annotated[
        list[str] | None, Option(metavar="A=NAME,B", help="The agents' order, and new names.")
    ] = None,
    log: Annotated[list[str] | None, Option(metavar="x,y", help="Logarithmic axes.")] = None,
    along: Annotated[str, Option(metavar="KEY", help="The varied key along x.")] = "",
    lines: Annotated[str, Option(metavar="KEY", help="A varied key to show as line styles.")] = "",
) -> None:
    """Make tables, figures and one HTML page from saved results."""
    from rachlab.reproduce.machinery.launch import MANIFEST
    from rachlab.sweep.presentation import Presentation
    from rachlab.sweep.study import load_study
    from rachlab_agents import InputError

    names = {
        agent.strip(): name.strip()
        for agent, _, name in (x.partition("=") for x in split_names(agents))
    }
    chosen = Presentation(split_names(metrics), names, split_names(log), along, lines)
    if out:
        check_new_file(out, ".html")
    if (folder / MANIFEST).exists():
        if metrics or agents or log or along or lines:
            raise InputError("a reproduction's figures are the papers', and take only --out")
        present_reproduction(folder, out)
    else:
        present(load_study(folder), True, out, chosen)


def present_reproduction(folder: Path, page: Path | None = None) -> None:
    from rachlab.reproduce.catalogue import EXHIBITS
    from rachlab.reproduce.machinery.publish import README, publish

    say("Drawing the figures.")
    published = publish(folder, EXHIBITS, page)
    print(*published.summary, sep="\n")
    print(f"Claims, figures and tables: {folder / README}")
    print(f"All on one page:            {published.page}")
    fail_if_missing(published.missing)


def present(
    study: Study, figures: bool, page: Path | None = None, chosen: Presentation | None = None
) -> None:
    from rachlab.report import outputs
    from rachlab.runs.folder import RESULTS
    from rachlab.sweep.presentation import USUAL

    tables = outputs.write_tables(study, chosen or USUAL)
    show(tables)
    if tables:
        print(f"A row for each run: {study.folder / RESULTS}")
        print(f"CSV and LaTeX:      {study.folder / outputs.TABLES}", flush=True)
    if tables and figures:
        page = outputs.write_report(study, tables, page, chosen or USUAL)
        print(f"PDF and PNG:        {study.folder / outputs.FIGURES}")
        print(f"All on one page:    {page}")
    fail_if_missing(study.missing)


def fail_if_missing(missing: Sequence[Missing]) -> None:
    if missing:
        say("rachlab: these runs did not finish; repeat the command with its --out to try again")
        for what, cause in missing[:MAX_LISTED]:
            say(f"  {what}: {cause}")
        if len(missing) > MAX_LISTED:
            say(f"  and {len(missing) - MAX_LISTED} more")
        raise Exit(1)


def check_new_file(path: Path, suffix: str) -> None:
    from rachlab_agents import InputError

    if path.suffix.lower() != suffix:
        raise InputError(f"--out {path}: the name should end in {suffix}")
    if path.exists():
        raise InputError(f"{path} exists; choose another --out")
    path.parent.mkdir(parents=True, exist_ok=True)
