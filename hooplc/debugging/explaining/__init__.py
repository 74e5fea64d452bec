"""Showing what the compiler did to a function.

`recording` compiles it and keeps everything. `sources`, `listings`, `solutions` and `checks`
each turn a part of that into plain data, which `text` and `page` then set out.
"""

from hooplc.debugging.explaining.explanation import explain

__all__ = ["explain"]
