"""Analyses of typed graphs. Each runs on the engine, and none changes a graph."""
