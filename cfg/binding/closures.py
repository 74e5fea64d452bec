"""Nested functions.

In CPython a closure shares variables with the function around it, and ours copies their values:

    def scaled(x): return k * x
    k = 2; scaled(1); k = 3; scaled(1)

So a name that only ever means one nested function gets no value. The closure is made afresh
wherever the name is used. A variable lives in a real cell only if `nonlocal` assigns it, if it
may be unassigned where a closure reads it, or if it may change once that has been kept for later.
"""

import ast
from inspect import CO_GENERATOR
from typing import Any

from cfg.binding.calls import Method
from cfg.binding.consumers import reduction_parts
from cfg.binding.context import Binder, Deferred
from cfg.binding.decorated import undecorated
from cfg.binding.escapes import is_only_called
from cfg.binding.subject import Subject, intrinsic_of, target_of, value_of, written_by
from cfg.frontend.scopes import Scope
from cfg.frontend.source import Source, first_line, inner_code
from cfg.ir.closures import Cell, LocalFunction, MakeClosure
from cfg.ir.control import unguarded
from cfg.ir.nodes import Enter, Instruction, RequireBound, is_hidden
from cfg.ir.scopes import MakeFunction, Store
from cfg.ir.spans import Span
from cfg.ir.values import Call, Const, Value, Var
from hoopl import Backward, Graph, Last
from hoopl.lattices import SetUnion


class Closure(Deferred):
    """A nested function, which captures its variables where it is used.

    It is either a `name` that always means the function, or the definition at `span`.
    """

    def __init__(self, function: LocalFunction, span: Span | None = None, name: str = "") -> None:
        self.function, self.span, self.name = function, span, name

    def realise(self, binder: Binder, operand: Var, user: Instruction) -> Value:
        output, function = binder.output, self.function

        if self.name in output.cells and not output.is_bound(self.name):
            output.late_bound.add(self.name)
        cells = function.cells_read()
        if function.code.co_flags & CO_GENERATOR:  # it reads them after its call is over
            is_brief = _gives_one_item(binder, operand, user)
        else:
            is_brief = not cells or _is_brief(binder, operand, user)
        for cell in cells:
            is_ours = output.cells.get(cell.name) is cell
            may_change = not is_brief and _may_change(binder.root, cell, is_ours)
            if is_ours and (may_change or not output.is_bound(cell.name)):
                output.late_bound.add(cell.name)
            elif may_change:
                reading = f"nested function '{function.name}' reads '{cell.name}'"
                message = f"{reading}, which may change before it is called"
                span = self.span or _mention(binder, self.name, user)
                return output.report(span, message, f"pass '{cell.name}' to it as an argument")
        captured = (Var(output.captured.get(cell, cell.name)) for cell in function.captures)
        return MakeClosure(function, tuple(captured))


def define(binder: Binder, node: Instruction, made: MakeFunction) -> Value | Deferred | None:
    """What stands for `def` or `lambda`. None if the function needs no value."""
    subject, output = binder.subject, binder.output
    scope = subject.scopes[made.definition]
    if scope.kind != "function" or scope.is_async:
        return binder.refuse(node.span)
    source = _source_of(subject, scope)
    defaults = {
        name: Cell(output.keep(*binder.move(operand, node)).name, is_final=True)
        for name, operand in made.defaults.items()
    }
    closure = {
        name: cell_named(binder, scope.closure.get(name, name)) for name in source.code.co_freevars
    }
    function = LocalFunction(source, subject.names.namespace, closure, defaults)

    target = target_of(node)
    user = subject.only_user(target)
    store = value_of(user)
    name = store.place.name if isinstance(store, Store) and store.place.home == "cell" else target
    if name and _only_ever_names_it(subject, name):
        cell = cell_named(binder, name)
        assert isinstance(cell, Cell)
        cell.function, binder.known[name] = function, Closure(function, name=name)
        output.mark_bound(name)
        return None
    made_here = Closure(function, node.span)
    return made_here if user or not target else made_here.realise(binder, Var(target), node)


def _only_ever_names_it(subject: Subject, name: str) -> bool:
    writers, readers = subject.writers[name], subject.readers[name]
    is_own = name in subject.scope.bound and name not in subject.code.parameters
    is_own &= name not in subject.scope.assigned_within | subject.scope.deleted
    is_own &= RequireBound not in map(type, subject.users(name))
    return is_own and len(writers) == 1 and min(readers, default=len(subject.nodes)) > writers[0]


def _source_of(subject: Subject, scope: Scope) -> Source:
    outer, tree = subject.names.source, scope.syntax
    if isinstance(tree, ast.FunctionDef):
        place = tree.name, first_line(tree)
        for code in inner_code(outer.code):
            if (code.co_name, code.co_firstlineno) == place:
                return outer._replace(tree=tree, code=code)
    # Lambdas can share a line, and dead code has no code object, so these are compiled again.
    code = outer._replace(tree=tree).recompile(scope.closure)
    return outer._replace(tree=tree, code=code.replace(co_qualname=scope.qualname))


def cell_named(binder: Binder, name: str) -> Any:
    """The cell through which nested functions see a variable."""
    subject, cells = binder.subject, binder.output.cells
    if name in subject.scope.closure and not binder.outer:
        return subject.names.closure[name]
    if name not in cells:
        is_shared = name in subject.scope.assigned_within
        cells[name] = Cell(name, is_shared or _is_final(binder, name), is_shared)
        cells[name].constant = subject.imported.get(name)
    return cells[name]


def _is_final(binder: Binder, name: str) -> bool:
    writers = [binder.subject.nodes[position] for position in binder.subject.writers[name]]
    return not any(name in _written_later(binder)[id(node)] for node in writers)


def _may_change(root: Binder, cell: Cell, is_ours: bool) -> bool:
    if cell.is_shared or not is_ours:
        return not cell.is_final
    node = unguarded(root.node)
    return cell.name in written_by(node) or cell.name in _written_later(root)[id(node)]


def _written_later(binder: Binder) -> dict[int, frozenset[str]]:
    """For each node, by its identity, the variables that some path from it goes on to write."""

    def joined(node: Any, after: Any) -> frozenset[str]:
        return frozenset().union(*after.values()) if isinstance(node, Last) else frozenset(after)

    def transfer(node: Any, after: Any) -> frozenset[str]:
        return joined(node, after).union(name for name in written_by(node) if not is_hidden(name))

    code, later = binder.subject.code, binder.written_later
    if not later:
        graph = Graph.of_blocks([Enter(label), *nodes] for label, nodes in code.blocks.items())
        for node, _, after in Backward(SetUnion(), transfer).run(graph, [code.entry]).walk_all():
            later[id(unguarded(node))] = joined(node, after)
    return later


def _gives_one_item(binder: Binder, operand: Var, user: Instruction) -> bool:
    """Whether a generator function is called, and all that is done with the result is `next`."""
    call, taker = value_of(user), value_of(binder.subject.only_user(target_of(user)))
    if not (isinstance(call, Call) and call.callee == operand and type(taker) is Call):
        return False
    is_plain = all(type(each) is Const for each in taker.arguments[1:])
    return is_plain and binder.callee(taker.callee) is next


def _is_brief(binder: Binder, operand: Var, user: Instruction) -> bool:
    """Whether the closure is done with by the end of the call that uses it."""
    if not isinstance(call := value_of(user), Call) or intrinsic_of(call):
        return False
    indices = [index for index, argument in enumerate(call.arguments) if argument == operand]
    if not indices:
        return call.callee == operand
    if parts := reduction_parts(binder.callee(call.callee), call):
        return len(indices) == 1 and parts[1].get("key") == operand
    known = binder.look_up(call.callee)
    if known == Const(sorted) or (isinstance(known, Method) and known.name == "sort"):
        return indices[0] >= len(call.arguments) - len(call.keywords)
    callee = (
        known.function if isinstance(known, Closure) else undecorated(binder.callee(call.callee))
    )
    return all(is_only_called(callee, call, index, set()) for index in indices)


def _mention(binder: Binder, name: str, user: Instruction) -> Span:
    """Where the source reads the name for this node."""
    code, scope = binder.subject.code, binder.subject.scope
    spans = [
        code.span(each)
        for each in ast.walk(scope.syntax)
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load) and each.id == name
    ]
    return min((span for span in spans if span[2:4] >= user.span[2:4]), default=user.span)
