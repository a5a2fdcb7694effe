"""A reward, features and metrics that the user writes as Python functions on arrays.

A function's parameters name the columns that it is given.
"""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator

from rachlab.scenarios.simulation import Means, Metrics, Records, Tally
from rachlab.user.code import Code, blame
from rachlab_agents.interface import Array, Outcomes
from rachlab_agents.settings import InputError, Settings, suggest

Categories = Mapping[str, Sequence[str]]


def _as_code(value: Any) -> Code:
    if isinstance(value, str) or callable(value):
        return Code(value)
    if not isinstance(value, Code):
        raise ValueError(f"should name a function, as in mine.py:reward, not {value!r:.60}")
    return value


Function = Annotated[Code, PlainValidator(_as_code), PlainSerializer(str, when_used="json")]
_Name = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]


class Hooks(Settings):
    reward: Function | None = None
    features: dict[_Name, Function] = Field(default={})
    metrics: dict[_Name, Function] = Field(default={})

    def code(self) -> list[Code]:
        return [*filter(None, [self.reward]), *self.features.values(), *self.metrics.values()]


class Hook:
    """Calls one function, and names it and its line in whatever goes wrong."""

    def __init__(self, key: str, code: Code) -> None:
        self.key = f"hooks.{key}"
        try:
            self._function = code.value
        except InputError as error:
            raise InputError(f"{self.key}: {error}") from None
        parameters = inspect.signature(self._function).parameters.values()
        #: The columns that it needs. A parameter with a default keeps it.
        self.needs = [x.name for x in parameters if x.default is x.empty]

    def __call__(self, columns: Mapping[str, Array]) -> Array:
        try:
            with np.errstate(all="ignore"):  # np.where works out both sides
                result = np.asarray(self._function(**columns))
        except Exception as error:
            raise InputError(f"{self.key}: {blame(error)}") from error
        if result.dtype.kind not in "biuf":
            raise self.fault(f"returned {result.tolist()!r:.40}, not numbers")
        return result

    def require(self, known: Iterable[str]) -> None:
        for name in self.needs:
            if name not in known:
                raise self.fault(f"takes '{name}', which is not on offer; {suggest(name, known)}")

    def by_row(self, columns: Mapping[str, Array], shape: tuple[int, ...]) -> Array:
        result = self(columns).astype(np.float32)
        if result.shape != shape:
            raise self.fault(f"returned the shape {result.shape}, not {shape}")
        if not np.isfinite(result).all():
            row, *_ = first = tuple(np.argwhere(~np.isfinite(result))[0])
            given = ", ".join(f"{name} = {values[row]}" for name, values in columns.items())
            raise self.fault(f"returned {result[first]} for {given or 'a row'}")
        return result

    def fault(self, what: str) -> InputError:
        code = getattr(inspect.unwrap(self._function), "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name} " if code else ""
        return InputError(f"{self.key}: {place}{what}")


class HookedReward:
    """The function sees many steps' outcomes at once: their facts, and the model's own `reward`."""

    def __init__(self, code: Code, categories: Categories) -> None:
        self._hook, self._categories = Hook("reward", code), categories

    def __call__(self, outcomes: Sequence[Outcomes]) -> Array:
        settled = [step for step in outcomes if len(step.reward)]
        if not settled:
            return np.empty(0, np.float32)
        self._hook.require(["reward", *settled[0].facts])
        columns = {
            name: np.concatenate([x.reward if name == "reward" else x.facts[name] for x in settled])
            for name in self._hook.needs
        }
        rows = sum([len(step.reward) for step in settled])
        return self._hook.by_row(in_words(columns, self._categories), (rows,))


class HookedTally:
    """A function sees one episode's records. Its total is the mean over the episodes."""

    def __init__(self, tally: Tally, metrics: Mapping[str, Code], categories: Categories) -> None:
        self._tally, self._categories, self._means = tally, categories, Means()
        self._hooks = {name: Hook(f"metrics.{name}", code) for name, code in metrics.items()}

    def add(self, records: Records) -> Metrics:
        own = self._tally.add(records)
        for name in self._hooks.keys() & {*own, "mean_reward", "phase", "episode", "seed", "agent"}:
            raise InputError(f"hooks.metrics.{name}: the results have this name already")
        return own | self._means.add(
            {k: self._of(hook, records) for k, hook in self._hooks.items()}
        )

    def total(self) -> Metrics:
        return self._tally.total() | self._means.total()

    def _of(self, hook: Hook, records: Records) -> float:
        hook.require(records)
        columns = {name: records[name].copy() for name in hook.needs}
        value = hook(in_words(columns, self._categories))
        if value.shape:
            raise hook.fault(f"returned the shape {value.shape}, not one number")
        if not np.isfinite(value):
            gaps = [
                name for name, x in columns.items() if x.dtype.kind == "f" and np.isnan(x).any()
            ]
            hint = f"; {gaps[0]} is NaN in some rows" if gaps else ""
            raise hook.fault(f"returned {value}{hint}")
        return float(value)


def in_words(columns: Mapping[str, Array], categories: Categories) -> dict[str, Array]:
    return {
        name: np.array(categories[name]).take(values) if name in categories else values
        for name, values in columns.items()
    }
