"""Python's side of a program that uses ns3bridge::Agent."""

import ctypes
import math
import os
from typing import Any, Unpack

from numpy.typing import ArrayLike

from ns3bridge import _native
from ns3bridge.delay import ActionDelay
from ns3bridge.process import EXIT_GRACE_SECONDS, Process
from ns3bridge.program import Command, LaunchOptions, Program, checked_seed
from ns3bridge.schema import Message, Schema


class SimulatorOptions(LaunchOptions, total=False):
    action_delay_ms: float


class Simulator(Program[_native.TableHost]):
    """A bridged program, started when first needed and again whenever it has exited.

        with ns3bridge.Simulator(["./program", "--users=10"]) as simulator:
            tables, terminated, truncated = simulator.reset(seed=1)
            while not (terminated or truncated):
                actions = choose(tables["requests"]["observation"])
                tables, terminated, truncated = simulator.step(actions)

    The options are `cwd`, `env`, `show_output` and `connect_timeout`: see `Launch`. With
    `action_delay_ms`, each row gets its user's newest action that is at least so old.
    """

    def __init__(
        self, command: Command, action_delay_ms: float = 0, **options: Unpack[LaunchOptions]
    ) -> None:
        super().__init__(command, **options)
        if not 0 <= action_delay_ms < math.inf:
            raise ValueError(f"action_delay_ms must be 0 or more, got {action_delay_ms}")
        self._action_delay_ms = action_delay_ms
        self._delay: ActionDelay | None = None
        self._schema: Schema | None = None
        self._seed: int | None = None
        self._last_time_ms: float | None = None

    @property
    def time_ms(self) -> float | None:
        """The simulated time of the last message, or None if the program has no clock."""
        return self._host.time_ms if self._host else self._last_time_ms

    @property
    def schema(self) -> Schema:
        """The program's tables, actions and metadata."""
        if self._schema is None:
            self._start()
        assert self._schema is not None
        return self._schema

    @property
    def metadata(self) -> dict[str, str]:
        return self.schema.metadata

    def reset(self, seed: int | None = None) -> Message:
        """Abandons any episode under way, and returns the first message of a new one."""
        message = self._begin(checked_seed(seed))
        if self._action_delay_ms:
            if self.time_ms is None:
                raise ValueError("action_delay_ms needs the program's time: call agent.SetClock")
            self._delay = ActionDelay(self.schema, self._action_delay_ms)
            self._delay.note(message.tables)
        return message

    def _begin(self, seed: int) -> Message:
        while True:
            host = self._host or self._start()
            has_served, self._seed = self._seed is not None, seed
            try:
                return host.reset(seed)
            except BaseException as error:
                if message := self._last_words(host, error, may_be_none=has_served):
                    return message

    def step(self, actions: ArrayLike | dict[str, Any]) -> Message:
        """Answers the last message: an array per action column by name, or the only one's array.

        With several answered tables, give a dict of those by table; one with no rows may be absent.
        Values that do not fit raise ValueError and are not sent, so the step can be tried again.
        """
        host = self._host
        if host is None:
            raise ValueError("no episode is under way: call reset")
        try:
            return _late(host, self._delay, actions) if self._delay else host.step(actions)
        except BaseException as error:
            message = self._last_words(host, error, may_be_none=False)
            assert message is not None
            return message

    def check_row(self, action: ArrayLike | dict[str, ArrayLike]) -> None:
        """Raises the ValueError that `step` would for this one row of actions."""
        try:
            (self._host or self._start()).check_row(action)
        except _native.Refused as error:
            raise ValueError(str(error)) from None

    def close(self) -> None:
        """Lets the program exit by itself, so that it can finish its files, or else kills it."""
        try:
            if self._host and self._process and self._host.close():
                self._process.wait(EXIT_GRACE_SECONDS)
        finally:
            self._kill()

    def _start(self) -> _native.TableHost:
        # A file with no name cannot be left behind, and takes no room in /dev/shm.
        with os.fdopen(_anonymous_file(), "rb") as file:
            host = _native.TableHost(f"/proc/self/fd/{file.fileno()}")
        path = f"/proc/{os.getpid()}/fd/{host.fileno()}"
        self._adopt(host, Process(self._launch, {_native.SEGMENT_VARIABLE: path}))
        self._seed = None
        try:
            self._schema = Schema.from_json(host.receive_schema())
            host.declare(self._schema, Message)
        except BaseException as error:
            when = "before it connected", self._repeat()
            raise self._await_exit(error, *when).failure(*when) from None
        return host

    def _last_words(
        self, host: _native.TableHost, error: BaseException, may_be_none: bool
    ) -> Message | None:
        """The message, if any, that a program sent as it exited with status 0."""
        when = "during an episode", self._repeat()
        self._last_time_ms = host.time_ms
        process = self._await_exit(error, *when)
        if host.last_words is None and not may_be_none:
            raise process.failure(*when) from None
        return host.last_words

    def _repeat(self) -> list[str]:
        seed = [] if self._seed is None else ["--seed", str(self._seed)]
        return ["ns3bridge", "run", *seed, "--"]


def _late(host: _native.TableHost, delay: ActionDelay, actions: object) -> Message:
    chosen = host.parse(actions)
    delay.swap(chosen, host.time_ms or 0)
    message = host.step(chosen if len(chosen) > 1 else chosen.popitem()[1])
    delay.note(message.tables)
    return message


def _anonymous_file() -> int:
    """Portable builds of Python, such as uv's, lack `os.memfd_create`."""
    close_on_exec = 1
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"ns3bridge", close_on_exec)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
