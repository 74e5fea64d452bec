"""Calls: of functions and methods, and of the intrinsics that stand for syntax."""

from __future__ import annotations

import ast
import operator
import sys
from typing import Any

from cfg.binding import iteration
from cfg.binding.consumers import feeds_generator, reduction_parts
from cfg.binding.context import Binder, Comprehension, Deferred
from cfg.binding.cursors import Packed
from cfg.binding.subject import intrinsic_of, target_of, value_of
from cfg.frontend.builder import call_to, tuple_of
from cfg.ir import intrinsics, protocols
from cfg.ir.control import Throw
from cfg.ir.nodes import Assign, Instruction, Perform
from cfg.ir.values import Attribute, BinOp, Call, Const, Operand, SpreadCall, Value, Var
from hoopl._handling import pass_on_limit
from hoopl._prange import prange

_READ_THEIR_CALLERS_FRAME = (dir, eval, exec, globals, locals, super, vars)
_COMPILED = (
    pass_on_limit,
    protocols.context_methods,
    protocols.exception_details,
    protocols.exception_matches,
    protocols.match_class,
    protocols.match_mapping,
    protocols.match_sequence,
    slice,
    intrinsics.concatenate,
    intrinsics.format_field,
    intrinsics.spread,
    intrinsics.unpack,
    intrinsics.unpack_starred,
    intrinsics.update_dict,
    delattr,
    list,
    operator.delitem,
)
_SPELLINGS: dict[Any, Any] = {
    intrinsics.make_dict: dict,
    intrinsics.make_set: set,
    **{each: intrinsics.method(each.__name__) for each in (list.append, set.add, set.update)},
}
"""The steps of displays and comprehensions, as a user would write them."""


class Method(Deferred):
    """An attribute that is read only to be called."""

    def __init__(self, owner: Operand, name: str, after: type | None = None) -> None:
        self.owner, self.name = owner, name
        self.after = after
        """For a method of `super()`, the class that the search starts after."""


class Super(Deferred):
    """`super()`, which is made only to read one attribute."""

    def __init__(self, after: type, instance: Operand) -> None:
        self.after, self.instance = after, instance


class NewException(Deferred):
    """An exception that is made only to be raised."""

    __match_args__ = "kind", "arguments"

    def __init__(self, kind: Const, arguments: tuple[Operand, ...]) -> None:
        self.kind, self.arguments = kind, arguments


def call(binder: Binder, node: Assign | Perform, value: Call) -> Value | Deferred | None:
    """What stands for a call, or None if nothing does."""
    if intrinsic := intrinsic_of(value):
        return _intrinsic(binder, node, intrinsic, value.arguments)
    callee = binder.look_up(value.callee)
    if isinstance(callee, Comprehension):
        callee.iteration = binder.look_up(value.arguments[0])
        return callee
    if isinstance(callee, Const) and (special := _of_constant(binder, node, value, callee)):
        return special
    if isinstance(callee, Const) and callee.value is prange and type(value) is Call:
        return Call(Const(range), binder.operands(value.arguments, node), value.keywords)
    if value.arguments and type(binder.look_up(value.arguments[0])) is Comprehension:
        from cfg.binding.reductions import collected

        return collected(binder, node, value, callee)
    arguments = binder.operands(value.arguments, node)
    if isinstance(callee, Method) and callee.after:
        use = Const((callee.after, callee.name, True))
        function, receiver = Const(intrinsics.inherited), [callee.owner, use]
    elif isinstance(callee, Method):
        function, receiver = Const(intrinsics.method(callee.name)), [callee.owner]
    else:
        function, receiver = binder.operand(value.callee, node), []  # type: ignore[assignment]
    if type(value) is not SpreadCall:
        return Call(function, (*receiver, *arguments), value.keywords)
    output, span = binder.output, node.span
    gathered = output.compute(call_to(intrinsics.spread, arguments[0]), span)
    if receiver:
        gathered = output.compute(
            BinOp("+", output.as_operand(tuple_of(receiver), span), gathered), span
        )
    named = list(arguments[1:])
    if "**" in value.keywords and value.arguments[-1] != binder.subject.passed_on:
        named[-1] = output.compute(call_to(intrinsics.pack_keywords, named[-1]), span)
    return Call(Const(intrinsics.call_spread), (function, gathered, *named), value.keywords)


def _of_constant(
    binder: Binder, node: Assign | Perform, value: Call, callee: Const
) -> Value | Deferred | None:
    """None unless the callee is one whose calls do not stay calls."""
    function, output = callee.value, binder.output
    if function is super and (found := _super(binder, node, value)):
        return found
    inspects_object = (function is dir or function is vars) and bool(value.arguments)
    if not inspects_object and any(function is each for each in _READ_THEIR_CALLERS_FRAME):
        way_out = "compiled code has no Python frame, so do this outside the function"
        return output.refuse(node.span, f"`{callee}()`", way_out)
    if type(value) is not Call:
        return iteration.cursor_for(binder, node, function, value)
    user = binder.subject.only_user(target_of(node))
    if (
        isinstance(user, Throw)
        and isinstance(function, type)
        and issubclass(function, BaseException)
    ):
        is_plain = not value.keywords and len(user.arguments) == 1
        return NewException(callee, binder.operands(value.arguments, node)) if is_plain else None
    if user and _only_silences_numpy(binder, function, value, user):
        binder.silenced.add(user.span)
        return Deferred()
    if cursor := iteration.cursor_for(binder, node, function, value):
        return cursor
    if reduction_parts(function, value):
        from cfg.binding.reductions import reduction

        if reduced := reduction(binder, node, function, value):
            return reduced
    return None


def _super(binder: Binder, node: Assign | Perform, call: Call) -> Super | None:
    """What stands for `super()` or `super(Class, self)`, if an attribute of it is read at once."""
    subject, use = binder.subject, value_of(binder.subject.only_user(target_of(node)))
    if type(use) is not Attribute or type(call) is not Call or call.keywords:
        return None
    if len(call.arguments) == 2:
        after, instance = binder.callee(call.arguments[0]), binder.operand(call.arguments[1], node)
    elif not call.arguments and "__class__" in subject.names.closure and not binder.outer:
        found, parameters = subject.names.of_cell("__class__"), subject.code.parameters
        if not found or not parameters or parameters[0] in subject.scope.assigned_within:
            return None
        after, instance = found.value, Var(parameters[0])
    else:
        return None
    return Super(after, instance) if isinstance(after, type) else None


def _only_silences_numpy(binder: Binder, function: Any, call: Call, user: Instruction) -> bool:
    """`with np.errstate(divide="ignore")` asks for what compiled code does anyway."""
    errstate, code = getattr(sys.modules.get("numpy"), "errstate", None), binder.subject.code
    if errstate is None or function is not errstate or len(call.keywords) < len(call.arguments):
        return False
    items = (item for each in code.statements if type(each) is ast.With for item in each.items)
    return (
        user.span in (code.span(item.context_expr) for item in items if not item.optional_vars)
        and set(call.keywords) <= {"all", "divide", "over", "under", "invalid"}
        and all(argument == Const("ignore") for argument in call.arguments)
    )


def _intrinsic(
    binder: Binder, node: Assign | Perform, function: Any, arguments: tuple[Operand, ...]
) -> Value | Deferred | None:
    if function is iter and feeds_generator(binder.subject, node):
        return call_to(intrinsics.opened, binder.operand(arguments[0], node))
    if function is iter:
        return iteration.start(binder, node, arguments[0])
    if function is intrinsics.make_tuple:
        return tuple_of(binder.operands(arguments, node))
    if function is intrinsics.make_list:
        from cfg.binding.lists import display

        return display(binder, node, arguments)
    if function is intrinsics.check_signals:
        return None
    if function is list.append and (consume := binder.consumers.get(str(arguments[0]))):
        return consume(binder.operand(arguments[1], node))
    if function is intrinsics.unpack:
        whole = binder.look_up(arguments[0])
        if isinstance(whole, Packed) and Const(len(whole.items)) == arguments[1]:
            return whole
    if function in _COMPILED or function in _SPELLINGS or function.__name__ == "merge_keywords":
        return call_to(_SPELLINGS.get(function, function), *binder.operands(arguments, node))
    return binder.refuse(node.span)
