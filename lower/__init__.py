"""From typed graphs to machine code, and the boundary between that code and Python.

This module imports nothing: running cached code needs only `lower.runtime`.
"""

__all__: list[str] = []
