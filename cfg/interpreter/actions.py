"""What each node does in a graph that has no name bound. Whatever may raise goes to the shell."""

import operator
from collections.abc import Callable, Sequence
from types import CellType, FunctionType
from typing import Any

from cfg.interpreter.frames import EXHAUSTED, Action, Step, find, set_handled, take_caught
from cfg.interpreter.scopes import Request, SourceFrame
from cfg.ir.control import Catch, Handle, Rethrow, Suspend
from cfg.ir.nodes import Branch, Next, RequireBound
from cfg.ir.objects import Import, SetAttribute
from cfg.ir.scopes import Delete, Load, MakeFunction, NewCell, Store
from cfg.ir.values import Attribute, Call, Const, Generic, Operand, SetItem, SpreadCall, Subscript


def adapt(step: Step) -> Step:
    """The step that runs the same node in a `SourceFrame`."""
    node = step.inner
    if action := find(_ACTIONS, node):
        step.action = action
    elif node.may_raise:
        function, operands = _as_call(node)
        step = Step(step.node, step.action, operands)
        step.function = function
    return step


def _as_call(node: Any) -> tuple[Any, Sequence[Operand]]:
    """A built-in where there is one, so that a special method sees no frame of ours."""
    match getattr(node, "value", node):
        case Attribute(owner, name) as value if type(value) is Attribute:
            return getattr, (owner, Const(name))
        case SetAttribute(owner, name, item):
            return setattr, (owner, Const(name), item)
        case Subscript(container, [index]):
            return operator.getitem, (container, index)
        case SetItem(container, [index], item):
            return operator.setitem, (container, index, item)
        case Generic() as value:
            return value.function, value.operands
        case Next(_, iterator):
            return next, (iterator, Const(EXHAUSTED))
        case Rethrow(arguments):
            return _rethrow, arguments
    return node.execute, node.operands


def _request(step: Step, function: Any, *arguments: Any) -> Request:
    return Request((step.site, function, arguments, {}))


def _call(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Any:
    call, function = step.inner.value, inputs[0]
    if (site := step.site) is None:
        return function(*inputs[1:])  # it cannot fail
    if type(call) is SpreadCall:
        arguments, keywords = inputs[1], call.named(inputs[2:])
    elif call.keywords:
        split = len(inputs) - len(call.keywords)
        arguments, keywords = inputs[1:split], dict(zip(call.keywords, inputs[split:], strict=True))
    else:
        arguments, keywords = inputs[1:], {}
    if id(function) in _READ_THEIR_CALLERS_FRAME and type(arguments) in (list, tuple):
        return Request((site, *_in_this_frame(frame, function, list(arguments), keywords)))
    return Request((site, function, arguments, keywords))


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


def _load(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Any:
    name, home, class_first = place = step.inner.value.place
    if home == "global" and not class_first and type(frame.globals) is dict:
        if name in frame.globals:
            return frame.globals[name]
        if name in frame.builtins:
            return frame.builtins[name]
    return _request(step, frame.load, place)


def _store(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Request | None:
    name, home, _ = step.inner.value.place
    if home == "class":
        return _request(step, operator.setitem, frame.locals(), name, inputs[0])
    if home == "cell":
        frame.cells[name].cell_contents = inputs[0]
        frame.variables.pop(name, None)  # a parameter, which has now moved to its cell
    else:
        frame.globals[name] = inputs[0]
    return None


def _new_cell(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> CellType:
    cell = frame.cells[step.inner.value.place.name] = CellType()
    return cell


def _make_function(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> FunctionType:
    definition = step.inner.value.definition
    code = frame.program.inner_shells[definition]
    closure = tuple(frame.cells[definition.closure[name]] for name in code.co_freevars)
    defaults = dict(zip(step.inner.value.defaults, inputs, strict=True))
    positional = [defaults.pop(n) for n in code.co_varnames[: code.co_argcount] if n in defaults]
    function = FunctionType(code, frame.globals, None, tuple(positional) or None, closure or None)
    function.__kwdefaults__ = defaults or None
    return function


def _import(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Request:
    what, importer = step.inner.value, frame.builtins["__import__"]
    return _request(step, importer, what.module, frame.globals, None, what.names, what.level)


def _suspend(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Request:
    frame.outcome = inputs[0]
    return _request(step, None)


def _catch(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> BaseException | None:
    frame.handle(frame.caught)
    return take_caught(frame, step, inputs)


def _rethrow(error: BaseException) -> None:
    set_handled(error)
    del error
    raise


def _fail(message: str) -> None:
    raise UnboundLocalError(message)


def _require(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Request | None:
    if step.inner.name in frame.variables:
        return None
    return _request(step, _fail, RequireBound(step.inner.name.rstrip("'")).message)


_HAVE_PLAIN_TRUTH = frozenset(map(id, (bool, int, str, list, tuple, dict, type(None))))


def _branch(frame: SourceFrame, step: Step, inputs: Sequence[Any]) -> Any:
    if id(type(inputs[0])) in _HAVE_PLAIN_TRUTH:
        return step.inner.if_true if inputs[0] else step.inner.if_false
    return _request(step, step.inner.execute, *inputs)


_ACTIONS: dict[type, Action] = {
    Call: _call,
    Load: _load,
    Store: _store,
    Delete: lambda frame, step, _: _request(step, frame.delete, step.inner.value.place),
    NewCell: _new_cell,
    MakeFunction: _make_function,
    Import: _import,
    Suspend: _suspend,
    Catch: _catch,
    Handle: lambda frame, step, inputs: frame.handle(inputs[0]),
    Branch: _branch,
    RequireBound: _require,
}
"""For the nodes that need their frame, or that need the shell only at times."""
