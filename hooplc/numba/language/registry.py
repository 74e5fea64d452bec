"""The overloads that users have registered, and the choice among them for some types."""

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from hooplc.numba.sources import restore_source
from hooplc.signatures.types import Integer, IntegerLiteral, StringLiteral, int64, typeof, unliteral

_overloads: dict[object, list[Callable[..., Any]]] = {}
_chosen: dict[tuple[Any, ...], Any] = {}


def add_overload(target: object, choose: Callable[..., Any]) -> Callable[..., Any]:
    """Have compiled code ask `choose` for the implementation of a function or a member."""
    _overloads.setdefault(target, []).append(choose)
    _chosen.clear()
    return choose


def is_overloaded(target: object) -> bool:
    """Whether it has any overload."""
    try:
        return target in _overloads
    except TypeError:  # it is not hashable
        return False


def implementation_for(target: object, types: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """What the first overload that takes these types gives, or None. The cache asks it again."""
    if (key := (target, types, keywords)) not in _chosen:
        _chosen[key] = _first_offer(_overloads.get(target, []), types, keywords)
        restore_source(_chosen[key])
    return _chosen[key]


def _first_offer(overloads: list[Any], types: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """One that raises, as for another number of arguments, leaves the call to the others."""
    errors = []
    for choose in overloads:
        try:
            if found := _offer(choose, types, keywords):
                return found
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[-1]
    return None


def _offer(choose: Callable[..., Any], types: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """As in Numba, an overload is told the values of integers only if it needs them."""
    plain = tuple(unliteral(x) if isinstance(x, IntegerLiteral) else x for x in types)
    split = len(types) - len(keywords)

    def ask(given: tuple[Any, ...]) -> Any:
        return choose(*given[:split], **dict(zip(keywords, given[split:], strict=True)))

    if plain != types:
        with suppress(Exception):
            if (found := ask(plain)) and not asks_for_values(found):
                return found
    return ask(types)


def asks_for_values(implementation: Any) -> bool:
    """Whether it is the stand-in `lambda x, n: literally(n)`, which Numba never runs."""
    if not isinstance(implementation, FunctionType):
        return False
    code, outer = implementation.__code__, implementation.__globals__
    names = {*code.co_freevars, *code.co_names} - {"numba"}
    return {name for name in names if not isinstance(outer.get(name), ModuleType)} == {"literally"}


def known_type(value: Any) -> Any:
    """The type of a value that is known when compiling."""
    if isinstance(kind := typeof(value), Integer):
        return IntegerLiteral(int(value)) if kind is int64 else kind
    return StringLiteral(value) if type(value) is str else kind
