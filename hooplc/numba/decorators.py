"""Numba's decorators, as calls of `hooplc`'s with the options that mean the same."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial, update_wrapper
from importlib import import_module
from types import FunctionType
from typing import Any

import hooplc
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.options import Decorated
from hooplc.exporting.kernels import function_and_options
from hooplc.numba import config
from hooplc.numba.language import NumbaLanguage
from hooplc.numba.refusals import CUDA, Refused
from hooplc.numba.sources import restore_source
from hooplc.signatures.declarations import declarations_for
from hooplc.signatures.types import Signature, Type, as_signature, from_dtype

_IGNORED = frozenset({
    "_dbg_extend_lifetimes", "_dbg_optnone", "_nrt", "boundscheck", "debug", "forceinline",
    "inline", "looplift", "no_cfunc_wrapper", "no_cpython_wrapper", "no_rewrites", "nopython",
})  # fmt: skip
"""Hints, and switches for what is always on here."""
_FASTMATH_NEEDS = frozenset({"contract", "nsz", "reassoc"})
"""The flags of LLVM's that `fastmath=True` takes the liberty of."""


def options_for(
    *,
    cache: bool = False,
    error_model: str = "python",
    fastmath: Any = False,
    nogil: bool = False,
    parallel: Any = False,
    target: str = "cpu",
    **others: Any,
) -> dict[str, Any]:
    """The options of `hooplc.jit` for those of Numba's."""
    if "pipeline_class" in others:
        Refused("jit(pipeline_class=...)", "see the stages of `hooplc.extend`").fail()
    if unknown := others.keys() - _IGNORED:
        raise TypeError(f"Numba has no option {min(unknown)!r}")
    if target == "cuda":
        CUDA.fail()
    if target not in ("cpu", "parallel"):
        raise ValueError(f"target must be 'cpu' or 'parallel', not {target!r}")
    if error_model not in ("python", "numpy"):
        raise ValueError(f"error_model must be 'python' or 'numpy', not {error_model!r}")
    if isinstance(fastmath, Mapping):
        fastmath = {flag for flag, is_on in fastmath.items() if is_on}
    if isinstance(fastmath, set | frozenset):
        fastmath = "fast" in fastmath or fastmath >= _FASTMATH_NEEDS
    return {
        "cache": bool(cache),
        "fastmath": bool(fastmath),
        "language": NumbaLanguage(error_model),
        "nogil": bool(nogil),
        "parallel": bool(parallel) or target == "parallel",
        "promote": True,
    }


def _is_function(value: object) -> bool:
    """Whether a decorator's first argument is what it decorates, and not a signature."""
    return isinstance(value, staticmethod | classmethod) or (
        callable(value) and not isinstance(value, Type)
    )


def jit(
    signature_or_function: Any = None,
    locals: Mapping[str, Any] | None = None,
    *,
    forceobj: bool = False,
    **options: Any,
) -> Any:
    """Compile a function, as `@jit`, `@jit(signature)` or `@jit([signature, ...])`."""
    if forceobj and options.get("nopython"):
        raise ValueError("Only one of 'nopython' or 'forceobj' can be True.")
    first, checked = signature_or_function, options_for(**options)
    signatures = [] if first is None or _is_function(first) else first
    signatures = signatures if isinstance(signatures, list) else [signatures]
    decorate = partial(_jitted, signatures, locals, None if forceobj else checked)
    return decorate(first) if _is_function(first) else decorate


def njit(*arguments: Any, forceobj: bool = False, **options: Any) -> Any:
    """`jit`, in which `forceobj` counts for nothing."""
    return jit(*arguments, **options)


def _jitted(
    signatures: list[Any],
    variables: Mapping[str, Any] | None,
    options: dict[str, Any] | None,
    function: Any,
) -> Callable[..., Any]:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_jitted(signatures, variables, options, function.__func__))  # type: ignore[return-value]
    python = function.py_func if isinstance(function, hooplc.JitFunction) else function
    if config.DISABLE_JIT or not isinstance(python, FunctionType) or options is None:
        if not callable(python) or isinstance(python, type):
            raise TypeError(f"The decorated object is not a function (got type {type(python)}).")
        if options is None and isinstance(python, FunctionType):
            vars(python).setdefault("py_func", python)
        return python
    restore_source(python)
    declared = declarations_for(python, signatures, variables, binds_now=bool(signatures))
    return hooplc.jit(python, declared=declared, **options)


def vectorize(ftylist_or_function: Any = (), *, identity: Any = None, **options: Any) -> Any:
    """Make a ufunc, as `@vectorize` or `@vectorize([signature, ...])`."""
    if callable(ftylist_or_function):
        return vectorize(identity=identity, **options)(ftylist_or_function)
    make = partial(hooplc.vectorize, ftylist_or_function, identity=identity)
    return _ufunc_decorator(make, bool(ftylist_or_function), **options)


def guvectorize(*declared: Any, writable_args: Any = (), **options: Any) -> Any:
    """Make a generalised ufunc, as `@guvectorize([signature, ...], layout)`."""
    for unused in "identity", "is_dynamic":
        options.pop(unused, None)
    make = partial(hooplc.guvectorize, *declared, writable_args=writable_args)
    return _ufunc_decorator(make, len(declared) > 1, **options)


def _ufunc_decorator(
    make: Callable[..., Any],
    has_signatures: bool,
    *,
    locals: Mapping[str, Any] | None = None,
    forceobj: bool = False,
    **options: Any,
) -> Callable[[Any], Any]:
    checked = options_for(**{"error_model": "numpy", **options})

    def decorate(function: Any) -> Any:
        python = getattr(function, "py_func", function)
        restore_source(python)
        declared = declarations_for(python, [], locals, binds_now=has_signatures)
        ufunc = make(declared=declared, **checked)(python)
        if forceobj or config.DISABLE_JIT:
            ufunc._run_as_python()
        return ufunc

    return decorate


def cfunc(signature: Any, locals: Mapping[str, Any] | None = None, **options: Any) -> Any:
    """Make a function that C can call."""
    checked = options_for(**options)
    return lambda function: CFunc(function, as_signature(signature), locals, checked)


class CFunc(Decorated):
    """What `cfunc` gives. Python and compiled code can call it too."""

    def __init__(
        self,
        function: Callable[..., Any],
        signature: Signature,
        variables: Mapping[str, Any] | None,
        options: dict[str, Any],
    ) -> None:
        function, _ = function_and_options("cfunc", function, {})
        restore_source(function)
        update_wrapper(self, function, updated=())
        self.py_func, self._signature, self.native_name = function, signature, function.__name__
        declared = declarations_for(function, [signature], variables, binds_now=True)
        self._options = checked_options(declared=declared, **options)

    @cached_property
    def ctypes(self) -> Any:
        """The ctypes function pointer. It is compiled when it is first asked for."""
        return hooplc.c_function(self.py_func, self._signature, **self._options._asdict())

    @property
    def address(self) -> int:
        """Where the code is, for as long as this object lives."""
        return self.ctypes.address  # type: ignore[no-any-return]

    @cached_property
    def cffi(self) -> Any:
        """The cffi function pointer."""
        pointer = self.ctypes
        result, *parameters = map(_c_name, (pointer.restype, *pointer.argtypes))
        ffi = import_module("cffi").FFI()
        return ffi.cast(f"{result}(*)({', '.join(parameters)})", self.address)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.py_func(*arguments, **keywords)


def _c_name(kind: Any) -> str:
    """One of ctypes' numbers or pointers, as C spells it."""
    if kind is None or kind._type_ == "P":
        return "void *" if kind else "void"
    if not isinstance(kind._type_, str):
        return f"{_c_name(kind._type_)} *"
    name = from_dtype(kind._type_).name
    return {"bool": "_Bool", "float32": "float", "float64": "double"}.get(name, f"{name}_t")
