"""The domain in which an expansion gives formulas, and the questions asked of them.

Memory and pure native functions are uninterpreted, so a proof holds whatever they do. A model may
then be of no real run, and that is why a counterexample must be confirmed.
"""

import math
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import z3

from hooplc.debugging.proving.terms import DOUBLE, NEAREST, Double, Integer, Term, Truth
from typeinfer.machine import Datum, Word
from typeinfer.machine.evaluator import Evaluator, Run, Unmodelled
from typeinfer.machine.meanings import Domain, Value
from typeinfer.machine.primitives import REASSOCIATE, NativeFunction, Primitive
from typeinfer.types import ADDRESS, Scalar, Type

MOST_ITERATIONS = 8
"""Of the loops in one expansion: enough for a constant exponent or a small fixed shape."""
_MEMORY = z3.DeclareSort("Memory")
_ROUNDINGS = {"floor": z3.RTN(), "ceil": z3.RTP(), "trunc": z3.RTZ(), "roundeven": NEAREST}


class OutOfTime(Exception):
    """The solver gave no answer in the time that it had."""


class Solver(Domain):
    """Values as terms over unknown inputs, with integers in one theory."""

    def __init__(self, integers: type[Integer], seconds: float) -> None:
        super().__init__()
        self.integers, self._deadline = integers, time.monotonic() + seconds
        self.assumptions: list[Value] = []
        self.inputs: list[tuple[Scalar, Value]] = []
        self.memory: Any = z3.Const("memory", _MEMORY)
        self.mask: Value = True
        """Where the next store takes place."""
        self.undefined: Value = False
        """Where the expansion that is being run has no defined behaviour."""

    def unknown(self, kind: Scalar) -> Value:
        """A new input of this type."""
        self.inputs.append((kind, value := self._result_of(z3.FreshConst, kind)))
        return value

    def model(self, *conditions: Value) -> Any:
        """Inputs that meet the assumptions and the conditions, or None if there are none."""
        formula = z3.simplify(z3.And(*map(Truth.term_of, (*self.assumptions, *conditions))))
        if z3.is_false(formula):
            return None
        if (left := round(1000 * (self._deadline - time.monotonic()))) < 1:
            raise OutOfTime
        solver = z3.Solver()
        solver.set(timeout=min(left, 2**32 - 2), ctrl_c=False)
        solver.add(formula)
        if (answer := solver.check()) == z3.unknown:
            raise OutOfTime
        return solver.model() if answer == z3.sat else None

    def number_in(self, model: Any, value: Value) -> Any:
        """The Python number that a value has in a model."""
        if not isinstance(value, Term):
            return value
        found = model.eval(value.term, model_completion=True)
        if isinstance(value, Truth):
            return z3.is_true(found)
        if isinstance(value, Integer):
            return found.as_signed_long() if z3.is_bv(found) else found.as_long()
        bits = None if found.isNaN() else z3.simplify(z3.fpToIEEEBV(found)).as_long()
        return math.nan if bits is None else struct.unpack("<d", bits.to_bytes(8, "little"))[0]

    def differ(self, one: Value, other: Value) -> Value:
        """Whether two values can be told apart, as `0.0` and `-0.0` can, and two NaNs cannot."""
        if isinstance(one, Double | float):
            return Truth(Double.term_of(one) != Double.term_of(other))
        return one != other

    # What the meanings ask

    def choose(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        if not isinstance(condition, Truth) or if_true is if_false:
            return if_true if isinstance(condition, Truth) or condition else if_false
        for kind, plain in (Truth, bool), (Double, float):
            if isinstance(if_true, (kind, plain)):
                return kind(z3.If(condition.term, kind.term_of(if_true), kind.term_of(if_false)))
        return self.integers.chosen(condition, if_true, if_false)

    def may_hold(self, condition: Value) -> bool:
        return isinstance(condition, Truth) or bool(condition)

    def forbid(self, condition: Value) -> None:
        self.undefined |= condition

    def round(self, kind: Scalar, number: Value) -> Value:
        if isinstance(number, Integer):
            return _widened(z3.fpSignedToFP(NEAREST, number.bits(), _float_sort(kind)))
        if isinstance(number, Double):
            return _widened(_narrowed(kind, number))
        return super().round(kind, number)

    def truncate(self, number: Value) -> Value:
        if not isinstance(number, Double):
            return super().truncate(number)
        return self.integers.of_bits(z3.fpToSBV(z3.RTZ(), number.term, z3.BitVecSort(66)))

    def divide(self, dividend: Value, divisor: Value) -> Value:
        return Double(z3.fpDiv(NEAREST, Double.term_of(dividend), Double.term_of(divisor)))

    def intrinsic(self, name: str, kind: Scalar, operands: Sequence[Value]) -> Value:
        first, *others = (_narrowed(kind, each) for each in operands)
        if name in _ROUNDINGS:
            return _widened(z3.fpRoundToIntegral(_ROUNDINGS[name], first))
        if name == "copysign":
            sign = z3.Extract(kind.bits - 1, kind.bits - 1, _spelling(others[0]))
            return _widened(z3.If(sign == 1, -z3.fpAbs(first), z3.fpAbs(first)))
        if name in ("sqrt", "fma"):
            return _widened((z3.fpSqrt if name == "sqrt" else z3.fpFMA)(NEAREST, first, *others))
        if name == "fabs":
            return _widened(z3.fpAbs(first))
        return self.call(NativeFunction(name, (kind,) * len(operands), kind, True), operands)

    def bits_of(self, kind: Scalar, number: Value) -> Value:
        return self.integers.of_bits(z3.ZeroExt(1, _spelling(_narrowed(kind, number))))

    def float_of(self, kind: Scalar, bits: Value) -> Value:
        spelt = z3.SignExt(kind.bits, self.integers.of(bits).bits())
        return _widened(z3.fpBVToFP(z3.Extract(kind.bits - 1, 0, spelt), _float_sort(kind)))

    def load(self, kind: Scalar, address: Value) -> Value:
        return self._applied(f"load {kind}", kind, self.memory, self._term(ADDRESS, address))

    def store(self, kind: Scalar, address: Value, value: Value) -> None:
        terms = self.memory, self._term(ADDRESS, address), self._term(kind, value)
        store = z3.Function(f"store {kind}", *(term.sort() for term in terms), _MEMORY)
        self.memory = z3.If(Truth.term_of(self.mask), store(*terms), self.memory)

    def reserve(self, size: Value) -> Value:
        raise Unmodelled("an allocation")

    def address_of(self, target: object) -> Value:
        raise Unmodelled("a Python object")

    def call(self, function: NativeFunction, arguments: Sequence[Value]) -> Value:
        if not (function.pure and function.result):
            raise Unmodelled(f"a call of {function.symbol or 'a C function'}")
        terms = map(self._term, function.parameters, arguments)
        return self._applied(function.symbol, function.result, *terms)

    def _term(self, kind: Scalar, value: Value) -> Any:
        if kind.kind in "bf":
            return (Truth if kind.kind == "b" else Double).term_of(value)
        return self.integers.of(value).at(kind.bits + 1)

    def _applied(self, name: str, result: Scalar, *terms: Any) -> Value:
        sorts = [term.sort() for term in terms]
        return self._result_of(lambda sort: z3.Function(name, *sorts, sort)(*terms), result)

    def _result_of(self, make: Callable[[Any], Any], kind: Scalar) -> Value:
        if kind.kind in "bf":
            term = make(z3.BoolSort() if kind.kind == "b" else _float_sort(kind))
            return Truth(term) if kind.kind == "b" else _widened(term)
        term = make(self.integers.sort(kind.bits + (kind.min == 0)))
        self.assumptions.append(Truth(z3.And(term >= kind.min, term <= kind.max)))
        return self.integers(term, kind.min, kind.max)


def _float_sort(kind: Scalar) -> Any:
    return DOUBLE if kind.bits == 64 else z3.Float32()


def _narrowed(kind: Scalar, number: Value) -> Any:
    term = Double.term_of(number)
    return term if kind.bits == 64 else z3.fpFPToFP(NEAREST, term, _float_sort(kind))


def _spelling(term: Any) -> Any:
    """The bits of a float. Z3 has only one NaN, so each term's has any sign and payload."""
    bits = z3.fpToIEEEBV(term)
    of_nan = z3.BitVec(f"NaN of {term.get_id()}", bits.size())
    is_nan = z3.fpIsNaN(z3.fpBVToFP(of_nan, term.sort()))
    return z3.If(z3.fpIsNaN(term), z3.If(is_nan, of_nan, -1), bits)


def _widened(term: Any) -> Double:
    return Double(term if term.sort() == DOUBLE else z3.fpFPToFP(NEAREST, term, DOUBLE))


class SolverEvaluator(Evaluator):
    """An evaluator for a `Solver`. What has no formula is an error only if it can be reached."""

    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]:
        if detail is REASSOCIATE:
            raise Unmodelled("arithmetic that may be reordered")
        if type(detail) is NativeFunction and detail.pure:
            detail = detail._replace(body=None)  # a routine is too long to be worth solving
        if primitive is Primitive.STORE:
            self._steps.append(lambda run: setattr(run.domain, "mask", run.mask))
        return super().emit(primitive, results, operands, detail)

    @contextmanager
    def while_(self, condition: Callable[[], Word], **_hints: bool) -> Iterator[None]:
        def bounded() -> Word:
            self._give_up_after(MOST_ITERATIONS, "a loop")
            return condition()

        with super().while_(bounded):
            yield

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Datum:
        self._give_up_after(0, "a call of the interpreter")
        return self._fresh(result)

    def _give_up_after(self, visits: int, what: str) -> None:
        allowance = iter(range(visits))

        def step(run: Run) -> None:
            assert isinstance(run.domain, Solver)
            with suppress(OutOfTime):
                if run.domain.model(run.mask) is None:
                    run.mask = False
                if run.mask is False or next(allowance, None) is not None:
                    return
            raise Unmodelled(what)

        self._steps.append(step)
