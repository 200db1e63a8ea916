"""Comparisons of policies, sweeps and the papers' experiments."""
