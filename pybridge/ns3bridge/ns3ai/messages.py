"""ns3-ai's message interface, in struct and vector mode, with NumPy dtypes for bindings."""

import collections
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from ns3bridge import _native
from ns3bridge.ns3ai.named import NamedProgram, Names
from ns3bridge.ns3ai.nested import assign, by_attribute
from ns3bridge.program import Command, LaunchOptions
from ns3bridge.schema import NUMBER_CODES, Column

# For the segment's own index, and for vectors that the program enlarges.
SPARE_BYTES = 1 << 18


class Layout:
    """A message as the extension module reads and writes it."""

    def __init__(self, dtype: np.dtype[Any], vector_size: int | None) -> None:
        assert dtype.fields is not None
        self.dtype = by_attribute(dtype)
        self.assign = assign
        self.vector_size = vector_size
        self.record_type = collections.namedtuple("Record", dtype.fields, rename=True)  # type: ignore[misc]
        self.fields = [
            (
                name,
                offset,
                Column(kind.base, kind.shape) if kind.base.char in NUMBER_CODES else None,
            )
            for name, (kind, offset, *_) in dtype.fields.items()
        ]


class MessageProgram(NamedProgram[_native.RecordHost]):
    """An ns3-ai program that uses the message interface.

        state, action = [("a", "u4"), ("b", "u4")], [("sum", "u4")]
        with MessageProgram("./program", receives=state, sends=action) as program:
            for message in program:
                program.send(message.a + message.b)

    The dtypes list the members of the two C++ structs in order, and are padded as C pads them.
    `struct_dtype` reads them from a header.
    With `vector_size`, each message is a vector of that many structs.
    """

    def __init__(
        self,
        command: Command,
        receives: DTypeLike,
        sends: DTypeLike,
        *,
        vector_size: int | None = None,
        spare_bytes: int = SPARE_BYTES,
        names: Names | None = None,
        **options: Unpack[LaunchOptions],
    ) -> None:
        super().__init__(command, names, **options)
        if vector_size is not None and vector_size < 0:
            raise ValueError(f"vector_size cannot be negative, got {vector_size}")
        self._dtypes = _struct(receives, "receives"), _struct(sends, "sends")
        self._vector_size = vector_size
        self._spare_bytes = max(spare_bytes, 4096)
        self._has_finished = False

    def start(self, seed: int | None = None) -> None:
        """Runs the program from the beginning, with `seed` as ns-3's RngRun and for `{seed}`."""
        rows = 1 if self._vector_size is None else self._vector_size
        size = 2 * rows * sum(dtype.itemsize for dtype in self._dtypes) + self._spare_bytes
        layouts = [Layout(dtype, self._vector_size) for dtype in self._dtypes]
        self._has_finished = False
        self._start(lambda path, names: _native.RecordHost(path, size, names, *layouts), seed)

    def receive(self) -> Any:
        """The next message: a named tuple, or a structured array in vector mode.

        None once the program has finished, with or without ns3-ai's finished flag.
        """
        host = self._host or self._first_host()
        if host is None:
            return None
        try:
            return host.receive()
        except BaseException as error:
            self._finish(host, error)
            return None

    def send(self, values: Any) -> None:
        """Sends a tuple or dict of fields, a structured array, or the only field's value.

        In vector mode each value is an array. Fields that a dict leaves out keep their last values.
        """
        host = self._host or self._first_host()
        if host is None:
            raise ValueError("the program has finished: call start")
        try:
            host.send(values)
        except BaseException as error:
            self._finish(host, error)

    def __iter__(self) -> Iterator[Any]:
        host = self._host or self._first_host()
        if host is None:
            return
        receive = host.receive
        while self._host is host:
            try:
                message = receive()
            except BaseException as error:
                self._finish(host, error)
                return
            yield message

    def _first_host(self) -> _native.RecordHost | None:
        if not self._has_finished:
            self.start()
        return self._host

    def _finish(self, host: _native.RecordHost, error: BaseException) -> None:
        if not isinstance(error, _native.Refused):
            self._has_finished = True
        if isinstance(error, _native.SimulatorLost) and not host.has_spoken:
            raise self._connection_failure(error) from None
        self._await_exit(error, "during the simulation")


def _struct(description: DTypeLike, role: str) -> np.dtype[Any]:
    dtype = np.dtype(description, align=True)
    if not dtype.names or not dtype.itemsize or dtype.hasobject or not dtype.isnative:
        raise ValueError(f"`{role}` must list a struct's members, as in [('delay', 'f8')]")
    has_offsets = isinstance(description, dict) or dtype.metadata
    if dtype != _padded(dtype) and not has_offsets:
        raise ValueError(f"`{role}` is not padded as C pads a struct: make it with align=True")
    return dtype


def _padded(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.subdtype:
        return np.dtype((_padded(dtype.base), dtype.shape))
    if not dtype.names:
        return dtype
    return np.dtype([(name, _padded(dtype[name])) for name in dtype.names], align=True)
