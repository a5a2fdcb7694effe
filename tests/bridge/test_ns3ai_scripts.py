"""Scripts for ns3-ai's message interface, unchanged, with a binding that is never compiled."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BINDING = """
#include "records.h"
#include <pybind11/pybind11.h>
namespace py = pybind11;
PYBIND11_MAKE_OPAQUE(
    Anything);

PYBIND11_MODULE(my_binding, m)
{
    py::class_<Action>(m, "PyActStruct").def(py::init<>())
        // .def_readwrite("gone", &Action::gone)
        .def_readwrite("watts", &Action::power).def_readwrite("level", &Action::level);
    py::class_<State>(m, "PyEnvStruct")
        .def_readwrite("step", &State::step)
        .def_readonly("gains", &State::gains)
        .def_readwrite("last", &State::last);
    py::class_<
        ns3::Ns3AiMsgInterfaceImpl<State, Action>>(m, "Ns3AiMsgInterfaceImpl")
        .def(py::init<bool, bool, bool, uint32_t, const char*>())
        .def("PyRecvBegin", &ns3::Ns3AiMsgInterfaceImpl<State, Action>::PyRecvBegin);
}
"""
START = """
import copy, sys
import my_binding
from ns3ai_utils import Experiment

mode, name = sys.argv[1:]
exp = Experiment(f"{mode} '{name}'", "tree", my_binding, True, mode != "struct", 2, segName=name)
"""
STRUCTS = """
for run in range(2):
    link, seen = exp.run(setting={"n": run}), []
    while True:
        link.PyRecvBegin()
        link.PySendBegin()
        if link.PyGetFinished():
            break
        state, action = link.GetCpp2PyStruct(), link.GetPy2CppStruct()
        seen.append(copy.copy(state.last))
        action.level, action.watts = -state.step, state.gains[run]
        link.PyRecvEnd()
        link.PySendEnd()
    print([(x.level, x.watts) for x in seen])
mine = my_binding.PyEnvStruct()
mine.last = seen[-1]
print(mine.last.level)
try:
    action.level = 2**15
except TypeError as error:
    print(error)
del exp
"""
VECTORS = """
link = exp.run()
states = link.GetCpp2PyVector()
for step in range(3):
    link.PyRecvBegin()
    print(len(states), states[len(states) - 1].last.level)
    link.PyRecvEnd()
    link.PySendBegin()
    link.GetPy2CppVector()[1].level = 7 + step
    link.PySendEnd()
"""


@pytest.fixture(autouse=True)
def binding(tmp_path):
    shutil.copy(Path(__file__).parent / "programs/records.h", tmp_path)
    (tmp_path / "my_py.cc").write_text(BINDING)
    return tmp_path / "my_py.cc"


def test_structs(execute, segment, tmp_path):
    assert execute(START + STRUCTS, "struct", segment.name).stdout.splitlines() == [
        *(str([(0, 0.0), *((-step, watts) for step in range(4))]) for watts in (0.5, 1.5)),
        "-3",
        "'level' needs int16 values from -32768 to 32767, got 32768",
    ]
    assert (tmp_path / "tree/launches").read_text().endswith(" -- --n=1\n")
    assert not segment.exists()


@pytest.mark.parametrize(("mode", "sizes"), [("vector", [2, 2, 2]), ("growing", [52, 102, 152])])
def test_vectors(execute, segment, mode, sizes):
    lines = execute(START + VECTORS, mode, segment.name).stdout.splitlines()
    assert lines == [f"{size} {level}" for size, level in zip(sizes, (0, 7, 8), strict=True)]
    assert not segment.exists()


def test_a_program_that_crashes_is_an_error_and_not_a_hang(execute, segment):
    script = START.replace("segName=name", "segName=name, lockableName='Other'")
    result = execute(f"{script}exp.run().PyRecvBegin()", "struct", segment.name, status=1)
    assert "before it connected" in result.stderr
    assert "Boost_ROOT=PREFIX make rebuild" in result.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("my_py.cc", '.def("PyRecvBegin"', '.def("Extra"', "Extra"),
        ("records.h", "double power;", "double power = 0.5;", "first values"),
        ("records.h", "double power;", "Unknown power;", "unknown type name"),
    ],
)
def test_what_cannot_be_matched_is_left_to_the_users_build(
    execute, tmp_path, file, old, new, cause
):
    (tmp_path / "my_binding.py").write_text("print('built')")
    assert not execute("import my_binding").stdout
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    result = execute("import my_binding")
    assert result.stdout == "built\n"
    assert cause in result.stderr


def test_ns3ais_names_are_taken_only_under_exec():
    code = "import ns3bridge.ns3ai.script, ns3ai_utils"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "No module named 'ns3ai_utils'" in result.stderr
