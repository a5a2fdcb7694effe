"""Merges layers of settings and checks them, so that an error names its source, key and cause."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rachlab_agents.settings import InputError, Settings, suggest

Table = dict[str, Any]


class Layer(NamedTuple):
    source: str  # a file, a preset or "--set"
    values: Table
    folder: Path = Path()  # which its paths are relative to


def read_text(path: Path, max_bytes: int = 2_000_000) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_toml(path: Path) -> Table:
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path}: is empty")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        unseen = "; it holds a no-break space" if "\N{NO-BREAK SPACE}" in text else ""
        raise InputError(f"{path}: not valid TOML: {error}{unseen}") from None


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, which spares the quotes around names."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return {"true": True, "false": False}.get(text.lower(), text)


def parse_assignments(assignments: Iterable[str]) -> Table:
    """`SECTION.KEY=VALUE` texts as a table of dotted keys."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(
                f"--set {assignment}: expected SECTION.KEY=VALUE, as in users.count=90"
            )
        values[key.strip()] = parse_value(text)
    return values


def nest(dotted: Mapping[str, Any]) -> Table:
    """{"a.b": 1} as {"a": {"b": 1}}."""
    table: Table = {}
    for key, value in dotted.items():
        value = plain(value)
        for part in reversed(key.split(".")):
            value = {part: value}
        table = merge(table, value)
    return table


def flatten(table: Mapping[str, Any]) -> Table:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    flat: Table = {}
    for key, value in table.items():
        inner = flatten(value) if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{rest}".rstrip("."): item for rest, item in inner.items()}
    return flat


def plain(value: Any) -> Any:
    """NumPy's numbers, tuples, ranges and paths as the types that TOML would have given."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, Path):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def merge(base: Any, change: Any) -> Any:
    """Tables merge and lists replace. A table with numbers for keys edits those items of a list."""
    if isinstance(base, dict) and isinstance(change, dict):
        return base | {key: merge(base.get(key), value) for key, value in change.items()}
    if isinstance(base, list) and isinstance(change, dict) and all(map(str.isdecimal, change)):
        for index in change:
            if int(index) >= len(base):
                raise InputError(
                    f"there is no item {index} in a list of {len(base)}; 0 is the first"
                )
        return [merge(item, change.get(str(index), item)) for index, item in enumerate(base)]
    return change if callable(change) else deepcopy(change)


def merge_layers(layers: Iterable[Layer]) -> Table:
    values: Table = {}
    for layer in layers:
        try:
            values = merge(values, layer.values)
        except InputError as error:
            raise InputError(f"{layer.source}: {error}") from None
    return values


def validate[S: Settings](schema: type[S], layers: Sequence[Layer], prefix: str = "") -> S:
    """Merge the layers, first to last, and check the result.

    A check that spans several keys raises ValueError("section.key: cause").
    """
    values = merge_layers(layers)
    try:
        return schema.model_validate(values)
    except ValidationError as errors:
        # A misspelt key also leaves one missing, and the misspelling is the cause.
        first = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        path, cause = _explain(schema, first)
        blamed = next((x for x in layers[:0:-1] if _holds(x.values, path)), layers[-1])
        raise InputError(f"{blamed.source}: {prefix}{'.'.join(path)}: {cause}") from None


def _explain(schema: type[BaseModel], error: ErrorDetails) -> tuple[list[str], str]:
    path = [str(part) for part in error["loc"]]
    value = error["input"]
    match error["type"]:
        case "extra_forbidden":
            return path, f"unknown key; {_suggest_key(schema, path)}"
        case "missing":
            return path, "is missing"
        case "value_error":
            message = str(error["ctx"]["error"])
            keyed = re.fullmatch(r"([\w.]+): (.*)", message)
            return (path + keyed[1].split("."), keyed[2]) if keyed else (path, message)
        case "literal_error":
            choices = re.findall(r"'(.*?)'", error["ctx"]["expected"])
            if choices:
                return path, f"{value!r} is not known; {suggest(str(value), choices)}"
        case "float_type" | "int_type" if isinstance(value, str):
            return path, f"{value!r} is text; write a bare number, in the unit that ends the key"
        case "model_type":
            return path, f"should be a table of keys, not {value!r:.60}"
    wanted = error["msg"].removeprefix("Input ").replace(" after validation", "")
    shown = "" if error["type"] in ("too_long", "too_short") else f", not {value!r:.60}"
    return path, f"{wanted[0].lower()}{wanted[1:]}{shown}"


def _suggest_key(schema: type[BaseModel], path: list[str]) -> str:
    *tables, word = path
    known = _keys(schema)
    elsewhere = [key for key in known if key[-1] == word]
    if elsewhere:
        return f"did you mean '{'.'.join(elsewhere[0])}'?"
    parent = [part for part in tables if not part.isdecimal()]
    return suggest(word, (key[-1] for key in known if key[:-1] == parent))


def _keys(annotation: Any) -> list[list[str]]:
    """The path of every key in a schema, and in the schemas inside it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        return [[name, *key] for name, field in fields for key in [[], *_keys(field.annotation)]]
    return [key for inner in get_args(annotation) for key in _keys(inner)]


def _holds(values: Any, path: Sequence[str]) -> bool:
    if not path or not isinstance(values, dict):
        return True
    return path[0] in values and _holds(values[path[0]], path[1:])
