"""Showing what the compiler did to a function.

`recording` compiles it and keeps everything. `solutions` reads the facts, `sources` the user's
lines, and `code` each form that those lines take. `findings` says what each line costs. All give
plain data, which `text` and `page` then set out.
"""

from hooplc.debugging.explaining.explanation import explain

__all__ = ["explain"]
