"""What a first, short run of a program shows of it."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ns3bridge import Schema, Simulator, SimulatorError
from ns3bridge.schema import ACTION_MASK, USER
from rachlab.models.program.build import build
from rachlab.models.program.schema import roles_of
from rachlab.models.program.settings import Program
from rachlab.user import inputs
from rachlab_agents import choice
from rachlab_agents.interface import LEAD
from rachlab_agents.settings import InputError

PROBED_MESSAGES = 200
_SOURCES = (".cc", ".cpp", ".h", ".hpp", ".py")
_SYSTEM = ("/usr/lib", "/usr/bin", "/usr/share", "/lib", "/etc", "/dev", "/memfd", "/proc")


class Probe(NamedTuple):
    schema: Schema
    users: dict[str, int]  # of each role
    decisions: int  # of the users, in the messages that were probed
    files: dict[str, str | None]  # that it is made from or may read, with their digests


_probes: dict[str, Probe] = {}


def launch(program: Program) -> Simulator:
    command = [str(build(program)[0])] if program.source else program.command
    words = [*command, *program.options]
    return Simulator(words, program.action_delay_ms, cwd=program.folder or None)


def probe(program: Program) -> Probe:
    key = program.model_dump_json()
    if key not in _probes or inputs.changed(_probes[key].files):
        _probes[key] = _probe(program)
    return _probes[key]


def _probe(program: Program) -> Probe:
    sources = build(program)[1] if program.source else []
    guessed = _named_files(program, sources)
    stamps = {file: _written_at(file) for file in guessed}
    with launch(program) as simulator:
        try:
            schema = simulator.schema
        except SimulatorError as error:
            last_words = error.stderr.splitlines()[:1] if error.stderr else []
            cause = ": ".join([str(error).partition("\n")[0], *last_words])
            raise InputError(f"program: {cause}") from None
        loaded = [] if program.source else _mapped_files(simulator.pid)
        users, decisions = _play(simulator, program.deciders)
    read = (file for file in guessed if _written_at(file) == stamps[file] and not file.is_dir())
    files = {str(file): inputs.digest(file) for file in [*sources, *loaded, *read]}
    return Probe(schema, users, decisions, files)


def _play(simulator: Simulator, given: int | None) -> tuple[dict[str, int], int]:
    """How many decide in each role, with room to spare if the number varies."""
    roles, rng = roles_of(simulator.schema), np.random.default_rng(0)
    seen: dict[str, list[int]] = {role: [] for role in roles}
    decisions: Counter[str] = Counter()
    try:
        tables, terminated, truncated = simulator.reset(1)
    except ValueError as error:
        raise InputError(f"program.{error}") from None
    for _ in range(PROBED_MESSAGES):
        if terminated or truncated:
            break
        reply: dict[str, Any] = {name: {} for name in simulator.schema.replies}
        for role, deciders in roles.items():
            table = tables[deciders.table]
            rows = len(next(iter(table.values())))
            mask = table.get(ACTION_MASK, np.ones((rows, deciders.actions))) != 0
            if not mask.any(axis=1).all():
                raise InputError(f"program: a row of '{deciders.table}' allows no action")
            reply[deciders.table] = deciders.reply(choice.uniform(mask, rng))
            decisions[role] += rows
            seen[role] += [int(table[USER].max()) + 1 if USER in table else rows] if rows else []
        tables, terminated, truncated = simulator.step(
            reply if len(reply) > 1 else reply.popitem()[1]
        )
    users = {}
    for role, counts in seen.items():
        most = max(counts, default=1)
        guess = most if set(counts) == {most} else 4 * most
        users[role] = (given if role == LEAD else None) or roles[role].declared_users or guess
    return users, decisions[LEAD]


def _named_files(program: Program, sources: list[Path]) -> list[Path]:
    """Words of its command, and names in its own source, that are files or could become so."""
    folder = Path(program.folder).absolute()
    words = (word.rpartition("=")[2] for word in [*program.command, *program.options])
    files = [folder / word for word in words if word and os.path.isfile(folder / word)]  # noqa: PTH113
    texts = [x for x in [*sources, *files] if inputs.is_users(str(x)) and x.suffix in _SOURCES]
    named = (inputs.named_files(x.read_text(errors="replace"), folder) for x in texts)
    return [*files, *(file for names in named for file in names if file.is_absolute())]


def _written_at(file: Path) -> int | None:
    """A file that the program writes is its output, and no reason to run it again."""
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return None


def _mapped_files(pid: int | None) -> list[Path]:
    """The executables and libraries of a process and its children, as behind `./ns3 run`."""
    files: dict[Path, None] = {}
    with suppress(OSError):
        lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
        names = (line[line.index(" /") + 1 :] for line in lines if " /" in line)
        files |= {Path(x): None for x in names if inputs.is_users(x) and not x.startswith(_SYSTEM)}
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                files |= dict.fromkeys(_mapped_files(int(child)))
    return list(files)
