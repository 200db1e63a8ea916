"""Traces of what became of each packet, and replays of what might have."""
