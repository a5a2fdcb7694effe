"""Sensors that send packets to LEO satellites, over 3GPP's links."""
