"""The state of one function's binding, which every part of this package is handed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cfg.binding.subject import Subject
from cfg.diagnostics import Diagnostic
from cfg.frontend.builder import Builder, call_to
from cfg.frontend.scopes import fresh_name
from cfg.ir.closures import Cell
from cfg.ir.control import Attempt, EndAttempt
from cfg.ir.intrinsics import check_signals
from cfg.ir.nodes import Branch, Instruction, is_hidden, is_temporary
from cfg.ir.scopes import Definition
from cfg.ir.spans import Span
from cfg.ir.values import Const, Opaque, Operand, UnaryOp, Value, Var
from hoopl import Label

if TYPE_CHECKING:
    from cfg.binding.unsupported import Refusals


class Deferred:
    """A result that has no node of its own, because the node that uses it will take it apart."""

    def realise(self, binder: "Binder", operand: Var, user: Instruction) -> Value:
        """Its value, for a user that needs one."""
        raise NotImplementedError


class Comprehension(Deferred):
    """A generator expression or a list comprehension, whose loops wait for a reduction."""

    def __init__(self, syntax: Any, span: Span, definition: Definition | None = None) -> None:
        self.syntax, self.span, self.definition = syntax, span, definition
        self.iteration: Value | Deferred | None = None

    def realise(self, binder: "Binder", operand: Var, user: Instruction) -> Value:
        return binder.refuse(self.span)


class Output(Builder):
    """The graph that is being made, and what has been refused."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject.code.function_span, sorted(subject.scope.deleted))
        self.diagnostics: list[Diagnostic] = []
        self._subject = subject
        self.cells: dict[str, Cell] = {}
        """The locals that name a nested function or are read by one."""
        self.captured: dict[Cell, str] = {}
        """The extra parameter that brings in each variable from outside."""
        self.late_bound: set[str] = set()
        """The locals that turn out to need a real cell."""
        self.keepers: dict[str, str] = {}
        """For each local that is given a generator, the variable that keeps that alive."""
        self.taken = {*subject.scope.bound, *subject.scope.renamed}
        for cell in subject.names.captures:
            is_free = not is_hidden(cell.name) and cell.name not in self.taken
            self.captured[cell] = cell.name if is_free else fresh_name(cell.name, self.taken)
            self.taken.add(cell.name)

    def emit(self, node: Instruction) -> None:
        if not (self.handler and node.may_raise):
            return super().emit(node)
        with self._attempting(node.span):
            super().emit(node)
        return super().emit(EndAttempt(span=node.span))

    def end(self, last: Instruction) -> None:
        if not (self.handler and last.may_raise):
            self._close(last)
        elif isinstance(last, Branch):  # only finding the truth can raise
            is_false = self.compute(UnaryOp("not", last.condition), last.span)
            self._close(Branch(is_false, last.if_false, last.if_true, span=last.span))
        else:
            with self._attempting(last.span):
                self._close(last)

    @contextmanager
    def _attempting(self, span: Span) -> Iterator[None]:
        handler, self.handler = self.handler, None
        assert handler
        self._close(Attempt(body := Label("try"), handler, span=span))
        self.start(body)
        yield
        self.handler = handler

    def enter_loop(self, span: Span) -> None:
        """Other loops get their polls after the stages, when it is too late to add an edge."""
        super().enter_loop(span)
        if self.handler:
            self.perform(call_to(check_signals), span)

    @cached_property
    def refusals(self) -> "Refusals":
        """What describes refused syntax. A function that compiles never loads it."""
        from cfg.binding.unsupported import Refusals

        return Refusals(self._subject, self.diagnostics)

    def report(self, span: Span, message: str, way_out: str) -> Opaque:
        """Record an error, and give the value with which binding goes on."""
        self.diagnostics.append(Diagnostic(message, span, help=way_out))
        return Opaque()

    def refuse(self, span: Span, construct: str, way_out: str) -> Opaque:
        """Report a construct that cannot be compiled."""
        return self.report(span, f"{construct} is not supported", way_out)


class Binder:
    """Copies a subject's nodes to the output. An inlined generator has a binder of its own."""

    def __init__(
        self,
        subject: Subject,
        output: Output,
        rule: "Callable[[Binder, Any], None]",
        outer: "Binder | None" = None,
    ) -> None:
        self.subject, self.output, self.rule, self.outer = subject, output, rule, outer
        self.root: Binder = outer.root if outer else self
        self.known: dict[str, Value | Deferred] = {}
        """What a variable stands for, if it has no variable of its own in the output."""
        self.loops: dict[object, Any] = {}
        """The `Iteration` of each loop, by its head and by the `id` of the node that starts it."""
        self.postponed: set[Label] = set()
        self.silenced: set[Span] = set()
        """The `with` items that compiled code has no need to enter."""
        self.consumers: dict[str, Callable[[Operand], None]] = {}
        """What a reduction does with each item that is yielded, or is appended to this list."""
        self.written_later: dict[int, frozenset[str]] = {}
        """What `closures` has found out, if it has had to."""
        self.label = subject.code.entry
        self.node: Any = None
        self._variables: dict[str, str] = {}

    def run(self, labels: Iterable[Label]) -> None:
        """Bind these blocks. One that ends with no jump runs on into the next."""
        output, blocks, heads = self.output, self.subject.code.blocks, self.subject.code.loop_heads
        for label in labels:
            if label in self.postponed:
                continue
            if not output.reachable:
                output.start(label)
            if output.reachable:
                self.label = label
                if label in heads:
                    with self.guarded_by(heads[label]):
                        output.enter_loop(blocks[label][0].span)
                for node in blocks[label]:
                    self.node = node
                    self.rule(self, node)

    @contextmanager
    def guarded_by(self, handler: Label | None) -> Iterator[None]:
        """What is emitted inside goes to this handler of the subject's, if there is one."""
        blocks, outer = self.subject.code.blocks, self.output.handler
        while handler and blocks[handler][0].span in self.silenced:
            handler = getattr(blocks[handler][-1], "handler", None)
        self.output.handler = handler or outer
        yield
        self.output.handler = outer

    def variable(self, name: str) -> str:
        """What the output calls one of the subject's variables."""
        if name not in self._variables:
            output = self.output
            if is_hidden(name):
                self._variables[name] = output.temporary() if is_temporary(name) else output.state()
            else:
                self._variables[name] = fresh_name(name, output.taken) if self.outer else name
        return self._variables[name]

    def look_up(self, operand: Operand) -> Value | Deferred:
        """What an operand stands for."""
        if type(operand) is Var:
            known = self.known.get(operand.name) or self.subject.imported.get(operand.name)
            return known or Var(self.variable(operand.name))
        return operand

    def callee(self, operand: Operand) -> Any:
        """The constant that an operand is known to be by now, or None."""
        name = operand.name if type(operand) is Var else ""
        known = self.known.get(name) or self.subject.imported.get(name)
        return known.value if type(known) is Const else None

    def value(self, operand: Operand, user: Instruction) -> Value:
        """An operand's value, which may still be an operation."""
        known = self.look_up(operand)
        if isinstance(known, Deferred):
            assert type(operand) is Var
            return known.realise(self, operand, user)
        return known

    def operand(self, operand: Operand, user: Instruction) -> Operand:
        """An operand of the output."""
        return self.output.as_operand(self.value(operand, user), user.span)

    def operands(self, operands: Iterable[Operand], user: Instruction) -> tuple[Operand, ...]:
        """Several operands of the output."""
        return tuple([self.operand(each, user) for each in operands])

    def move(self, operand: Operand, user: Instruction) -> tuple[Value, Span]:
        """A value that is about to get a variable, and so needs no temporary on its way."""
        value = self.value(operand, user)
        is_last_use = type(operand) is Var and self.subject.only_user(operand.name) is user
        if is_last_use and type(value) is Var and (node := self.output.take_back(value)):
            return node.value, node.span
        return value, user.span

    def refuse(self, span: Span) -> Opaque:
        """Report the construct that an operation is part of."""
        self.output.refusals.refuse(span)
        return Opaque()
