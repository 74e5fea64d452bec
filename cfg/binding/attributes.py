"""Assignment to attributes.

`a.shape = ...` changes an array's type under every name that it has. So a variable that is
reshaped holds a Python object from the start, if it is only ever given new arrays.
"""

from cfg.binding.context import Binder
from cfg.frontend.builder import call_to
from cfg.ir import intrinsics
from cfg.ir.nodes import Assign, Perform
from cfg.ir.objects import SetAttribute
from cfg.ir.values import BinOp, Call, Const, Value

_MAKE_ARRAYS = """arange array copy empty empty_like eye flatten full full_like linspace ones
    ones_like reshape zeros zeros_like"""


def store_attribute(binder: Binder, node: Assign | Perform) -> Value | None:
    """What stands for `owner.name = item`, if that is what the node does."""
    if not isinstance(value := node.value, SetAttribute):
        return None
    owner, item = binder.operands(value.operands, node)
    return call_to(setattr, owner, Const(value.name), item)


def shared(binder: Binder, node: Assign, value: Value) -> Value:
    """What to assign to a variable that is reshaped."""
    if not _is_new_array(value):
        return value
    return call_to(intrinsics.as_object, binder.output.as_operand(value, node.span))


def _is_new_array(value: Value) -> bool:
    if isinstance(value, BinOp):
        return not value.in_place
    if type(value) is not Call or type(value.callee) is not Const or "copy" in value.keywords:
        return False
    function = value.callee.value
    is_numpys = (
        type(function) is intrinsics.Member or getattr(function, "__module__", "") == "numpy"
    )
    return is_numpys and function.__name__.lstrip(".") in _MAKE_ARRAYS.split()
