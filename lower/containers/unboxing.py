"""The rule `unbox_container`, which gives native storage to containers that do not escape."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cfg import Span
from hoopl import Fuel
from hoopl._frozen import evolve
from lower.containers.cells import Cell, Escape, as_unboxed, is_view
from lower.containers.escapes import Escapes, Use
from lower.containers.forms import Call
from lower.containers.sites import leave_abstract, with_one_key
from lower.containers.values import Unboxed
from lower.ssa.bodies import BodyBuilder, Substitute
from lower.ssa.fuel import Account
from lower.ssa.ir import Function
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Record
from typeinfer.machine.records import assemble, words_of
from typeinfer.types import Object, Type


class Unboxing(NamedTuple):
    """What the rule has decided for a program."""

    substitutes: dict[PythonCall, Substitute]
    """What is built in place of each call that meets an unboxed container."""
    native: frozenset[PythonCall]
    """Those of the calls that no longer need the interpreter."""
    result: Type
    """The program's result, as its entry must box it."""
    verdicts: list[tuple[Span, Unboxed | Escape]]
    """For each place that makes containers: their layout, or why they stay real."""


def abstracted(call: PythonCall) -> Substitute:
    """How a call is lowered for `unbox` to read."""
    return partial(leave_abstract, call)


def unbox(
    functions: Sequence[Function], result: Type, fuel: Fuel, scopes: Mapping[str, str]
) -> Unboxing:
    """Decide, given the program as `abstracted` lowers it, and each symbol's scope of fuel."""
    escapes = Escapes(functions, result)
    escapes.settle()
    makers: dict[Cell, Use] = {}
    for use in escapes.uses.values():
        for cell in use.binding.made:
            makers.setdefault(cell.root, use)
    layouts = {cell: cell.layout() for cell in makers if not cell.escape}
    for cell, layout in layouts.items():
        use = makers[cell]
        with fuel.scope(scopes[use.symbol]):
            reason = f"the interpreter never sees this {layout}"
            if not Account(use.site.node, fuel).draw("unbox_container", reason):
                cell.make_real(Escape("there was no fuel", use.span))
    escapes.settle()
    uses = escapes.uses.items()
    native = {call: partial(_natively, use) for call, use in uses if use.form}
    copying = {call: partial(_with_copies, use) for call, use in uses if _copies(use)}
    boxed = as_unboxed(result, iter(escapes.returned), "once")
    made = ((use.span, cell.root) for _, use in uses for cell in use.binding.made)
    verdicts = [(span, cell.escape or cell.layout()) for span, cell in made]
    return Unboxing({**native, **copying}, frozenset(native), boxed, verdicts)


def _natively(use: Use, m: BodyBuilder, operands: Sequence[Datum]) -> Datum:
    assert use.form
    made = use.binding.result.layout() if use.binding.result else None
    cells = iter(use.cells)
    operands = [assemble(as_unboxed(x.type, cells), iter(words_of(x))) for x in operands]
    call = Call(m, use.site.call, operands, made)
    pairs = zip(use.prepare, with_one_key(use.site.call, operands), strict=True)
    prepared = [prepare(m, datum) for prepare, datum in pairs]
    result: Datum = call.as_result(use.form.expand(call, *prepared))
    return result


def _copies(use: Use) -> bool:
    return any(not cell.root.escape for _, cell in use.copies.values())


def _with_copies(use: Use, m: BodyBuilder, operands: Sequence[Datum]) -> Datum:
    given = list(operands)
    for position, (how, cell) in use.copies.items():
        if not cell.root.escape:
            operand = given[position]
            assert isinstance(operand, Record) and isinstance(operand.type, Object)
            view = operand.type.python_class if is_view(operand.type) else None
            kind = evolve(cell.layout(), view=view, boxing=how.boxing)
            given[position] = Record(kind, operand.fields)
    call = copy.copy(use.site.call)
    call.shortcut = ""
    result: Datum = m.call_python(call, given, call.result)
    return result
