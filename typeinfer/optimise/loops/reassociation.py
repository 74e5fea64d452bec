"""With `fastmath=True`, let the back end reorder the float arithmetic of loops."""

from typing import Any

from attrs import evolve

from cfg import Assign
from hoopl import Fuel
from typeinfer.analysis.ranges.recognising import spelling_of
from typeinfer.ir.operation import Apply, Operation
from typeinfer.machine import Machine, Word, convert
from typeinfer.machine.primitives import REASSOCIATE, Primitive
from typeinfer.optimise.loops.editing import STAGE, Editor
from typeinfer.types import Scalar

_PRIMITIVES = {"+": Primitive.ADD, "-": Primitive.SUBTRACT, "*": Primitive.MULTIPLY}


def reassociate(editor: Editor, fuel: Fuel) -> None:
    for label in (label for loop in editor.loops for label in loop.labels):
        block = editor.blocks[label]
        for position, node in enumerate(block):
            if type(node) is Assign and type(value := node.value) is Apply:
                loose = _reorderable(value.operation)
                new = loose and node.with_value(Apply(loose, value.arguments))
                if new and fuel.draw(reassociate, node, new, "fastmath=True", stage=STAGE):
                    block[position] = new


def _reorderable(operation: Operation) -> Operation | None:
    kind, primitive = operation.result, _PRIMITIVES.get(spelling_of(operation) or "")
    if primitive is None or type(kind) is not Scalar or kind.kind != "f":
        return None

    def expand(m: Machine, *operands: Any) -> Word:
        words = [convert(m, operand, kind) for operand in operands]
        return m.compute(primitive, kind, *words, detail=REASSOCIATE)

    return evolve(operation, name=f"fast_{operation.name}", expand=expand)
