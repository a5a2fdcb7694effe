"""Recorded arrivals and movement."""

from rachlab.models.trxp.traces.layers import resolve_traces
from rachlab.models.trxp.traces.recording import Recording

__all__ = ["Recording", "resolve_traces"]
