"""Programs that find their segment by a fixed name."""

import dataclasses
import fcntl
import os
import signal
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Unpack

from ns3bridge import _native
from ns3bridge.process import Process, SimulatorError
from ns3bridge.program import Command, LaunchOptions, Program, checked_seed

SEGMENT_DIRECTORY = Path("/dev/shm")
SEED = "{seed}"
DEFAULT_RUN = 1  # ns-3's
_SET_RUN = b"_ZN3ns314RngSeedManager6SetRunE"  # as a program's symbols have it


class Names(NamedTuple):
    """What the program passes to SetNames, in that order."""

    segment: str = "My Seg"
    to_python: str = "My Cpp to Python Msg"
    to_simulator: str = "My Python to Cpp Msg"
    lockable: str = "My Lockable"


class NamedProgram[HostT: _native.Host](Program[HostT]):
    def __init__(
        self, command: Command, names: Names | None, **options: Unpack[LaunchOptions]
    ) -> None:
        super().__init__(command, **options)
        self._names = names or Names()
        segment_path(self._names)
        self._takes_seed = any(SEED in word for word in self._launch.command)
        self._seed_is_checked = self._takes_seed

    def _start(
        self, make_host: Callable[[str, _native.ObjectNames], HostT], seed: int | None
    ) -> HostT:
        """Starts the program afresh. A seed becomes ns-3's RngRun, and stands for `{seed}`."""
        text = str(DEFAULT_RUN if seed is None else checked_seed(seed))
        command = [word.replace(SEED, text) for word in self._launch.command]
        env = dict(self._launch.env or {})
        if seed is not None:
            others = env.get("NS_GLOBAL_VALUE", os.environ.get("NS_GLOBAL_VALUE", ""))
            values = [x for x in others.split(";") if x and not x.startswith("RngRun=")]
            env["NS_GLOBAL_VALUE"] = ";".join([*values, f"RngRun={text}"])
        launch = dataclasses.replace(self._launch, command=command, env=env)
        self.close()
        host = create_segment(self._names, make_host)
        process = Process(launch, {}, owned=[segment_path(self._names)])
        self._adopt(host, process)
        if seed is not None and not self._seed_is_checked:
            self._seed_is_checked = True
            _warn_of_own_seeding(host, process)
        return host

    def _connection_failure(self, error: BaseException) -> SimulatorError:
        when = "before it connected"
        try:
            failure = self._await_exit(error, when).failure(when)
        except SimulatorError as raised:
            failure = raised
        return with_likely_cause(failure, self._names)


def segment_path(names: Names) -> Path:
    if "/" in names.segment or names.segment in ("", ".", ".."):
        raise ValueError(f"{names.segment!r} cannot be a segment's name")
    return SEGMENT_DIRECTORY / names.segment


def create_segment[HostT: _native.Host](
    names: Names, make_host: Callable[[str, _native.ObjectNames], HostT]
) -> HostT:
    path = segment_path(names)
    with os.fdopen(_claim(path), "rb"):
        try:
            return make_host(str(path), _native.ObjectNames(*names[1:]))
        except BaseException as error:
            path.unlink()
            if not isinstance(error, RuntimeError):
                raise
            raise SimulatorError(f"{SEGMENT_DIRECTORY}: {error}") from None


def with_likely_cause(failure: SimulatorError, names: Names) -> SimulatorError:
    """Of a program that ended before its first message."""
    # Stock ns3-ai uses the null pointer that it gets for an object it cannot find. Its crash is
    # passed on by `./ns3 run` and by a shell as an exit status.
    crashed = failure.status in (-signal.SIGSEGV, 256 - signal.SIGSEGV, 128 + signal.SIGSEGV)
    if crashed or "boost::interprocess" in failure.stderr:
        failure.add_note(
            f"It would crash like this if its names differed from {tuple(names)}, or if its Boost "
            f"laid segments out differently from ns3bridge's {_native.BOOST_VERSION}, as 1.90 does "
            "from 1.85 and older. The cure for that, where PREFIX/include/boost is the program's "
            "Boost, is to run this in rachlab's folder: Boost_ROOT=PREFIX make rebuild"
        )
    return failure


def _warn_of_own_seeding(host: _native.Host, process: Process) -> None:
    while not host.has_connected and process.is_alive(False):
        time.sleep(0.002)
    for executable in process.executables():
        if _SET_RUN in executable.read_bytes():
            warnings.warn(
                f"{executable.name} calls SetRun itself, so the seed may not reach it: put {SEED} "
                f"in its command where it takes its own, as in --simSeed={SEED}",
                stacklevel=4,
            )


def _claim(path: Path) -> int:
    """Creates the file, after removing one that an ended run has left behind."""
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        # Or else two runs could both find it stale, and one remove the other's new file.
        fcntl.flock(directory, fcntl.LOCK_EX)
        if path.exists() and _native.is_unused(str(path)):
            path.unlink(missing_ok=True)
        return os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
    except FileExistsError, RuntimeError:
        raise SimulatorError(
            f"the segment name {path.name!r} is held by another run: wait for it to end, "
            "or give each program its own name"
        ) from None
    finally:
        fcntl.flock(directory, fcntl.LOCK_UN)
        os.close(directory)
