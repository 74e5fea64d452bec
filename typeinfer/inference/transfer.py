"""The transfer function of type inference and constant propagation."""

import operator
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cfg import FunctionGraph, Instruction, MakeClosure, Span
from cfg.ir.control import Attempt
from cfg.ir.intrinsics import get_item, loop_item
from cfg.ir.nodes import RETURN, Assign, Enter, Perform, RequireBound, Unbind, is_hidden
from cfg.ir.values import Call, Const, Generic, Operand, Value, Var
from hoopl import Label, Last
from typeinfer.inference.environment import Edge, Environment
from typeinfer.inference.heads import LoopHeads
from typeinfer.inference.narrowing import narrowed, noting_test
from typeinfer.ir.operation import Apply
from typeinfer.ir.table import AlwaysRaises, Context, Request, Unsupported
from typeinfer.ir.verifier import declared_result
from typeinfer.library.python.forwarding import resolved
from typeinfer.types import INT, Static
from typeinfer.types.contents import after_store, containers_in, exposing, made_at
from typeinfer.types.facts import (
    NOTHING,
    UNBOUND,
    UNBOUND_ATOM,
    UNKNOWN,
    UNKNOWN_ATOM,
    Atom,
    Fact,
    fact_of_atom,
    fact_of_constant,
    fact_of_type,
)


class TypeTransfer:
    """The facts after a node. Only a typed operation has a known result, so this sees what the
    rewrites have made.

    If the lattice presumes, an operation that has no typed form gives no value at all. It may get
    one on a later visit, and in `x = unsupported(x)` an unknown result would hide its own cause.
    """

    def __init__(self, lattice: LoopHeads, function: FunctionGraph, context: Context) -> None:
        self._lattice, self._context = lattice, context
        self._blocks = function.graph.blocks
        self._between_statements = {
            label
            for label, block in function.graph.blocks.items()
            if getattr(block.first, "between_statements", False)
        }

    def __call__(self, node: Instruction, facts: Environment) -> Any:
        """An environment, or for a last node one for each successor."""
        if type(node) is Assign:
            fact = assigned(node.value, node.span, facts) or self._untyped(node.value, facts)
            return noting_test(node, self._stored(node, facts, facts.set(node.target, fact)))
        if type(node) is Perform:
            return self._stored(node, facts, facts)
        if type(node) is Enter:
            self._lattice.reached.add(node.label)
            return facts
        if isinstance(node, Last):
            return {to: self._along(to, on) for to, on in self._leaving(node, facts).items()}
        if type(node) is RequireBound:
            old = facts.get(node.name)
            bound = Fact(old.atoms - {UNBOUND_ATOM}, old.type, old.constant, old.places, old.blame)
            return facts.set(node.name, bound)
        if type(node) is Unbind:
            return noting_test(node, facts.set(node.name, UNBOUND))
        for name in node.writes():
            kind = declared_result(node, [facts.of(operand).type for operand in node.operands])
            facts = facts.set(name, fact_of_type(kind).assigned_at(node.span) if kind else UNKNOWN)
        return noting_test(node, facts) if node.writes() else facts

    def _leaving(self, node: Last, facts: Environment) -> Mapping[Label, Environment]:
        if type(node) is Attempt:
            return {node.body: facts, node.handler: self._after_failure(node, facts)}
        edges = narrowed(node, facts, self._context.lattice)
        self._lattice.converting.update(edges)
        return edges or dict.fromkeys(node.successors(), facts)

    def _along(self, to: Label, facts: Environment) -> Environment:
        if to in self._between_statements:
            facts = self._lattice.without_temporaries(facts)
        return self._lattice.entering(to, facts) if to in self._lattice.loops else facts

    def edges(
        self, function: FunctionGraph, facts: Mapping[Label, Environment], source: Label
    ) -> Iterator[Edge]:
        """The edges out of a solved block."""
        after: Any = facts[source]
        for node in function.graph.blocks[source]:
            before, after = after, self(node, after)
        for target, leaving in after.items():
            yield Edge(target, before, leaving, facts[target])

    def _after_failure(self, attempt: Attempt, facts: Environment) -> Environment:
        """The facts at a handler. What raised wrote no variable, but may have filled containers."""
        body = self._blocks.get(attempt.body)
        node = next(iter(body.middles), None) if body else None
        if isinstance(node, Assign | Perform) and any(
            any(containers_in(facts.of(operand))) for operand in node.operands
        ):
            with suppress(Unsupported, AlwaysRaises):
                value = typed(node.value, facts, self._context) or node.value
                facts = self._stored(node.with_value(value), facts, facts)
        return facts

    def _stored(
        self, node: Assign | Perform, before: Environment, facts: Environment
    ) -> Environment:
        """The facts once every alias of a container knows what the node has put in it."""
        for store in self._stores(node.value, before):
            [placed] = made_at(fact_of_atom(store), node.span).atoms
            if fields := self._context.callees.gathering:
                fields.note_store(placed)
            for name, old in list(facts.items()):
                if (new := after_store(old, placed, self._context.lattice.join)) is not old:
                    facts = facts.set(name, new)
        return facts

    def _stores(self, value: Value, facts: Environment) -> tuple[Atom, ...]:
        """An operation that only lacked fuel may store anything."""
        if type(value) is Apply:
            return value.operation.stores
        if isinstance(value, (Var, Const)):
            return ()
        stores = exposing(map(facts.of, value.operands))
        return stores if stores and self._untyped(value, facts) is UNKNOWN else ()

    def _untyped(self, value: Value, facts: Environment) -> Fact:
        """The result of an operation that is in error, or that only lacked fuel."""
        is_unknown = any(UNKNOWN_ATOM in facts.of(operand).atoms for operand in value.operands)
        if is_unknown or not self._lattice.presumes or not isinstance(value, Generic):
            return UNKNOWN
        try:
            return UNKNOWN if typed(value, facts, self._context) else NOTHING
        except AlwaysRaises:
            return UNKNOWN
        except Unsupported:
            return NOTHING


def typed(value: Value, facts: Environment, context: Context) -> Apply | None:
    """The typed form of a generic value, if each operand has a type. Raises as a resolver does."""
    if not isinstance(value, (Generic, MakeClosure)):
        return None
    operands: tuple[Operand, ...] = value.operands
    known = [facts.of(operand) for operand in operands]
    types = [fact.type for fact in known if fact.type]
    if len(types) < len(known):
        return None
    if isinstance(value, MakeClosure):
        from typeinfer.library.python.calls import make_closure

        if fields := context.callees.gathering:
            fields.note_captured(known)
        return Apply(make_closure(value.definition, known, value.compute), operands)
    function, keywords = value.function, value.keywords if type(value) is Call else ()
    if function is operator.call and type(types[0]) is Static:
        function, operands, known = types[0].value, operands[1:], known[1:]
    elif function is loop_item and types[2] is INT:  # a sequence of a fixed length
        function, operands, known = get_item, operands[:2], known[:2]
    return Apply(resolved(Request(context, function, known, keywords)), operands)


def assigned(value: Value, span: Span, facts: Environment) -> Fact | None:
    """The fact that assigning the value writes, or None if the value is generic."""
    if type(value) is Apply:
        fact = value.operation.result_fact(lambda: [facts.of(each) for each in value.arguments])
        fact = made_at(fact, span)
    elif type(value) is Const:
        fact = fact_of_constant(value)
    elif type(value) is not Var:
        return None
    elif (fact := facts.get(value.name)).type is None:
        # A copy of a mismatch is no error yet: it may never be used.
        is_named = not is_hidden(value.name) and value.name != RETURN
        blame = fact.blame or ((value.name, span) if is_named else None)
        return Fact(fact.atoms, None, None, fact.places, blame)
    return fact.assigned_at(span)
