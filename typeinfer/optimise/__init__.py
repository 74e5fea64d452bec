"""Rewrites of typed graphs. Each is a named rule that costs fuel."""
