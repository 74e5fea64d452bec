"""The calls that take all the items of an iterable at once, so that a loop can stand for them."""

import ast
import math
from collections import Counter, OrderedDict, deque
from typing import Any

from cfg.binding.subject import Subject, target_of, value_of
from cfg.ir.scopes import MakeFunction
from cfg.ir.values import Attribute, Call, Operand, Var

_REDUCTIONS: list[tuple[object, set[str]]] = [
    (sum, {"start"}), (math.prod, {"start"}), (any, set()), (all, set()),
    (min, {"key", "default"}), (max, {"key", "default"}),
]  # fmt: skip
_EXHAUST_THEIR_ARGUMENT = (
    Counter, OrderedDict, bytearray, bytes, deque, dict, frozenset, list, math.fsum, set, sorted,
    tuple,
)  # fmt: skip


def reduction_parts(
    function: object, call: Call
) -> tuple[tuple[Operand, ...], dict[str, Operand]] | None:
    """What a call of `sum` or its like runs over, and its options, if it can be a loop."""
    allowed = next((names for known, names in _REDUCTIONS if known is function), None)
    if allowed is None or type(call) is not Call:
        return None
    count = len(call.arguments) - len(call.keywords)
    sources, options = (
        call.arguments[:count],
        dict(zip(call.keywords, call.arguments[count:], strict=True)),
    )
    if function is sum and count == 2 and not options:
        return sources[:1], {"start": sources[1]}
    is_several = count > 1 and options.keys() == {"key"}
    return (sources, options) if (count == 1 or is_several) and options.keys() <= allowed else None


def feeds_generator(subject: Subject, starter: Any) -> bool:
    """Whether an `iter` is that of a generator expression which has to become a generator."""
    call = subject.only_user(target_of(starter))
    return bool(_generator_called(subject, call)) and not is_used_up(subject, call)


def _generator_called(subject: Subject, node: Any) -> Any:
    call = value_of(node)
    made = value_of(subject.maker(call.callee)) if type(call) is Call else None
    is_generator = type(made) is MakeFunction and made.definition.name == "<genexpr>"
    return getattr(made, "definition", None) if is_generator else None


def is_used_up(subject: Subject, node: Any) -> bool:
    """Whether the generator expression that a node starts can be a loop, here and now.

    It can if a call takes all its items before it does anything, and it makes no function.
    """
    call = value_of(subject.only_user(name := target_of(node)))
    if type(call) is not Call or len(call.arguments) == len(call.keywords):
        return False
    if call.arguments[0] != Var(name or ""):
        return False
    definition = _generator_called(subject, node)
    if definition.is_async:
        return False
    parts = set(map(type, list(ast.walk(definition.syntax))[1:]))
    if parts & {ast.Lambda, ast.GeneratorExp}:
        inner = subject.inner(definition)
        makers = (each for each in inner.nodes if type(value_of(each)) is MakeFunction)
        calls = (inner.only_user(target_of(each)) for each in makers)
        if not all(_generator_called(inner, each) and is_used_up(inner, each) for each in calls):
            return False
    if callee := subject.constant(call.callee):
        reduced = reduction_parts(callee.value, call)
        is_reduced = reduced is not None and len(reduced[0]) == 1
        return is_reduced or any(callee.value is each for each in _EXHAUST_THEIR_ARGUMENT)
    method = value_of(subject.maker(call.callee))
    is_method = type(method) is Attribute and method.name in ("join", "extend", "update")
    return is_method and len(call.arguments) == 1
