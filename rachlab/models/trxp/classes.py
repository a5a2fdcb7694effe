"""The tables [classes.NAME]: users with a deadline, traffic and access settings of their own."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from rachlab.models.trxp.sections import Draw, Power
from rachlab.scenarios.arrivals import Arrivals, Period
from rachlab.validation import Table
from rachlab_agents.settings import Probability, Settings, suggest

MAX_CLASSES = 16
#: The class of the users whom no share takes. It has the code 0.
REST = "ordinary"
#: The keys of [users] that a class may set.
POWERS = ("max_power_dbm", "amplifier_efficiency", "listen_mw", "wait_mw")
#: The keys of [access] that a user follows alone, so that no TRxP need know its class.
OWN_ACCESS = (
    *("procedure", "two_step_attempts", "max_attempts", "backoff_ms"),
    *("target_power_dbm", "power_ramp_db", "barring_factor", "barring_time_ms"),
)


class UserClass(Settings):
    share: Probability = 0.0
    #: In place of access.delay_budget_ms.
    deadline_ms: Period | None = None
    #: What a user of a class with no toll loses for each of these who chooses its TRxP with it.
    toll: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    max_power_dbm: Power | None = None
    amplifier_efficiency: Annotated[float, Field(ge=0.001, le=1)] | None = None
    listen_mw: Draw | None = None
    wait_mw: Draw | None = None
    traffic: Table = Field(default={})
    access: Table = Field(default={})

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, known in ("traffic", Arrivals.model_fields), ("access", OWN_ACCESS):
            for key in getattr(self, name).keys() - known:
                raise ValueError(f"{name}.{key}: is not a class's to set; {suggest(key, known)}")
        return self

    @property
    def powers(self) -> Table:
        """What it sets of [users]."""
        return self.model_dump(include=set(POWERS), exclude_none=True)

    @property
    def changes(self) -> dict[str, Table]:
        """By the scenario's table that they lie on."""
        deadline = {"delay_budget_ms": self.deadline_ms} if self.deadline_ms else {}
        return {"users": self.powers, "traffic": self.traffic, "access": self.access | deadline}


def check_classes(classes: Mapping[str, UserClass]) -> None:
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"classes: there are {len(classes)}; the limit is {MAX_CLASSES}")
    for name in classes:
        if name == REST or not (name.isidentifier() and name.isascii()):
            raise ValueError(
                f"classes: {name!r} should be a plain word, and not '{REST}', which names the rest"
            )
    if (total := sum(own.share for own in classes.values())) > 1 + 1e-9:
        raise ValueError(f"classes: their shares add up to {total:g}, which is over 1")


def class_sizes(classes: Mapping[str, UserClass], users: int) -> dict[str, int]:
    """The classes take the first users in turn, and the rest come last."""
    ends = [round(x * users) for x in accumulate((x.share for x in classes.values()), initial=0)]
    sizes = [end - start for start, end in pairwise([*ends, users])]
    return dict(zip([*classes, REST], sizes, strict=True))
