"""Measured traffic and link rates, read from tables and packet captures."""
