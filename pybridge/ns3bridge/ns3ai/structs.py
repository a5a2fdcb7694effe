"""C++ structs in place, with the attributes that a pybind11 binding would give them."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from ns3bridge import _native
from ns3bridge.ns3ai.header import LayoutError
from ns3bridge.schema import NUMBER_CODES, Column


class Items(list[Any]):
    """An array of structs, or of arrays."""

    def size(self) -> int:
        return len(self)


class Struct(_native.StructView):
    """A view of a struct's bytes. Made with no argument, it has bytes of its own."""

    __slots__ = ("_parts",)
    _dtype: ClassVar[np.dtype[Any]]
    #: The type and offset of each member that is not one number.
    _compounds: ClassVar[list[tuple[np.dtype[Any], int]]]
    _classes: ClassVar[Mapping[str, type[Struct]]]

    def __init__(self, memory: memoryview | None = None) -> None:
        memory = memoryview(bytearray(self._dtype.itemsize)) if memory is None else memory
        super().__init__(memory)
        self._parts = [self._view(x, memory[at : at + x.itemsize]) for x, at in self._compounds]

    def __copy__(self, _: object = None) -> Self:
        return type(self)(memoryview(bytearray(self._memory)))

    __deepcopy__ = __copy__

    @classmethod
    def _view(cls, dtype: np.dtype[Any], memory: memoryview) -> Any:
        """Numbers are a memoryview, which gives Python's own and refuses those that do not fit."""
        if dtype.base.char in NUMBER_CODES and len(dtype.shape) == 1:
            return memory.cast(dtype.base.char)  # type: ignore[arg-type]
        if dtype.shape:
            item = np.dtype((dtype.base, dtype.shape[1:]))
            starts = range(0, dtype.itemsize, item.itemsize)
            return Items(cls._view(item, memory[at : at + item.itemsize]) for at in starts)
        name = dtype.metadata["name"] if dtype.metadata else "char"
        if name not in cls._classes:
            raise LayoutError(f"it has a member of the type {name}")
        return cls._classes[name](memory)


def struct_class(
    name: str,
    dtype: np.dtype[Any],
    members: Mapping[str, str],
    classes: Mapping[str, type[Struct]],
) -> type[Struct]:
    """`members` maps each attribute to its C++ member, and `classes` has the nested structs'."""
    compounds: list[tuple[np.dtype[Any], int]] = []
    body: dict[str, Any] = {
        "__slots__": (),
        "_dtype": dtype,
        "_compounds": compounds,
        "_classes": classes,
    }
    fields: Any = dtype.fields
    for attribute, member in members.items():
        kind, offset = fields[member]
        if kind.char in NUMBER_CODES:
            body[attribute] = _native.NumberMember(attribute, Column(kind), offset)
        else:
            body[attribute] = _compound(attribute, len(compounds))
            compounds.append((kind, offset))
    return type(name, (Struct,), body)


def _compound(name: str, index: int) -> property:
    def write(struct: Struct, value: Any) -> None:
        try:
            _copy_into(struct._parts[index], value)
        except TypeError, ValueError:
            raise TypeError(f"{name!r} cannot hold {value!r:.60}") from None

    return property(lambda struct: struct._parts[index], write)


def _copy_into(target: Any, value: Any) -> None:
    if isinstance(target, Struct):
        if type(value) is not type(target):
            raise TypeError
        target._memory[:] = value._memory
        return
    for index, item in zip(range(len(target)), value, strict=True):
        if isinstance(target, memoryview):
            target[index] = item
        else:
            _copy_into(target[index], item)
