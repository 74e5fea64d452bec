"""The Python side of raising: native code says which site failed, and gets the exception."""

from typing import Any, NoReturn

from hoopl._frames import frames_at, passing_through, under_frames
from hoopl._tuples import NamedTuple

MOST_FRAMES = 1000
"""In a traceback. A native stack holds hundreds of times as many as CPython's."""


class Failure(NamedTuple):
    """A site that can raise: its exception, and the frames for its traceback."""

    error: type[BaseException] | None
    """None where an exception that is already set passes through."""
    arguments: tuple[Any, ...]
    is_template: bool
    """Whether the one argument is a message with `{}` for the values that native code reports."""
    frames: tuple[Any, ...]


class FailureTable:
    """A module's failures. Native code calls it with a site's number, to get the exception."""

    def __init__(self) -> None:
        self.sites: list[Failure] = []
        self.prepared: list[tuple[Any, ...] | None] = []
        """For each site that has failed: its frames, error and arguments, for `handling.fail`."""
        self._unwound = 0
        """How many native calls the latest exception has left."""

    def add(self, failure: Failure) -> int:
        """Add a site, and give its number."""
        self.sites.append(failure)
        self.prepared.append(None)
        return len(self.sites) - 1

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"prepared": [None] * len(self.sites)}

    def __call__(self, site: int, a: int, b: int, pending: BaseException | None) -> BaseException:
        error, arguments, is_template, spans = self.sites[site]
        prepared = self.prepared[site] or (frames_at(spans), error, arguments)
        if not is_template:
            self.prepared[site] = prepared
        if error is not None:
            self._unwound = 0
            try:
                made = error(arguments[0].format(a, b)) if is_template else error(*arguments)
            except Exception as other:  # the class does not take these arguments
                return passing_through(other, spans)
            return under_frames(made, prepared[0])
        assert pending is not None
        # Walking the whole traceback at each frame of a deep recursion would be quadratic.
        if (top := pending.__traceback__) and top.tb_frame.f_globals:
            self._unwound = 1
            return passing_through(pending, spans)
        self._unwound = self._unwound + 1 if top else 1
        return under_frames(pending, prepared[0]) if self._unwound < MOST_FRAMES else pending


class WrongResult(NamedTuple):
    """Raises when a call into Python gives another type than it was compiled for."""

    name: str
    expected: str
    is_item: bool = False

    def __call__(self, result: Any) -> NoReturn:
        found = type(result).__name__
        if getattr(result, "ndim", 0):
            found = f"a {result.ndim}-dimensional array of {result.dtype}"
        if self.is_item:
            raise TypeError(
                f"an item is {found}, but was compiled for {self.expected}; "
                "give all the items of its container one type"
            )
        raise TypeError(
            f"{self.name} gave {found} this time, but was compiled to give {self.expected}"
        )
