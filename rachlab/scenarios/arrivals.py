"""The keys that say when users have something to send, which every model with traffic shares."""

from typing import Annotated, Literal

from pydantic import Field

from rachlab.idle import idle
from rachlab_agents.settings import Settings

Period = Annotated[float, Field(ge=0.001, le=3_600_000)]
Shape = Annotated[float, Field(ge=0.05, le=1000)]


class Arrivals(Settings):
    """Each user has one arrival in a period: in a burst, at its own phase, or on average."""

    model: Literal["beta", "uniform", "poisson", "periodic"]
    alpha: Shape
    beta: Shape
    burst_ms: Period
    period_ms: Period

    @property
    def in_bursts(self) -> bool:
        return self.model in ("beta", "uniform")

    def idle_keys(self) -> dict[str, str]:
        return {
            **idle(self.model != "beta", ["alpha", "beta"], 'traffic.model = "beta"'),
            **idle(not self.in_bursts, ["burst_ms"], 'traffic.model = "beta" or "uniform"'),
        }
