"""Runs unmodified ns3-ai programs.

`MessageProgram` serves the message interface, and `ns3bridge.ns3ai.env.Ns3AiEnv` the Gym one.
"""

from ns3bridge.ns3ai.header import struct_dtype
from ns3bridge.ns3ai.messages import MessageProgram
from ns3bridge.ns3ai.named import Names

__all__ = ["MessageProgram", "Names", "struct_dtype"]
