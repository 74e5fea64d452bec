"""Replace a loop that counts the bits of an integer with the instruction that does.

    while n:                    count = n.bit_count()
        n &= n - 1              total += count
        total += 1              n = 0

Such a loop takes a bit off one variable until a test of it fails. Each other variable counts the
iterations, or the ones among those bits. For a start with which the loop would not end, a guard
goes to the loop as it was.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

from cfg import Assign, Branch, Const, Goto, Instruction, Var
from hoopl import Loop
from typeinfer.analysis.definitions import Definition, Definitions, Phi, Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import Apply, Operation, applied, effects_of
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine import Word
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula
from typeinfer.types import BOOL, INT, Scalar

Tree: TypeAlias = "str | int | tuple[Any, ...] | None"
"""A variable as it is at the head, a constant, or an opcode and its operands. None is unknown."""

_CHOICE = "choice"
_MASK = Operation("and.int", (INT, INT), INT, operator.and_, lambda m, a, b: a & b)


class _Trees:
    """The integer expressions of one iteration, each in one spelling."""

    def __init__(self, definitions: Definitions, loop: Loop) -> None:
        self._definitions, self._loop = definitions, loop
        self.seen: list[Site] = []
        """The operations that have gone into trees."""

    def following(self, name: str) -> Tree:
        """The value with which a variable starts the next iteration."""
        return self._joined(Phi(self._loop.head, name))

    def test(self, site: Site, holds: bool) -> Tree:
        """What is not zero if a branch's condition is as `holds` says."""
        match tree := self.operand(site, 0):
            case (op.Opcode() as relation, a, b) if relation in op.COMPARISONS:
                return _spelt(relation if holds else relation.negated, a, b)
            case (op.NOT, a):
                tree, holds = a, not holds
        return _spelt(op.NE if holds else op.EQ, tree, 0)

    def operand(self, site: Site, position: int) -> Tree:
        """The value of an operand of a node."""
        if type(operand := site.node.operands[position]) is Var:
            return self._of(self._definitions.inputs(site)[position])
        return _integer(operand)

    def _of(self, definition: Definition) -> Tree:
        if definition is None or definition.label not in self._loop.labels:
            return None
        if isinstance(definition, Phi):
            is_start = definition.label is self._loop.head
            return definition.name if is_start else self._joined(definition)
        if definition.is_copy:
            return self.operand(definition, 0)
        if not definition.opcode:
            return None
        self.seen.append(definition)
        positions = range(len(definition.node.operands))
        return _spelt(definition.opcode, *(self.operand(definition, at) for at in positions))

    def _joined(self, phi: Phi) -> Tree:
        """The one value that the loop's edges bring, or a choice by the one `if` in the loop."""
        incoming = self._definitions.incoming(phi).items()
        ways = {source: self._of(each) for source, each in incoming if source in self._loop.labels}
        if len({*ways.values()}) == 1:
            return next(iter(ways.values()))
        ends = (self._definitions.sites[label][-1] for label in self._loop.labels[1:])
        match [site for site in ends if isinstance(site.node, Branch)]:
            case [site] if legal(
                ways.keys() == {site.label, *cast(Branch, site.node).successors()} - {phi.label}
            ):
                branch = cast(Branch, site.node)
                arm = branch.if_true if branch.if_true in ways else branch.if_false
                return _CHOICE, self.test(site, arm is branch.if_true), ways[arm], ways[site.label]
        return None


def _integer(operand: object) -> int | None:
    value = operand.value if type(operand) is Const else None
    return operator.index(value) if hasattr(value, "bit_count") else None  # type: ignore[arg-type]


def _spelt(opcode: op.Opcode | None, *operands: Tree) -> Tree:
    """Constants go on the right, then variables on the left, and a 2 makes a shift or a mask."""
    if opcode and opcode.swapped and len(operands) == 2:
        ranks = [{str: 0, int: 2}.get(type(each), 1) for each in operands]
        if ranks[0] > ranks[1]:
            opcode, operands = opcode.swapped, operands[::-1]
    match opcode, *operands:
        case op.FLOORDIV, a, 2:
            return op.RSHIFT, a, 1
        case op.MOD, a, 2:
            return op.AND, a, 1
        case op.CONVERT, (op.AND, _, 1) as bit:
            return bit
        case op.GE, a, int(bound):
            return op.GT, a, bound - 1
        case (op.EQ, (op.AND, _, 1) as bit, 1) | (op.GT, (op.AND, _, 1) as bit, 0):
            return op.NE, bit, 0
        case op.NE, (op.AND, _, 1) as bit, 1:
            return op.EQ, bit, 0
        case ((op.SUB | op.XOR), a, (op.AND, b, (op.NEG, c))) if legal(a == b == c):
            return op.AND, a, (op.SUB, a, 1)
    return opcode, *operands


class _Idiom(NamedTuple):
    """Functions of the variable's first value."""

    trips: Callable[[Word], Word]
    last: Callable[[Word], Word]
    is_endless: Callable[[Word], Word] | None = None
    ones: Callable[[Word], Word] | None = None
    """How many iterations find it odd."""


def _length(n: Word) -> Word:
    return n.type.bits - n.intrinsic("ctlz")


def _ones(n: Word) -> Word:
    return n.intrinsic("ctpop")


def _idiom(n: str, test: Tree, following: Tree, *, is_checked: bool) -> _Idiom:
    """With `is_checked`, the step raises at the least integer, where it would otherwise wrap."""

    def is_negative(x: Word) -> Word:
        return x < 0

    def zeros(x: Word) -> Word:
        return x.intrinsic("cttz")

    if following == (op.AND, n, (op.SUB, n, 1)):
        if test == (op.NE, n, 0):
            return _Idiom(
                _ones, lambda x: x.like(0), None if legal(not is_checked) else is_negative
            )
        if test == (op.GT, n, 0):
            return _Idiom(lambda x: _ones(x.at_least(0)), lambda x: x.at_most(0))
    if following == (op.RSHIFT, n, 1):
        if test == (op.NE, n, 0):
            return _Idiom(_length, lambda x: x.like(0), is_negative, _ones)
        if test == (op.GT, n, 0):
            return _Idiom(
                lambda x: _length(x.at_least(0)),
                lambda x: x.at_most(0),
                ones=lambda x: _ones(x.at_least(0)),
            )
        if test == (op.GT, n, 1):
            return _Idiom(lambda x: _length(x.at_least(1)) - 1, lambda x: x.at_most(1))
        if test == (op.EQ, (op.AND, n, 1), 0):
            return _Idiom(zeros, lambda x: x >> zeros(x), lambda x: x.equals(0))
    raise Declined("it takes a bit off an integer until a test of that fails")


def count_bits(editor: Editor, loop: Loop) -> None:
    """Replace a small innermost loop, if it does nothing but count bits."""
    nodes, definitions = editor.nodes(loop.labels), editor.info.definitions
    prefer(sum(map(bool, map(applied, nodes))) <= 12, "it is small")
    is_pure = all(effects_of(node)._replace(may_raise=False) == PURE for node in nodes)
    require(is_pure, "it only does arithmetic")
    ways_out = [(at, to) for at in loop.labels for to in editor.successors(at)]
    ways_out = [(at, to) for at, to in ways_out if to not in loop.labels]
    require([at for at, _ in ways_out] == [loop.head], "only its head leaves it")
    trees, branch, leave = _Trees(definitions, loop), editor.blocks[loop.head][-1], ways_out[0][1]
    if not isinstance(branch, Branch):
        raise Declined("its head is a test")
    test = trees.test(definitions.sites[loop.head][-1], branch.if_false is leave)
    match test:
        case (_, str(n), _) | (_, (_, str(n), _), _):
            following = trees.following(n)
        case _:
            raise Declined("its head tests a variable")
    steps = [cast(Operation, site.operation) for site in trees.seen]
    idiom = _idiom(n, test, following, is_checked=any(each.may_raise for each in steps))
    kind = cast(Scalar, editor.types[loop.head][n])
    results = {each.result for each in steps if each.opcode not in (*op.COMPARISONS, op.NOT)}
    require(results == {kind} and kind.is_integer, "it keeps to one type of integer")

    span = branch.span
    closed: list[Instruction] = []
    for name in editor.info.carried(loop):
        if name != n:
            closed += _counted(editor, trees, name, n, kind, idiom)
    raising = (s for at in loop.labels for s in definitions.sites[at][1:-1] if s not in trees.seen)
    require(not any(effects_of(s.node).may_raise for s in raising), "nothing else in it raises")
    inputs = [(Var(n), kind)]
    closed.append(Assign(n, formula("last", inputs, kind, lambda m, x: idiom.last(x)), span=span))
    entries = editor.entries(loop)
    editor.draw("count_bits", branch, closed, f"it counts the bits of {n}")
    start = editor.block("bits", *closed, *editor.nodes([loop.head]), Goto(leave, span=span))
    if is_endless := idiom.is_endless:
        failed = formula("is_endless", inputs, BOOL, lambda m, x: is_endless(x))
        guard = Unlikely(Var("%guard"), loop.head, start, span=span)
        start = editor.block("guard", Assign("%guard", failed, span=span), guard)
    editor.redirect(entries, loop.head, start)


def _counted(
    editor: Editor, trees: _Trees, name: str, n: str, kind: Scalar, idiom: _Idiom
) -> list[Instruction]:
    """A counter's own update, made once with the whole count. It overflows if any one would."""
    before, odd = len(trees.seen), (op.AND, n, 1)
    match trees.following(name):
        case (op.ADD | op.SUB | op.XOR as opcode, total, 1) if total == name:
            count: Callable[[Word], Word] | None = idiom.trips
        case (op.ADD | op.SUB | op.XOR as opcode, total, bit) if (total, bit) == (name, odd):
            count = idiom.ones
        case ("choice", test, (op.ADD | op.SUB | op.XOR as opcode, total, 1), kept) if legal(
            (test, total, kept) == ((op.NE, odd, 0), name, name)
        ):
            count = idiom.ones
        case _:
            count = None
    if not count:
        raise Declined("each other variable counts its iterations or the ones")
    update, *others = dict.fromkeys(site for site in trees.seen[before:] if site.opcode is opcode)
    operation, span = cast(Operation, update.operation), update.node.span
    require(not others, "each counter has one update")
    kinds = cast(list[Scalar], [*operation.operands, operation.result])
    require(all(each.is_integer for each in kinds), "they count in integers")
    counted = editor.fresh("count")
    amount = formula("count_bits", [(Var(n), kind)], INT, lambda m, x: count(x).cast(INT))
    # The wider mask changes nothing, but tells later passes that the count is small.
    masked = Apply(_MASK, (counted, Const(1 if opcode is op.XOR else 127)))
    operands = (Var(name), counted) if trees.operand(update, 0) == name else (counted, Var(name))
    return [
        Assign(counted.name, amount, span=span),
        Assign(counted.name, masked, span=span),
        Assign(name, Apply(operation, operands), span=span),
    ]
