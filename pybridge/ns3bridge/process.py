"""A simulator's process, which cannot outlive Python, block on its output or die unnoticed."""

import contextlib
import math
import os
import shlex
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Argument = str | os.PathLike[str]

STDERR_BYTES_KEPT = 4096
EXIT_GRACE_SECONDS = 5.0

# The guard leads the simulator's process group. Its input ends when Python does, however it dies.
_GUARD = 'trap "" HUP INT TERM; read _; [ $# = 0 ] || rm -f -- "$@"; kill -KILL 0'


class SimulatorError(RuntimeError):
    """The simulator failed. `status` is its exit status, or minus the signal that killed it."""

    def __init__(self, message: str, status: int | None = None, stderr: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.stderr = stderr


@dataclass(frozen=True)
class Launch:
    """How to start a simulator. No shell is involved.

    `env` adds to Python's own environment. The program's output is hidden unless `show_output`
    is set. It has `connect_timeout` seconds to connect, and after that as long as it likes.
    """

    command: Sequence[str]
    cwd: Argument | None = None
    env: Mapping[str, str] | None = None
    show_output: bool = False
    connect_timeout: float | None = 30.0


class Process:
    """A running simulator and all that it starts. The files in `owned` go when it does."""

    def __init__(
        self, launch: Launch, variables: Mapping[str, str], owned: Sequence[Path] = ()
    ) -> None:
        self._launch = launch
        self._stderr = bytearray()
        timeout = launch.connect_timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "ns3bridge-guard", *owned],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self._child = subprocess.Popen(
                launch.command,
                cwd=launch.cwd,
                env={**os.environ, **(launch.env or {}), **variables},
                stdin=subprocess.DEVNULL,
                stdout=None if launch.show_output else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                bufsize=0,
                process_group=self._guard.pid,
            )
        except BaseException as error:
            self._guard.communicate()
            if not isinstance(error, OSError):
                raise
            raise SimulatorError(f"cannot start {error.filename}: {error.strerror}") from None
        self.pid = self._child.pid
        self._reader = threading.Thread(
            target=_keep_tail,
            args=(self._child.stderr, self._stderr, launch.show_output),
            daemon=True,
        )
        self._reader.start()
        self._end = weakref.finalize(self, _end_group, self._guard, self._child, owned)

    @property
    def status(self) -> int | None:
        return self._child.poll()

    def is_alive(self, has_connected: bool) -> bool:
        """Once it has connected, a silence of any length is fine: it may be a debugger's."""
        if has_connected:
            self._deadline = math.inf
        return self.status is None and time.monotonic() < self._deadline

    def wait(self, seconds: float | None = None) -> int | None:
        """The exit status, or None if the program is still running after `seconds`."""
        start = time.monotonic()
        # Popen.wait polls when it has a timeout, whereas the end of stderr comes at once.
        self._reader.join(min(seconds or math.inf, 0.1))
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds and max(start + seconds - time.monotonic(), 0))
        return self._child.returncode

    def executables(self) -> list[Path]:
        """Of all that it has started too, such as the program behind `./ns3 run`."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getpgid(int(entry.name)) == self._guard.pid:
                    found.append((entry / "exe").resolve(strict=True))
        return found

    def kill(self) -> None:
        self._end()

    def failure(self, when: str, repeat: Sequence[str] = ()) -> SimulatorError:
        """Ends the program, and describes what became of it."""
        status = self.status
        self.kill()
        self._reader.join(0.5)
        if status is None:
            fate = f"did not connect within {self._launch.connect_timeout:g} s (connect_timeout)"
        elif status < 0:
            fate = f"was killed by signal {-status} ({signal.strsignal(-status)}) {when}"
        else:
            fate = f"exited with status {status} {when}"
        stderr = self._stderr.decode(errors="replace").strip()
        lines = [f"the simulator {fate}"]
        if stderr:
            lines += ["The end of its stderr:", *(f"  {x}" for x in stderr.splitlines()[-20:])]
        lines.append(f"To repeat: {self._shell_command(repeat)}")
        return SimulatorError("\n".join(lines), status, stderr)

    def _shell_command(self, prefix: Sequence[str]) -> str:
        launch = self._launch
        variables = [f"{name}={value}" for name, value in (launch.env or {}).items()]
        words = shlex.join([*(["env", *variables] if variables else []), *prefix, *launch.command])
        return f"cd {shlex.quote(str(launch.cwd))} && {words}" if launch.cwd else words

    def disown(self) -> None:
        """For a forked copy of Python, which must neither end the simulator nor keep it alive."""
        self._end.detach()
        if self._guard.stdin:
            self._guard.stdin.close()


def _keep_tail(stream: IO[bytes], tail: bytearray, show: bool) -> None:
    with stream:
        while chunk := stream.read(1 << 16):
            tail[:] = (tail + chunk)[-STDERR_BYTES_KEPT:]
            if show:
                with contextlib.suppress(OSError):
                    os.write(2, chunk)


def _end_group(
    guard: subprocess.Popen[bytes], child: subprocess.Popen[bytes], owned: Sequence[Path]
) -> None:
    for path in owned:
        path.unlink(missing_ok=True)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(guard.pid, signal.SIGKILL)
    child.kill()  # it may have left the group
    guard.communicate()
    child.wait()
