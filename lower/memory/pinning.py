"""The rewrite `skip_pin`: an array that is used before any other code can run need not be pinned.

An array that comes out of an object gets a header and a weak reference, so that other code cannot
resize it. In `self.cells[i]` that would cost many times what the load does.
"""

from lower.boundary import capi
from lower.memory import owners
from lower.memory.liveness import live_at_any, passed_on
from lower.ssa.bodies import BodyBuilder
from lower.ssa.ir import Function, Instruction
from typeinfer.legality import legal
from typeinfer.machine.primitives import Primitive

_RUN_NO_CODE = (
    capi.Py_IncRef, capi.PyErr_Occurred, capi.PyLong_AsLongLong, capi.PyObject_GenericGetAttr,
    owners.adopt, owners.hold_object, owners.let_go, owners.share_pinned,
)  # fmt: skip


def skip_pins(m: BodyBuilder, function: Function) -> None:
    """Hold each such array by its own count alone. Releasing the GIL counts as running code."""
    calls = (i for b in function.blocks for i in b.instructions if i.detail is owners.share_pinned)
    if not (arrays := {each.results[0] for each in calls}):
        return
    leaving = {word for block in function.blocks for word in passed_on(block)}
    users = (
        i for b in function.blocks for i in b.instructions if i.primitive is not Primitive.KEEP
    )
    leaving.update(word for each in users for word in each.operands)
    exposed = live_at_any(function, arrays, _may_run_code)
    for block in function.blocks:
        for position, each in enumerate(block.instructions):
            if each.detail is not owners.share_pinned:
                continue
            array, reason = each.results[0], "no other code runs while it is used"
            is_safe = legal(array not in leaving) and legal(array not in exposed)
            if is_safe and m.accounts[array].draw("skip_pin", reason):
                held = each._replace(operands=each.operands[:1], detail=owners.hold_object)
                block.instructions[position] = held


def _may_run_code(instruction: Instruction) -> bool:
    if instruction.primitive is not Primitive.CALL:
        return False
    return not instruction.detail.pure and instruction.detail not in _RUN_NO_CODE
