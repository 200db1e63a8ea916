"""A training folder's files: its manifest, its checkpoint and its curve. Nothing here knows an agent."""
