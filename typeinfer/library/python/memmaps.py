"""Which arrays are of the class `memmap`, as NumPy would have it.

Native code treats the two classes alike. The class is in an array's type only so that `isinstance`
and `type` can answer, and no resolver has to know of it: it is worked out here, afterwards.
"""

import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

from cfg import Const
from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE, UNARY
from hoopl._frozen import evolve
from hoopl._reads import is_mapped
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported
from typeinfer.machine import ArrayValue, Check, Machine, Record, Word
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.machine.records import OF_MEMMAP, WHOLE
from typeinfer.types import BOOL, Array, ArrayClass, List, Object, leaves, type_of, with_array_class
from typeinfer.types.facts import fact_of_constant

_OPERATORS = {*BINARY.values(), *UNARY.values(), abs, operator.abs, divmod, pow}
_GIVE_NDARRAY = "array", "asarray", "ascontiguousarray", "asfortranarray", "copy"
_KEEP_THE_CLASS = "empty_like", "full_like", "ones_like", "zeros_like", "reshape", "transpose"
_METHODS_THAT_KEEP_IT = "T", "astype", "copy", "flatten", "ravel", "reshape", "transpose"

_STILL_NDARRAY = Check("array class", TypeError)
_CHANGED_CLASS = "this array is a memmap this time, but was compiled to be tested as an ndarray"


def with_result_class(request: Request, operation: Operation) -> Operation:
    """The operation, with the class that its arrays have if an operand may be a `memmap`."""
    if not any(type(kind) is Array for kind in leaves([operation.result])):
        return operation
    if not _may_be_memmap(list(leaves(request.types))) or _only_passes_on(request, operation):
        return operation
    found = _result_class(request, is_native=ANY_ERROR not in operation.checks)
    return evolve(operation, result=with_array_class(operation.result, found), refine=None)


def _may_be_memmap(types: Sequence[object]) -> bool:
    return any(type(kind) is Array and kind.of_class is not ArrayClass.NDARRAY for kind in types)


def _only_passes_on(request: Request, operation: Operation) -> bool:
    """Whether it makes a tuple, or takes one apart."""
    function = request.function
    if ANY_ERROR in operation.checks:
        return False
    is_named_tuple = isinstance(function, type) and issubclass(function, tuple)
    is_display = function is intrinsics.make_tuple or function is intrinsics.make_list
    return is_named_tuple or is_display or not _may_be_memmap(request.types)


def _result_class(request: Request, *, is_native: bool) -> ArrayClass:
    numpy, function, (first, *others) = sys.modules["numpy"], request.function, request.types
    given = first.of_class if type(first) is Array else ArrayClass.UNKNOWN

    def is_among(functions: Any) -> bool:
        return any(function is each for each in functions)

    if {"out", "subok"} & set(request.keywords) or len(others) > 3:
        return ArrayClass.UNKNOWN
    is_ufunc = isinstance(function, numpy.ufunc)
    if is_among(_OPERATORS) or (is_ufunc and len(others) - len(request.keywords) < function.nin):
        return ArrayClass.NDARRAY
    if len(others) < 2 and is_among(getattr(numpy, name) for name in _GIVE_NDARRAY):
        return ArrayClass.NDARRAY
    if is_among(IN_PLACE.values()):
        return given if is_native or given is not ArrayClass.AS_FLAGGED else ArrayClass.UNKNOWN
    if function is intrinsics.get_item and type(first) is Array:
        is_copy = any(isinstance(kind, (Array, List)) for kind in (*others, *leaves(others)))
        if is_copy or given is ArrayClass.NDARRAY:
            return ArrayClass.NDARRAY
        is_flagged = is_native and given in (ArrayClass.MEMMAP, ArrayClass.AS_FLAGGED)
        return ArrayClass.AS_FLAGGED if is_flagged else ArrayClass.UNKNOWN
    is_method = type(function) is intrinsics.Member and function.name in _METHODS_THAT_KEEP_IT
    keeps_class = is_method or is_among(getattr(numpy, name) for name in _KEEP_THE_CLASS)
    if keeps_class and len(others) < 3 and given in (ArrayClass.MEMMAP, ArrayClass.DERIVED_MEMMAP):
        return ArrayClass.DERIVED_MEMMAP
    return ArrayClass.UNKNOWN


def question_of_class(request: Request, answer_for: Callable[[type], object]) -> Operation:
    """The operation for a question about the first operand, an array, that its class decides."""
    numpy, of_class = sys.modules["numpy"], request.types[0].of_class
    if_plain, if_memmap = answer_for(numpy.ndarray), answer_for(numpy.memmap)
    if if_plain is if_memmap or of_class in (ArrayClass.MEMMAP, ArrayClass.DERIVED_MEMMAP):
        return request.known(if_memmap)
    if of_class is ArrayClass.NDARRAY:
        return _checked_answer(request, if_plain)
    if of_class is ArrayClass.AS_FLAGGED and type(if_plain) is bool:

        def expand(m: Machine, array: ArrayValue, *_: object) -> Word:
            return _is_memmap(m, array).equals(bool(if_memmap))

        return request.operation(BOOL, expand, ANY_ERROR, effect=Effect.READS)
    way_out = "use `isinstance`" if of_class is ArrayClass.AS_FLAGGED else "ask about the original"
    raise Unsupported(
        f"{request.name}() cannot tell whether this array, which came from a memmap, is one too",
        f"{way_out}, or convert it with `np.asarray` first",
    )


def _checked_answer(request: Request, answer: object) -> Operation:
    """A constant. An attribute that held an `ndarray` may since have been given a `memmap`."""

    def meaning(array: object, *_: object) -> object:
        if isinstance(array, sys.modules["numpy"].memmap):
            raise TypeError(_CHANGED_CLASS)
        return answer

    def expand(m: Machine, array: ArrayValue, *_: object) -> object:
        m.check(_STILL_NDARRAY, lambda: (array.flags & OF_MEMMAP).differs(0), _CHANGED_CLASS)
        return m.literal(answer)

    fact = fact_of_constant(Const(answer))
    operation = request.operation(type_of(answer), expand, _STILL_NDARRAY, refine=lambda *_: fact)
    return evolve(operation, meaning=meaning)


def _is_memmap(m: Machine, array: ArrayValue) -> Word:
    """A slice of a `memmap` is one if it has any of the file's bytes."""

    def of_slice() -> Word:
        whole = Record(Object(sys.modules["numpy"].memmap), [array.owner])
        return m.both(array.size.differs(0), lambda: m.call_python(is_mapped, [whole], BOOL))

    def of_flagged() -> Word:
        return m.choose((array.flags & WHOLE).differs(0), lambda: m.constant(BOOL, True), of_slice)

    return m.both((array.flags & OF_MEMMAP).differs(0), of_flagged)
