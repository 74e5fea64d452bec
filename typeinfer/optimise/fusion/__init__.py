"""Fusing whole-array operations into one loop."""

from typeinfer.optimise.fusion.fusing import fuse_arrays

__all__ = ["fuse_arrays"]
