"""`vectorize`: a scalar function, applied to each item of arrays that broadcast together."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, repeat
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from hoopl._frames import drop_our_frames
from hoopl._reads import type_key
from hooplc.dispatch.binding import forwarder, has_varargs, parameters_of
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Options
from hooplc.dispatch.threads import exclusively
from hooplc.exporting.kernels import Result, function_and_options, result_of
from hooplc.exporting.loops import Plan, order_of, over_items
from hooplc.exporting.methods import WithMethods
from hooplc.exporting.protocols import (
    as_input,
    checked_order,
    checked_outputs,
    converted,
    copy_to,
    is_beyond_int64,
    wrapped,
)
from hooplc.exporting.ufuncs import OPTIONS, Variant, signatures_in
from hooplc.signatures.declarations import declarations_for
from hooplc.signatures.types import BaseTuple, Scalar, Signature, as_dtype

_PLAIN = frozenset({bool, complex, float, int, np.ndarray})
_HAVE_DTYPES = np.ndarray, np.timedelta64


def vectorize(function: Any = None, /, *, identity: Any = None, **options: Any) -> Any:
    """Make a ufunc of a scalar function, as `@vectorize` or `@vectorize([signature, ...])`.

    identity: what `reduce` starts from, or "reorderable" if there is none but any order will do.

    The other options are those of `jit`. Items are computed in C order, or in Fortran's if all the
    arrays are laid out so, and the first that raises ends the call with its exception.
    """
    if isinstance(identity, str) and identity != "reorderable":
        raise ValueError(f"identity must be a number, None or 'reorderable', not {identity!r}")
    checked_options(**options)
    signatures = () if function is None or callable(function) else signatures_in(function)

    def decorate(kernel: Callable[..., Any]) -> Vectorized:
        return Vectorized(*function_and_options("vectorize", kernel, options), signatures, identity)

    return decorate(function) if callable(function) else decorate


class Vectorized(WithMethods):
    """What `vectorize` gives. It compiles a loop nest for each arrangement of its arguments."""

    def __init__(
        self,
        function: FunctionType,
        options: Options,
        signatures: tuple[Signature, ...],
        identity: Any,
    ) -> None:
        if "out" in (parameters := parameters_of(function)):
            raise TypeError(f"{function.__name__} has a parameter 'out', which vectorize needs")
        super().__init__(function, options, signatures, identity)
        self.nin, self._is_reorderable = len(parameters), identity is not None
        self.identity = None if isinstance(identity, str) else identity
        self._option_names = (OPTIONS | {"where"}).difference(parameters)
        self._bind = forwarder(function, lambda *values: values)
        self._fast_paths: dict[tuple[object, ...], _FastPath] = {}
        self._results: dict[tuple[object, ...], Result] = {}
        self._variants = tuple(_variant(function, options, each) for each in signatures)

    @property
    def nout(self) -> int:
        """How many results it has. Unless a signature or a call has told, this tries numbers."""
        if self._variants and self._variants[0].outputs:
            return len(self._variants[0].outputs)
        for sample in np.float64(), np.int64():
            with suppress(Exception):  # it does not take these
                _ = self._results or self._result_of(self._scalar, [sample] * self.nin)
        return next((len(each.dtypes) for each in self._results.values()), 1)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not keywords and (known := self._fast_paths.get(_kinds_of(arguments))):
            try:
                if (result := self._call_fast(known, arguments)) is not None:
                    return result
            except BaseException as error:
                drop_our_frames(error)
                raise
        options = {name: keywords.pop(name) for name in self._option_names.intersection(keywords)}
        if keywords or len(arguments) < self.nin or has_varargs(self.py_func):
            inputs = self._bind(*arguments, **keywords)
        else:
            inputs = self._with_outputs(arguments, options)
        return self._dispatch("__call__", self._call, inputs, options)

    def _call_fast(self, known: "_FastPath", arguments: Sequence[Any]) -> Any:
        """The fast path, for numbers and dense arrays of one shape. None for any others."""
        shape, passed = None, []
        for value, convert in zip(arguments, known.conversions, strict=True):
            if type(value) is not np.ndarray:
                if convert and is_beyond_int64(value):  # which may choose another signature
                    return None
                passed.append(convert(value) if convert else value)
            elif value.ndim and shape in (None, value.shape) and value.flags.c_contiguous:
                shape = value.shape
                passed.append((convert(value) if convert else value).ravel())
            else:
                return None
        if shape is None:
            return known.dtype.type(known.kernel._bound(*passed))
        if sys.is_finalizing():
            return None
        out = np.empty(shape, known.dtype)
        self._run(known.plan, known.kernel, out.ravel(), *passed)
        return out

    def _remember(self, given: Sequence[Any]) -> None:
        """Prepare the fast path for calls like this one, if its operands are plain."""
        is_plain = all(type(x) in _PLAIN or isinstance(x, np.number | np.bool_) for x in given)
        if not is_plain or has_varargs(self.py_func) or any(map(is_beyond_int64, given)):
            return
        kernel, inputs, (dtypes, is_tuple) = self._typed(given, None)
        conversions = [
            None if _kinds_of([old]) == _kinds_of([new]) else partial(converted, dtype=new.dtype)
            for old, new in zip(given, inputs, strict=True)
        ]
        plan = Plan(1, tuple((0,) if type(x) is np.ndarray else None for x in given), 1)
        if not is_tuple and dtypes[0].kind not in "Mm":
            self._fast_paths[_kinds_of(given)] = _FastPath(kernel, conversions, dtypes[0], plan)

    def _call(self, *given: Any, **options: Any) -> Any:
        inputs = [as_input(value) for value in given]
        if not (options or self._variants or np.ndarray in map(type, inputs)):
            return self._scalar._bound(*inputs) if self._dry_run is None else None
        if sys.is_finalizing():
            return self._in_python(inputs, options.get("out", ()))
        is_for_subclasses, out = options.pop("subok", True), options.get("out", ())
        results, is_tuple = self._over_arrays(inputs, **options)
        if not options and _kinds_of(given) not in self._fast_paths:
            self._remember(given)
        sources = given if is_for_subclasses else ()
        finished = [
            wrapped(result, out[at] if out else None, sources, (self, (*given, *out), at))
            for at, result in enumerate(results)
        ]
        return tuple(finished) if is_tuple else finished[0]

    def _over_arrays(
        self,
        inputs: list[Any],
        *,
        out: Sequence[Any] = (),
        where: Any = True,
        order: Any = "K",
        dtype: Any = None,
        signature: Any = None,
        casting: Any = "same_kind",
    ) -> tuple[list[Any], bool]:
        kernel, inputs, (dtypes, is_tuple) = self._typed(inputs, dtype, signature, casting)
        targets = checked_outputs(out, dtypes, casting)
        if where is not True:
            where = np.asarray(where, None if isinstance(where, np.ndarray) else bool)
            inputs = [*inputs, where.astype(bool, casting="safe", copy=False)]
        arrays = [each for each in (*inputs, *targets) if isinstance(each, np.ndarray)]
        shapes = {each.shape for each in arrays}
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        if wrong := [each.shape for each in targets if each is not None and each.shape != shape]:
            raise ValueError(f"out has the shape {wrong[0]}, and the result has {shape}")

        order = checked_order(order) or order_of(arrays)
        make = np.empty if where is True else np.zeros
        outputs = [
            target if target is not None and target.dtype == own else make(shape, own, order)
            for target, own in zip(targets, dtypes, strict=True)
        ]
        if outputs[0].size:
            inputs = [_apart_from(outputs, each) for each in inputs] if out else inputs
            for plan, arguments in over_items(inputs, outputs, order):
                plan = plan._replace(is_tuple=is_tuple, is_masked=where is not True)
                self._run(plan, kernel, *arguments)
        for target, computed in zip(targets, outputs, strict=True):
            copy_to(target, computed, where)
        return outputs, is_tuple

    def _typed(
        self, inputs: Sequence[Any], dtype: Any, signature: Any = None, casting: Any = "same_kind"
    ) -> tuple[JitFunction, list[Any], Result]:
        if self._variants:
            kernel, dtypes, outputs = self._variant_for(inputs, dtype, signature, casting)
            inputs = list(map(converted, inputs, dtypes or ()))
            result = Result(outputs, len(outputs) > 1) if outputs else None
            return kernel, inputs, result or self._result_of(kernel, inputs)
        if signature is not None:
            raise TypeError(f"{self.__name__} declares no signatures to choose from; use dtype=")
        if dtype is None:
            return self._scalar, list(inputs), self._result_of(self._scalar, inputs)
        dtype = np.dtype(dtype)
        for each in inputs:
            if hasattr(each, "dtype") and not np.can_cast(each.dtype, dtype, casting):
                raise TypeError(f"cannot cast an input from {each.dtype} to {dtype}")
        inputs = [converted(x, dtype) if hasattr(x, "dtype") else x for x in inputs]
        dtypes, is_tuple = self._result_of(self._scalar, inputs)
        if wrong := [each for each in dtypes if not np.can_cast(each, dtype, casting)]:
            raise TypeError(f"cannot cast the result from {wrong[0]} to {dtype}")
        return self._scalar, inputs, Result((dtype,) * len(dtypes), is_tuple)

    def _result_of(self, kernel: JitFunction, inputs: Sequence[Any]) -> Result:
        """The kernel's, for the items of these inputs."""
        key = tuple(x.dtype if isinstance(x, np.ndarray) else type_key(x) for x in inputs)
        if key not in self._results:
            self._results[key] = exclusively(lambda: result_of(kernel, inputs))
        return self._results[key]

    def _in_python(self, inputs: list[Any], given: Sequence[Any]) -> Any:
        """The call as a Python loop, for when the compiler can no longer be imported."""
        shape = np.broadcast_shapes(*map(np.shape, (*inputs, *given)))
        columns = (
            np.broadcast_to(each, shape).flat if isinstance(each, np.ndarray) else repeat(each)
            for each in inputs
        )
        items = list(islice(map(self._scalar._bound, *columns), math.prod(shape)))
        is_tuple = bool(items) and type(items[0]) is tuple
        parts = zip(*items, strict=True) if is_tuple else [items]
        results = [np.array(part).reshape(shape)[()] for part in parts]
        for target, computed in zip(given, results, strict=False):
            np.copyto(target, computed)
        return tuple(given or results) if is_tuple else (given or results)[0]


class _FastPath(NamedTuple):
    """All that the classes and dtypes of a call's operands decide."""

    kernel: JitFunction
    conversions: Sequence[Callable[[Any], Any] | None]
    dtype: np.dtype[Any]
    plan: Plan


def _kinds_of(values: Sequence[Any]) -> tuple[object, ...]:
    return (*map(type, values), *[x.dtype for x in values if isinstance(x, _HAVE_DTYPES)])


def _variant(function: FunctionType, options: Options, signature: Signature) -> Variant:
    result = signature.return_type
    results = () if result is None else result.types if isinstance(result, BaseTuple) else (result,)
    if not all(isinstance(each, Scalar) for each in (*signature.args, *results)):
        raise TypeError(f"vectorize takes signatures of scalars, not {signature}; see guvectorize")
    declared = declarations_for(function, [signature], extending=options.declared)
    kernel = JitFunction(function, options._replace(declared=declared))
    return Variant(kernel, tuple(map(as_dtype, signature.args)), (*map(as_dtype, results),) or None)


def _apart_from(outputs: Sequence[Any], value: Any) -> Any:
    """An input is copied if a store could change one of its items before that is read."""

    def interferes(out: Any) -> bool:
        if not np.may_share_memory(out, value):
            return False
        return _placement(out) != _placement(value) or not all(out.strides)

    is_at_risk = isinstance(value, np.ndarray) and any(map(interferes, outputs))
    return value.copy() if is_at_risk else value


def _placement(array: Any) -> tuple[Any, ...]:
    return array.ctypes.data, array.shape, array.strides, array.itemsize
