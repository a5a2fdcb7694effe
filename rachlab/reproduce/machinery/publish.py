"""Turns a reproduction's finished runs into its figures, tables, README and page."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rachlab.figures.style import watermark
from rachlab.files import write_text
from rachlab.report.outputs import FIGURES, TABLES
from rachlab.report.page import Section, write_page
from rachlab.report.table import Table, write_csv
from rachlab.reproduce.machinery.exhibit import HEADLINE, Case, Exhibit
from rachlab.reproduce.machinery.findings import Findings, Groups
from rachlab.reproduce.machinery.launch import MANIFEST
from rachlab.reproduce.machinery.summary import marked, opening, verdict_sections
from rachlab.runs.folder import PAGE, RESULTS, Run, is_finished, read_versioned
from rachlab.sweep.store import RUNS
from rachlab.sweep.study import Group, Missing, why_missing

README = "README.md"
QUICK_WARNING = (
    "Quick run: the learners trained for a few episodes only, on one or two seeds. It shows that "
    "every figure can be made. Do not quote its numbers."
)


class Published(NamedTuple):
    summary: list[str]  # a line for the claims, and one for the targets
    missing: list[Missing]
    page: Path


def publish(folder: Path, exhibits: Mapping[str, Exhibit], page: Path | None = None) -> Published:
    manifest = read_versioned(folder / MANIFEST)
    quick = manifest["quick"]
    found, missing = _load(folder, exhibits, manifest["exhibits"])
    marking = watermark.set("QUICK RUN" if quick else "")
    try:
        shown = {name: _present(exhibits[name], groups, folder) for name, groups in found.items()}
    finally:
        watermark.reset(marking)

    verdicts = verdict_sections(shown, quick)
    sections = [opening(exhibits, shown, quick), *verdicts]
    sections += [_section(exhibits[x], one, quick) for x, one in shown.items() if x != HEADLINE]
    if missing:
        lost = Table("missing", "Runs that did not finish", ["Run", "Cause"], missing)
        sections.insert(0, Section("Left out for want of runs", tables=[lost]))
    chosen = [] if manifest["exhibits"].keys() >= exhibits.keys() else list(manifest["exhibits"])
    sections.append(_provenance(found, chosen, quick))
    for section in sections:
        for table in section.tables:
            table.save(folder / TABLES)
    _write_runs(folder / RESULTS, found)

    title = "Quick reproduction" if quick else "Reproduction"
    warning = QUICK_WARNING if quick else ""
    write_text(folder / README, _markdown(title, warning, sections, folder))
    write_page(page or folder / PAGE, title, sections, warning)
    summary = [warning] if quick else [line for section in verdicts for line in section.text]
    return Published(summary, missing, page or folder / PAGE)


def _load(
    folder: Path, exhibits: Mapping[str, Exhibit], listed: dict[str, dict[str, list[str]]]
) -> tuple[dict[str, Groups], list[Missing]]:
    """The groups of each exhibit whose runs are all finished."""
    found: dict[str, Groups] = {}
    runs: dict[str, Run] = {}  # shared, so that each is read once
    missing: dict[str, Missing] = {}
    for exhibit in (exhibit for name, exhibit in exhibits.items() if name in listed):
        members = listed[exhibit.name]
        names = [name for seeds in members.values() for name in seeds]
        absent = [name for name in names if not is_finished(folder / RUNS / name)]
        for name in absent:
            missing[name] = Missing(f"{exhibit.name}, {name}", why_missing(folder / RUNS / name))
        if not all(_are_of(case, members.get(key, ())) for key, case in exhibit.cases.items()):
            missing[exhibit.name] = Missing(exhibit.name, "it now needs other runs")
        elif not absent:
            runs |= {name: Run(folder / RUNS / name) for name in names if name not in runs}
            found[exhibit.name] = {
                key: Group(case.agent, [runs[name] for name in members[key]], name=case.name)
                for key, case in exhibit.cases.items()
            }
    return found, list(missing.values())


def _are_of(case: Case, runs: Sequence[str]) -> bool:
    """An earlier release may have run another agent under the same key."""
    return bool(runs) and runs[0].startswith(f"{case.agent}-seed")


def _present(exhibit: Exhibit, groups: Groups, folder: Path) -> Findings:
    present: Callable[[Groups, Path], Findings]
    present = pkgutil.resolve_name(f"rachlab.reproduce.{exhibit.presenter}")
    return present(
        groups, (folder if exhibit.name == HEADLINE else folder / FIGURES) / exhibit.name
    )


def _section(exhibit: Exhibit, findings: Findings, quick: bool) -> Section:
    tables = [marked(table, quick) for table in findings.tables]
    return Section(exhibit.title, [exhibit.reading], tables, findings.pictures)


def _provenance(found: dict[str, Groups], chosen: Sequence[str], quick: bool) -> Section:
    runs = {run.folder: run for groups in found.values() for g in groups.values() for run in g.runs}
    versions: dict[str, dict[str, None]] = {}
    for run in runs.values():
        for library, version in run.description["versions"].items():
            versions.setdefault(library, {})[version] = None
    versions.pop("code", None)
    # The digest of a run that reads a file, such as a shipped policy, covers that file too.
    plain = (run.description for run in runs.values() if not run.description.get("inputs"))
    digests = sorted({description["versions"]["code"] for description in plain})
    only = f" --only {','.join(chosen)}" if chosen else ""
    libraries = ", ".join(f"{name} {' and '.join(seen)}" for name, seen in versions.items())
    text = [
        f"{len(runs):,} runs, with {libraries}. {RESULTS} has a row for each, {FIGURES}/ has each "
        f"figure as PDF and PNG, and {TABLES}/ has each table as CSV and LaTeX."
    ]
    if digests:
        many = "More than one version of the code made them, with the digests"
        one = "One version of the code made them all, with the digest"
        text.append(f"{many if digests[1:] else one} {' and '.join(digests)}.")
    command = f"rachlab reproduce{' --quick' if quick else ''}{only}"
    return Section("How this was made", text, listings={"The command": command})


def _write_runs(path: Path, found: dict[str, Groups]) -> None:
    """A row for each run, under the first case that uses it."""
    rows: dict[Path, dict[str, object]] = {}
    for exhibit, groups in found.items():
        for case, group in groups.items():
            for run in group.runs:
                facts = {key: run.summary[key] for key in ("scenario", "agent", "seed", "episodes")}
                flags = {"oracle": group.oracle, "larger_action_space": group.larger_action_space}
                metrics = {m.key: run.metrics[m.key] for m in group.scenario.headline}
                origin = {"code": run.description["versions"]["code"], "run": run.folder.name}
                row = {"exhibit": exhibit, "case": case, **facts, **flags, **origin, **metrics}
                rows.setdefault(run.folder, row)
    columns = list(dict.fromkeys(key for row in rows.values() for key in row))
    write_csv(path, [columns, *([row.get(key, "") for key in columns] for row in rows.values())])


def _markdown(title: str, warning: str, sections: Iterable[Section], folder: Path) -> str:
    blocks = [f"# {title}", warning and f"**{warning}**"]
    for section in sections:
        blocks += [f"## {section.heading}", *section.text]
        for picture in section.pictures:
            width = 860 if picture.wide else 420
            source = picture.png.relative_to(folder)
            blocks += [f'<img src="{source}" width="{width}" alt="{source.stem}">', picture.caption]
        for table in section.tables:
            caption = "" if table.title == section.heading else f"**{table.title}**"
            blocks += [caption, table.markdown(), " ".join(table.notes)]
        blocks += [f"```sh\n{listing}\n```" for listing in section.listings.values()]
    return "\n\n".join(filter(None, blocks)) + "\n"
