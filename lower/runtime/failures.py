"""The Python side of raising: native code says which site failed, and gets the exception."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from hoopl._frames import drop_our_frames, with_frames


class Failure(NamedTuple):
    error: type[BaseException] | None
    """None where an exception that is already set passes through."""
    arguments: tuple[Any, ...]
    is_template: bool
    """Whether the one argument is a message with `{}` for the values that native code reports."""
    frames: tuple[Any, ...]


class FailureTable:
    def __init__(self) -> None:
        self.sites: list[Failure] = []

    def add(self, failure: Failure) -> int:
        self.sites.append(failure)
        return len(self.sites) - 1

    def __call__(self, site: int, a: int, b: int, pending: BaseException | None) -> BaseException:
        error, arguments, is_template, frames = self.sites[site]
        if error is None:
            assert pending is not None
            # Walking the whole traceback at each frame of a deep recursion would be quadratic.
            if (top := pending.__traceback__) and top.tb_frame.f_globals.get("__name__"):
                drop_our_frames(pending)
            return with_frames(pending, frames)
        return with_frames(
            error(arguments[0].format(a, b)) if is_template else error(*arguments), frames
        )


def raise_exception(error: Callable[..., BaseException], *arguments: Any) -> NoReturn:
    raise error(*arguments)


class WrongResult(NamedTuple):
    """Raises when a call into Python gives another type than it was compiled for."""

    function: Any
    expected: str

    def __call__(self, result: Any) -> NoReturn:
        name = getattr(self.function, "__name__", "a call")
        found = type(result).__name__
        if hasattr(result, "dtype") and result.ndim:
            found = f"a {result.ndim}-dimensional array of {result.dtype}"
        raise TypeError(f"{name} gave {found} this time, but was compiled to give {self.expected}")
