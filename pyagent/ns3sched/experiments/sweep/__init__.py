"""Grids of scenarios, policies and seeds, played on a Dask cluster: this machine's, or the user's."""
