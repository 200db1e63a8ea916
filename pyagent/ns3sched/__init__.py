"""Deadline scheduling over wireless links in ns-3."""
