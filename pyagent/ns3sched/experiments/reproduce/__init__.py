"""The papers' tables and figures, each made of a bundled sweep."""
