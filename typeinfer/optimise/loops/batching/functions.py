"""The operations that are quicker for a buffer of arguments than for one at a time."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, cast

from typeinfer.analysis.definitions import Site
from typeinfer.ir import opcodes as op
from typeinfer.legality import legal
from typeinfer.library.python import powers
from typeinfer.library.python.arithmetic import libm
from typeinfer.library.python.estimates import Estimator, estimator_for
from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.machine.vectors import vector_of
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.words import WIDE
from typeinfer.types import ADDRESS, BOOL, FLOAT, FLOAT32, FLOAT64, INT, UINT64, Scalar

LENGTH = 256
"""The most items in a batch."""
_AT_ONCE = 4


class Batch(NamedTuple):
    """How to run an operation on buffers of its first operands."""

    item: Scalar
    arity: int
    run: Callable[[Machine, Word, Sequence[Word]], Word]
    """From a count and the buffers, with the results' last, to whether no check could fail."""
    fewest: int
    """The items for which it is first worth its overhead."""
    is_product: bool = False
    """Whether it is a small power, which is seldom more than a few multiplications."""


def batch_for(site: Site) -> Batch | None:
    """The batch that gives the same bits as a node, if there is one."""
    if not (site.operation and site.opcode and site.gives_float):
        return None
    operation, kinds = site.operation, site.operation.operands
    if not all(type(kind) is Scalar for kind in kinds):
        return None
    if hasattr(operation.meaning, "nin"):
        return _of_ufunc(operation.meaning, kinds, site.opcode) if len(kinds) == 1 else None
    if site.opcode not in (op.POW, op.REAL_POW):
        return _of_libm(site.opcode.libm, 1) if legal(len(kinds) == 1) else None
    # A NumPy scalar hands over to the ufunc when neither operand has the type of the result.
    if not legal(operation.result in (FLOAT, FLOAT64) and operation.result in kinds):
        return None
    exponent = getattr(site.node.operands[1], "value", None)
    if exponent is not None and powers.has_formula(exponent):
        return _of_power(float(exponent))
    return _of_libm("pow", 2)


def _of_ufunc(ufunc: Any, kinds: tuple[Any, ...], opcode: op.Opcode) -> Batch | None:
    from typeinfer.library.numpy.ufuncs.kernels import exact_kernel, loop_calls_libm
    from typeinfer.library.numpy.ufuncs.promotion import loop_for

    if not (loop := loop_for(ufunc, kinds)) or not (inner := loop.inner):
        return None
    if (item := loop.inputs[0]) not in (FLOAT32, FLOAT64) or exact_kernel(ufunc, item):
        return None
    if loop_calls_libm(ufunc, item):
        return _of_libm(opcode.libm, 1)

    def run(m: Machine, count: Word, buffers: Sequence[Word]) -> Word:
        inner.run_dense(item, m, count, buffers)
        return m.constant(BOOL, True)

    return Batch(item, 1, run, fewest=3)  # the loop takes as long for one item as for a vector


@cache
def _of_libm(name: str, arity: int) -> Batch | None:
    estimator = estimator_for(name)
    return _estimating(name, arity, estimator, partial(libm, name)) if estimator else None


@cache
def _of_power(n: float) -> Batch:
    estimator = partial(powers.by_formula, n=n)
    batch = _estimating(f"pow{n}", 1, estimator, lambda x: libm("pow", x, x.like(n)))
    return batch._replace(is_product=True)


def _estimating(name: str, arity: int, estimator: Estimator, exact: Callable[..., Word]) -> Batch:
    """A routine that estimates every result with no branch, and then mends the unsure ones."""

    def body(m: Machine, count: Word, *buffers: Word) -> Word:
        *arguments, results = buffers
        unsure, size = m.stack(LENGTH // 8), count.like(8)
        with m.count((count + (WIDE - 1)) / WIDE, small=True) as group:
            lanes, place = LaneMachine(m, WIDE), [(group * WIDE, size)]
            vectors = (m.load(vector_of(FLOAT, WIDE), each, place) for each in arguments)
            estimate, is_sure = estimator(*map(lanes.lifted, vectors))
            m.store(lanes.vector(estimate), results, place)
            m.store(~lanes.bits(is_sure), unsure, [(group, size.like(WIDE // 8))])
        places, many = _positions(m, unsure, count)
        are_finite = m.cell(m.constant(BOOL, True))
        with m.count(many, small=True) as at:
            place = [(m.load(INT, places, [(at, size)]), size)]
            result = exact(*(m.load(FLOAT, each, place) for each in arguments))
            m.store(result, results, place)
            are_finite.set(are_finite.get() & result.is_finite())
        return are_finite.get()

    parameters = INT, *[ADDRESS] * (arity + 1)
    routine = NativeFunction(f"{__name__}.{name}", parameters, BOOL, body=body, hot=True)
    fewest = 24 if name in ("sin", "cos", "pow") else 64  # the library's others are quick
    return Batch(FLOAT, arity, lambda m, n, lines: cast(Word, m.call(routine, n, *lines)), fewest)


def _positions(m: Machine, bits: Word, count: Word) -> tuple[Word, Word]:
    """A list of the ones among the first bits at an address, and its length.

    It takes several from a word whether or not it has so many, which saves a mispredicted jump.
    """
    places, many, size = m.stack((LENGTH + 1) * 8), m.cell(count.like(0)), count.like(8)
    with m.count((count + 63) / 64, small=True) as word:
        beyond = (word * 64 + 64 - count).at_least(0).unsigned()
        left = m.cell(m.load(UINT64, bits, [(word, size)]) << beyond >> beyond)
        goes_on = m.cell(m.constant(BOOL, True))
        with m.while_(goes_on.get, small=True):
            for _ in range(_AT_ONCE):
                ones = left.get()
                m.store(word * 64 + ones.intrinsic("cttz").cast(INT), places, [(many.get(), size)])
                many.set(many.get() + ones.differs(0).cast(INT))
                left.set(ones & (ones - 1))
            goes_on.set(left.get().differs(0))
    return places, many.get()
