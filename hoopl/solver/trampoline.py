"""Calls that nest as deep as replacements do, without Python's stack."""

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

Steps: TypeAlias = Generator["Steps[Any]", Any, T]
"""A function that writes `result = yield callee(...)` where it would call `callee(...)`."""


def run_steps(steps: Steps[T]) -> T:
    callers: list[Steps[Any]] = []
    result: Any = None
    while True:
        try:
            callee = steps.send(result)
        except StopIteration as returned:
            result = returned.value
            if not callers:
                return result  # type: ignore[no-any-return]
            steps = callers.pop()
        else:
            callers.append(steps)
            steps, result = callee, None
