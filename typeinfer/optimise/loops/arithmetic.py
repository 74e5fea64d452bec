"""Quicker forms of single operations, which are worth their size only in a loop."""

from contextlib import suppress

from cfg import Var
from hoopl._frozen import evolve
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation, applied, with_operation
from typeinfer.legality import Declined, legal
from typeinfer.library.python.integers import near_remainder
from typeinfer.machine import Machine, Word, convert
from typeinfer.machine.checks import FAR_OPERAND
from typeinfer.machine.primitives import REASSOCIATE, Primitive
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import INT, INT64, Scalar

_PRIMITIVES = {op.ADD: Primitive.ADD, op.SUB: Primitive.SUBTRACT, op.MUL: Primitive.MULTIPLY}


def reassociate(editor: Editor) -> None:
    """Let the back end reorder and fuse the float arithmetic of loops."""
    for label in (label for loop in editor.info.outermost for label in loop.labels):
        for site in editor.info.definitions.sites[label]:
            if site.opcode in _PRIMITIVES and legal(site.gives_float):
                with suppress(Declined):
                    new = with_operation(site.node, _reorderable)
                    editor.draw("reassociate", site.node, [new], "fastmath=True")
                    editor.blocks[label][site.position] = new


def _reorderable(operation: Operation) -> Operation:
    kind = operation.result
    assert operation.opcode and type(kind) is Scalar
    primitive = _PRIMITIVES[operation.opcode]

    def expand(m: Machine, *operands: Word) -> Word:
        words = [convert(m, operand, kind) for operand in operands]
        return m.compute(primitive, kind, *words, detail=REASSOCIATE)

    return evolve(operation, name=f"fast_{operation.name}", expand=expand)


def reduce_by_subtraction(editor: Editor) -> None:
    """Try `(x + y) % n` with no division, since a plain sum is seldom far from its modulus."""
    for loop in editor.info.outermost:
        if not any(map(_divides, editor.nodes(loop.labels))) or not (
            described := editor.info.describe(loop)
        ):
            continue
        for site in (site for site in described.sites if _divides(site.node)):
            summands = described.region.values.operand(site, 0).summands
            is_plain = all(
                len(factors) == 1 == abs(n) for factors, n in summands.items() if factors
            )
            if is_plain and len(summands) > 1:
                with suppress(Declined):
                    new = with_operation(site.node, _near)
                    editor.draw("reduce_by_subtraction", site.node, [new], "the operand is a sum")
                    editor.blocks[site.label][site.position] = new


def _divides(node: object) -> bool:
    """Not if ranges have removed the division, nor by a constant, where LLVM multiplies."""
    if not (value := applied(node)) or value.operation.opcode is not op.MOD:
        return False
    is_wide = legal(all(kind in (INT, INT64) for kind in value.operation.operands))
    return (
        is_wide and FAR_OPERAND not in value.operation.removed and type(value.arguments[1]) is Var
    )


def _near(operation: Operation) -> Operation:
    def expand(m: Machine, *operands: Word) -> Word:
        a, b = (word.cast(INT) for word in operands)
        near = near_remainder(m, a, b)
        is_far = (near < 0) | (near >= b)  # always, unless the modulus is positive
        return m.choose(is_far, lambda: operation.expand(m, *operands).cast(INT), lambda: near)

    return evolve(operation, name=f"near_{operation.name}", expand=expand)
