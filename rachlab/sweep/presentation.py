"""What a user chooses of a report: its metrics, its agents' names and order, and its axes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rachlab.sweep.study import Study
from rachlab_agents.settings import InputError, suggest


@dataclass(frozen=True)
class Presentation:
    metrics: Sequence[str] = ()
    #: These come first, in this order, each with a name to go by or an empty one.
    agents: Mapping[str, str] = field(default_factory=dict)
    #: "x", "y" or both, in the figures against a setting.
    log: Sequence[str] = ()
    #: The varied key that runs along x, and one whose values are styles of line.
    along: str = ""
    lines: str = ""

    def arrange(self, study: Study) -> Study:
        """The same runs, as they are to be shown."""
        if not study.groups:
            return study
        everyone = list(dict.fromkeys(group.agent for group in study.groups))
        metrics = set.intersection(*(set(group.runs[0].metrics) for group in study.groups))
        _require("metric", self.metrics, sorted(metrics))
        _require("agent", self.agents, everyone)
        _require("axis", self.log, ["x", "y"])
        _require("varied key", [key for key in (self.along, self.lines) if key], study.axes)
        if self.lines and (self.lines == self.along or len(study.axes) < 2):
            raise InputError(f"'{self.lines}' gives the lines, so another varied key must give x")
        if self.log and not study.axes:
            raise InputError("log axes are for figures against a setting, and nothing is varied")
        order = list(dict.fromkeys([*self.agents, *everyone]))
        groups = [
            replace(group, name=self.agents.get(group.agent) or group.name, shown=self.metrics)
            for point in study.by_point()
            for group in sorted(point, key=lambda group: order.index(group.agent))
        ]
        return replace(study, groups=groups)


USUAL = Presentation()


def _require(kind: str, names: Collection[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            hint = suggest(name, known) if known else "nothing is varied"
            raise InputError(f"these results have no {kind} '{name}'; {hint}")
