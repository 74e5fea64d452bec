"""Whether a function that is passed as an argument can outlive the call."""

from types import FunctionType
from typing import TypeAlias

from cfg.binding.decorated import undecorated
from cfg.binding.subject import Subject, value_of
from cfg.diagnostics import CompileError
from cfg.ir.closures import LocalFunction
from cfg.ir.nodes import Branch
from cfg.ir.values import IN_PLACE, BinOp, Call, Var

_Function: TypeAlias = FunctionType | LocalFunction


def is_only_called(
    callee: _Function | None, call: Call, index: int, assumed: set[tuple[_Function, str]]
) -> bool:
    """Whether the callee does nothing with an argument but call it, or pass it on to be called.

    The answer is no if the callee is not known. `assumed` makes recursion end.
    """
    if callee is None or type(call) is not Call:
        return False
    try:
        subject = Subject.of(callee)
    except CompileError:
        return False
    code, positional = subject.names.source.code, len(call.arguments) - len(call.keywords)
    names = subject.code.parameters[: code.co_argcount + code.co_kwonlyargcount]
    if index < min(positional, code.co_argcount):
        name = names[index]
    elif index < positional or (name := call.keywords[index - positional]) not in names:
        return False
    if name in subject.scope.cells:
        return False
    if (callee, name) in assumed:
        return True
    assumed.add((callee, name))

    def lets_go(user: object) -> bool:
        match value := value_of(user):
            case BinOp(op):
                return op not in IN_PLACE  # a comparison
            case Call():
                known = subject.constant(value.callee)
                inner = undecorated(known.value) if known else None
                passed = (i for i, argument in enumerate(value.arguments) if argument == Var(name))
                return all(is_only_called(inner, value, each, assumed) for each in passed)
        return isinstance(user, Branch)

    return all(map(lets_go, subject.users(name)))
