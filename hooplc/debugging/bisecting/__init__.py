"""Naming the rewrite that makes a compiled function, or a whole command, go wrong.

`search` decides what to try and draws the conclusions. `functions` and `commands` are the two
things that it can try: each carries out a `Plan` in another process, and judges what happened.
"""

from hooplc.debugging.bisecting.functions import bisect

__all__ = ["bisect"]
