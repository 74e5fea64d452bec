"""The scalar function that is being exported."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, NoReturn

from cfg.diagnostics import CompileError, Diagnostic
from hooplc.compiling.compilation import Compilation
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Options
from typeinfer.types import NEVER


def function_and_options(
    exporter: str, function: Callable[..., Any], given: dict[str, Any]
) -> tuple[FunctionType, Options]:
    """The Python function and its options. A jitted one keeps those that are not given again."""
    if isinstance(function, JitFunction):
        return function.py_func, checked_options(**{**function._options._asdict(), **given})
    if not isinstance(function, FunctionType):
        raise TypeError(f"{exporter} needs a function written in Python, not {function!r}")
    return function, checked_options(**given)


def refuse_result(exporter: str, compilation: Compilation, wanted: str) -> NoReturn:
    """Raise a `CompileError` which says that the result is not what the exporter needs."""
    function, result = compilation.graph, compilation.result_type
    gives = "never returns" if result is NEVER else f"returns {result or 'no known type'}"
    message = f"{function.name} {gives}, and {exporter} needs {wanted}"
    raise CompileError([Diagnostic(message, function.span, help="use jit for such a function")])
