"""Reads a scenario from a preset or a file, with everything that it extends."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rachlab.scenarios.base import Scenario
from rachlab.validation import Layer, merge_layers, nest, read_toml, validate
from rachlab_agents.settings import InputError, suggest

PRESETS = Path(__file__).parent / "presets"

# Each model's schema, and the preset that holds its defaults. The first is the default model.
MODELS = {
    "trxp": ("rachlab.scenarios.trxp.schema:TrxpScenario", "dense"),
    "fullstack": ("rachlab.scenarios.fullstack.schema:FullStackScenario", "fullstack"),
    "leo": ("rachlab.scenarios.leo.schema:LeoScenario", "leo"),
}


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}


def load_scenario(
    name: str | Path = "dense", settings: Mapping[str, Any] | None = None
) -> Scenario:
    """A preset or TOML file, with `settings` such as {"users.count": 1800} on top."""
    chain = _read_chain(_locate(str(name), Path(), "unknown scenario"))
    if settings:
        chain.append((Layer("--set", nest(settings)), Path()))

    model = next(iter(MODELS))
    for layer, _ in chain:
        model = layer.values.get("model", model)
        if not isinstance(model, str) or model not in MODELS:
            hint = suggest(str(model), MODELS)
            raise InputError(f"{layer.source}: model: {model!r} is not known; {hint}")
    reference, defaults = MODELS[model]
    schema: type[Scenario] = pkgutil.resolve_name(reference)

    layers: list[Layer] = []
    for layer, folder in _read_chain(presets()[defaults]) + chain:
        earlier = merge_layers(layers)
        try:
            layers.append(Layer(layer.source, schema.resolve_files(layer.values, folder, earlier)))
        except InputError as error:
            raise InputError(f"{layer.source}: {error}") from None
    scenario = validate(schema, layers)
    scenario.stages()  # a bad change is refused now, not in the middle of a run
    return scenario


def _locate(name: str, folder: Path, complaint: str) -> Path:
    if name in presets():
        return presets()[name]
    path = folder / Path(name).expanduser()
    if path.is_file():
        return path
    nearby = [file.name for file in path.parent.glob("*.toml")]
    raise InputError(f"{complaint} '{name}'; {suggest(path.name, [*presets(), *nearby])}")


def _read_chain(path: Path) -> list[tuple[Layer, Path]]:
    """A file's layer and its folder, after those of the files that it extends."""
    chain: list[tuple[Layer, Path]] = []
    seen: dict[Path, str] = {}
    while True:
        source = f"preset {path.stem}" if path.parent == PRESETS else str(path)
        if path.resolve() in seen:
            cycle = " -> ".join([*seen.values(), source])
            raise InputError(f"{chain[0][0].source}: extends: these form a cycle: {cycle}")
        seen[path.resolve()] = source
        values = read_toml(path)
        parent = values.pop("extends", None)
        chain.insert(0, (Layer(source, values), path.parent))
        if parent is None:
            return chain
        path = _locate(str(parent), path.parent, f"{source}: extends: no preset or file")
