"""`(i + 1) % n` and `(x + y) % m` seldom need a division: their operand is near the modulus."""

from typing import Any

from attrs import evolve

from cfg import Assign, Var
from hoopl import Fuel
from typeinfer.analysis.ranges.recognising import spelling_of
from typeinfer.ir.operation import Apply, Operation
from typeinfer.library.python.integers import near_remainder
from typeinfer.machine import Machine, Word
from typeinfer.machine.checks import FAR_OPERAND
from typeinfer.optimise.loops.editing import STAGE, Editor
from typeinfer.types import INT, INT64


def reduce_by_subtraction(editor: Editor, fuel: Fuel) -> None:
    """Only for a sum with no product in it, or the test for nearness would be unpredictable."""
    for label in (label for loop in editor.loops for label in loop.labels):
        block = editor.blocks[label]
        made_by: dict[str, str | None] = {}
        for position, node in enumerate(block):
            if type(node) is not Assign or type(value := node.value) is not Apply:
                continue
            spelling = spelling_of(value.operation)
            inputs = [made_by.get(name) for name in node.reads()]
            if spelling == "%" and _needs_division(value) and inputs[0] == "sum":
                new = node.with_value(Apply(_near(value.operation), value.arguments))
                if fuel.draw(reduce_by_subtraction, node, new, "the operand is a sum", stage=STAGE):
                    block[position] = new
            is_large = spelling in ("*", "<<", "**") or (spelling != "%" and "product" in inputs)
            is_sum = spelling in ("+", "-")
            made_by[node.target] = "product" if is_large else "sum" if is_sum else None


def _needs_division(value: Apply) -> bool:
    """Not if ranges have removed it, nor by a constant, where LLVM multiplies."""
    is_wide = all(kind in (INT, INT64) for kind in value.operation.operands)
    divides = FAR_OPERAND not in value.operation.removed
    return is_wide and divides and all(type(operand) is Var for operand in value.arguments)


def _near(operation: Operation) -> Operation:
    def expand(m: Machine, *operands: Word) -> Any:
        a, b = (word.cast(INT) for word in operands)
        near = near_remainder(m, a, b)
        is_far = (near < 0) | (near >= b)  # always, unless the modulus is positive

        def divide() -> Any:
            return operation.expand(m, *operands).cast(INT)

        return m.choose(is_far, divide, lambda: near)

    return evolve(operation, name=f"near_{operation.name}", expand=expand)
