"""The table `[program]`."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from rachlab.validation import flatten
from rachlab_agents.settings import Settings


class Program(Settings):
    #: One C++ file, which is compiled whenever it has changed, with these compiler flags.
    source: str = ""
    flags: list[str] = Field(default=[])
    #: Or a program that is built already, with its first arguments.
    command: list[str] = Field(default=[])
    #: Where it runs. By default that is the folder of the file that names it.
    folder: str = ""
    #: Each is passed as `--KEY=VALUE`.
    arguments: dict[str, Any] = Field(default={})
    #: The most rows in one message, if the program does not say by the range of a column `user`.
    deciders: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    #: The simulated time that an action takes to reach the program.
    action_delay_ms: Annotated[float, Field(ge=0, le=3_600_000)] = 0
    #: What agents are ranked on.
    metric: str = "mean_reward"
    higher_is_better: bool = True

    @field_validator("command", mode="before")
    @classmethod
    def _one_word_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.source) == bool(self.command):
            raise ValueError("source: give either program.source or program.command")
        return self

    def idle_keys(self) -> dict[str, str]:
        return {} if self.source else {"flags": "program.source"}

    @property
    def options(self) -> list[str]:
        return [f"--{key}={_text(value)}" for key, value in flatten(self.arguments).items()]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
