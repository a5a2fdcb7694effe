"""The layouts of C++ structs, as Clang reads them from the user's own files."""

import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ns3bridge.build import compiler, ns3_directory

_UNSIGNED = ("UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG")
_SIGNED = ("SCHAR", "SHORT", "INT", "LONG", "LONGLONG")
#: NumPy's letter for each of Clang's kinds of type.
_KINDS = {
    **dict.fromkeys(_UNSIGNED, "u"),
    **dict.fromkeys(_SIGNED, "i"),
    **{"FLOAT": "f", "DOUBLE": "f", "BOOL": "b", "CHAR_S": "S", "CHAR_U": "S"},
}
_ZERO = re.compile(r"[{( ]*(0[.0]*[uUlLfF]*|false|) *").fullmatch


class LayoutError(ValueError):
    """A struct could not be read, or cannot be shared."""


def struct_dtype(header: str | os.PathLike[str], name: str) -> np.dtype[Any]:
    """The struct `name`, such as "ns3::TcpRlEnv", for `MessageProgram`."""
    path = Path(header).absolute()
    return read_structs(f'#include "{path.name}"', path.parent, [name])[0]


def read_structs(source: str, folder: Path, names: Sequence[str]) -> list[np.dtype[Any]]:
    """Each dtype's metadata has its C++ `name`, and whether it `starts_as_zeros`."""
    aliases = (f"using Struct{i} = {name};" for i, name in enumerate(names))
    unit = _parse("\n".join([source, "namespace ns3bridge_asked {", *aliases, "}"]), folder)
    *_, asked = unit.cursor.get_children()
    return [_dtype(alias.underlying_typedef_type) for alias in asked.get_children()]


def _parse(source: str, folder: Path) -> Any:
    """ns-3's headers take seconds to read, so the result is kept until one of its files changes."""
    from clang.cindex import Diagnostic, TranslationUnit, TranslationUnitLoadError

    trees = (x / "build/include" for x in (folder, *folder.parents))
    ns3 = next((x for x in trees if (x / "ns3").is_dir()), ns3_directory() / "include")
    flags = ["-std=c++20", f"-I{folder}", f"-I{ns3}", *_system_folders()]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ns3bridge")
    stem = cache / hashlib.sha256(repr([source, flags]).encode()).hexdigest()[:16]
    text, parsed = stem.with_suffix(".cc"), stem.with_suffix(".ast")
    with suppress(TranslationUnitLoadError):
        return TranslationUnit.from_ast_file(parsed)
    cache.mkdir(parents=True, exist_ok=True)
    text.write_text(source)
    unit = TranslationUnit.from_source(
        text, flags, None, TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
    )
    for fault in (x for x in unit.diagnostics if x.severity >= Diagnostic.Error):
        where = fault.location.file.name if fault.location.file else str(text)
        raise LayoutError(("" if where == str(text) else f"{where}: ") + fault.spelling)
    unit.save(parsed)
    return unit


def _system_folders() -> list[str]:
    """Where the compiler looks for headers, CPATH included."""
    asked = [*compiler(), "-xc++", "-E", "-v", "-"]
    told = subprocess.run(asked, input="", capture_output=True, text=True, check=True).stderr
    return [f"-isystem{folder}" for folder in re.findall(r"^ (/\S+)$", told, re.MULTILINE)]


def _dtype(written: Any) -> np.dtype[Any]:
    kind = written.get_canonical()
    if kind.kind.name in _KINDS:
        return np.dtype(f"{_KINDS[kind.kind.name]}{kind.get_size()}")
    if kind.kind.name == "ENUM":
        return _dtype(kind.get_declaration().enum_type)
    if kind.kind.name == "CONSTANTARRAY":
        element = _dtype(kind.element_type)
        return np.dtype((element.base, (kind.element_count, *element.shape)))
    fields = list(kind.get_fields()) if kind.kind.name == "RECORD" else []
    if kind.spelling.startswith("std::array<") and fields:
        return _dtype(fields[0].type)
    parts = kind.get_declaration().get_children()
    inherits = any(part.kind.name == "CXX_BASE_SPECIFIER" for part in parts)
    if not fields or inherits or any(x.is_bitfield() or not x.spelling for x in fields):
        raise LayoutError(f"{written.spelling} is not a number, an array or a plain struct")
    members: Any = {
        "names": [field.spelling for field in fields],
        "formats": [_dtype(field.type) for field in fields],
        "offsets": [field.get_field_offsetof() // 8 for field in fields],
        "itemsize": kind.get_size(),
    }
    zeros = _starts_as_zeros(kind.get_declaration(), members["names"])
    return np.dtype(members, metadata={"name": kind.spelling, "starts_as_zeros": zeros})


def _starts_as_zeros(struct: Any, members: Sequence[str]) -> bool:
    """Whether every value that its text gives to a member is zero."""
    text = " ".join(x.spelling for x in struct.get_tokens() if x.kind.name != "COMMENT")
    given = rf"\b(?:{'|'.join(members)}) (?:\[[^]]*] )*[=({{]([^;)}}]*)"
    return all(_ZERO(value) for values in re.findall(given, text) for value in values.split(","))
