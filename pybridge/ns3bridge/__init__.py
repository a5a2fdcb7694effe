"""Connects any ns-3 program to Python over ns3-ai's shared-memory protocol.

Start with `Simulator`. The other side is `ns3bridge::Agent` in ns3bridge/agent.h, or `Agent` for
a scenario in Python. `ns3bridge.env` wraps either for Gymnasium, and `ns3bridge.ns3ai` runs
unmodified ns3-ai programs.
"""

from ns3bridge.agent import Agent
from ns3bridge.process import SimulatorError
from ns3bridge.schema import Column, Message, Schema, Table
from ns3bridge.simulator import Simulator

__all__ = ["Agent", "Column", "Message", "Schema", "Simulator", "SimulatorError", "Table"]
