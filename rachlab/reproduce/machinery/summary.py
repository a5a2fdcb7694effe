"""How a reproduction opens: one screen of results, and then the verdicts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rachlab.report.page import Section
from rachlab.report.table import Table
from rachlab.reproduce.machinery import verdicts
from rachlab.reproduce.machinery.exhibit import HEADLINE, Exhibit
from rachlab.reproduce.machinery.findings import Findings
from rachlab.reproduce.machinery.verdicts import NOT_COUNTED, Claim

SOURCES = (
    "We had the papers' text and captions, but not their pictures or their code. Each section "
    "below says how its figure was read."
)
COUNTED = (
    "Only a paper's own claims count, each under that paper's own recipe, and none that a fitted "
    "constant decides."
)
_TALLIED = (
    verdicts.REPRODUCED,
    verdicts.NOT_REPRODUCED,
    verdicts.INCONCLUSIVE,
    verdicts.UNDECIDABLE,
)

#: Claims or targets, each with the name of its exhibit.
Entries = Sequence[tuple[str, Claim]]


def marked(table: Table, quick: bool) -> Table:
    return replace(table, title=f"QUICK RUN: {table.title}") if quick else table


def opening(exhibits: Mapping[str, Exhibit], shown: Mapping[str, Findings], quick: bool) -> Section:
    pictures = shown[HEADLINE].pictures if HEADLINE in shown else ()
    if quick:
        return Section("In short", [SOURCES], pictures=pictures)
    papers: dict[str, Counter[str]] = {}
    for name, claim in _claims(shown, counted=True):
        papers.setdefault(exhibits[name].title.partition(",")[0], Counter())[claim.verdict] += 1
    rows = [[paper, *(str(counts[x]) for x in _TALLIED)] for paper, counts in papers.items()]
    columns = ["Claims of the", *(verdict.capitalize() for verdict in _TALLIED)]
    tables = [Table("tally", "In short", columns, rows, [COUNTED, SOURCES])] if rows else []
    text = [sentence for findings in shown.values() for sentence in findings.gist]
    return Section("In short", text if rows else [*text, SOURCES], tables, pictures)


def verdict_sections(shown: Mapping[str, Findings], quick: bool) -> list[Section]:
    targets = [(name, claim) for name, findings in shown.items() for claim in findings.targets]
    theirs, ours = ["Claim", "Paper"], ["Measure", "Target"]
    parts = [
        ("claims", "The papers' claims", theirs, _claims(shown, counted=True), verdicts.RULES),
        ("uncounted", "Shown, but not counted", theirs, _claims(shown, counted=False), ""),
        ("targets", "Targets beyond the papers", ours, targets, verdicts.TARGET_RULES),
    ]
    sections = []
    for name, heading, columns, entries, rules in parts:
        rows = [[source, *claim[:3], _verdict(claim, quick)] for source, claim in entries]
        headings = ["Where", *columns, "Ours, with 95% interval", "Verdict"]
        table = marked(Table(name, heading, headings, rows, [rules] if rules else []), quick)
        text = [_tally(name, entries)] if rules and not quick else []
        sections += [Section(heading, text, [table])] if rows else []
    return sections


def _claims(shown: Mapping[str, Findings], counted: bool) -> Entries:
    entries = ((name, claim) for name, findings in shown.items() for claim in findings.claims)
    return [(name, claim) for name, claim in entries if (claim.verdict != NOT_COUNTED) == counted]


def _tally(name: str, entries: Entries) -> str:
    counts = Counter(claim.verdict for _, claim in entries).most_common()
    return f"Of {len(entries)} {name}: {', '.join(f'{n} {verdict}' for verdict, n in counts)}."


def _verdict(claim: Claim, quick: bool) -> str:
    return "too short to judge" if quick else ": ".join(filter(None, [claim.verdict, claim.why]))
