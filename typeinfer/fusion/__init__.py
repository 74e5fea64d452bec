"""Fusing whole-array operations into one loop."""

from typeinfer.fusion.fusing import fuse_arrays

__all__ = ["fuse_arrays"]
