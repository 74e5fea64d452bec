"""Passes over the graph of a function. Each runs on the engine, and each rewrite costs fuel."""
