"""A function's syntax tree, and what it takes to compile that tree alone as CPython did."""

import __future__

import ast
import copy
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType
from typing import Any, TypeAlias

from cfg.ir import flags
from hoopl._tuples import NamedTuple

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_FUTURE_FLAGS = __future__.annotations.compiler_flag
KIND_FLAGS = (
    flags.CO_VARARGS
    | flags.CO_VARKEYWORDS
    | flags.CO_GENERATOR
    | flags.CO_COROUTINE
    | flags.CO_ASYNC_GENERATOR
)
"""The flags that a function's own text decides. Others say where it stands, as `CO_METHOD` does."""
_FILTERS_LOCK = threading.RLock()  # all threads share the filters of `warnings`
_ANYWHERE: dict[str, Any] = {"lineno": 1, "col_offset": 0}


class Source(NamedTuple):
    tree: Definition
    code: CodeType
    lines: Sequence[str]
    """The whole file."""
    class_name: str
    """The innermost class around the function, or "". It mangles private names."""
    optimize: int
    """The level of `-O` that the function was compiled at."""

    def recompile(
        self,
        visible: Iterable[str],
        imported: Iterable[str] = (),
        rewrite: Callable[[ast.Module], None] | None = None,
    ) -> CodeType:
        """Compile the tree inside just those surroundings that affect its bytecode.

        These are its class, the variables around it, and the names that its module imports:
        `a.b()` compiles differently if `a` is one. Nothing is run.
        """
        tree = copy.deepcopy(self.tree) if rewrite else copy.copy(self.tree)
        # Under its own name it would be a variable of `outer`, and might be a global that it reads.
        vars(tree).update(name="<candidate>", type_params=[])
        statement: Any = ast.Expr(tree, **_ANYWHERE) if isinstance(tree, ast.Lambda) else tree
        outer: Any = ast.parse(f"def outer({', '.join(visible)}): pass").body[0]
        outer.body = [statement]
        if self.class_name:
            owner: Any = ast.parse(f"class {self.class_name}: pass").body[0]
            owner.body, outer = [outer], owner
        imports = [ast.Import([ast.alias(name, **_ANYWHERE)], **_ANYWHERE) for name in imported]
        module = ast.Module([*imports, outer], [])
        with no_syntax_warnings():
            if rewrite:
                rewrite(module)
            code = self.compile(module)
        for _ in range(3 if self.class_name else 2):
            code = inner_code(code)[-1]  # any before it are lambdas in defaults and decorators
        return code.replace(co_name=getattr(self.tree, "name", "<lambda>"))

    def compile(self, module: ast.Module | str) -> CodeType:
        future = self.code.co_flags & _FUTURE_FLAGS
        code: CodeType = compile(module, self.code.co_filename, "exec", future, True, self.optimize)
        return code


@contextmanager
def no_syntax_warnings() -> Iterator[None]:
    """The user has had these warnings already, when the module was imported."""
    with _FILTERS_LOCK, warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        warnings.simplefilter("ignore", DeprecationWarning)
        yield


def first_line(tree: Definition) -> int:
    """What `co_firstlineno` is for this function."""
    return min(node.lineno for node in (tree, *getattr(tree, "decorator_list", ())))


def inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in inner_code(code):
        yield from all_code(inner)


def behaviour(constant: object) -> object:
    """Equal for two code objects if they do the same, wherever in a file they stand."""
    if isinstance(constant, CodeType):
        code = constant
        if (
            not code.co_flags & flags.CO_OPTIMIZED
        ):  # a class's body, which spells out where it stands
            return code.co_name, code.co_names
        return (
            (code.co_name, code.co_code, code.co_exceptiontable, code.co_flags & KIND_FLAGS),
            (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
            (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars),
            behaviour(code.co_consts),
        )
    if isinstance(constant, (tuple, frozenset)):
        return type(constant)(map(behaviour, constant))
    # By their text, 0.0 and -0.0 differ and NaN equals itself.
    return type(constant), repr(constant) if isinstance(constant, (float, complex)) else constant
