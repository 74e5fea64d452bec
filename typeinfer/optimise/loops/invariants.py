"""Call a function before a loop, where every iteration would call it with the same argument.

    for i in range(n):                       c = cos(angle), with no check
        x[i] *= math.cos(angle)              if c is finite: for i in range(n): x[i] *= c
                                             else: the loop as it was

LLVM cannot, since the call's check must wait for the checks that come before it.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import cast

from cfg import Assign, Const, Goto, Instruction, RequireBound, Var
from hoopl import Loop
from typeinfer.analysis.definitions import Definition, Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import Apply, Operation, effects_of
from typeinfer.legality import legal, prefer, require
from typeinfer.library.python.arithmetic import libm
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula
from typeinfer.types import BOOL, FLOAT, Scalar


def hoist_calls(editor: Editor, loop: Loop) -> None:
    """Hoist an innermost loop's invariant calls, and the arithmetic that is invariant with them."""
    described, definitions = editor.info.describe(loop), editor.info.definitions
    prefer(loop.head in editor.info.hot and described, "it is not a fallback")
    assert described
    require(RequireBound not in map(type, editor.nodes(loop.labels)), "its variables are bound")
    held: dict[Definition, Assign] = {}
    unchecked: list[Var] = []
    for site in (site for site in described.sites if site.label in described.spine):
        sources = definitions.inputs(site)
        is_invariant = all(s is None or s in held or s.label not in loop.labels for s in sources)
        if isinstance(site.node, Assign) and legal(is_invariant) and (value := _ahead(site)):
            pairs = zip(site.node.operands, sources, strict=True)
            operands = [Var(held[s].target) if s in held else given for given, s in pairs]
            name = editor.fresh("invariant")
            held[site] = Assign(name.name, value, span=site.node.span).with_operands(operands)
            unchecked += [name] if value is not site.node.value else []
    prefer(
        any(_is_call(site) for site in described.sites if site in held),
        "it calls a function with an invariant argument",
    )

    span, entries, failed = editor.span(loop), editor.entries(loop), Var("%guard")
    before: list[Instruction] = [*held.values()]
    editor.draw("hoist_calls", editor.blocks[loop.head][-1], before, "no iteration changes them")

    def reading(site: Site) -> list[Instruction]:
        node = site.node
        return [cast(Assign, node).with_value(Var(held[site].target)) if site in held else node]

    fast = editor.copy(loop.labels, reading)[loop.head]
    if unchecked:
        test = formula("might_raise", [(each, FLOAT) for each in unchecked], BOOL, _might_raise)
        before += Assign(failed.name, test, span=span), Unlikely(failed, loop.head, fast, span=span)
    else:
        before.append(Goto(fast, span=span))
    editor.redirect(entries, loop.head, editor.block("invariants", *before))


def _is_call(site: Site) -> bool:
    return site.calls_libm or site.opcode in (op.SQRT, op.REAL_POW)


def _ahead(site: Site) -> Apply | Var | Const | None:
    """A node's value in a form that cannot raise, and is not finite where the node would."""
    value, operation = cast(Assign, site.node).value, site.operation
    if not isinstance(value, Apply | Var | Const) or (
        operation and type(operation.result) is not Scalar
    ):
        return None
    if legal(effects_of(site.node) == PURE):
        return value
    if not (operation and legal(all(kind is FLOAT for kind in operation.operands))):
        return None
    if not (function := _without_checks(operation)):
        return None
    inputs = ((operand, FLOAT) for operand in value.operands)
    return formula(f"unchecked_{operation.name}", inputs, FLOAT, lambda m, *x: function(*x))


def _without_checks(operation: Operation) -> Callable[..., Word] | None:
    opcode = op.POW if operation.opcode is op.REAL_POW else operation.opcode
    if opcode is op.TRUEDIV:
        return Word.__truediv__
    is_single_call = opcode is op.POW or len(operation.operands) == 1
    if opcode and opcode.libm and legal(is_single_call and operation.result is FLOAT):
        return lambda *words: libm(opcode.libm, *words)
    return None


def _might_raise(_m: Machine, *results: Word) -> Word:
    return ~reduce(operator.and_, map(Word.is_finite, results))
