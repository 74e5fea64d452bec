"""Running a graph that has no name bound: its globals, cells, calls and nested functions."""

import __future__

import ctypes
import functools
import inspect
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import CellType, CodeType, FunctionType, TracebackType
from typing import Any, NamedTuple

from cfg.analyses.liveness import solve
from cfg.frontend.files import definition_of
from cfg.frontend.source.tree import no_syntax_warnings
from cfg.interpreter.frames import EXHAUSTED, Action, Frame, Program, Step, take_caught
from cfg.interpreter.shells import Site, shell_code
from cfg.ir.control import Catch, Guarded, Handle, Rethrow, Suspend, Throw, unguarded
from cfg.ir.nodes import RETURN, Branch, Next, Raise, RequireBound, is_hidden
from cfg.ir.objects import Import, ImportFrom, SetAttribute
from cfg.ir.scopes import (
    NAMESPACE,
    Definition,
    Delete,
    Load,
    MakeFunction,
    NewCell,
    Place,
    SourceGraph,
    Store,
)
from cfg.ir.values import Attribute, Call, Generic, SetItem, SpreadCall, Subscript
from hoopl import Last

_set_handled = ctypes.PYFUNCTYPE(None, ctypes.py_object)(
    ("PyErr_SetHandledException", ctypes.pythonapi)
)
"""Sets what `sys.exception()` gives, which nothing in Python can do outside an `except`."""


class Request(NamedTuple):
    """A call for the shell to make."""

    site: int
    function: Any
    arguments: Iterable[Any]
    keywords: Mapping[str, Any]


def interpreted_copy(function: FunctionType) -> FunctionType:
    """A function that shares this one's globals, cells and defaults, and runs its graph."""
    original, definition = function.__code__, definition_of(function)
    flags = original.co_flags & __future__.annotations.compiler_flag
    code = SourceProgram(definition.graph, flags).shell()
    code = code.replace(co_flags=code.co_flags | original.co_flags & inspect.CO_ITERABLE_COROUTINE)
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    copy = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(copy, function)
    return copy


def run_source(
    graph: SourceGraph, arguments: Sequence[Any], namespace: dict[str, Any], observe: Any
) -> Any:
    """Call a graph with one argument for each parameter. Its free variables have no values."""
    code = SourceProgram(graph, 0, observe).shell(is_positional=True)
    closure = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, namespace, closure=closure)(*arguments)


class SourceProgram(Program):
    """A graph's steps, and the sites that its shell has for them."""

    def __init__(self, graph: SourceGraph, flags: int, observe: Any = None) -> None:
        super().__init__(graph, observe)
        self.graph, self.flags = graph, flags
        self._sites: dict[Site, int] = {}
        self.site_of: dict[int, int] = {}
        """By the identity of each node that may raise."""
        for node in map(unguarded, graph.graph.nodes()):
            if node.may_raise:
                value = getattr(node, "value", None)
                site = Site(value.kind if isinstance(value, Suspend) else "call", node.span)
                self.site_of[id(node)] = self._sites.setdefault(site, len(self._sites))
        self._inner: dict[Definition, CodeType] = {}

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

    def inner_shell(self, definition: Definition) -> CodeType:
        """The code of a function that this one makes."""
        if definition not in self._inner:
            self._inner[definition] = SourceProgram(definition.graph, self.flags).shell()
        return self._inner[definition]

    def start(self, surroundings: FunctionType, arguments: Sequence[Any]) -> "SourceFrame":
        """A new run. `surroundings` is a function with the shell's globals and free variables."""
        return SourceFrame(self, surroundings, arguments)

    def decode(self, node: Any, following: Step | None) -> Step:
        step = super().decode(node, following)
        if not self.observe:  # an observer may ask for any variable that has been written
            step.dying = self._dying.get(id(node), ())
        return step

    def action_for(self, kind: type) -> Action | None:
        return _ACTIONS.get(kind) or super().action_for(kind)

    @functools.cached_property
    def _dying(self) -> dict[int, tuple[str, ...]]:
        """For each node, the hidden variables that die there, so that objects go as in CPython.

        An iterator lasts until its loop is left, and the graph unbinds it then.
        """
        graph, dying = self.graph.graph, defaultdict[int, set[str]](set)
        nodes = list(map(unguarded, graph.nodes()))
        iterators = {str(node.iterator) for node in nodes if isinstance(node, Next)}
        for node, before, after in solve(self.graph).walk_all():
            held = {name for name in (*before, *node.writes()) if is_hidden(name)} - iterators
            if isinstance(node, Last):
                for label, live in after.items():
                    dying[id(graph.blocks[label].first)] |= held - live
            else:
                dying[id(node)] |= held - after
        return {key: tuple(names) for key, names in dying.items()}


class SourceFrame(Frame):
    """A run inside a shell. Its methods without an underscore are the shell's to call."""

    program: SourceProgram
    marker = BaseException

    def __init__(self, program: SourceProgram, surroundings: Any, arguments: Sequence[Any]) -> None:
        super().__init__(program, arguments)
        self.definition = definition = program.graph.definition
        self.globals, self.builtins = surroundings.__globals__, surroundings.__builtins__
        free = zip(surroundings.__code__.co_freevars, surroundings.__closure__ or (), strict=True)
        self.cells: dict[str, CellType] = defaultdict(CellType, free)
        # A generator has a place of its own for the exception that it handles.
        self._callers = None if definition.is_generator or definition.is_async else sys.exception()
        self._interrupt: BaseException | None = None
        self._locals: dict[str, Any] = {}

    def next_call(self) -> Request | None:
        """Run on to the next call, or to the end."""
        request: Request | None = self.advance(Request)
        if self._interrupt is not None:
            error, self._interrupt = self._interrupt, None
            self.step = self.step if request else _OVER
            raise error
        return request

    def take(self) -> Any:
        """What is to be yielded, awaited or returned."""
        outcome, self.outcome = self.outcome, None
        return outcome

    def handle(self, error: BaseException | None) -> None:
        """Say which exception the function is handling."""
        _set_handled(self._callers if error is None else error)

    def recover(self) -> bool:
        """Whether the function carries on, after the exception that the shell has just caught."""
        error, node = sys.exception(), self.step.inner
        assert error is not None
        if entry := error.__traceback__:
            entry.tb_next = _skip_our_frames(entry.tb_next)
            if isinstance(node, Rethrow) or (entry.tb_next and node == Throw(())):
                error.__traceback__ = entry.tb_next
        if not node.may_raise and self._interrupt is None:
            self._interrupt = error  # Ctrl-C waits for a node that has an edge for it
        elif not self.catch(error):
            self.variables.clear()
            self.cells.clear()
            self._interrupt = self._callers = self.outcome = None
            return False
        return True

    def request(self, node: object, function: Any, *arguments: Any) -> Request:
        """Have the shell call a function, from the node's place in the source."""
        return Request(self.program.site_of[id(node)], function, arguments, {})

    def load(self, place: Place) -> Any:
        """The value of a name."""
        name = place.name
        if place.home == "class" or place.class_first:
            with suppress(KeyError):
                return self.cells[NAMESPACE].cell_contents[name]
        if place.home == "cell":
            with suppress(ValueError):
                return self.cells[name].cell_contents
        else:
            for namespace in (self.globals, self.builtins):
                with suppress(KeyError):
                    return namespace[name]
        raise self._no_value(place)

    def delete(self, place: Place) -> None:
        """Unbind a name."""
        if place.home == "cell":
            self.load(place._replace(class_first=False))
            del self.cells[place.name].cell_contents
            return
        with suppress(KeyError):
            del (self.globals if place.home == "global" else self.locals())[place.name]
            return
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


_OVER = Step(RequireBound(""), take_caught, None)
"""Stands for the place of a frame that has returned."""


def _skip_our_frames(entry: TracebackType | None) -> TracebackType | None:
    while entry and str(entry.tb_frame.f_globals.get("__name__")).startswith(_OURS):
        entry = entry.tb_next
    return entry


_OURS = "cfg.interpreter", "cfg.ir."


def _call(frame: SourceFrame, node: Any, inputs: list[Any]) -> Any:
    call, function = node.value, inputs[0]
    if (site := frame.program.site_of.get(id(node))) is None:
        return function(*inputs[1:])  # it cannot fail
    if type(call) is SpreadCall:
        arguments, keywords = inputs[1], call.named(inputs[2:])
    elif call.keywords:
        split = len(inputs) - len(call.keywords)
        arguments, keywords = inputs[1:split], dict(zip(call.keywords, inputs[split:], strict=True))
    else:
        arguments, keywords = inputs[1:], {}
    if id(function) in _READ_THEIR_CALLERS_FRAME and type(arguments) in (list, tuple):
        return Request(site, *_in_this_frame(frame, function, list(arguments), keywords))
    return Request(site, function, arguments, keywords)


_READ_THEIR_CALLERS_FRAME = frozenset(map(id, (dir, eval, exec, locals, super, vars)))


def _in_this_frame(
    frame: SourceFrame, function: Any, arguments: list[Any], keywords: dict[str, Any]
) -> tuple[Callable[..., Any], Sequence[Any], dict[str, Any]]:
    """The call that means the same, but sees the graph's variables and not the shell's."""
    if function in (eval, exec):
        given = dict(zip(("globals", "locals"), arguments[1:], strict=False)) | keywords
        if 1 <= len(arguments) <= 3 and given.pop("globals", None) is None:
            local = given.pop("locals", None)
            return (
                function,
                (arguments[0], frame.globals, frame.locals() if local is None else local),
                given,
            )
    elif not arguments and not keywords:
        if function is dir:
            return sorted, [frame.locals()], {}
        return frame.super if function is super else frame.locals, (), {}
    return function, arguments, keywords


def _operate(frame: SourceFrame, node: Any, inputs: list[Any]) -> Any:
    if id(node) not in frame.program.site_of:
        return node.execute(*inputs)
    return frame.request(node, node.value.function, *inputs)


def _subscript(frame: SourceFrame, node: Any, inputs: list[Any]) -> Any:
    if len(inputs) > 2:
        return frame.request(node, operator.getitem, inputs[0], tuple(inputs[1:]))
    if id(node) not in frame.program.site_of:
        return inputs[0][inputs[1]]
    return frame.request(node, operator.getitem, *inputs)


def _set_item(frame: SourceFrame, node: Any, inputs: list[Any]) -> Request:
    container, item, *indices = inputs
    index = indices[0] if len(indices) == 1 else tuple(indices)
    return frame.request(node, operator.setitem, container, index, item)


def _load(frame: SourceFrame, node: Any, inputs: list[Any]) -> Any:
    name, home, class_first = place = node.value.place
    if home == "global" and not class_first and type(frame.globals) is dict:
        if name in frame.globals:
            return frame.globals[name]
        if name in frame.builtins:
            return frame.builtins[name]
    return frame.request(node, frame.load, place)


def _store(frame: SourceFrame, node: Any, inputs: list[Any]) -> Request | None:
    name, home, _ = node.value.place
    if home == "class":
        return frame.request(node, operator.setitem, frame.locals(), name, inputs[0])
    if home == "cell":
        frame.cells[name].cell_contents = inputs[0]
        frame.variables.pop(name, None)  # a parameter, which has now moved to its cell
    else:
        frame.globals[name] = inputs[0]
    return None


def _new_cell(frame: SourceFrame, node: Any, inputs: list[Any]) -> CellType:
    cell = frame.cells[node.value.place.name] = CellType()
    return cell


def _make_function(frame: SourceFrame, node: Any, inputs: list[Any]) -> FunctionType:
    definition = node.value.definition
    code = frame.program.inner_shell(definition)
    closure = tuple(frame.cells[definition.closure[name]] for name in code.co_freevars)
    defaults = dict(zip(node.value.defaults, inputs, strict=True))
    positional = [defaults.pop(n) for n in code.co_varnames[: code.co_argcount] if n in defaults]
    function = FunctionType(code, frame.globals, None, tuple(positional) or None, closure)
    function.__kwdefaults__ = defaults or None
    return function


def _import(frame: SourceFrame, node: Any, inputs: list[Any]) -> Request:
    what, importer = node.value, frame.builtins["__import__"]
    return frame.request(node, importer, what.module, frame.globals, None, what.names, what.level)


def _suspend(frame: SourceFrame, node: Any, inputs: list[Any]) -> Request:
    frame.outcome = inputs[0]
    return frame.request(node, None)


def _catch(frame: SourceFrame, node: Any, inputs: list[Any]) -> BaseException | None:
    frame.handle(frame.caught)
    return take_caught(frame, node, inputs)


def _rethrow(error: BaseException) -> None:
    _set_handled(error)
    del error
    raise


def _fail(message: str) -> None:
    raise UnboundLocalError(message)


def _require(frame: SourceFrame, node: RequireBound, inputs: list[Any]) -> Request | None:
    if node.name in frame.variables:
        return None
    return frame.request(node, _fail, RequireBound(node.name.rstrip("'")).message)


def _branch(frame: SourceFrame, node: Branch, inputs: list[Any]) -> Any:
    if type(inputs[0]) is bool:
        return node.if_true if inputs[0] else node.if_false
    return frame.request(node, node.execute, *inputs)


def _in_shell(frame: SourceFrame, node: Any, inputs: list[Any]) -> Request:
    return frame.request(node, node.execute, *inputs)


_ACTIONS: dict[type, Action] = {
    Call: _call,
    Generic: _operate,
    Attribute: lambda frame, node, inputs: frame.request(node, getattr, *inputs, node.value.name),
    ImportFrom: _operate,
    SetAttribute: lambda frame, node, inputs: frame.request(
        node, setattr, inputs[0], node.value.name, inputs[1]
    ),
    Subscript: _subscript,
    SetItem: _set_item,
    Load: _load,
    Store: _store,
    Delete: lambda frame, node, _: frame.request(node, frame.delete, node.value.place),
    NewCell: _new_cell,
    MakeFunction: _make_function,
    Import: _import,
    Suspend: _suspend,
    Catch: _catch,
    Handle: lambda frame, node, inputs: frame.handle(inputs[0]),
    Next: lambda frame, node, inputs: frame.request(node, next, inputs[0], EXHAUSTED),
    Branch: _branch,
    RequireBound: _require,
    Raise: _in_shell,
    Throw: _in_shell,
    Rethrow: lambda frame, node, inputs: frame.request(node, _rethrow, *inputs),
}
