"""Stands in for a pybind11 module of ns3-ai's usual form, by reading its C++ source."""

import re
import sys
from collections.abc import Iterable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from ns3bridge.ns3ai.header import LayoutError, read_structs
from ns3bridge.ns3ai.interface import Interface
from ns3bridge.ns3ai.structs import Items, Struct, struct_class

INTERFACE = "Ns3AiMsgInterfaceImpl"
_MODULE = r"PYBIND11_MODULE\s*\(\s*(\w+)"
_CLASS = r'class_<([^;]+?)>\s*\w*\s*\(\s*\w+\s*,\s*"(\w+)"'
_MEMBER = r'\.def_read(?:write|only)\s*\(\s*"(\w+)"\s*,\s*&[\w:\s]+::\s*(\w+)\s*[,)]'
_USUAL = (
    r'\.def\s*\(\s*(\w+::init<(>|bool)|"(Py(Recv|Send)(Begin|End)|PyGetFinished|'
    r'Get(Cpp2Py|Py2Cpp)(Struct|Vector)|resize|size|__len__|__getitem__|__copy__)")'
)


class BindingFinder(MetaPathFinder, Loader):
    """Leaves a module that it cannot match exactly to the user's own build of it."""

    def __init__(self, sources: Iterable[Path]) -> None:
        texts = {path: _code_of(path) for path in sources}
        self._sources = {
            name: path
            for path, text in texts.items()
            for name in re.findall(_MODULE, text)
            if INTERFACE in text
        }

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        source = self._sources[name]
        try:
            return ModuleSpec(name, self, origin=str(source), loader_state=_classes_of(source))
        except LayoutError as error:
            print(
                f"ns3bridge: {source}: {error}, so your own build of {name} is used.",
                file=sys.stderr,
            )
            return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        vars(module).update(module.__spec__.loader_state)


def _code_of(source: Path) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", source.read_text(errors="replace"), flags=re.DOTALL)


def _classes_of(source: Path) -> dict[str, Any]:
    head, _, body = re.split(_MODULE, _code_of(source), maxsplit=1)
    rest = re.sub(f"{_MEMBER}|{_USUAL}", "", body)
    if unusual := re.search(r"(\.def\w*\s*\(|\.attr\s*\(|enum_<)\s*[^,\n]*", rest):
        raise LayoutError(f"it has {unusual[0]!r}, which is more than members")
    _, *parts = re.split(_CLASS, body)
    types = dict(zip(parts[1::3], parts[::3], strict=True))
    members = {x: dict(re.findall(_MEMBER, y)) for x, y in zip(types, parts[2::3], strict=True)}
    sides = re.search(r"<([^,]+),([^,]+)>", types.get(INTERFACE, ""))
    if not sides:
        raise LayoutError(f"it binds no {INTERFACE}<...>")
    structs = [name for name in types if members[name]]
    head = "#define PYBIND11_MAKE_OPAQUE(...)\n" + re.sub(r".*pybind11.*", "", head)
    asked = [*sides.groups(), *(types[name] for name in structs)]
    dtypes: Any = read_structs(head, source.absolute().parent, asked)
    by_type: dict[str, type[Struct]] = {}
    classes: dict[str, Any] = dict.fromkeys(types, Items)
    for name, dtype in zip(structs, dtypes[2:], strict=True):
        if not dtype.metadata["starts_as_zeros"]:
            raise LayoutError(f"{types[name]} gives its members first values")
        classes[name] = struct_class(name, dtype, members[name], by_type)
        by_type[dtype.metadata["name"]] = classes[name]
    for name in structs:
        classes[name]()  # which tries the type of each member
    records = tuple(by_type.get(dtype.metadata["name"]) for dtype in dtypes[:2])
    if not all(records):
        raise LayoutError("it binds no member of one of its messages")
    return classes | {INTERFACE: type(INTERFACE, (Interface,), {"records": records})}
