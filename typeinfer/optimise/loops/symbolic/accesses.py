"""The loads and stores of an innermost loop, and what else would let it vectorise."""

from typing import Any

from cfg import Assign, Const, Perform, Var
from cfg.ir import intrinsics
from hoopl import Loop
from typeinfer.analysis.ranges.recognising import indices_of, spelling_of
from typeinfer.ir.operation import Apply, Operation
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.symbolic.tracing import Site, Tracer
from typeinfer.types import BOOL, Array, Scalar

_SCALAR_ONLY = ("exp", "**", "//", "%", "divmod")


def accesses_in(editor: Editor, loop: Loop, counted: CountedLoop) -> list[Site]:
    """In an order that any one turn keeps."""
    sites = Tracer(editor, loop.labels, {loop.head: (loop, counted)}).sites()
    return [site for site in sites if indices_of(site.node.value.operation)]


def is_store(node: Any) -> bool:
    value = getattr(node, "value", None)
    return type(value) is Apply and value.operation.meaning is intrinsics.set_item


def is_plain(node: Any) -> bool:
    """Whether vector instructions could do it, were it not for its checks."""
    if type(node) not in (Assign, Perform) or type(node.value) is not Apply:
        return type(node) is Assign and type(node.value) in (Var, Const)
    operation = node.value.operation
    if indices := indices_of(operation):
        kind: Any = operation.operands[0]
        is_item = len(indices) == kind.ndim == len(operation.operands) - 1 - is_store(node)
        return is_item and type(operation.operands[1]) is Scalar
    spelling = spelling_of(operation)
    by_constant = spelling in ("//", "%") and type(node.value.arguments[1]) is Const
    return bool(spelling) and (spelling not in _SCALAR_ONLY or by_constant)


def walks_items(store: Site) -> bool:
    """Whether each turn stores in another item of one row in memory."""
    kind, indices = store.node.value.operation.operands[0], store.operands[2:]
    if kind.unit_axis is None or len(indices) != kind.ndim:
        return False
    return all(
        term is not None and (term.is_counter if axis == kind.unit_axis else not term.varies)
        for axis, term in enumerate(indices)
    )


def noting_overlap(one: Array, other: Array) -> Operation:
    """From a flag and two arrays, whether it is set or they may share memory."""
    import numpy

    from typeinfer.library.numpy.traversal.memory import may_overlap

    return Operation(
        "note_overlap",
        (BOOL, one, other),
        BOOL,
        lambda flag, a, b: flag or numpy.may_share_memory(a, b),
        lambda m, flag, a, b: flag | may_overlap(a, b),
    )


def noting_shared_items(kind: Array) -> Operation:
    """From a flag and an array, whether it is set or two of the items may share memory."""
    from typeinfer.library.numpy.traversal.memory import has_distinct_items

    return Operation(
        "note_shared_items",
        (BOOL, kind),
        BOOL,
        lambda flag, a: flag or not a.flags.forc,
        lambda m, flag, a: flag | ~has_distinct_items(a),
    )
