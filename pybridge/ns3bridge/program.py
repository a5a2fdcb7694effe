"""What every kind of bridged program shares: its start, its end, and what a copy of it is."""

import operator
import os
import secrets
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypedDict, Unpack

from ns3bridge import _native
from ns3bridge.process import Argument, Launch, Process, SimulatorError

Command = Argument | Sequence[Argument]


class LaunchOptions(TypedDict, total=False):
    """See `Launch`."""

    cwd: Argument | None
    env: Mapping[str, str] | None
    show_output: bool
    connect_timeout: float | None


def checked_seed(seed: int | None) -> int:
    seed = secrets.randbits(64) if seed is None else operator.index(seed)
    if not 0 <= seed < 2**64:
        raise ValueError(f"the seed must be from 0 to 2**64 - 1, got {seed}")
    return seed


class Program[HostT: _native.Host]:
    """A pickled or forked copy keeps the settings, and starts a process of its own."""

    def __init__(self, command: Command, **options: Unpack[LaunchOptions]) -> None:
        words = [command] if isinstance(command, str | os.PathLike) else command
        if not words:
            raise ValueError("the simulator's command is empty")
        self._launch = Launch([str(word) for word in words], **options)
        self._host: HostT | None = None
        self._process: Process | None = None

    @property
    def pid(self) -> int | None:
        """The running program's process id, to attach a debugger to."""
        return self._process.pid if self._process else None

    def close(self) -> None:
        self._kill()

    def _adopt(self, host: HostT, process: Process) -> None:
        host.watch(process.is_alive)
        self._host, self._process = host, process
        _running.add(self)

    def _await_exit(self, error: BaseException, when: str, repeat: Sequence[str] = ()) -> Process:
        """Deals with a native call that raised. Returns only if the program exits with status 0."""
        if isinstance(error, _native.Refused):
            raise ValueError(str(error)) from None
        process = self._process
        try:
            if not isinstance(error, _native.Finished | _native.SimulatorLost):
                raise error
            if process is None:
                raise SimulatorError("the simulator was closed by another thread") from None
            if isinstance(error, _native.Finished):
                process.wait()
            if process.status != 0:
                raise process.failure(when, repeat) from None
            return process
        finally:
            self._kill()

    def _kill(self) -> None:
        process, self._process, self._host = self._process, None, None
        if process:
            process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_host": None, "_process": None}


def _disown_running() -> None:
    for program in _running:
        if program._process:
            program._process.disown()
        program._host = program._process = None


_running: weakref.WeakSet[Program[Any]] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_running)
