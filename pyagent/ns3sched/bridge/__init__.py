"""Talks to ns-3 processes over ZeroMQ."""
