"""Running a graph that has no name bound: its globals, cells and handled exception."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import CellType, CodeType, FunctionType, TracebackType
from typing import Any

from cfg.analyses.liveness import solve
from cfg.frontend.source.tree import no_syntax_warnings
from cfg.interpreter.frames import Frame, Program, Step, set_handled, unhandled
from cfg.interpreter.shells import Site, shell_code
from cfg.ir.control import Guarded, Rethrow, Suspend, Throw, unguarded
from cfg.ir.nodes import RETURN, Next, RequireBound, is_hidden
from cfg.ir.scopes import NAMESPACE, Definition, MakeFunction, Place, SourceGraph
from hoopl import Last

_OWN_DEPTH = 6
"""How many Python frames the interpreter itself may need above a shell."""
_EMPTY = CellType()


class Request(tuple[int | None, Any, Iterable[Any], Mapping[str, Any]]):
    """A call for the shell to make: its site, function, arguments and keywords."""

    __slots__ = ()


class SourceProgram(Program):
    """A graph's steps, and the sites that its shell has for them.

    All is prepared at once. A run then needs no Python code of the standard library, which may be
    the very code that is being interpreted.
    """

    def __init__(
        self, graph: SourceGraph, adapt: Callable[[Step], Step], flags: int, observe: Any = None
    ) -> None:
        """`adapt` gives a step its meaning in this kind of graph."""
        self.graph, self.flags, self._adapt = graph, flags, adapt
        self._sites: dict[Site, int] = {}
        self.inner_shells: dict[Definition, CodeType] = {}
        # An observer may ask for any variable that has been written.
        self._dying = {} if observe else _dying(graph)
        super().__init__(graph, observe)

    def shell(self, is_positional: bool = False) -> CodeType:
        """The code of a function that runs this program."""
        has_handlers = Guarded in map(type, self.graph.graph.nodes())
        with no_syntax_warnings():
            return shell_code(
                self.graph,
                list(self._sites),
                self,
                has_handlers=has_handlers,
                is_positional=is_positional,
                flags=self.flags,
            )

    def start(self, surroundings: FunctionType, arguments: Sequence[Any]) -> "SourceFrame":
        """A new run. `surroundings` is a function with the shell's globals and free variables."""
        _need_frames(_OWN_DEPTH)
        return SourceFrame(self, surroundings, arguments)

    def decode(self, node: Any) -> Step:
        step, value = self._adapt(super().decode(node)), getattr(node, "value", None)
        step.dying = self._dying.get(id(node), ())
        if node.may_raise:
            site = Site(value.kind if isinstance(value, Suspend) else "call", node.span)
            step.site = self._sites.setdefault(site, len(self._sites))
        if isinstance(value, MakeFunction):
            inner = SourceProgram(value.definition.graph, self._adapt, self.flags)
            self.inner_shells[value.definition] = inner.shell()
        return step


def _dying(function: SourceGraph) -> dict[int, tuple[str, ...]]:
    """For each node, the hidden variables that die there, so that objects go as in CPython.

    An iterator lasts until its loop is left, and the graph unbinds it then.
    """
    graph, dying = function.graph, defaultdict[int, set[str]](set)
    nodes = list(map(unguarded, graph.nodes()))
    iterators = {str(node.iterator) for node in nodes if isinstance(node, Next)}
    for node, before, after in solve(function).walk_all():
        held = {name for name in (*before, *node.writes()) if is_hidden(name)} - iterators
        if isinstance(node, Last):
            for label, live in after.items():
                dying[id(graph.blocks[label].first)] |= held - live
        else:
            dying[id(node)] |= held - after
    return {key: tuple(names) for key, names in dying.items()}


def _need_frames(count: int) -> None:
    """Overflow the stack now, at a call, rather than where it would skip a `finally`."""
    if count:
        _need_frames(count - 1)


class SourceFrame(Frame):
    """A run inside a shell."""

    program: SourceProgram
    marker = BaseException

    def __init__(self, program: SourceProgram, surroundings: Any, arguments: Sequence[Any]) -> None:
        super().__init__(program, arguments, Request)
        self.definition = definition = program.graph.definition
        self.globals, self.builtins = surroundings.__globals__, surroundings.__builtins__
        free = zip(surroundings.__code__.co_freevars, surroundings.__closure__ or (), strict=True)
        self.cells: dict[str, CellType] = defaultdict(CellType, free)
        # A generator has a place of its own for the exception that it handles.
        self._callers = None if definition.is_generator or definition.is_async else sys.exception()
        self._interrupt: BaseException | None = None
        self._locals: dict[str, Any] = {}

    def _advance_and_interrupt(self) -> None:
        """Stands in for `advance` while an exception waits for a node that has an edge for it."""
        del self.advance
        if self.advance() is None:
            self.step = unhandled(self.step.node.span)
        error, self._interrupt = self._interrupt, None
        assert error is not None
        raise error

    def take(self) -> Any:
        """What is to be yielded, awaited or returned."""
        outcome, self.outcome = self.outcome, None
        return outcome

    def handle(self, error: BaseException | None) -> None:
        """Say which exception the function is handling."""
        set_handled(self._callers if error is None else error)

    def recover(self) -> bool:
        """Whether the function carries on, after the exception that the shell has just caught."""
        error, node = sys.exception(), self.step.inner
        assert error is not None
        if entry := error.__traceback__:
            entry.tb_next = _skip_our_frames(entry.tb_next)
            if isinstance(node, Rethrow) or (entry.tb_next and node == Throw(())):
                error.__traceback__ = entry.tb_next
        if self.step.site is None and not node.may_raise and self._interrupt is None:  # Ctrl-C
            self._is_waiting = False  # so the node starts again
            self._interrupt, vars(self)["advance"] = error, self._advance_and_interrupt
        elif not self.catch(error):
            self.variables.clear()
            self.cells.clear()
            self._interrupt = self._callers = self.outcome = None
            return False
        return True

    def load(self, place: Place) -> Any:
        """The value of a name."""
        name = place.name
        namespaces = [] if place.home == "cell" else [self.globals, self.builtins]
        if place.home == "class" or place.class_first:
            namespaces.insert(0, self.cells[NAMESPACE].cell_contents)
        for namespace in namespaces:
            try:
                return namespace[name]
            except KeyError:
                continue
        if place.home == "cell" and self.cells[name] != _EMPTY:
            return self.cells[name].cell_contents
        raise self._no_value(place)

    def delete(self, place: Place) -> None:
        """Unbind a name."""
        if place.home == "cell":
            self.load(place._replace(class_first=False))
            del self.cells[place.name].cell_contents
            return
        try:
            del (self.globals if place.home == "global" else self.locals())[place.name]
            return
        except KeyError:
            pass  # the error that follows has no context
        raise self._no_value(place)

    def _no_value(self, place: Place) -> NameError:
        name = place.name.rstrip("'")
        if place.home != "cell":
            return NameError(f"name '{name}' is not defined", name=name)
        if place.name not in self.definition.closure:
            return UnboundLocalError(RequireBound(name).message)
        fault = "where it is not associated with a value in enclosing scope"
        return NameError(f"cannot access free variable '{name}' {fault}", name=name)

    def locals(self) -> Any:
        """What `locals()` gives. Before Python 3.13, that is one dict for the whole call."""
        kind = type(self.definition.syntax).__name__
        if kind in ("Module", "ClassDef"):
            return self.globals if kind == "Module" else self.cells[NAMESPACE].cell_contents
        found = self._locals if sys.version_info < (3, 13) else {}
        for name in {name for node in self.program.graph.graph.nodes() for name in node.writes()}:
            found.pop(name.rstrip("'"), None)
        for name in sorted(self.variables, key=lambda name: name[-1] == "'"):
            if not is_hidden(name) and name != RETURN:
                found[name.rstrip("'")] = self.variables[name]
        for name, cell in self.cells.items():
            if name.isidentifier():
                try:
                    found[name] = cell.cell_contents
                except ValueError:
                    found.pop(name, None)
        return found

    def super(self) -> Any:
        """What `super()` gives."""
        signature, name = self.definition.signature, self.program.graph.parameters[:1]
        if not signature.posonlyargs and not signature.args:
            raise RuntimeError("super(): no arguments")
        try:
            is_cell = name[0] in self.definition.cells
            first = self.cells[name[0]].cell_contents if is_cell else self.variables[name[0]]
        except (KeyError, ValueError):
            raise RuntimeError("super(): arg[0] deleted") from None
        if "__class__" not in self.definition.closure:
            raise RuntimeError("super(): __class__ cell not found")
        try:
            owner = self.cells["__class__"].cell_contents
        except ValueError:
            raise RuntimeError("super(): empty __class__ cell") from None
        return super(owner, first)


def _skip_our_frames(entry: TracebackType | None) -> TracebackType | None:
    while entry and str(entry.tb_frame.f_globals.get("__name__")).startswith(_OURS):
        entry = entry.tb_next
    return entry


_OURS = "cfg.interpreter", "cfg.ir."
