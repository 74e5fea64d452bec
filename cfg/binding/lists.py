"""List displays. One that is used up at once cannot change, and so needs no Python object."""

import ast
import sys
from typing import Any

from cfg.binding.consumers import reduction_parts
from cfg.binding.context import Binder, Comprehension, Deferred
from cfg.binding.subject import Subject, intrinsic_of, target_of, value_of
from cfg.frontend.builder import call_to
from cfg.ir import intrinsics
from cfg.ir.control import unguarded
from cfg.ir.nodes import Assign, Next, Perform, is_temporary
from cfg.ir.values import (
    IN_PLACE,
    Attribute,
    BinOp,
    Call,
    Const,
    Operand,
    SetItem,
    Subscript,
    Value,
    Var,
)
from hoopl import Label

_READERS = all, any, enumerate, len, max, min, print, reversed, sorted, sum, zip


class ListComprehension(Comprehension):
    """Its loops are among the subject's blocks, and are passed over until a reduction runs them."""

    def __init__(
        self, syntax: ast.ListComp, node: Assign, blocks: list[Label], done: Label
    ) -> None:
        super().__init__(syntax, node.span)
        self.variable, self.blocks, self.done = node.target, blocks, done


def display(binder: Binder, node: Assign | Perform, items: tuple[Operand, ...]) -> Value | Deferred:
    """What stands for a list display, or for the empty list that a comprehension starts from."""
    if isinstance(node, Assign):
        if node.target[0] == "$" and (postponed := _postpone(binder, node)):
            return postponed
        if is_temporary(node.target) and _is_used_up(binder, node.target):
            return call_to(intrinsics.make_list, *binder.operands(items, node))
    return call_to(intrinsics.new_list, *binder.operands(items, node))


def _postpone(binder: Binder, node: Assign) -> ListComprehension | None:
    subject, code = binder.subject, binder.subject.code
    call = value_of(subject.users(node.target)[-1]) if subject.readers[node.target] else None
    if type(call) is not Call:
        return None
    parts = reduction_parts(binder.callee(call.callee), call)
    syntax = code.comprehensions.get(node.target)
    if not parts or parts[0] != (Var(node.target),) or not isinstance(syntax, ast.ListComp):
        return None
    # CPython makes the whole list before it looks at an option, which a loop's stores could change.
    if not all(_is_fixed(subject, option) for option in parts[1].values()):
        return None
    if any(isinstance(each, ast.Lambda | ast.NamedExpr) for each in ast.walk(syntax)):
        return None
    head = code.blocks[binder.label][-1].target
    if not isinstance(first := unguarded(code.blocks[head][-1]), Next):
        return None
    labels = list(code.blocks)
    blocks = labels[labels.index(head) : labels.index(first.exhausted)]
    binder.postponed.update(blocks)
    return ListComprehension(syntax, node, blocks, first.exhausted)


def _is_fixed(subject: Subject, option: Operand) -> bool:
    known = subject.constant(option)
    return isinstance(option, Const) or bool(known and type(known.value) in (int, float))


def _is_used_up(binder: Binder, name: str | None, is_inner: bool = False) -> bool:
    """Whether nothing can keep this display. If it `is_inner`, nothing may keep its items."""
    subject = binder.subject
    if not name or not is_temporary(name) or not subject.is_made_once(name):
        return False
    users, whole = subject.users(name), Var(name)
    values: list[Any] = list(map(value_of, users))
    if users and all(isinstance(each, BinOp) and each.op.endswith("in") for each in values):
        return bool(values[0].right == whole)
    return bool(users) and all(_uses_up(binder, user, whole, is_inner) for user in users)


def _uses_up(binder: Binder, user: Any, whole: Var, is_inner: bool) -> bool:
    subject, value, result = binder.subject, value_of(user), target_of(user)
    if intrinsic := intrinsic_of(value):
        if intrinsic in (intrinsics.make_tuple, intrinsics.make_list):
            return _is_used_up(binder, result, is_inner=True)
        return not is_inner and intrinsic in (iter, intrinsics.spread)
    match value:
        case Call(callee):
            parts = reduction_parts(binder.callee(callee), value)
            is_option = parts is not None and whole in parts[1].values()
            return not is_option and _only_reads_lists(subject, callee, is_inner)
        case Subscript(container, indices):
            is_sliced = len(indices) == 1 and _made_by(subject, indices[0]) is slice
            return container != whole or not (is_inner or is_sliced)
        case SetItem(container, _, item):
            return container != whole and (item != whole or subject.only_user(whole.name) is user)
        case BinOp(op, left, right) if op in IN_PLACE:
            if _made_by(subject, whole) is not intrinsics.make_list:
                return _is_used_up(binder, result, is_inner=True)  # a tuple that holds a list
            if value.in_place:
                return isinstance(value_of(subject.only_user(result)), SetItem)
            # A list can be an array's other operand, but `[0] * n` and `[a] + [b]` make a list.
            are_lists = [_made_by(subject, each) is intrinsics.make_list for each in (left, right)]
            return not (all(are_lists) or (are_lists[0] and op == "*"))
    return False


def _only_reads_lists(subject: Subject, callee: Operand, is_inner: bool) -> bool:
    """Whether a callee is NumPy's, or is a built-in that neither keeps a list nor gives it back."""
    numpy = sys.modules.get("numpy")
    if known := subject.constant(callee):
        package = str(getattr(known.value, "__module__", "")).partition(".")[0]
        is_ufunc = numpy is not None and isinstance(known.value, numpy.ufunc)
        is_reader = not is_inner and any(known.value is each for each in _READERS)
        return is_ufunc or is_reader or package in ("numpy", "scipy", "math")
    member = value_of(subject.maker(callee))
    classes = (numpy.ndarray, numpy.ufunc) if numpy else ()
    return isinstance(member, Attribute) and any(hasattr(each, member.name) for each in classes)


def _made_by(subject: Subject, operand: Operand) -> Any:
    return intrinsic_of(value_of(subject.maker(operand)))
