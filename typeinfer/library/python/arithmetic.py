"""The resolver for every form in the table of opcodes, and the expansion that each form has."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from typeinfer.ir.opcodes import OPCODES, Form, Opcode
from typeinfer.ir.operation import Expansion, Operation
from typeinfer.ir.table import Request, Table
from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.primitives import INTRINSICS
from typeinfer.types import COMPLEX, FLOAT, FLOAT64, Scalar

E = TypeVar("E", bound=Expansion)
DOMAIN_ERROR, RANGE_ERROR = "math domain error", "math range error"

table = Table()
_EXPANSIONS: dict[tuple[Opcode, str], Expansion] = {}


def expands(opcode: Opcode, *forms: str) -> Callable[[E], E]:
    """Make a function the expansion of these forms, each named by its operands, as in `ii`."""

    def add(expand: E) -> E:
        _EXPANSIONS.update({(opcode, form): expand for form in forms})
        return expand

    return add


def expansion_of(opcode: Opcode, form: Form) -> Expansion:
    """The expansion that was given for a form, or else a call of the row's C function."""
    letters = "".join(kind.kind for kind in form.operands)
    if (opcode, letters) in _EXPANSIONS or not opcode.libm:
        return _EXPANSIONS[opcode, letters]

    def expand(m: Machine, *operands: Word) -> Word:
        if undefined := opcode.undefined:
            m.check(DOMAIN, lambda: undefined(*operands), DOMAIN_ERROR)
        result = libm(opcode.libm, *operands)
        if OVERFLOW in form.checks:
            m.check(OVERFLOW, lambda: result.is_infinite() & operands[0].is_finite(), RANGE_ERROR)
        return result

    return expand


def libm(name: str, first: Word, *others: Word) -> Word:
    """A function of the C library, which is the one that CPython calls."""
    if name in INTRINSICS:
        return first.intrinsic(name, *others)
    symbol = f"{name}f" if first.type.bits == 32 else name
    function = NativeFunction(symbol, (first.type,) * (1 + len(others)), first.type, pure=True)
    result: Word = first.machine.call(function, first, *others)
    return result


def _converts(given: Scalar, wanted: Scalar, opcode: Opcode) -> bool:
    if given.is_numpy:
        return wanted is FLOAT and given in opcode.as_floats
    return "bifc".index(given.kind) <= "bifc".index(wanted.kind)


@cache
def _form_for(opcode: Opcode, types: tuple[Scalar, ...]) -> Form | None:
    if types == (COMPLEX, FLOAT64):  # a float64 is a float to a complex, which never asks NumPy
        types = COMPLEX, FLOAT
    for form in opcode.forms:
        pairs = zip(types, form.operands, strict=False)
        if len(types) == len(form.operands) and all(_converts(*pair, opcode) for pair in pairs):
            return form
    return None


def _resolve(opcode: Opcode, request: Request) -> Operation | None:
    if not request.are_scalars("biufc") or (form := _form_for(opcode, request.types)) is None:
        return None
    return request.operation(
        form.result,
        expansion_of(opcode, form),
        *form.checks,
        operands=form.operands,
        meaning=opcode.meaning,
    )


for _opcode in OPCODES.values():
    if _opcode.forms:
        table.resolves(*_opcode.functions)(partial(_resolve, _opcode))
