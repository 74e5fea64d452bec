"""The function that is being exported, and what it returns."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Decorated, Options

if TYPE_CHECKING:
    from hooplc.compiling.compilation import Compilation
    from typeinfer.types import Type


class Result(NamedTuple):
    """What a ufunc's kernel gives."""

    dtypes: tuple[Any, ...]
    is_tuple: bool


def function_and_options(
    caller: str, function: object, given: Mapping[str, Any]
) -> tuple[FunctionType, Options]:
    """The Python function and its options. A decorated one keeps those that are not given again."""
    if isinstance(function, Decorated):
        return function.py_func, checked_options(**{**function._options._asdict(), **given})
    if not isinstance(function, FunctionType):
        raise TypeError(f"{caller} needs a function written in Python, not {function!r}")
    return function, checked_options(**given)


def only_typed(function: FunctionType, types: "Sequence[Type]", options: Options) -> "Compilation":
    """A compilation for its result type. As for any callee, finding that costs no fuel."""
    from hooplc.compiling.compilation import Compilation

    return Compilation(function, tuple(types), options._replace(fuel=None, backend="interpreter"))


def result_of(kernel: JitFunction, inputs: Sequence[Any]) -> Result:
    """The kernel's result for the items of these inputs. With `cache=True` it is kept on disk."""
    import numpy

    options, slot = kernel._options, None
    if options.cache:
        from hooplc.caching import Slot

        items = [numpy.zeros(0, x.dtype) if type(x) is numpy.ndarray else x for x in inputs]
        slot = Slot(kernel.py_func, items, options._replace(backend="interpreter"))
        if kept := slot.load_value():
            return Result(*kept)
    with slot.recording() if slot else nullcontext():
        result = _inferred_result(kernel, inputs)
    if slot:
        slot.save_value(tuple(result))
    return result


def _inferred_result(kernel: JitFunction, inputs: Sequence[Any]) -> Result:
    from hooplc.compiling.arguments import actual_types
    from typeinfer.types import FLOAT, NEVER, Array, Scalar, Tuple, untagged

    types = actual_types(kernel.py_func, inputs)
    items = [kind.item if isinstance(kind, Array) else kind for kind in types]
    typed = only_typed(kernel.py_func, items, kernel._options)
    result = FLOAT if typed.result_type is NEVER else typed.result_type
    result = result and untagged(result)
    parts = result.items if isinstance(result, Tuple) else (result,)
    dtypes = tuple(part.dtype for part in parts if isinstance(part, Scalar))
    if not parts or len(dtypes) < len(parts):
        refuse_result("vectorize", typed, "a number or a tuple of numbers")
    return Result(dtypes, isinstance(result, Tuple))


def refuse_result(exporter: str, compilation: "Compilation", wanted: str) -> NoReturn:
    """Raise a `CompileError` which says that the result is not what the exporter needs."""
    from cfg.diagnostics import CompileError, Diagnostic
    from typeinfer.types import NEVER

    function, result = compilation.graph, compilation.result_type
    gives = "never returns" if result is NEVER else f"returns {result or 'no known type'}"
    message = f"{function.name} {gives}, and {exporter} needs {wanted}"
    raise CompileError([Diagnostic(message, function.span, help="use jit for such a function")])
