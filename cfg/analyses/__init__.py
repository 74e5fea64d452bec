"""Analyses of a function's graph: liveness, and the three that `hooplc check` runs."""
