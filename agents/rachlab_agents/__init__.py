"""Selectors and learners. They see rows of numbers, and know nothing of any scenario."""

from rachlab_agents.interface import Agent, Learner, Outcomes, Requests, Spec, Step, Transitions
from rachlab_agents.settings import InputError, Settings

__all__ = [
    "Agent",
    "InputError",
    "Learner",
    "Outcomes",
    "Requests",
    "Settings",
    "Spec",
    "Step",
    "Transitions",
]
