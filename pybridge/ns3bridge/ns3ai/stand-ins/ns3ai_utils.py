"""ns3-ai's module of this name, for `ns3bridge exec`. The names of its arguments are ns3-ai's."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from ns3bridge.ns3ai.interface import Interface
from ns3bridge.ns3ai.named import Names
from ns3bridge.ns3ai.script import ns3_run
from ns3bridge.process import EXIT_GRACE_SECONDS, Process

_NAMES = Names()


class Experiment:
    proc: Process | None = None
    simCmd: str | None = None

    def __init__(
        self,
        targetName: str,
        ns3Path: str,
        msgModule: Any,
        handleFinish: bool = False,
        useVector: bool = False,
        vectorSize: int | None = None,
        shmSize: int = 4096,
        segName: str = _NAMES.segment,
        cpp2pyMsgName: str = _NAMES.to_python,
        py2cppMsgName: str = _NAMES.to_simulator,
        lockableName: str = _NAMES.lockable,
    ) -> None:
        if useVector and vectorSize is None:
            raise ValueError("useVector needs a vectorSize")
        os.chdir(ns3Path)
        self.targetName, self.handleFinish = targetName, handleFinish
        names = segName, cpp2pyMsgName, py2cppMsgName, lockableName
        self.msgInterface = msgModule.Ns3AiMsgInterfaceImpl(
            True, useVector, handleFinish, shmSize, *names
        )
        if useVector:
            self.msgInterface.GetCpp2PyVector().resize(vectorSize)
            self.msgInterface.GetPy2CppVector().resize(vectorSize)

    def run(self, setting: Mapping[str, Any] | None = None, show_output: bool = False) -> Any:
        self.kill()
        launch, interface = ns3_run(self.targetName, setting, show_output), self.msgInterface
        is_ours = isinstance(interface, Interface)
        self.proc = interface.launch(launch) if is_ours else Process(launch, {})
        self.simCmd = shlex.join(launch.command)
        return interface

    def isalive(self) -> bool:
        return self.proc is not None and self.proc.status is None

    def kill(self) -> None:
        """A program that has finished is given time to close its files."""
        process, self.proc = self.proc, None
        if process:
            if self.handleFinish and self.msgInterface.PyGetFinished():
                process.wait(EXIT_GRACE_SECONDS)
            process.kill()

    __del__ = kill
