"""Traceback entries for code that ran without Python frames.

This lives apart from the compiler, and needs only the standard library, because native code
loaded from a cache raises errors too.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from types import FrameType, FunctionType, TracebackType
from typing import Any, TypeVar

from hoopl._handling import OUR_PACKAGES, reraise

Error = TypeVar("Error", bound=BaseException)

WRITTEN = "<written by the compiler: "
"""How the file of a function that the compiler wrote is named. It has no frame in a traceback."""
_LONG_ENTRY = 0x80 | 14 << 3
"""Starts an entry of `co_linetable` that places one code unit by four varints."""


def with_frames(error: Error, spans: Iterable[Sequence[Any]]) -> Error:
    """Put a frame for each span, outermost first, in front of the error's traceback.

    A span starts `(filename, function, lineno, column, end_lineno, end_column)`.
    """
    return under_frames(error, frames_at(spans))


def frames_at(spans: Iterable[Sequence[Any]]) -> tuple[FrameType, ...]:
    """A frame for each span of the user's, innermost first."""
    return tuple(_frame_at(*span[:6]) for span in spans if not span[0].startswith(WRITTEN))[::-1]


def under_frames(error: Error, frames: Iterable[FrameType]) -> Error:
    """`with_frames`, given what `frames_at` made of the spans."""
    traceback = error.__traceback__
    for frame in frames:
        traceback = TracebackType(traceback, frame, 0, frame.f_code.co_firstlineno)
    return error.with_traceback(traceback)


def passing_through(error: Error, spans: Sequence[Sequence[Any]]) -> Error:
    """Put the user's frames in place of ours. A bare `raise` adds none for its own function."""
    traceback = error.__traceback__
    while traceback and _is_ours(traceback) and traceback.tb_frame.f_code is not reraise.__code__:
        traceback = traceback.tb_next
    following = traceback and traceback.tb_next
    if following and traceback and _is_ours(traceback) and not _is_ours(following):
        spans = spans[:-1]
    drop_our_frames(error)
    return with_frames(error, spans)


def _is_ours(entry: TracebackType) -> bool:
    return entry.tb_frame.f_globals.get("__name__", "").partition(".")[0] in OUR_PACKAGES


def drop_our_frames(error: BaseException) -> None:
    """Leave only the user's frames in the traceback. A bare `raise` adds none back."""
    kept, traceback = [], error.__traceback__
    # Beneath a frame that `with_frames` made, which has no globals, this has been done already.
    while traceback and traceback.tb_frame.f_globals:
        if not _is_ours(traceback):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        if entry.tb_next is not traceback:  # CPython walks the whole chain at each assignment
            entry.tb_next = traceback
        traceback = entry
    error.__traceback__ = traceback


def _template() -> Iterator[None]:
    yield


@lru_cache(maxsize=1024)
def _frame_at(
    filename: str, function: str, lineno: int, column: int, end_lineno: int, end_column: int
) -> FrameType:
    """The frame of a generator that never starts: it has no caller to keep alive."""
    numbers = 0, max(end_lineno - lineno, 0), column + 1, end_column + 1
    entry = bytes([_LONG_ENTRY, *(byte for number in numbers for byte in _varint(number))])
    code = _template.__code__.replace(
        co_filename=filename,
        co_name=function,
        co_qualname=function,
        co_firstlineno=lineno,
        co_linetable=entry * (len(_template.__code__.co_code) // 2),
    )
    frame: FrameType = FunctionType(code, {})().gi_frame
    return frame


def _varint(number: int) -> Iterator[int]:
    while number >= 64:
        yield 64 | number & 63
        number >>= 6
    yield number
