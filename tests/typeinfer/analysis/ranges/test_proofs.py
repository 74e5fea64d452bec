"""Z3 proves the transfer functions of range analysis.

The arithmetic is proved for all ranges, by running it on unknown bounds along each of its paths.
The whole transfer is proved on each node of the conformance cases, against the node's expansion.
"""

import operator
from contextlib import suppress
from functools import partial, reduce
from itertools import product

import pytest

import hooplc
from cfg import Assign, Branch, Perform
from hoopl import Forward, Graph, Label
from hooplc.debugging.proving.paths import FALLS_THROUGH
from hooplc.debugging.proving.solver import OutOfTime, Solver
from hooplc.debugging.proving.symbolic import Symbolic
from hooplc.debugging.proving.terms import BitVector, Integer, Mathematical, Truth
from tests.hooplc.debugging.proving.test_our_rules import PROGRAMS
from tests.support import fresh
from typeinfer.analysis.ranges import arithmetic, bounds, lattice, transfer
from typeinfer.analysis.ranges.arithmetic import ARITHMETIC
from typeinfer.analysis.ranges.bounds import Range
from typeinfer.analysis.ranges.claims import claims
from typeinfer.analysis.ranges.lattice import UNREACHED
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import invocation_of
from typeinfer.ir.table import Context
from typeinfer.library.standard import standard_table
from typeinfer.machine.evaluator import Unmodelled
from typeinfer.types import Scalar
from typeinfer.types.joins import StrictTypes

SYMBOL = "n", None
WIDE = Scalar("wide", "i", 66)
"""It holds the bounds of every type, and `UNBOUNDED`."""


def extreme(integers, beats, *values):
    pick = lambda a, b: integers.chosen(beats(b, a), b, a)  # noqa: E731
    return reduce(pick, values[0] if len(values) == 1 else values)


class Explorer:
    """Runs a function on terms, once for each way that its tests can go."""

    def __init__(self, monkeypatch, integers):
        self.solver, self.integers = Solver(integers, 600), integers
        self.symbol = self.solver.unknown(WIDE)
        self.least, self.greatest = (
            partial(extreme, integers, r) for r in (operator.lt, operator.gt)
        )
        monkeypatch.setattr(Truth, "__bool__", lambda test: self._decide(test), raising=False)
        monkeypatch.setattr(Integer, "__bool__", lambda n: bool(n != 0), raising=False)
        length = lambda n: sum(integers.chosen(n >= 1 << bit, 1, 0) for bit in range(n.width))  # noqa: E731
        monkeypatch.setattr(Integer, "bit_length", length, raising=False)
        for module in (arithmetic, bounds, lattice):
            monkeypatch.setattr(module, "min", self.least, raising=False)
            monkeypatch.setattr(module, "max", self.greatest, raising=False)

    def operand(self, kind=WIDE):
        """Any value, and any range that holds it."""
        value, low, high = (self.solver.unknown(kind) for _ in range(3))
        floor, ceiling = self.solver.unknown(WIDE), self.solver.unknown(WIDE)
        known = Range(low, high, {SYMBOL: floor}, {SYMBOL: ceiling})
        self.solver.assumptions.append(self.holds(known, value))
        return value, known

    def holds(self, known, value):
        found = (known.low <= value) & (value <= known.high)
        for offset in known.floors.values():
            found &= self.symbol + offset <= value
        for offset in known.ceilings.values():
            found &= value <= self.symbol + offset
        return found

    def is_sound(self, run, value):
        """Whether each range that `run` gives holds the value. It must give some."""
        self._pending, given = [[]], 0
        while self._pending:
            self._forced, self._taken, self._path = self._pending.pop(), [], []
            if (found := run()) is not None:
                given += 1
                if self.solver.model(*self._path, self.holds(found, value) ^ True) is not None:
                    return False
        return given > 0

    def _decide(self, test):
        if len(self._taken) < len(self._forced):
            way = self._forced[len(self._taken)]
        else:
            ways = [
                w for w in (True, False) if self.solver.model(*self._path, test == w) is not None
            ]
            way = ways.pop()
            self._pending += [[*self._taken, other] for other in ways]
        self._taken.append(way)
        self._path.append(test == way)
        return way


def explore(monkeypatch, opcode, transfer_function):
    explorer = Explorer(
        monkeypatch, BitVector if opcode in (op.AND, op.OR, op.XOR) else Mathematical
    )
    (a, left), (b, right) = explorer.operand(), explorer.operand()
    if opcode in (op.NEG, op.ABS):
        return explorer.is_sound(lambda: transfer_function(left), opcode.functions[0](a))
    if opcode in (op.MIN, op.MAX):
        result = (explorer.least if opcode is op.MIN else explorer.greatest)(a, b)
    elif opcode in (op.FLOORDIV, op.MOD):  # by zero, NumPy gives 0
        result = explorer.integers.chosen(b == 0, 0, opcode.functions[0](a, b))
    else:
        result = opcode.functions[0](a, b)
    return explorer.is_sound(lambda: transfer_function(left, right), result)


BY_COUNT = op.LSHIFT, op.RSHIFT, op.POW
BY_VALUE = [row for row in ARITHMETIC if row.functions and not row.converts and row not in BY_COUNT]
BY_VALUE.remove(op.ADVANCE)  # which is ADD's function again


@pytest.mark.parametrize("opcode", BY_VALUE, ids=str)
def test_the_arithmetic_holds_for_all_ranges(opcode, monkeypatch):
    assert explore(monkeypatch, opcode, ARITHMETIC[opcode])


@pytest.mark.parametrize("opcode", BY_COUNT, ids=str)
@pytest.mark.parametrize("counts", [(0, 0), (0, 3), (2, 2), (3, 5), (62, 64)], ids=str)
def test_shifts_and_powers_hold_for_all_ranges_of_the_first_operand(opcode, counts, monkeypatch):
    if opcode is op.POW:
        counts = tuple(min(each, 4) for each in counts)
        power = lambda base, n: reduce(operator.mul, [base] * n, 1)  # noqa: E731
        monkeypatch.setattr(Integer, "__pow__", power, raising=False)
    explorer = Explorer(monkeypatch, Mathematical)
    a, known = explorer.operand()
    for count in range(counts[0], counts[1] + 1):
        run = partial(ARITHMETIC[opcode], known, Range(*counts))
        assert explorer.is_sound(run, opcode.functions[0](a, count))


@pytest.mark.parametrize("relation", op.COMPARISONS, ids=str)
def test_what_a_branch_teaches_holds_for_all_ranges(relation, monkeypatch):
    explorer = Explorer(monkeypatch, Mathematical)
    (a, left), (b, right) = explorer.operand(), explorer.operand()
    explorer.solver.assumptions.append(relation.functions[0](a, b))
    assert explorer.is_sound(lambda: transfer._where(left, relation, right), a)


def test_a_join_and_a_widening_hold_of_either_side(monkeypatch):
    explorer = Explorer(monkeypatch, Mathematical)
    (a, left), (b, right) = explorer.operand(), explorer.operand()
    for value in (a, b):
        assert explorer.is_sound(lambda: left.hull(right), value)
        assert explorer.is_sound(lambda: lattice._widened(left, left.hull(right)), value)


def test_a_wrong_function_is_not_proved(monkeypatch):
    assert not explore(monkeypatch, op.MUL, lambda a, b: Range(a.low * b.low, a.high * b.high))


def keeps_its_word(node, before, after):
    """Whether, from any state that `before` allows, the node reaches one that `after` allows."""
    for seconds, integers in product([0.5, 5, 300], [Mathematical, BitVector]):
        solver = Solver(integers, seconds)
        walk = Symbolic(*before, Context(standard_table(), StrictTypes(), None), solver)
        broken = False
        for path in walk.paths(Graph.of_nodes([node])):
            if path.ending is FALLS_THROUGH or isinstance(path.ending.target, Label):
                ranges = (after if path.ending is FALLS_THROUGH else after[path.ending.target])[1]
                broken |= path.condition & (ranges is UNREACHED)
                for name, fact in ranges.known.items():
                    if name in node.writes() or fact != before[1].known.get(name):
                        for claim in claims(name, fact, walk.state_after(path)):
                            broken |= path.condition & (claim ^ True)
        with suppress(OutOfTime):
            if (is_kept := solver.model(broken) is None) or integers is BitVector:
                return is_kept
    return False


def unproved_in(programs, monkeypatch):
    results = []

    def run(self, *arguments, real=Forward.run, **keywords):
        results.append(real(self, *arguments, **keywords))
        return results[-1]

    monkeypatch.setattr(Forward, "run", run)
    for function, case in programs:
        hooplc.jit(function, backend="interpreter").compile_for(*fresh(case))
    unproved, count = [], 0
    for result in (each for each in results if each.stage == "specialise"):
        for node, before, after in result.walk_all():
            if isinstance(node, Assign | Perform | Branch) and not invocation_of(node):
                with suppress(Unmodelled):
                    if not keeps_its_word(node, before, after):
                        unproved.append((str(node), before[1]))
                    count += 1
    return unproved, count


def test_the_transfer_holds_on_each_node_of_the_conformance_cases(monkeypatch):
    unproved, count = unproved_in(PROGRAMS, monkeypatch)
    assert count > 500
    assert all("exp.float(" in node for node, _ in unproved)  # only C knows that it is not negative


def test_a_wrong_transfer_is_not_proved(monkeypatch):
    monkeypatch.setitem(ARITHMETIC, op.NEG, lambda a: a)
    assert unproved_in([(lambda x: -(x & 7), (1,))], monkeypatch)[0]
