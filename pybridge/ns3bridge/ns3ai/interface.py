"""ns3-ai's Ns3AiMsgInterfaceImpl, whose methods a script calls in turn."""

from functools import partial
from typing import Any, ClassVar, NoReturn

from ns3bridge import _native
from ns3bridge.ns3ai.messages import SPARE_BYTES, Layout
from ns3bridge.ns3ai.named import Names, create_segment, segment_path, with_likely_cause
from ns3bridge.ns3ai.structs import Items, Struct
from ns3bridge.process import Launch, Process


class Vector(Items):
    """The records of one side's vector."""

    def __init__(self, host: _native.RecordHost, outgoing: bool, record: type[Struct]) -> None:
        self._host, self._outgoing, self._record = host, outgoing, record
        self._place = None

    def resize(self, rows: int) -> None:
        self._host.resize(self._outgoing, rows)
        self.follow()

    def follow(self) -> None:
        """The program may have resized it too."""
        memory, size = self._host.in_place(self._outgoing), self._record._dtype.itemsize
        if self._place != (place := memory.__array_interface__):
            self._place, view = place, memoryview(memory)
            self[:] = [self._record(view[at : at + size]) for at in range(0, len(view), size)]


class Interface:
    """Its methods are attributes that go straight to the host, since a step calls some ten."""

    #: What the program sends, and what it is sent.
    records: ClassVar[tuple[type[Struct], type[Struct]]]

    def __init__(self, creates: bool, use_vector: bool, _: bool, size: int, *names: str) -> None:
        if not creates:
            raise ValueError("Python must be the side that creates the segment")
        self._names, self._size, self._use_vector = Names(*names), size + SPARE_BYTES, use_vector
        self._vectors: list[Vector] = []
        self._has_run = False
        self._open()

    def launch(self, launch: Launch) -> Process:
        """Each run has a fresh segment, so that none meets the last one's hand-overs."""
        if self._has_run:
            self._open()
        self._has_run = True
        process = Process(launch, {}, owned=[segment_path(self._names)])
        self._host.watch(process.is_alive, partial(_explain, process, self._names))
        return process

    def _open(self) -> None:
        layouts = [Layout(x._dtype, 0 if self._use_vector else None) for x in self.records]
        self._host = host = create_segment(
            self._names, lambda path, names: _native.RecordHost(path, self._size, names, *layouts)
        )
        self.PyRecvBegin: Any = host.begin_receive
        self.PyRecvEnd, self.PyGetFinished = host.end_receive, host.has_finished
        self.PySendBegin, self.PySendEnd = host.begin_send, host.end_send
        sides = zip((False, True), self.records, strict=True)
        if self._use_vector:
            self._offer_vectors([Vector(host, outgoing, record) for outgoing, record in sides])
        else:
            state, reply = (record(memoryview(host.in_place(side))) for side, record in sides)
            self.GetCpp2PyStruct, self.GetPy2CppStruct = lambda: state, lambda: reply

    def _offer_vectors(self, vectors: list[Vector]) -> None:
        for vector, earlier in zip(vectors, self._vectors, strict=False):
            vector.resize(len(earlier))
        self._vectors = states, replies = vectors
        host = self._host

        def begin_receive() -> None:
            host.begin_receive()
            states.follow()
            replies.follow()

        self.PyRecvBegin = begin_receive
        self.GetCpp2PyVector, self.GetPy2CppVector = lambda: states, lambda: replies


def _explain(process: Process, names: Names, has_spoken: bool) -> NoReturn:
    if has_spoken:
        raise process.failure("while Python waited for it")
    raise with_likely_cause(process.failure("before it connected"), names)
