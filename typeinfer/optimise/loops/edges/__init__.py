"""The interior of a loop, split from the iterations that are near an edge.

cases       the ways that a branch, a clamp or a remainder can go, and in which iterations
guessing    which of those are usual
splitting   the rule, which gives the usual ones a copy of the loop
"""
