"""Programs that find their segment by a fixed name."""

import dataclasses
import fcntl
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Unpack

from ns3bridge import _native
from ns3bridge.process import Process, SimulatorError
from ns3bridge.program import Command, HostT, LaunchOptions, Program, checked_seed

SEGMENT_DIRECTORY = Path("/dev/shm")


class Names(NamedTuple):
    """What the program passes to SetNames, in that order."""

    segment: str = "My Seg"
    to_python: str = "My Cpp to Python Msg"
    to_simulator: str = "My Python to Cpp Msg"
    lockable: str = "My Lockable"


class NamedProgram(Program[HostT]):
    def __init__(
        self, command: Command, names: Names | None, **options: Unpack[LaunchOptions]
    ) -> None:
        super().__init__(command, **options)
        self._names = names or Names()
        if "/" in self._names.segment or self._names.segment in ("", ".", ".."):
            raise ValueError(f"{self._names.segment!r} cannot be a segment's name")

    def _start(
        self, make_host: Callable[[str, _native.ObjectNames], HostT], seed: int | None
    ) -> HostT:
        """Starts the program afresh. A seed becomes ns-3's RngRun."""
        launch = self._launch
        if seed is not None:
            env = dict(launch.env or {})
            others = env.get("NS_GLOBAL_VALUE", os.environ.get("NS_GLOBAL_VALUE", ""))
            values = [x for x in others.split(";") if x and not x.startswith("RngRun=")]
            env["NS_GLOBAL_VALUE"] = ";".join([*values, f"RngRun={checked_seed(seed)}"])
            launch = dataclasses.replace(launch, env=env)
        self.close()
        path = SEGMENT_DIRECTORY / self._names.segment
        with os.fdopen(_claim(path), "rb"):
            try:
                host = make_host(str(path), _native.ObjectNames(*self._names[1:]))
            except BaseException as error:
                path.unlink()
                if not isinstance(error, RuntimeError):
                    raise
                raise SimulatorError(f"{SEGMENT_DIRECTORY}: {error}") from None
        self._adopt(host, Process(launch, {}, owned=[path]))
        return host

    def _connection_failure(self, error: BaseException) -> SimulatorError:
        when = "before it connected"
        try:
            failure = self._await_exit(error, when).failure(when)
        except SimulatorError as raised:
            failure = raised
        if failure.status is not None and failure.status < 0:
            # Stock ns3-ai uses the null pointer that it gets for an object it cannot find.
            failure.add_note(
                f"It would crash like this if its names differed from {tuple(self._names)}, or if "
                "its Boost laid segments out differently from ns3bridge's, as 1.90 does from 1.85 "
                "and older. To build ns3bridge with the program's Boost, set Boost_ROOT."
            )
        return failure


def _claim(path: Path) -> int:
    """Creates the file, after removing one that an ended run has left behind."""
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        # Or else two runs could both find it stale, and one remove the other's new file.
        fcntl.flock(directory, fcntl.LOCK_EX)
        if path.exists() and _native.is_unused(str(path)):
            path.unlink(missing_ok=True)
        return os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
    except (FileExistsError, RuntimeError):
        raise SimulatorError(
            f"the segment name {path.name!r} is held by another run: wait for it to end, "
            "or give each program its own name"
        ) from None
    finally:
        fcntl.flock(directory, fcntl.LOCK_UN)
        os.close(directory)
