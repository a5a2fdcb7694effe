"""Every exhibit, and choosing among them by name."""

from collections.abc import Sequence

from rachlab.reproduce.erach import exhibits as erach
from rachlab.reproduce.machinery.exhibit import HEADLINE, Exhibit
from rachlab.reproduce.trxp import exhibits as trxp
from rachlab.reproduce.trxp.general_exhibits import GENERAL
from rachlab_agents.settings import InputError, suggest

_HEADLINE = Exhibit(
    HEADLINE,
    "The main results",
    "The models side by side, from the same runs as the other exhibits.",
    {f"trxp/{key}": case for key, case in trxp.HEADLINE.items()}
    | {f"nr/{key}": case for key, case in trxp.NR_HEADLINE.items()}
    | {f"leo/{key}": case for key, case in erach.HEADLINE.items()},
    "headline:headline",
)

EXHIBITS = {
    exhibit.name: exhibit
    for exhibit in (
        *trxp.PAPER,
        *erach.PAPER,
        *trxp.EXTRA,
        *erach.EXTRA,
        *trxp.BEYOND,
        *GENERAL,
        *erach.BEYOND,
        _HEADLINE,
    )
}


def choose(names: Sequence[str]) -> list[Exhibit]:
    """A name is an exhibit's, or its first words, such as `erach` or `beyond-leo`. None is all."""
    starts: dict[str, list[str]] = {}
    for name in EXHIBITS:
        words = name.split("-")
        for count in range(1, len(words) + 1):
            starts.setdefault("-".join(words[:count]), []).append(name)
    for name in names:
        if name not in starts:
            raise InputError(f"nothing to reproduce is named '{name}'; {suggest(name, starts)}")
    chosen = {member for name in names for member in starts[name]}
    return [exhibit for name, exhibit in EXHIBITS.items() if name in chosen or not names]
