"""How long a variable keeps a generator.

A value is released after its last use, but dropping a generator runs its `finally`, and in CPython
that waits until the variable is assigned, deleted or left. So such a variable has a *keeper*, which
is used at just those places. The keeper is always bound, and has one type whatever else the
variable is given.
"""

from collections.abc import Iterable
from typing import Any

from cfg.binding.context import Binder, Output
from cfg.binding.decorated import undecorated
from cfg.binding.subject import value_of
from cfg.frontend.builder import call_to
from cfg.ir.flags import CO_GENERATOR
from cfg.ir.intrinsics import as_object, keep_alive
from cfg.ir.nodes import is_hidden
from cfg.ir.spans import Span
from cfg.ir.values import Call, Const, Var


def after_assignment(binder: Binder, name: str, node: Any) -> None:
    """Let go of the generator that a variable had, and keep the one that it is given."""
    output = binder.output
    if binder.outer or is_hidden(name):
        return
    release(output, [name], node.span)
    if _is_generator(binder, value_of(node)):
        keeper = output.keepers.get(name) or output.keepers.setdefault(name, output.state())
        output.assign(keeper, call_to(as_object, Var(name)), node.span)


def release(output: Output, names: Iterable[str], span: Span) -> None:
    """Let go of the generators that these variables have."""
    for keeper in filter(None, map(output.keepers.get, names)):
        output.perform(call_to(keep_alive, Var(keeper)), span)
        output.assign(keeper, call_to(as_object, Const(None)), span)


def _is_generator(binder: Binder, value: object) -> bool:
    if isinstance(value, Var):
        copied = binder.look_up(value)
        return isinstance(copied, Var) and copied.name in binder.output.keepers
    if not isinstance(value, Call):
        return False
    nested = getattr(binder.look_up(value.callee), "function", None)
    function = undecorated(binder.callee(value.callee))
    code = function.__code__ if function else getattr(nested, "code", None)
    return bool(code and code.co_flags & CO_GENERATOR)
