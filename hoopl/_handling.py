"""What compiled code calls to raise an exception, and to decide whether it may catch one.

Native code from a cache calls these too, so they live apart from the compiler.
"""

import sys
from typing import Any, NoReturn

OUR_PACKAGES = frozenset({"hoopl", "cfg", "typeinfer", "lower", "hooplc"})

INT_OVERFLOW = "int does not fit in 64 bits"
_BROKEN_ASSUMPTION = ", but was compiled "
"""In the message of each error that says a value has left the type that it was given."""
LIMIT_CLASSES = OverflowError, TypeError, ValueError
LIMIT_WORDS = INT_OVERFLOW, _BROKEN_ASSUMPTION


class WrongPresumption(ValueError):
    """Arrays do not have the shapes that the type of a result was compiled for."""


def is_limit(error: BaseException | None) -> bool:
    """Whether the error is the compiler's own, so that CPython would not have raised it."""
    if type(error) not in LIMIT_CLASSES:
        return type(error).__module__.partition(".")[0] in OUR_PACKAGES
    message = error.args[0] if error and error.args else None
    return type(message) is str and (message == INT_OVERFLOW or _BROKEN_ASSUMPTION in message)


def pass_on_limit() -> None:
    """Raise the exception being handled again, if to swallow it would give a wrong answer."""
    if is_limit(error := sys.exception()):
        reraise()
    # A `finally` may have raised another in its place. Frames of compiled code have no globals.
    while error and (error := error.__context__) and (top := error.__traceback__):
        if top.tb_frame.f_globals:
            return
        if is_limit(error):
            throw(error)


def reraise() -> NoReturn:
    """A bare `raise`. This frame in a traceback says that its caller's is there already."""
    if sys.exception() is None:
        throw(RuntimeError("No active exception to reraise"))
    raise sys.exception()  # type: ignore[misc]


def throw(error: Any, *cause: Any) -> NoReturn:
    """`raise error`, or `raise error from cause`."""
    try:
        if cause:
            raise error from cause[0]
        raise error
    finally:
        del error, cause  # or the exception would keep itself alive, through its traceback
