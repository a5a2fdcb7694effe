"""Writes what a run or a sweep ends with: its tables, its figures and its page."""

import json
from pathlib import Path

from rachlab.figures import Picture
from rachlab.report.comparison import agents_across, study_tables
from rachlab.report.page import Section, write_page
from rachlab.report.table import Table, write_csv
from rachlab.runs.folder import PAGE, RESULTS, SCENARIO
from rachlab.sweep.presentation import USUAL, Presentation
from rachlab.sweep.study import Study, describe, shown

TABLES, FIGURES = "tables", "figures"


def write_tables(study: Study, presentation: Presentation = USUAL) -> list[Table]:
    """Gives those that a terminal shows."""
    arranged = presentation.arrange(study)
    rows, results = study.rows(), study.folder / RESULTS
    before = results.read_bytes() if results.exists() else None
    if rows:
        columns = list(dict.fromkeys(key for row in rows for key in row))
        values = ([row.get(column, "") for column in columns] for row in rows)
        cells = ([shown(v) if isinstance(v, list | dict) else v for v in row] for row in values)
        write_csv(results, [columns, *cells])
        if results.read_bytes() != before:
            _remove_pictures(study.folder)
    tables = study_tables(arranged)
    for table in [*tables, *agents_across(arranged)]:
        table.save(study.folder / TABLES)
    return tables


def write_report(
    study: Study, tables: list[Table], page: Path | None = None, presentation: Presentation = USUAL
) -> Path:
    """Draw the figures, and put them on one page with the tables and the settings."""
    from rachlab.figures.overview import draw_study

    study = presentation.arrange(study)
    pictures: list[Picture] = draw_study(study, study.folder / FIGURES, presentation)
    sections = [Section("Results", tables=[*agents_across(study), *tables], pictures=pictures)]
    if study.missing:
        missing = Table("missing", "Runs that did not finish", ["Run", "Cause"], study.missing)
        sections.append(Section("Missing runs", tables=[missing]))
    sections.append(Section("Settings and versions", listings=_listings(study)))
    path = page or study.folder / PAGE
    warning = f"{len(study.missing)} runs are missing; see below." if study.missing else ""
    write_page(path, study.folder.resolve().name, sections, warning)
    return path


def _remove_pictures(folder: Path) -> None:
    """They show other runs than the new tables do, and `rachlab report` draws them again."""
    (folder / PAGE).unlink(missing_ok=True)
    for png in (folder / FIGURES).glob("*.png"):
        if png.with_suffix(".pdf").exists():  # ours come in pairs
            png.with_suffix(".pdf").unlink()
            png.unlink()


def _listings(study: Study) -> dict[str, str]:
    groups = study.by_point()[0]
    first = groups[0].runs[0]
    scenario = (first.folder / SCENARIO).read_text(encoding="utf-8")
    listings = {f"The resolved scenario at {describe(groups[0].point)}": scenario}
    for group in groups:
        description = group.runs[0].description
        facts = {key: description[key] for key in ("agent_settings", "episodes", "eval_episodes")}
        facts |= {"seeds": [run.summary["seed"] for run in group.runs]}
        listings[group.label] = json.dumps(facts | {"versions": description["versions"]}, indent=2)
    return listings
