"""Python's side of a program that uses ns3bridge::Agent."""

import operator
import os
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, Self

from numpy.typing import ArrayLike

from ns3bridge import _native
from ns3bridge.process import (
    EXIT_GRACE_SECONDS,
    Argument,
    Launch,
    Process,
    SimulatorError,
    as_command,
)
from ns3bridge.schema import Message, Schema


class Simulator:
    """A bridged program, started when first needed and again whenever it has exited.

        with ns3bridge.Simulator(["./program", "--users=10"]) as simulator:
            tables, terminated, truncated = simulator.reset(seed=1)
            while not (terminated or truncated):
                actions = choose(tables["requests"]["observation"])
                tables, terminated, truncated = simulator.step(actions)

    `env` adds to Python's own environment. The program's output is hidden unless `show_output`
    is set. It has `connect_timeout` seconds to connect, and after that as long as it likes.
    A pickled copy holds these settings, and starts a program of its own.
    """

    def __init__(
        self,
        command: Argument | Sequence[Argument],
        *,
        cwd: Argument | None = None,
        env: Mapping[str, str] | None = None,
        show_output: bool = False,
        connect_timeout: float | None = 30.0,
    ) -> None:
        self._launch = Launch(as_command(command), cwd, env, show_output, connect_timeout)
        self._forget()

    def _forget(self) -> None:
        self._host: _native.TableHost | None = None
        self._process: Process | None = None
        self._schema: Schema | None = None
        self._seed: int | None = None

    @property
    def schema(self) -> Schema:
        """The program's tables, actions and metadata."""
        return self._schema or self._start()

    @property
    def metadata(self) -> dict[str, str]:
        return self.schema.metadata

    @property
    def pid(self) -> int | None:
        """The running program's process id, to attach a debugger to."""
        return self._process.pid if self._process else None

    def reset(self, seed: int | None = None) -> Message:
        """Abandons any episode under way, and returns the first message of a new one."""
        seed = secrets.randbits(64) if seed is None else operator.index(seed)
        if not 0 <= seed < 2**64:
            raise ValueError(f"the seed must be from 0 to 2**64 - 1, got {seed}")
        if self._process and self._process.is_inherited:
            self._forget()
        while True:
            if self._host is None:
                self._start()
            assert self._host is not None
            has_served, self._seed = self._seed is not None, seed
            try:
                return self._host.reset(seed)
            except BaseException as error:
                if message := self._settle(error, may_exit=has_served):
                    return message

    def step(self, actions: ArrayLike | dict[str, ArrayLike]) -> Message:
        """Answers the last message: an array per action column by name, or the only one's array.

        Values that do not fit raise ValueError and are not sent, so the step can be tried again.
        """
        if self._host is None:
            raise ValueError("no episode is under way: call reset")
        try:
            return self._host.step(actions)
        except BaseException as error:
            message = self._settle(error, may_exit=False)
            assert message is not None
            return message

    def close(self) -> None:
        """Lets the program exit by itself, so that it can finish its files, or else kills it."""
        try:
            if self._process and self._process.is_inherited:
                self._forget()
            if self._host and self._process and self._host.close():
                self._process.wait(EXIT_GRACE_SECONDS)
        finally:
            self._kill()

    def _start(self) -> Schema:
        # A file with no name cannot be left behind, and takes no room in /dev/shm.
        with open(os.memfd_create("ns3bridge"), "rb") as file:
            host = _native.TableHost(f"/proc/self/fd/{file.fileno()}")
        path = f"/proc/{os.getpid()}/fd/{host.fileno()}"
        self._process = process = Process(self._launch, {_native.SEGMENT_VARIABLE: path})
        self._seed = None
        host.watch(process.is_alive)
        try:
            self._schema = Schema.from_json(host.receive_schema())
            host.declare(self._schema, Message)
        except _native.SimulatorLost:
            self._fail("before it connected")
        except BaseException:
            self._kill()
            raise
        process.connected()
        self._host = host
        return self._schema

    def _settle(self, error: BaseException, may_exit: bool) -> Message | None:
        """Deals with an exchange that raised. Returns only if the program exited as it may."""
        host, process = self._host, self._process
        if isinstance(error, _native.BadValues):
            raise ValueError(str(error)) from None
        if host is None or process is None:
            raise SimulatorError("the simulator was closed by another thread") from None
        try:
            if not isinstance(error, _native.Finished | _native.SimulatorLost):
                raise error
            if process.wait() != 0 or not (may_exit or host.last_words):
                self._fail("during an episode")
            return host.last_words
        finally:
            self._kill()

    def _fail(self, when: str) -> NoReturn:
        assert self._process is not None
        seed = [] if self._seed is None else ["--seed", str(self._seed)]
        error = self._process.failure(when, repeat=["ns3bridge", "run", *seed, "--"])
        self._kill()
        raise error from None

    def _kill(self) -> None:
        process, self._process, self._host = self._process, None, None
        if process:
            process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {"_launch": self._launch}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._forget()
