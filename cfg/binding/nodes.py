"""What becomes of each node of the front end's graph."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, cast

from cfg.binding import calls, iteration, lifetimes
from cfg.binding.consumers import is_used_up
from cfg.binding.context import Binder, Comprehension, Deferred
from cfg.binding.cursors import Packed
from cfg.binding.names import is_namespace, is_variable, member
from cfg.binding.subject import target_of, value_of
from cfg.frontend.builder import call_to
from cfg.ir import generators, intrinsics
from cfg.ir.closures import Cell
from cfg.ir.control import Catch, EndHandler, Guarded, Handle, Rethrow, Suppression, Suspend, Throw
from cfg.ir.function import GENERATOR
from cfg.ir.intrinsics import as_object, read_cell, write_cell
from cfg.ir.nodes import (
    RETURN,
    Assign,
    Branch,
    Goto,
    Instruction,
    Next,
    Perform,
    Raise,
    RequireBound,
    Return,
    Unbind,
    is_hidden,
    is_temporary,
)
from cfg.ir.scopes import Delete, Load, MakeFunction, NewCell, Place, Store
from cfg.ir.spans import Span
from cfg.ir.values import (
    Attribute,
    Call,
    Const,
    Generic,
    Item,
    Opaque,
    Operand,
    Subscript,
    Value,
    Var,
)
from hoopl._handling import reraise, throw


def bind(binder: Binder, node: Any) -> None:
    """Emit what stands for one node."""
    output, span = binder.output, node.span
    match node:
        case Assign() | Perform():
            is_generators_result = binder.outer and target_of(node) == RETURN
            if span not in binder.silenced and not is_generators_result:
                _place(binder, node, _value(binder, node))
                if target_of(node) == RETURN and _returns_values(binder):
                    output.assign(RETURN, call_to(as_object, Var(RETURN)), span)
        case Goto(target) if target not in binder.postponed:
            if loop := binder.loops.get(target):
                with binder.guarded_by(binder.subject.code.loop_heads[target]):
                    loop.advance()
            output.goto(target, span)
        case Branch(condition, if_true, if_false):
            output.branch(binder.operand(condition, node), if_true, if_false, span)
        case RequireBound(name) if name not in binder.known:
            output.read(binder.variable(name), span)
        case Next():
            iteration.next_item(binder, node)
        case Return() if not binder.outer:
            lifetimes.release(output, output.keepers, span)
            if _is_generator(binder):
                _finish_generator(binder, span)
            output.end(node)
        case Raise():
            output.end(node.with_operands(binder.operands(node.operands, node)))
        case Throw():
            output.end(_raise(binder, node))
        case Unbind(name) if not is_hidden(name) and name not in binder.subject.scope.renamed:
            output.unbind(binder.variable(name), span)
            lifetimes.release(output, [binder.variable(name)], span)
        case Guarded(inner, _, handler):
            with binder.guarded_by(handler):
                bind(binder, inner)


def _place(binder: Binder, node: Assign | Perform, result: Value | Deferred | None) -> None:
    """Give a result its variable, or note that it needs none."""
    output, subject, span = binder.output, binder.subject, node.span
    if result is None:
        return
    if isinstance(node, Perform):
        if isinstance(result, Comprehension):
            binder.refuse(result.span)
        elif not isinstance(result, Operand | Opaque | Deferred):
            output.perform(result, span)
    elif isinstance(result, Deferred):
        if is_hidden(node.target) and subject.is_made_once(node.target):
            binder.known[node.target] = result
        else:
            value = result.realise(binder, Var(node.target), node)
            output.assign(binder.variable(node.target), value, span)
    elif is_temporary(node.target) and subject.is_made_once(node.target):
        binder.known[node.target] = _held(binder, result, node)
        iteration.open_if_zipped(binder, node.target)
    else:
        if node.target in subject.reshaped:
            from cfg.binding.attributes import shared

            result = shared(binder, node, result)
        output.assign(binder.variable(node.target), result, span)
        lifetimes.after_assignment(binder, node.target, node)


def _held(binder: Binder, value: Value, node: Assign) -> Operand:
    """An operand that keeps this value for as long as the node's temporary is in use."""
    if type(value) is Var and binder.subject.changes_during(value.name, node.target):
        return binder.output.compute(value, node.span)
    return binder.output.as_operand(value, node.span)


def _value(binder: Binder, node: Assign | Perform) -> Value | Deferred | None:
    """What a node computes, or None if that has been seen to."""
    match value := node.value:
        case Const():
            return call_to(as_object, value) if _may_follow_suppression(binder, node) else value
        case Var():
            is_held = isinstance(node, Assign) and is_temporary(node.target)
            return binder.look_up(value) if is_held else binder.value(value, node)
        case Load(place):
            return _load(binder, place, node.span)
        case Call():
            return calls.call(binder, node, value)
        case Item(whole, (Const(int(index)),)):
            if isinstance(packed := binder.look_up(whole), Packed):
                return packed.items[index]
            return Subscript(binder.operand(whole, node), value.indices)
        case Attribute() if type(value) is Attribute:
            return _attribute(binder, node, value)
        case Generic() if not isinstance(value, Attribute):
            return value.with_operands(binder.operands(value.operands, node))
        case Store(place, item):
            return _store(binder, node, place, item)
        case MakeFunction(definition=definition) if definition.name == "<genexpr>":
            if is_used_up(binder.subject, binder.subject.only_user(target_of(node))):
                return Comprehension(definition.syntax, node.span, definition)
            from cfg.binding.generator_expressions import define_generator

            return define_generator(binder, node, value)
        case MakeFunction():
            from cfg.binding.closures import define

            return define(binder, node, value)
        case Suspend(_, item) if consume := binder.consumers.get("yield"):
            return consume(binder.operand(item, node))
        case Suspend("yield", item) if _is_generator(binder):
            return call_to(generators.yield_item, Var(GENERATOR), binder.operand(item, node))
        case Suspend("yield from", item) if _is_generator(binder):
            opened = call_to(intrinsics.opened, binder.operand(item, node))
            items = binder.output.compute(opened, node.span)
            return call_to(generators.yield_from, Var(GENERATOR), items)
        case Suspend():
            return Opaque()  # the function as a whole has been refused for this
        case Catch():
            return call_to(sys.exception)
        case Handle(outer):
            binder.output.emit(EndHandler(binder.operand(outer, node), span=node.span))
            return None
        case NewCell(place):
            if shared := _shared_cell(binder, place):
                binder.output.assign(shared.name, call_to(intrinsics.new_cell), node.span)
            return None
        case Delete(place):
            return _delete(binder, place, node.span)
    from cfg.binding.attributes import store_attribute

    return store_attribute(binder, node) or _import(binder, node)


def _import(binder: Binder, node: Assign | Perform) -> Value:
    """A step of an import, unless it is some operation that cannot be compiled."""
    from cfg.binding.imports import outcome

    output, subject, span = binder.output, binder.subject, node.span
    match found := outcome(subject.names, node.value, subject.imported):
        case Const():
            return found
        case ImportError():
            error = Call(Const(type(found)), (Const(found.msg), Const(found.name)), ("name",))
            output.perform(call_to(throw, output.compute(error, span)), span)
            return call_to(as_object, Const(None))
        case Exception():
            return output.report(span, f"this import raises {found!r}", "mend the module")
    return binder.refuse(span)


def _is_generator(binder: Binder) -> bool:
    scope = binder.subject.scope
    return scope.is_generator and not scope.is_async


def _returns_values(binder: Binder) -> bool:
    """Whether it is a generator that ends with more than None. Such values need not agree."""
    subject = binder.subject
    results = (value_of(subject.nodes[position]) for position in subject.writers[RETURN])
    return _is_generator(binder) and any(each != Const(None) for each in results)


def _finish_generator(binder: Binder, span: Span) -> None:
    if _returns_values(binder):
        binder.output.perform(call_to(generators.finish, Var(GENERATOR), Var(RETURN)), span)
    binder.output.assign(RETURN, Var(GENERATOR), span)


def _may_follow_suppression(binder: Binder, node: Assign | Perform) -> bool:
    """Whether this is the None of a function that ends in `with manager: return x`.

    Few managers swallow an exception, so that None must not be a mismatch.
    """
    subject = binder.subject
    if target_of(node) != RETURN or node.value != Const(None) or len(subject.writers[RETURN]) < 2:
        return False
    tests = (each for each in subject.nodes if type(each) is Suppression)
    return any(each.span not in binder.silenced for each in tests)


def _shared_cell(binder: Binder, place: Place) -> Var | None:
    """The variable that holds a real cell for this place, if some nested function assigns it."""
    if place.home != "cell":
        return None
    subject, name = binder.subject.owner(place.name)
    if subject:
        return Var(name) if name in subject.scope.assigned_within else None
    cell = binder.subject.names.closure[name]
    return Var(binder.output.captured[cell]) if isinstance(cell, Cell) and cell.is_shared else None


def _load(binder: Binder, place: Place, span: Span) -> Value | Deferred:
    output, names, name = binder.output, binder.subject.names, place.name
    if shared := _shared_cell(binder, place):
        error: type[NameError]
        error, message = UnboundLocalError, RequireBound(name).message
        if name in binder.subject.scope.closure:
            fault = "where it is not associated with a value in enclosing scope"
            error, message = NameError, f"cannot access free variable '{name}' {fault}"
        return call_to(read_cell, shared, Const(error), Const(message))
    if place.home == "global":
        constant = names.of_global(name)
    else:
        subject, name = binder.subject.owner(name)
        if subject:
            owner = binder
            while owner.subject is not subject and owner.outer:
                owner = owner.outer
            known = owner.known.get(name) or output.read(owner.variable(name), span)
            return subject.imported.get(name, known)
        if isinstance(cell := names.closure[name], Cell):
            if not cell.function:
                return cell.constant or Var(output.captured[cell])
            from cfg.binding.closures import Closure

            return Closure(cell.function, name=name)
        constant = names.of_cell(name)
    return constant or output.refusals.undefined(name, span)


def _store(binder: Binder, node: Instruction, place: Place, item: Operand) -> Value | None:
    name, output = place.name, binder.output
    if shared := _shared_cell(binder, place):
        return None if item == shared else call_to(write_cell, shared, binder.operand(item, node))
    if place.home == "global" or name in binder.subject.scope.closure:
        kind = "global" if place.home == "global" else "nonlocal"
        way_out = "return the new value, or keep it in an array that is passed in"
        return output.refuse(node.span, f"assignment to the {kind} '{name}'", way_out)
    is_parameter = item == Var(name)
    if not is_parameter and name not in binder.known:
        output.assign(binder.variable(name), *binder.move(item, node))
    return None


def _delete(binder: Binder, place: Place, span: Span) -> Value | None:
    output = binder.output
    if shared := _shared_cell(binder, place):
        output.perform(cast(Value, _load(binder, place, span)), span)
        return call_to(delattr, shared, Const("cell_contents"))
    if place.home == "global" or place.name in binder.subject.scope.closure:
        return output.refuse(span, f"`del` of '{place.name}', from outside,", "assign it None")
    output.unbind(output.read(binder.variable(place.name), span).name, span)
    return None


def _attribute(binder: Binder, node: Assign | Perform, value: Attribute) -> Value | Deferred:
    call = value_of(binder.subject.only_user(target_of(node)))
    is_called = isinstance(call, Call) and call.callee == Var(target_of(node) or "")
    if isinstance(proxy := binder.look_up(value.owner), calls.Super):
        if is_called:
            return calls.Method(proxy.instance, value.name, proxy.after)
        use = Const((proxy.after, value.name, False))
        return call_to(intrinsics.inherited, proxy.instance, use)
    owner = binder.operand(value.owner, node)
    if isinstance(owner, Const) and is_namespace(owner) and not is_variable(owner, value.name):
        if found := member(owner, value.name):
            return found
        kind = "module" if isinstance(owner.value, ModuleType) else "class"
        message = f"{kind} '{owner.value.__name__}' has no attribute '{value.name}'"
        return binder.output.report(
            node.span, message, "check the spelling, and that it is imported"
        )
    if isinstance(node, Assign):
        if is_called:
            return calls.Method(_held(binder, owner, node), value.name)
        if value.name == "flat" and iteration.is_read_by_position(binder, node.target):
            return call_to(intrinsics.flat_of, owner)
    return Attribute(owner, value.name)


def _raise(binder: Binder, node: Throw) -> Raise:
    """The end of a `raise`, after whatever call does its work."""
    span, arguments = node.span, () if type(node) is Rethrow else node.arguments
    match [binder.look_up(each) for each in arguments]:
        case [calls.NewException(kind, given)]:
            return Raise(kind, given, span=span)
        case [Const(type() as kind)] if issubclass(kind, BaseException):
            return Raise(Const(kind), span=span)
    raising = call_to(throw, *binder.operands(arguments, node)) if arguments else call_to(reraise)
    binder.output.perform(raising, span)
    return Raise.of(SystemError, "an exception was lost", span)
