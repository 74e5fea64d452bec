"""What a branch tells of a union: on each edge, the members that the test rules out are gone.

A test is any operation on one union whose result some of the members decide, as with `is None`,
truth and `isinstance`. The environment remembers the last one until a branch reads it. Narrowing
only sharpens types: an operation on a union that was not narrowed is still right.
"""

import operator
from collections.abc import Hashable, Sequence
from typing import Any

from cfg import Assign, Branch, Var
from hoopl import Label
from hoopl._tuples import NamedTuple
from typeinfer.inference.environment import Environment
from typeinfer.ir.calls import Dispatch
from typeinfer.ir.operation import Apply
from typeinfer.types import BOOL, NEVER, OBJECT, Type, Union
from typeinfer.types.facts import UNBOUND, Atom, fact_of_atom
from typeinfer.types.joins import StrictTypes

_LAST_TEST = "%test"
"""Its fact is one atom, whose family is a `_Test`. Paths that disagree on it give it several."""


class _Test(NamedTuple):
    result: str
    subject: str
    if_true: frozenset[Hashable]
    """The families of the members that the subject can be when the result is true."""
    if_false: frozenset[Hashable]


def _last_test(facts: Environment) -> _Test | None:
    atom, *others = facts.get(_LAST_TEST).atoms or UNBOUND.atoms
    return atom.family if isinstance(atom.family, _Test) and not others else None


def noting_test(node: object, facts: Environment) -> Environment:
    """The facts after a node that writes. It is the last test now, or else there is none."""
    if test := type(node) is Assign and _test_in(node, facts):
        return facts.set(_LAST_TEST, fact_of_atom(Atom(test)))
    return facts if facts.get(_LAST_TEST) is UNBOUND else facts.set(_LAST_TEST, UNBOUND)


def _test_in(node: Assign, facts: Environment) -> _Test | None:
    if type(value := node.value) is not Apply or value.operation.result is not BOOL:
        return None
    operation, arguments = value.operation, value.arguments
    if operation.meaning is operator.not_ and (last := _last_test(facts)):
        if arguments[0] != Var(last.result) or node.target == last.subject:
            return None
        return _Test(node.target, last.subject, last.if_false, last.if_true)
    if type(operation.detail) is not Dispatch or operation.detail.uniform:
        return None
    unions = [at for at, kind in enumerate(operation.operands) if isinstance(kind, Union)]
    if len(unions) != 1 or type(subject := arguments[unions[0]]) is not Var:
        return None
    sides: dict[bool, set[Hashable]] = {True: set(), False: set()}
    for operands, case in operation.detail.cases:
        for outcome in [case.known.value] if case.known else sides:
            if case.result is not NEVER:
                sides[outcome].update(each.family for each in _members(operands[unions[0]].type))
    if subject.name == node.target:
        return None
    return _Test(node.target, subject.name, frozenset(sides[True]), frozenset(sides[False]))


def _members(kind: Any) -> Sequence[Type]:
    return kind.members if isinstance(kind, Union) else [kind]


def narrowed(node: object, facts: Environment, lattice: StrictTypes) -> dict[Label, Environment]:
    """The facts on each edge of a branch on the last test. Empty for any other node."""
    if not isinstance(node, Branch) or not (test := _last_test(facts)):
        return {}
    if node.condition != Var(test.result) or node.if_true is node.if_false:
        return {}
    fact, facts = facts.get(test.subject), facts.set(_LAST_TEST, UNBOUND)
    if not isinstance(union := fact.type, Union):
        return {}
    edges = {}
    for label, families in (node.if_true, test.if_true), (node.if_false, test.if_false):
        held = ((atom, union.members[union.tag_for(atom.type or OBJECT)]) for atom in fact.atoms)
        kept = [atom for atom, member in held if member.family in families]
        is_narrower = 0 < len(kept) < len(fact.atoms)
        left = lattice.fact_of(kept, fact.places) if is_narrower else fact
        edges[label] = facts.set(test.subject, left)
    return edges
