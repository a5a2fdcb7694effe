"""Whatever happens to either side, there is an error and not a hang, and nothing is left."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import psutil
import pytest

from ns3bridge import Simulator, SimulatorError, process
from ns3bridge.ns3ai import MessageProgram, Names


def python(code, *arguments, **options):
    command = [sys.executable, "-c", textwrap.dedent(code), *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    ("fault", "status", "fate"),
    [("abort", -signal.SIGABRT, "signal 6"), ("fail", 3, "status 3")],
)
def test_a_failure_gives_status_stderr_and_a_command_that_repeats_it(tables, fault, status, fate):
    with Simulator([tables, f"fault={fault}"]) as simulator:
        simulator.reset(41)
        with pytest.raises(SimulatorError, match=f"(?s){fate}.*about to {fault}") as caught:
            simulator.step([0, 0, 0])
        assert (caught.value.status, simulator.pid) == (status, None)
        assert not simulator.reset().truncated
    command = shlex.split(str(caught.value).split("To repeat: ")[1])
    assert command[:4] == ["ns3bridge", "run", "--seed", "41"]
    program = Path(sys.executable).with_name(command[0])
    again = subprocess.run([program, *command[1:]], capture_output=True, text=True, check=False)
    assert again.returncode == 1
    assert fate in again.stderr
    assert "Traceback" not in again.stderr


def test_a_killed_simulator_is_an_error(tables):
    with Simulator([tables, "fault=stall"]) as simulator:
        simulator.reset()
        threading.Timer(0.1, os.kill, [simulator.pid, signal.SIGKILL]).start()
        with pytest.raises(SimulatorError, match="signal 9"):
            simulator.step([0, 0, 0])


@pytest.mark.parametrize("status", [0, 7])
def test_an_exit_before_connecting_is_an_error(status):
    with pytest.raises(SimulatorError, match=f"(?s)status {status} before it connected.*oops"):
        Simulator(["sh", "-c", f"echo oops >&2; exit {status}"]).reset()


def test_a_program_that_serves_no_episode_is_an_error(tables):
    with pytest.raises(SimulatorError, match="status 0"):
        Simulator([tables, "episodes=0"]).reset()


def test_a_missing_program_is_an_error(tmp_path):
    with pytest.raises(SimulatorError, match=r"cannot start .*absent: No such file"):
        Simulator(tmp_path / "absent").reset()


def test_never_connecting_is_an_error_that_ends_its_children_too(eventually, is_gone):
    simulator = Simulator(["sh", "-c", "sleep 600 & echo $! >&2; wait"], connect_timeout=0.5)
    with pytest.raises(SimulatorError, match=r"did not connect within 0\.5 s") as caught:
        simulator.reset()
    assert eventually(lambda: is_gone(int(caught.value.stderr)))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("kind", ["tables", "ns3-ai", "not yet connected"])
def test_nothing_outlives_python(tables, peer, segment, eventually, is_gone, kind, ending):
    code = """
        import os, signal, sys, time
        from ns3bridge import Simulator
        from ns3bridge.ns3ai import MessageProgram, Names

        signal.signal(signal.SIGINT, signal.default_int_handler)
        kind, tables, peer, name = sys.argv[1:]
        if kind == "tables":
            program = Simulator([tables, "fault=stall"])
            program.reset()
            wait = lambda: program.step([0, 0, 0])
        else:
            command = [peer, "struct", name] if kind == "ns3-ai" else ["sleep", "600"]
            dtypes = [("state", "u8", 6)], [("action", "u8", 2)]
            program = MessageProgram(command, *dtypes, names=Names(name))
            program.start()
            wait = lambda: (program.receive(), program.receive())
        if not (bystander := os.fork()):
            time.sleep(600)
        print(program.pid, bystander, flush=True)
        wait()
    """
    with python(code, kind, tables, peer, segment.name, stderr=subprocess.DEVNULL) as agent:
        simulator, bystander = map(int, agent.stdout.readline().split())
        try:
            family = {x.pid for x in psutil.Process(agent.pid).children()} - {bystander}
            assert simulator in family
            assert segment.exists() == (kind != "tables")
            time.sleep(0.1)
            agent.send_signal(ending)
            assert agent.wait(10) == -ending
            assert eventually(lambda: all(map(is_gone, family)) and not segment.exists())
        finally:
            os.kill(bystander, signal.SIGKILL)


def test_a_long_set_up_after_connecting_is_no_timeout(tables):
    with Simulator([tables, "set_up_ms=1100"], connect_timeout=1) as simulator:
        assert not simulator.reset().truncated


def test_an_ns3ai_program_has_connected_once_it_opens_the_segment(segment):
    command = ["sh", "-c", 'exec 3<>"$0"; sleep 1.1; exit 5', segment]
    dtype = [("a", "u1")]
    program = MessageProgram(command, dtype, dtype, names=Names(segment.name), connect_timeout=1)
    with pytest.raises(SimulatorError, match="status 5"):
        program.receive()


def test_a_dropped_simulator_is_ended(tables, is_gone):
    simulator = Simulator(tables)
    simulator.reset()
    pid = simulator.pid
    del simulator
    assert is_gone(pid)


def test_a_simulator_outlives_the_thread_that_started_it(tables):
    with Simulator(tables) as simulator:
        thread = threading.Thread(target=simulator.reset)
        thread.start()
        thread.join()
        assert not simulator.step([0, 0, 0]).truncated


def test_a_second_thread_is_refused_but_may_close(tables, eventually):
    errors = []

    def wait():
        with pytest.raises(SimulatorError, match="closed by another thread") as caught:
            simulator.step([0, 0, 0])
        errors.append(caught.value)

    def is_refused():
        with pytest.raises(ValueError, match=r"another thread|shape") as caught:
            simulator.step([])
        return "another thread" in str(caught.value)

    with Simulator([tables, "fault=stall"]) as simulator:
        simulator.reset()
        thread = threading.Thread(target=wait)
        thread.start()
        assert eventually(is_refused)
    thread.join(10)
    assert errors


def test_ten_megabytes_of_output_do_not_block(tables):
    with Simulator([tables, "fault=print"]) as simulator:
        simulator.reset()
        assert simulator.step([1, 2, 3]).tables["echoes"]["action"].tolist() == [1, 2, 3]


def test_a_debuggers_pause_of_any_length_is_survived(tables, monkeypatch):
    with Simulator(tables) as simulator:
        simulator.reset()
        os.kill(simulator.pid, signal.SIGSTOP)
        threading.Timer(0.3, os.kill, [simulator.pid, signal.SIGCONT]).start()
        an_hour_on = time.monotonic() + 3600
        monkeypatch.setattr(process.time, "monotonic", lambda: an_hour_on)
        assert simulator.step([1, 2, 3]).tables["echoes"]["action"].tolist() == [1, 2, 3]


def test_a_simulator_started_alone_says_so_in_one_line(tables, build, segment):
    for command in [tables], [build("messages"), "struct", segment.name]:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 2
        assert "needs an agent" in result.stderr
        assert result.stderr.count("\n") == 1


def test_a_full_dev_shm_is_a_clear_error_and_spares_tables(tables, peer):
    code = """
        import sys
        from ns3bridge import Simulator, SimulatorError
        from ns3bridge.ns3ai import MessageProgram

        print(len(Simulator([sys.argv[1], "rows=100000"]).reset().tables["requests"]["id"]))
        try:
            MessageProgram(sys.argv[2], [("a", "u8")], [("b", "u8")], vector_size=10**5).start()
        except SimulatorError as error:
            print(error)
    """
    # A private mount namespace with a small /dev/shm of its own.
    mount = 'mount -t tmpfs -o size=64k none /dev/shm && exec "$@"'
    cramped = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if not shutil.which("unshare") or subprocess.call([*cramped, "true"]):
        pytest.skip("this system has no user namespaces")
    command = [*cramped, sys.executable, "-c", textwrap.dedent(code), tables, peer]
    rows, error = subprocess.check_output(command, text=True).splitlines()
    assert rows == "100000"
    assert "/dev/shm" in error
    assert "No space left" in error
