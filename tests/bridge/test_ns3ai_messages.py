"""ns3-ai's message interface, both ways, against a peer that shares no code with the bridge."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from ns3bridge import SimulatorError
from ns3bridge.ns3ai import MessageProgram, Names, struct_dtype
from ns3bridge.ns3ai.header import LayoutError

ACTION = [("level", "i2"), ("power", "f8")]
STATE = [("step", "u1"), ("time", "u8"), ("gains", "f4", 3), ("last", ACTION)]


@pytest.fixture
def program(peer, segment):
    def make(mode, *arguments, receives=STATE, sends=ACTION, executable=peer, **options):
        command = [executable, mode, segment.name, *arguments]
        return MessageProgram(command, receives, sends, names=Names(segment.name), **options)

    return make


@pytest.mark.parametrize("ending", ["with the flag", "silently"])
def test_struct_mode(program, segment, ending):
    replies = [(3, 0.25), {"level": -4}, np.array((5, 1.0), ACTION), {"power": 2}, (0, 0)]
    with program("struct", ending) as simulator:
        seen = []
        for message, reply in zip(simulator, replies, strict=True):
            seen.append(message)
            simulator.send(reply)
        assert simulator.receive() is None
    assert [(x.step, x.time) for x in seen] == [(i, 2**63 + i) for i in range(5)]
    assert seen[0].gains.tolist() == [0.5, 1.5, 2.5]
    assert [x.last.item() for x in seen] == [(0, 0), (3, 0.25), (-4, 0.25), (5, 1), (5, 2)]
    assert not segment.exists()


@pytest.mark.parametrize("rows", [1, 900])
def test_vector_mode(program, rows):
    levels = np.arange(rows)
    with program("vector", vector_size=rows) as simulator:
        seen = []
        for step, message in enumerate(simulator):
            seen.append(message)
            simulator.send({"level": levels + step, "power": levels / 4})
    assert [x["step"].tolist() for x in seen] == [[step] * rows for step in range(5)]
    np.testing.assert_array_equal(seen[4]["last"]["level"], levels + 3)
    np.testing.assert_array_equal(seen[4]["last"]["power"], levels / 4)


def test_messages_need_not_alternate(program):
    with program("bursts") as simulator:
        assert [simulator.receive().step for _ in range(3)] == [0, 1, 2]
        for level in 1, 10, 100:
            simulator.send({"level": level})
        assert simulator.receive().last["level"] == 111
        assert simulator.receive() is None


def test_a_program_may_enlarge_its_vector(program):
    with program("growing", vector_size=2) as simulator:
        for step in range(5):
            assert simulator.receive()["step"].tolist() == [step] * (52 + 50 * step)
            simulator.send(np.zeros(2, ACTION))


def test_a_nested_struct_can_be_sent(program):
    with program("struct", sends=[("action", ACTION)]) as simulator:
        simulator.receive()
        with pytest.raises(ValueError, match="'action'"):
            simulator.send({"action": (1, 2, 3)})
        simulator.send({"action": (6, 0.5)})
        assert simulator.receive().last.item() == (6, 0.5)
        for bad in {"level": 2**15}, {"level": 0.5}, {"gain": 1}:
            with pytest.raises(ValueError, match="'action'"):
                simulator.send({"action": bad})
        simulator.send({"action": {"power": np.inf}})
        last = simulator.receive().last
        assert (last.level, last.power) == (6, np.inf)


def test_arrays_of_structs_are_sent_as_lists_of_dicts(program):
    with program("struct", sends=[("data", [("data", [("var", "i2")], 8)])]) as simulator:
        simulator.receive()
        simulator.send({"data": {"data": [{"var": 7 - i} for i in range(8)]}})
        assert simulator.receive().last.level == 7


def test_dtypes_are_read_from_a_header(program, write):
    header = Path(__file__).parent / "programs/records.h"
    state, action = (struct_dtype(header, name) for name in ("State", "Action"))
    assert (state, action) == (np.dtype(STATE, align=True), np.dtype(ACTION, align=True))
    with program("struct", receives=state, sends=action) as simulator:
        assert simulator.receive().time == 2**63
    text = """#include <array>
        namespace my { enum class E : short {}; struct __attribute__((packed)) S {
            bool b; E e; std::array<std::array<float, 2>, 3> a; }; struct P { int* p; }; }"""
    packed = np.dtype([("b", "?"), ("e", "i2"), ("a", "f4", (3, 2))])
    assert struct_dtype(write("my.h", text), "my::S") == packed
    assert struct_dtype(write("my.h", text.replace("short", "long")), "my::S")["e"] == "i8"
    for name, cause in ("my::P", r"int \* is not a number"), ("my::Q", "no type named 'Q'"):
        with pytest.raises(LayoutError, match=cause):
            struct_dtype(write("my.h", text), name)


def test_a_seed_fills_its_placeholder_or_the_user_is_told(build, segment, recwarn):
    def first_time(*arguments):
        command = [build("own-seed"), segment.name, *arguments]
        with MessageProgram(command, STATE, ACTION, names=Names(segment.name)) as simulator:
            simulator.start(seed=12)
            return simulator.receive().time

    assert (first_time("{seed}"), len(recwarn)) == (12, 0)
    with pytest.warns(UserWarning, match="own-seed calls SetRun itself"):
        assert first_time("5") == 5


def test_an_ordinary_abort_does_not_blame_boost(build, segment):
    command = [build("own-seed"), segment.name]
    with pytest.raises(SimulatorError, match="give a seed") as caught:
        MessageProgram(command, STATE, ACTION, names=Names(segment.name)).receive()
    assert "Boost" not in str([caught.value, getattr(caught.value, "__notes__", "")])


@pytest.mark.parametrize(
    ("reply", "problem"),
    [((40000, 1), "'level'"), ((1, "x"), "'power'"), ({"gain": 1}, "gain"), (1, "the fields")],
)
def test_a_bad_reply_names_its_field_and_can_be_retried(program, reply, problem):
    with program("struct") as simulator:
        simulator.receive()
        with pytest.raises(ValueError, match=problem):
            simulator.send(reply)
        simulator.send({"power": 2})
        assert simulator.receive().last.item() == (0, 2)


def test_a_dtype_that_cannot_be_the_struct_is_refused(program):
    with pytest.raises(ValueError, match="align=True"):
        program("struct", receives=np.dtype(STATE))
    with pytest.raises(ValueError, match="must list"):
        program("struct", receives="f8")
    with pytest.raises(ValueError, match="larger than the dtype"):
        program("struct", receives=[("half", "u8", 3)]).receive()


def test_a_failure_after_the_finished_flag_is_reported(program):
    def run(simulator):
        for _ in simulator:
            simulator.send((0, 0))

    with pytest.raises(SimulatorError, match="status 4"):
        run(program("struct", "badly"))


def test_missing_objects_name_boost_as_a_cause(peer, build, segment):
    for executable in peer, build("messages"):
        names = Names(segment.name, lockable="Another Lockable")
        simulator = MessageProgram([executable, "struct", segment.name], STATE, ACTION, names=names)
        with pytest.raises(SimulatorError, match="Boost"):
            simulator.receive()


def test_a_name_that_our_run_holds_is_refused(program):
    with program("struct") as first:
        first.receive()
        with pytest.raises(SimulatorError, match="held by another run"):
            program("struct").start()
        first.send((8, 0))
        assert first.receive().last["level"] == 8


def test_a_name_that_a_stock_run_holds_is_refused_until_it_dies(program, peer, segment):
    with subprocess.Popen([peer, "host", segment.name], stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        inode = segment.stat().st_ino
        try:
            with pytest.raises(SimulatorError, match="held by another run"):
                program("struct").start()
        finally:
            host.kill()
    assert segment.stat().st_ino == inode
    with program("struct") as simulator:
        assert simulator.receive().step == 0


@pytest.mark.parametrize("mode", ["struct", "vector"])
def test_our_cpp_side_runs_against_a_stock_segment(peer, build, segment, mode):
    simulator = [build("messages"), mode, segment.name]
    command = [peer, f"host-{mode}", segment.name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as host:
        try:
            assert host.stdout.readline() == "ready\n"
            subprocess.run(simulator, check=True, timeout=20)
            assert host.communicate(timeout=20)[0].split() == ["1:0", "2:2", "3:4"]
        finally:
            host.kill()


def test_our_cpp_side_exits_when_a_stock_host_is_killed(peer, build, segment):
    command = [build("messages"), "struct", segment.name, "1000000000"]
    with subprocess.Popen([peer, "host", segment.name], stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        simulator = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        host.stdout.readline()
        host.kill()
    try:
        assert simulator.wait(10) == 2
    finally:
        simulator.kill()


def test_our_two_sides_run_against_each_other(program, build):
    with program("vector", executable=build("messages"), vector_size=3) as simulator:
        levels = []
        for message in simulator:
            levels.append(message["last"]["level"][0])
            simulator.send({"level": message["step"] * 7})
    assert levels == [0, 7, 14]


@pytest.mark.parametrize(("target", "rows"), [("stru", None), ("vec", 900)])
def test_the_real_ns3ai_programs(ns3ai_tree, target, rows):
    command = [Path(ns3ai_tree, "ns3"), "run", f"ns3ai_apb_msg_{target}"]
    dtypes = [("a", "u4"), ("b", "u4")], [("c", "u4")]
    with MessageProgram(command, *dtypes, vector_size=rows) as simulator:
        sums = []
        for message in simulator:
            sums.append(message["a"] + message["b"] if rows else message.a + message.b)
            simulator.send(sums[-1])
    assert len(sums) == 10_000
    assert set(np.unique(sums)) == set(range(2, 21))


def test_our_cpp_side_runs_against_the_real_ns3ai(ns3ai_tree, build, segment, monkeypatch):
    monkeypatch.syspath_prepend(next(ns3ai_tree.rglob("ns3ai_apb_py_stru*.so")).parent)
    from ns3ai_apb_py_stru import Ns3AiMsgInterfaceImpl

    link, totals = Ns3AiMsgInterfaceImpl(True, False, True, 4096, *Names(segment.name)), []
    with subprocess.Popen([build("messages"), "sum", segment.name, "4"]) as simulator:
        link.PyRecvBegin()
        while not link.PyGetFinished():
            totals.append(link.GetCpp2PyStruct().a + link.GetCpp2PyStruct().b)
            link.PyRecvEnd()
            link.PySendBegin()
            link.GetPy2CppStruct().c = totals[-1]
            link.PySendEnd()
            link.PyRecvBegin()
    assert (totals, simulator.returncode) == ([1, 3, 6, 10], 0)
