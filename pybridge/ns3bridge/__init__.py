"""Connects any ns-3 program to Python over ns3-ai's shared-memory protocol.

Start with `Simulator`. The C++ side is `ns3bridge::Agent`, in ns3bridge/agent.h.
"""

from ns3bridge.process import SimulatorError
from ns3bridge.schema import Column, Message, Schema, Table
from ns3bridge.simulator import Simulator

__all__ = ["Column", "Message", "Schema", "Simulator", "SimulatorError", "Table"]
