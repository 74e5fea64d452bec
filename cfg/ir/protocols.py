"""The protocols behind `except`, `except*`, `with`, `async for` and `match`, as functions.

Where an error is due, CPython's own statement is made to raise it, so that its words are those
of the running version.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, TypeAlias

from cfg.ir import intrinsics

_MISSING = object()
_defined = lru_cache(maxsize=1024)(intrinsics.defined)


def exception_matches(error: BaseException, kinds: Any) -> bool:
    """The test of `except kinds`, which asks no metaclass."""
    return any([type.__subclasscheck__(kind, type(error)) for kind in _classes(kinds)])  # noqa: C419


def _classes(kinds: Any) -> tuple[type, ...]:
    classes = kinds if isinstance(kinds, tuple) else (kinds,)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
        raise TypeError("catching classes that do not inherit from BaseException is not allowed")
    return classes


def split_group(error: BaseException | None, kinds: Any) -> tuple[Any, Any]:
    """What `except* kinds` takes of an exception, and what it leaves. Either may be None."""
    if any(issubclass(each, BaseExceptionGroup) for each in _classes(kinds)):
        raise TypeError("catching ExceptionGroups with except* is not allowed. Use except instead.")
    if error is None:
        return None, None
    is_group = isinstance(error, BaseExceptionGroup)
    if exception_matches(error, kinds):
        return error if is_group else BaseExceptionGroup("", (error,)), None
    return error.split(kinds) if isinstance(error, BaseExceptionGroup) else (None, error)


def regroup(caught: BaseException, raised: list[BaseException], rest: Any) -> Any:
    """What is raised after the `except*` clauses, or None.

    Whatever was left or raised again keeps its place in the group that was caught.
    """
    errors = raised if rest is None else [*raised, rest]
    if isinstance(caught, BaseExceptionGroup):
        again = [each for each in errors if _has_same_history(each, caught)]
        kept = {id(leaf) for each in again for leaf in _leaves(each)}
        errors = [each for each in errors if not _has_same_history(each, caught)]
        if (projection := caught.split(lambda each: id(each) in kept)[0]) is not None:
            errors.append(projection)
    if len(errors) > 1:
        return BaseExceptionGroup("", errors)
    return errors[0] if errors else None


def _has_same_history(one: BaseException, other: BaseException) -> bool:
    parts = "__traceback__", "__cause__", "__context__"
    return all(getattr(one, part) is getattr(other, part) for part in parts)


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _leaves(each)
    else:
        yield error


def _special(owner: Any, name: str) -> Any:
    """A special method, which is looked up on the type alone."""
    for base in type(owner).__mro__:
        if (found := vars(base).get(name, _MISSING)) is not _MISSING:
            bind = getattr(type(found), "__get__", None)
            return bind(found, owner, type(owner)) if bind else found
    return _MISSING


def context_methods(manager: Any, is_async: bool) -> tuple[Any, Any]:
    """The two bound methods with which `with` enters and leaves."""
    names = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
    enter, leave = _special(manager, names[0]), _special(manager, names[1])
    if enter is _MISSING or leave is _MISSING:
        _fail(f"{'async with' if is_async else 'with'} subject: pass", manager)
    return enter, leave


def exception_details(error: BaseException) -> tuple[Any, ...]:
    """The arguments of `__exit__`."""
    return type(error), error, error.__traceback__


def async_iterator(items: Any) -> Any:
    """What `async for` runs over."""
    if (method := _special(items, "__aiter__")) is _MISSING:
        _fail("async for _ in subject: pass", items)
    if not hasattr(type(iterator := method()), "__anext__"):
        fault = f"that does not implement __anext__: {type(iterator).__name__}"
        raise TypeError(f"'async for' received an object from __aiter__ {fault}")
    return iterator


def awaitable(given: Any, method: str) -> Any:
    """What `__aenter__`, `__aexit__` or `__anext__` gave, which must be fit to await."""
    from inspect import isawaitable

    if isawaitable(given):
        return given
    kind = type(given).__name__
    if method == "__anext__":
        raise TypeError(f"'async for' received an invalid object from __anext__: {kind}")
    fault = f"that does not implement __await__: {kind}"
    raise TypeError(f"'async with' received an object from {method} {fault}")


def _fail(statement: str, subject: Any) -> None:
    _defined(f"async def _(subject):\n {statement}")(subject).send(None)


def match_sequence(subject: Any, shape: tuple[str, ...]) -> tuple[Any, ...] | None:
    """The items that a sequence pattern needs, or None. Each of `shape` is x, _, *x or *_."""
    return _sequence_matcher(shape)(subject, None)


def match_mapping(subject: Any, has_rest: bool, *keys: Any) -> tuple[Any, ...] | None:
    """The value of each key and then, if it is wanted, a dict of the rest; or None."""
    given = SimpleNamespace(**{f"x{index}": key for index, key in enumerate(keys)})
    return _mapping_matcher(len(keys), has_rest)(subject, given)


def match_class(
    subject: Any, kind: Any, positional: int, keywords: tuple[str, ...]
) -> tuple[Any, ...] | None:
    """The attributes that a class pattern names, or None."""
    return _class_matcher(positional, keywords)(subject, kind)


_Matcher: TypeAlias = Callable[[Any, Any], tuple[Any, ...] | None]


@lru_cache(maxsize=1024)
def _sequence_matcher(shape: tuple[str, ...]) -> _Matcher:
    parts = [f"{part}{index}" if "x" in part else part for index, part in enumerate(shape)]
    return _matcher(f"[{', '.join(parts)}]", [part.lstrip("*") for part in parts if "x" in part])


@lru_cache(maxsize=1024)
def _mapping_matcher(count: int, has_rest: bool) -> _Matcher:
    names = [f"x{index}" for index in range(count)]
    parts = [f"given.{name}: {name}" for name in names]
    if has_rest:
        parts.append("**rest")
        names.append("rest")
    return _matcher(f"{{{', '.join(parts)}}}", names)


@lru_cache(maxsize=1024)
def _class_matcher(positional: int, keywords: tuple[str, ...]) -> _Matcher:
    names = [f"x{index}" for index in range(positional + len(keywords))]
    named = map("{}={}".format, keywords, names[positional:])
    return _matcher(f"given({', '.join([*names[:positional], *named])})", names)


def _matcher(pattern: str, names: list[str]) -> _Matcher:
    result = "".join(f"{name}, " for name in names)
    return _defined(f"def _(subject, given):\n match subject:\n  case {pattern}: return ({result})")
