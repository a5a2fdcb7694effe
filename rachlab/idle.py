"""Refuses a key that a user has set to no effect."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from rachlab.validation import Layer, flatten, merge_layers
from rachlab_agents.settings import InputError, Settings


def idle(switched_off: bool, keys: Iterable[str], switch: str) -> dict[str, str]:
    """Entries for `Settings.idle_keys`."""
    return dict.fromkeys(keys, switch) if switched_off else {}


def idle_keys(*stages: Settings) -> dict[str, str]:
    """The dotted keys that do nothing in any of these, each with what would switch it on."""
    return idle_in_all(map(_idle_in, stages))


def idle_in_all(each: Iterable[Mapping[str, str]]) -> dict[str, str]:
    first, *later = each
    return {key: switch for key, switch in first.items() if all(key in idle for idle in later)}


def switch_for(key: str, idle: Mapping[str, str]) -> str | None:
    """A key is idle if it, or a table or list that holds it, is."""
    return next((switch for x, switch in idle.items() if _is_within(key, x)), None)


def refuse_idle(
    layers: Sequence[Layer], own: int, idle: Mapping[str, str], tolerated: Collection[str] = ()
) -> None:
    """The layers from `own` on are the user's.

    A key may repeat the value that it inherits, and a later layer may switch it off.
    """
    for index, layer in enumerate(layers[own:] if idle else (), start=own):
        inherited = flatten(merge_layers(layers[:index]))
        later = {key for other in layers[index + 1 :] for key in flatten(other.values)}
        for key, value in flatten(layer.values).items():
            switch = switch_for(key, idle)
            excused = key in tolerated or key in later or value == inherited.get(key)
            if switch and not excused and not any(_is_within(x, switch.split()[0]) for x in later):
                raise InputError(f"{layer.source}: {key}: has no effect here; it needs {switch}")


def _is_within(key: str, table: str) -> bool:
    return f"{key}.".startswith(f"{table}.")


def _idle_in(settings: Settings) -> dict[str, str]:
    idle = settings.idle_keys()
    for name, table in settings:
        if isinstance(table, Settings):
            idle = {f"{name}.{key}": switch for key, switch in _idle_in(table).items()} | idle
    live = settings.live_keys()
    return {key: switch for key, switch in idle.items() if key not in live}
