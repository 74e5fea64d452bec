"""The arguments of `jit`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from hoopl._tuples import NamedTuple

if TYPE_CHECKING:
    from typeinfer.ir.operation import Operation
    from typeinfer.ir.table import Request

BACKENDS = ("llvm", "mlir", "interpreter")


class Rewriter(Protocol):
    """What changes a function's meaning before any stage, and so with any amount of fuel."""

    def rewritten(self, function: Any, given: Sequence[Any]) -> Any:
        """The source graph for arguments of these types. Raises `CompileError` if it has none."""


class Declared(Rewriter, Protocol):
    """What a decorator has declared of one function."""

    def source_of(self, function: Any) -> Any:
        """The function to translate in its place."""


class Language(Rewriter, Protocol):
    """A variant of Python that comes with this package, as Numba's does."""

    def table(self) -> Any:
        """Its operations, which are asked before the built-in ones."""

    def attribute_of(self, function: Any, name: str) -> Any:
        """An attribute that only its jitted functions have. Raises `AttributeError` for others."""

    def admitted(self, arguments: tuple[Any, ...], declared: Declared | None) -> tuple[Any, ...]:
        """What to pass in place of these, or the very same tuple."""


class Options(NamedTuple):
    """How a function is to be compiled. `jit` describes each."""

    fuel: int | None = None
    rules: tuple[Callable[..., Any], ...] = ()
    backend: str | Callable[[Any], str] = "llvm"
    """One of `BACKENDS`, or a function from a module in SSA form to LLVM IR."""
    promote: bool = False
    nogil: bool = False
    fastmath: bool = False
    cache: bool = False
    pipeline: Any = None
    """The stages to run, if not the standard ones."""
    verify: bool = False
    """Whether to verify the graph after each stage."""
    tables: tuple[Any, ...] = ()
    """Tables of operations, which are asked before the built-in one."""
    parallel: bool = False
    """Whether to thread `range` loops and array expressions, as well as `prange` loops."""
    language: Language | None = None
    """What the source is written in, if not Python. `hooplc.numba` sets it."""
    declared: Declared | None = None
    """The types that were declared for this function, and for none of its callees."""

    @property
    def dialect(self) -> Dialect | None:
        """None if it is the standard one."""
        dialect = Dialect(self.promote, self.rules, self.pipeline, self.tables, self.language)
        return None if dialect == Dialect() else dialect


class Dialect(NamedTuple):
    """The options that can change what a function means, so that it keeps them as a callee."""

    promote: bool = False
    rules: tuple[Callable[..., Any], ...] = ()
    pipeline: Any = None
    tables: tuple[Any, ...] = ()
    language: Language | None = None

    def __hash__(self) -> int:
        return hash((self.promote, len(self.rules)))  # a rule need not be hashable


class Decorated:
    """A jitted function as the compiler sees it, when other code calls it."""

    __slots__ = ()
    __qualname__: str
    py_func: Any
    _options: Options


class SelfResolving(ABC):
    """A callable that knows its own typed operations, so that no table has to list it."""

    @abstractmethod
    def _resolve(self, request: Request) -> Operation: ...

    def _resolve_member(self, request: Request) -> Operation | None:
        return None
