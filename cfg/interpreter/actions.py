"""What each node does in a graph that has no name bound. Whatever may raise goes to the shell."""

import operator
from collections.abc import Callable, Sequence
from types import CellType, FunctionType
from typing import Any

from cfg.interpreter.frames import EXHAUSTED, Action, take_caught
from cfg.interpreter.scopes import Request, SourceFrame, set_handled
from cfg.ir.control import Catch, Handle, Rethrow, Suspend, Throw
from cfg.ir.nodes import Branch, Next, Raise, RequireBound
from cfg.ir.objects import Import, ImportFrom, SetAttribute
from cfg.ir.scopes import (
    Delete,
    Load,
    MakeFunction,
    NewCell,
    Store,
)
from cfg.ir.values import Attribute, Call, Generic, SetItem, SpreadCall, Subscript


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
    code = frame.program.inner_shells[definition]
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
    set_handled(error)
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


ACTIONS: dict[type, Action] = {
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
