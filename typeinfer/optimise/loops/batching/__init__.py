"""Calls of `exp` and its like, taken out of a loop and made for a strip of iterations at once.

functions      which operations can run as a batch, and the routines that run them
distribution   the rule, which splits the loop around the batches
"""
