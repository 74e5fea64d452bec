"""On known inputs, the formula of an expansion has the value that evaluating it gives."""

import math

import pytest

from hooplc.debugging.proving.solver import Solver, SolverEvaluator
from hooplc.debugging.proving.terms import BitVector, Double, Mathematical, Truth
from tests.typeinfer.ir.test_opcodes import FORMS, VALUES, resolved, some
from typeinfer.machine.evaluator import Evaluator, Unmodelled
from typeinfer.machine.meanings import Domain
from typeinfer.machine.records import words_of
from typeinfer.types import BOOL, FLOAT, INT


def as_term(integers, value):
    if type(value) is int:
        return integers(integers.sort(64).cast(value), INT.min, INT.max)
    kind = Truth if type(value) is bool else Double
    return kind(kind.term_of(value))


class Calling(Solver):
    """It calls C for real. A routine of ours stays unknown."""

    def call(self, function, arguments):
        if "." in function.symbol:
            raise Unmodelled("a routine")
        numbers = [self.number_in(self.model(), each) for each in arguments]
        return as_term(self.integers, Domain().call(function, numbers))


def outcome(evaluator, run):
    """For each way of ending, its condition and its values."""
    yield from ((failure.error, failure.condition, []) for failure in run.failures)
    if run.domain.may_hold(run.mask):
        yield None, run.mask, [run.peek(word)[0] for word in words_of(evaluator.result)]


@pytest.mark.parametrize("integers", [Mathematical, BitVector])
def test_the_real_outcome_is_among_the_formulas(integers):
    """With bit vectors it is the only one, unless the sign of a NaN shows."""
    checked = 0
    for row, form in FORMS:
        types = form.operands
        if not {*types} <= {BOOL, INT, *[FLOAT] * (integers is BitVector)}:
            continue
        operation = resolved(row.functions[0], types)
        for case in some([VALUES[kind] for kind in types], 4):
            solver = Calling(integers, 20)
            inputs = [as_term(integers, value) for value in case]
            try:
                symbolic = SolverEvaluator(operation.apply, types)
                endings = list(outcome(symbolic, symbolic.run(solver, inputs)))
            except Unmodelled:
                continue
            concrete = Evaluator(operation.apply, types)
            real = outcome(concrete, concrete.run(Domain(), case))
            [(error, _, numbers)] = [each for each in real if each[1]]
            agrees = False
            for _, holds, values in (each for each in endings if each[0] is error):
                for differs in map(solver.differ, values, numbers):
                    holds &= differs ^ True
                agrees |= holds
            assert solver.model(agrees) is not None, (row, case)
            if integers is BitVector and not any(map(math.isnan, case)):
                assert solver.model(agrees ^ True) is None, (row, case)
            checked += 1
    assert checked > 80
