"""A term for each value of a region, in terms of the values with which the region is entered.

A value that is not arithmetic on integers is an unknown. So, at this stage, is the value that a
variable has at the head of a loop. `description` finds how those change. Each term is worked out
when it is first asked for.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from itertools import takewhile
from typing import Any, TypeAlias, cast

from cfg import Const, RequireBound, Var
from cfg.ir.intrinsics import get_item, make_list, unpack
from cfg.ir.values import Operand
from hoopl import Label
from hoopl._tuples import NamedTuple
from typeinfer.analysis.definitions import Definition, Definitions, Phi, Site
from typeinfer.analysis.loops.terms import (
    ZERO,
    Atom,
    Entry,
    Length,
    Term,
    Unknown,
    exact,
    floor_divide,
    maximum,
    minimum,
    wrap,
)
from typeinfer.ir import opcodes as op
from typeinfer.legality import legal
from typeinfer.types import INT, NONE, Array, List, Scalar, Slice, Static, Tuple, Type, type_of

_OF_SEQUENCES = make_list, get_item, unpack
_DEEPEST = 6
_MOST_ATOMS = 24
"""A term beyond these limits is an unknown, so that no analysis of it takes long."""


class Range(NamedTuple):
    """Bounds on an unknown, which hold if none of the `presumed` terms is negative."""

    low: Term
    high: Term
    presumed: tuple[Term, ...] = ()
    is_tight: bool = False
    """Whether the value is likely to reach both."""


class Comparison(NamedTuple):
    """A bool that says how two integers compare."""

    relation: op.Opcode
    left: Term
    right: Term
    presumed: tuple[Term, ...] = ()


class Axis(Enum):
    """What a view keeps of an axis that it does not index."""

    WHOLE = "whole"
    PART = "part"


class View(NamedTuple):
    """An array that is known on entry, with an index for some of its axes."""

    array: Operand
    kind: Array
    indices: tuple[Term | Axis, ...]

    @property
    def axes(self) -> list[int]:
        """For each axis of the view, that of the array."""
        return [axis for axis, index in enumerate(self.indices) if isinstance(index, Axis)]

    def length(self, axis: int) -> Term | None:
        """The length of an axis of the view, if that is known on entry."""
        if self.indices[axis := self.axes[axis]] is Axis.PART:
            return None
        if isinstance(self.array, Const):
            return Term.of(self.array.value.shape[axis])
        return Term.of(Length(self.array, self.kind, axis))


class Shape(NamedTuple):
    """The tuple of a view's lengths."""

    view: View


class OneOf(NamedTuple):
    """One of some constants, as in `for di, dj in ((0, 1), (1, 0))`."""

    constants: list[Any]


Meaning: TypeAlias = Range | Comparison | View | Shape | OneOf
"""What may be known of an unknown."""


def fits_int(kind: Type) -> bool:
    """Whether the type is a bool or an integer, and an `int` holds all its values."""
    return type(kind) is Scalar and kind.kind in "biu" and kind.max <= INT.max


class Values:
    """The values of some blocks, which are in reverse postorder and are entered at one point."""

    def __init__(self, definitions: Definitions, labels: Sequence[Label], *, fold: bool) -> None:
        self.definitions = definitions
        self.order = {label: index for index, label in enumerate(labels)}
        self.sites = [site for label in labels for site in definitions.sites[label]]
        self.meanings: dict[Atom | None, Meaning] = {}
        self.carried: dict[Atom | None, Phi] = {}
        """The unknowns that stand for variables at the heads of loops, in the terms so far."""
        self._fold = fold
        """Whether to use the constant that a variable is known to hold on entry."""
        self._unsure = {s.node.name for s in self.sites if type(s.node) is RequireBound}
        self._terms: dict[Definition, Term] = {}
        self._in_order, self._nesting = iter(self.sites), 0

    def of(self, definition: Definition, name: str, depth: int = 0) -> Term:
        """The term for a definition of a variable."""
        if definition is None or definition.label not in self.order:
            return self._on_entry(definition, name)
        if definition not in self._terms:
            if isinstance(definition, Phi):
                self._terms[definition] = self._at_join(definition, name, depth)
            else:
                self._terms[definition] = self._after(definition)
        return self._terms[definition]

    def _at_join(self, phi: Phi, name: str, depth: int) -> Term:
        term = self._unknown(phi, name)
        if phi.label in self.definitions.assigned:
            self.carried[term.atom] = phi
        elif depth < _DEEPEST:
            incoming = self.definitions.incoming(phi).values()
            return common([self.of(each, name, depth + 1) for each in incoming]) or term
        return term

    def _after(self, site: Site) -> Term:
        """A long chain of definitions is worked out from its start, which takes no recursion."""
        self._nesting += 1
        if self._nesting == _DEEPEST:
            for earlier in takewhile(lambda each: each is not site, self._in_order):
                for name in earlier.node.writes():
                    self.of(earlier, name)
        term = self._defined_at(site)
        self._nesting -= 1
        return term

    def operand(self, site: Site, position: int) -> Term:
        """The term for an operand of a node."""
        operand = site.node.operands[position]
        if type(operand) is Var:
            return self.of(self.definitions.inputs(site)[position], operand.name)
        return _integer(operand) or self._unknown(site, f"operand {position}")

    def view(self, site: Site) -> View | None:
        """The array that is an operation's first operand, with the indices that it applies."""
        assert site.operation
        array, kind = site.node.operands[0], site.operation.operands[0]
        if type(kind) is not Array:
            return None
        atom = self.operand(site, 0).atom
        if type(atom) is Entry or type(array) is Const:
            whole = array if type(array) is Const else Var(str(atom))
            return View(whole, kind, (Axis.WHOLE,) * kind.ndim)
        return view if type(view := self.meanings.get(atom)) is View else None

    def indexed(self, site: Site) -> View | None:
        """What an operation selects from its array."""
        assert site.operation
        if not (view := self.view(site)):
            return None
        indices, axes = list(view.indices), view.axes
        if site.opcode is op.SLICE and not all(map(_keeps_all, site.operation.operands[1:])):
            indices = [Axis.PART if axis in axes else index for axis, index in enumerate(indices)]
        for position, axis, *_checks in site.operation.indices:
            is_known = view.indices[axes[axis]] is Axis.WHOLE
            if is_known and fits_int(site.operation.operands[position]):
                indices[axes[axis]] = self.operand(site, position)
            else:
                indices[axes[axis]] = self._unknown(site, f"index {position}")
        return view._replace(indices=tuple(indices))

    def _on_entry(self, definition: Definition, name: str) -> Term:
        if not legal(name not in self._unsure):  # nothing before the region may read it
            return self._unknown(Phi(next(iter(self.order)), name), f"unsure {name}")
        is_assigned = self._fold and isinstance(definition, Site)
        constant = _assigned_integer(cast(Site, definition)) if is_assigned else None
        return constant or Term.of(Entry(name))

    def _unknown(self, source: Site | Phi, name: str, meaning: Meaning | None = None) -> Term:
        unknown = Unknown(name, (self.order[source.label], getattr(source, "position", 0)))
        if type(meaning) is Range:
            unknown.depth = 1 + max(term.depth for term in (*meaning[:2], *meaning.presumed))
        if meaning is not None and unknown.depth <= _DEEPEST:
            self.meanings[unknown] = meaning
        return Term.of(unknown)

    def _defined_at(self, site: Site) -> Term:
        if site.is_copy:
            return self.operand(site, 0)
        found = self._computed(site) if site.opcode else _assigned_integer(site)
        found = found or self._of_constants(site)
        if type(found) is Term and found.depth <= _DEEPEST and len(found.atoms) <= _MOST_ATOMS:
            return found
        meaning = None if isinstance(found, Term) else found
        if meaning is None and site.operation:
            meaning = range_of_type(site.operation.result)
        return self._unknown(site, site.node.writes()[0], meaning)

    def _computed(self, site: Site) -> Term | Meaning | None:
        assert site.operation and site.opcode
        opcode, kinds, result = site.opcode, site.operation.operands, site.operation.result
        if type(kinds[0]) is not Scalar:
            return self._of_array(site)
        if not (all(map(fits_int, kinds)) and fits_int(result)):
            return None
        operands = [self.operand(site, position) for position in range(len(kinds))]
        assert type(result) is Scalar
        if result.kind == "b":
            return self._comparison(opcode, [*map(exact, operands)]) if operands[1:] else None
        if not isinstance(found := _arithmetic(opcode, operands), Term) or not result.is_numpy:
            return found
        if opcode.converts and kinds[0].min >= result.min and kinds[0].max <= result.max:
            return found
        wrapping = Term(found.summands, may_wrap=True)
        return wrapping if result.bits == 64 else wrap(wrapping, Term.of(result.max))

    def _comparison(self, opcode: op.Opcode, operands: list[Term]) -> Comparison | None:
        if opcode is op.IN_RANGE:
            counter, stop, step = operands
            return Comparison(op.LT, counter, stop, (step - 1,))
        return Comparison(opcode, operands[0], operands[1]) if opcode in op.COMPARISONS else None

    def _of_array(self, site: Site) -> Term | Meaning | None:
        assert site.operation
        if site.opcode in (op.ROW, op.SLICE):
            view, result = self.indexed(site), site.operation.result
            return view if view and len(view.axes) == getattr(result, "ndim", None) else None
        if site.opcode in (op.LENGTH, op.SHAPE, op.SIZE) and (view := self.view(site)):
            if site.opcode is op.SHAPE:
                return Shape(view)
            return view.length(0) if site.opcode is op.LENGTH or len(view.axes) == 1 else None
        if type(shape := self.meanings.get(self.operand(site, 0).atom)) is Shape:
            if site.opcode is op.UNPACK:
                return shape
            axis, count = self.operand(site, 1).constant, len(shape.view.axes)
            if site.opcode is op.ITEM and axis is not None and -count <= axis < count:
                return shape.view.length(axis)
        return None

    def _of_constants(self, site: Site) -> Meaning | None:
        """What is known of a list display of constants, or of an item of constant sequences."""
        operation = site.operation
        if not (operation and operation.operands and operation.meaning in _OF_SEQUENCES):
            return None
        given = tuple(getattr(each, "value", None) for each in site.node.operands)
        if operation.meaning is make_list:
            return OneOf([given]) if type(operation.result) is List else None
        if not isinstance(operation.operands[0], Tuple | List):
            return None
        whole = self.meanings.get(self.operand(site, 0).atom, OneOf([given[0]]))
        if type(whole) is not OneOf or any(type(each) is not tuple for each in whole.constants):
            return None
        if operation.meaning is not get_item or operation.operands[1:] != (INT,):
            return whole if operation.meaning is unpack else None
        at = self.operand(site, 1).constant
        items = [x for t in whole.constants for k, x in enumerate(t) if at in (None, k, k - len(t))]
        if items and all(type(item) is int for item in items):
            return Range(Term.of(min(items)), Term.of(max(items)), is_tight=True)
        return OneOf(items)


def common(terms: Sequence[Term]) -> Term | None:
    """The term that they all are, if there is one."""
    if len(terms) == 1:
        return terms[0]
    if len(set(terms)) != 1:
        return None
    return Term(terms[0].summands, any(term.may_wrap for term in terms))


def range_of_type(kind: Type) -> Range | None:
    """The values of an integer type, if they are few enough to tell something."""
    if type(kind) is Scalar and fits_int(kind) and kind.bits < 64:
        return Range(Term.of(kind.min), Term.of(kind.max))
    return None


def _assigned_integer(site: Site) -> Term | None:
    return _integer(getattr(site.node, "value", None))


def _integer(operand: object) -> Term | None:
    if type(operand) is not Const or not fits_int(type_of(operand.value)):
        return None
    return Term.of(int(operand.value)) if legal(INT.min <= operand.value <= INT.max) else None


def _keeps_all(index: Type) -> bool:
    """Whether a part of a subscript leaves the other axes as they are."""
    return all(part == NONE for part in index.items) if type(index) is Slice else _is_plain(index)


def _is_plain(index: Type) -> bool:
    return type(index) is Scalar or (type(index) is Static and index.value is ...)


def _arithmetic(opcode: op.Opcode, operands: list[Term]) -> Term | Range | None:
    """Sums and products keep equality modulo 2**64. Anything else needs the exact operands."""
    match opcode, operands:
        case _, [a] if opcode.converts:
            return a
        case op.NEG, [a]:
            return -a
        case op.ADD | op.ADVANCE, [a, b]:
            return a + b
        case op.SUB, [a, b]:
            return a - b
        case op.MUL, [a, b]:
            return a * b
        case op.POW, [a, Term(constant=2)]:
            return a * a
        case op.LSHIFT, [a, Term(constant=int(count))] if 0 <= count < 63:
            return a * (1 << count)
    match opcode, [*map(exact, operands)]:
        case op.ABS, [a]:
            return maximum(a, -a)
        case op.MIN | op.MINIMUM, [a, b]:
            return minimum(a, b)
        case op.MAX | op.MAXIMUM, [a, b]:
            return maximum(a, b)
        case op.FLOORDIV, [a, b]:
            return floor_divide(a, b)
        case op.RSHIFT, [a, Term(constant=int(count))] if 0 <= count < 63:
            return floor_divide(a, Term.of(2**count))
        case op.MOD, [_, b]:
            return Range(ZERO, b - 1, (b - 1,), is_tight=True)
        case op.AND, [a, b]:
            mask = min(b, a, key=lambda term: (term.offset < 0, len(term.varies), len(term.atoms)))
            return Range(ZERO, mask, (mask,), is_tight=not mask.varies)
        case op.OR | op.XOR, [a, b]:
            return Range(ZERO, a + b, (a, b))
    return None
