"""What `vectorize` and `guvectorize` share: typed kernels, their compiled loops, and dispatch."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import update_wrapper
from importlib import import_module
from types import FunctionType
from typing import Any, NamedTuple, Self, cast

import numpy as np

from hoopl._frames import drop_our_frames
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Options, SelfResolving
from hooplc.dispatch.threads import exclusively
from hooplc.exporting.loops import Kernel, Plan, loop_for
from hooplc.exporting.protocols import Dtypes, overridden, overriding, takes
from hooplc.signatures.types import Signature, Tuple, Type, as_signature, from_dtype


class Variant(NamedTuple):
    """A kernel with the dtypes that its signature declares. Any that it does not are None."""

    kernel: JitFunction
    inputs: Dtypes | None = None
    outputs: Dtypes | None = None

    def has(self, wanted: Sequence[tuple[int, np.dtype[Any]]]) -> bool:
        """Whether these operands have these dtypes. An undeclared result is like the last input."""
        dtypes = *(self.inputs or ()), *(self.outputs or ())
        return all(dtypes[min(at, len(dtypes) - 1)] == dtype for at, dtype in wanted)


OPTIONS = frozenset({"casting", "dtype", "order", "out", "signature", "subok"})
"""Those that a call of either kind takes."""
LoopCall = tuple[JitFunction, Sequence[Any]]


class Ufunc(SelfResolving):
    """A function over arrays that keeps NumPy's protocols for a ufunc."""

    __name__: str
    __qualname__: str
    nin: int
    signature: str | None = None
    identity: Any = None

    def __init__(self, function: FunctionType, options: Options, *others: Any) -> None:
        update_wrapper(self, function, updated=())
        self.py_func = function
        """The kernel as it was written."""
        self._scalar = JitFunction(function, options)
        self._arguments = others
        """The rest of the subclass's arguments."""
        self._variants: tuple[Variant, ...] = ()
        """One for each signature."""
        self._loops: dict[tuple[Plan | Kernel, JitFunction], JitFunction] = {}
        self._runs_as_python = False
        self._dry_run: list[LoopCall] | None = None
        """In a dry run, the loops that would have run."""

    @property
    @abstractmethod
    def nout(self) -> int:
        """How many results it has."""

    @property
    def nargs(self) -> int:
        """How many inputs and results it has."""
        return self.nin + self.nout

    @property
    def types(self) -> list[str]:
        """The signatures, as NumPy spells them."""
        sides = ((each.inputs or (), each.outputs or ()) for each in self._variants)
        return ["->".join("".join(dtype.char for dtype in side) for side in both) for both in sides]

    @property
    def ntypes(self) -> int:
        """How many signatures it has."""
        return len(self._variants)

    @property
    def ufunc(self) -> Self:
        """Itself, for code that expects Numba's wrapper of a ufunc."""
        return self

    def _dispatch(
        self, method: str, run: Callable[..., Any], inputs: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        """Leave a call to an operand's `__array_ufunc__`, or else run it. `out` becomes a tuple."""
        out = options.pop("out", None)
        outputs = out if type(out) is tuple else (out,)
        if any(each is not None for each in outputs):
            options["out"] = outputs
        try:
            if handlers := overriding([*inputs, *outputs, options.get("where")]):
                return overridden(handlers, self, method, inputs, options)
            return run(*inputs, **options)
        except BaseException as error:
            drop_our_frames(error)
            raise

    def _with_outputs(self, arguments: Sequence[Any], options: dict[str, Any]) -> Sequence[Any]:
        """The inputs. Any arguments that follow them go into the options, as `out`."""
        if len(arguments) > self.nin:
            if "out" in options:
                raise TypeError("cannot specify 'out' as both a positional and keyword argument")
            if (missing := self.nargs - len(arguments)) < 0:
                given = f"but {len(arguments)} were given"
                raise TypeError(f"{self.__name__}() takes at most {self.nargs} arguments {given}")
            options["out"] = (*arguments[self.nin :], *[None] * missing)
        return arguments[: self.nin]

    def _variant_for(
        self, inputs: Sequence[Any], dtype: Any = None, signature: Any = None, casting: Any = "safe"
    ) -> Variant:
        """The signature that fits exactly, or else the first that the inputs cast to safely.

        `dtype` or `signature` narrows the choice, and then `casting` may allow more.
        """
        asked = [None] * self.nin + [dtype] * self.nout if signature is None else signature
        asked = asked.replace("->", "") if isinstance(asked, str) else asked
        if len(asked) != self.nargs:
            raise ValueError(f"signature needs a dtype or None for each of {self.nargs} operands")
        wanted = [(at, np.dtype(each)) for at, each in enumerate(asked) if each is not None]
        offered = [each for each in self._variants if each.has(wanted)]
        strict = ("no", "equiv")
        for rule in "no", casting if casting in strict else "safe", casting if wanted else "no":
            for each in offered:
                if takes(each.inputs or (), inputs, rule):
                    return each
        given = ", ".join(str(np.asarray(each).dtype) for each in inputs)
        has = ", ".join(self.types)
        raise TypeError(f"ufunc '{self.__name__}' has no loop for ({given}); its types are {has}")

    def _run(self, loop: Plan | Kernel, kernel: JitFunction, *arguments: Any) -> None:
        """Run a nest around the kernel, or one of the methods' loops, which is given the kernel."""
        if (loop, kernel) not in self._loops:
            self._loops[loop, kernel] = exclusively(lambda: _compiled(loop, kernel))
        jitted = self._loops[loop, kernel]
        arguments = arguments if isinstance(loop, Plan) else (kernel, *arguments)
        if self._dry_run is not None:
            self._dry_run.append((jitted, arguments))
        else:
            (jitted.py_func if self._runs_as_python else jitted)(*arguments)

    def _run_as_python(self) -> None:
        """From now on, have CPython run the loops and the kernels."""
        self._runs_as_python = True
        for kernel in self._scalar, *(each.kernel for each in self._variants):
            kernel._call_instead(self.py_func)

    def _dry(self) -> tuple[Self, list[LoopCall]]:
        """A twin that does all but run its loops, and the list in which it puts them."""
        twin = object.__new__(type(self))
        calls: list[LoopCall] = []
        vars(twin).update(vars(self), _dry_run=calls)
        return twin, calls

    def _loop_for(self, arguments: Sequence[Any], options: Options) -> LoopCall:
        """The first loop that a call would run under these options, for `bisect` and `explain`."""
        twin, calls = type(self)(self.py_func, options, *self._arguments)._dry()
        twin(*arguments)
        if not calls:
            raise ValueError(f"{self.__name__} runs no loop for these arguments; pass it arrays")
        return calls[0]

    @abstractmethod
    def __call__(self, /, *arguments: Any, **options: Any) -> Any: ...

    def _resolve(self, request: Any) -> Any:
        return import_module("hooplc.exporting.resolving").resolve_call(self, request)

    def _resolve_member(self, request: Any) -> Any:
        return import_module("hooplc.exporting.resolving").resolve_member(self, request)

    def __reduce__(self) -> Any:
        """As a jitted function is: by name if the other side can import it."""
        from hooplc.dispatch.pickling import is_importable

        if is_importable(self):
            return self.__qualname__
        return object.__new__, (type(self),), (self._scalar, self._arguments)

    def __setstate__(self, state: tuple[JitFunction, tuple[Any, ...]]) -> None:
        scalar, arguments = state
        # A worker is sent it with every task. The kernel arrives once, and keeps what it compiled.
        if arguments not in (arrived := vars(scalar).setdefault("_ufuncs", {})):
            arrived[arguments] = type(self)(scalar.py_func, scalar._options, *arguments)
        vars(self).update(vars(arrived[arguments]))

    @property
    def _twin(self) -> Any:
        return self._scalar._twin

    def __repr__(self) -> str:
        return f"<vectorized function {self.__qualname__}>"


def _compiled(loop: Plan | Kernel, kernel: JitFunction) -> JitFunction:
    """The user's rules, stages and types are for their function, and not for the loop around it."""
    options = kernel._options
    if isinstance(loop, Plan):
        loop = loop_for(loop, kernel, is_parallel=options.parallel)
    plain = options._replace(rules=(), pipeline=None, tables=(), declared=None, parallel=False)
    return JitFunction(cast(FunctionType, loop), plain)


def signatures_in(given: Any) -> tuple[Signature, ...]:
    """A signature or a list of them. Each is as `as_signature` takes it, or like "dd->d"."""

    def parsed(spelling: Any) -> Signature:
        if not (isinstance(spelling, str) and "->" in spelling):
            return as_signature(spelling)
        inputs, outputs = ([from_dtype(code) for code in side] for side in spelling.split("->", 1))
        return Signature(outputs[0] if len(outputs) == 1 else Tuple(outputs), inputs)

    is_one = isinstance(given, tuple) and given and isinstance(given[0], Type)
    is_list = isinstance(given, list | tuple) and not is_one
    return tuple(map(parsed, given if is_list else [given]))
