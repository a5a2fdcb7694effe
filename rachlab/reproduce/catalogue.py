"""Every exhibit, and choosing among them by name."""

from collections.abc import Sequence

from rachlab.reproduce import leo_exhibits, trxp_exhibits
from rachlab.reproduce.exhibit import Exhibit
from rachlab_agents.settings import InputError, suggest

_HEADLINE = Exhibit(
    "headline",
    "The main results",
    "The two models side by side, from the same runs as the sections above.",
    {f"trxp/{key}": case for key, case in trxp_exhibits.HEADLINE.items()}
    | {f"leo/{key}": case for key, case in leo_exhibits.HEADLINE.items()},
    "headline:headline",
)

EXHIBITS = {
    exhibit.name: exhibit
    for exhibit in (
        *trxp_exhibits.PAPER,
        *leo_exhibits.PAPER,
        *trxp_exhibits.EXTRA,
        *leo_exhibits.EXTRA,
        *trxp_exhibits.BEYOND,
        *leo_exhibits.BEYOND,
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
