"""Transformations of whole loops. Each asks `typeinfer.analysis.loops` what a loop does."""
