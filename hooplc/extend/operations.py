"""Operations that users declare. Each becomes an `Operation`, as the built-in ones do."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import update_wrapper
from operator import attrgetter
from typing import Any

from attrs import frozen

from hoopl._reads import depend_on, read
from hooplc.dispatch.options import SelfResolving
from hooplc.extend.natives import native_call
from hooplc.extend.types import accepts, as_declared, as_result, declared_type
from typeinfer.ir.effects import Effect, as_effects
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported
from typeinfer.machine import Check, Datum, Machine
from typeinfer.machine.checks import ANY_ERROR, OVERFLOW
from typeinfer.types import INT, NONE, Array, Scalar, Tuple, Type, type_of


def operation(
    *operands: Any,
    result: Any,
    expand: Callable[..., Any] | None = None,
    native: Any = None,
    raises: type[Exception] | Check | Iterable[type[Exception] | Check] = (),
    effect: Effect | None = None,
) -> Callable[[Callable[..., Any]], "DeclaredOperation"]:
    """Declare an operation on these types, whose meaning is the decorated function.

    expand: gives the result in primitives, from a `Machine` and the operands.
    native: instead, a C function to call. With neither, native code calls the meaning.
    raises: the exception classes that the expansion may raise.
    effect: by default `WRITES` if it takes an array, takes nothing or gives None; else `NONE`.

    Stack the decorator to give one operation several signatures.
    """
    types, gives = tuple(map(declared_type, operands)), declared_type(result)
    if effect is None:
        is_plain = types and gives != NONE and not any(map(_holds_array, (*types, gives)))
        effect = Effect.NONE if is_plain else Effect.WRITES
    if not isinstance(effect, Effect):
        raise TypeError(f"effect must be Effect.NONE, READS or WRITES, not {effect!r}")
    if effect is Effect.NONE and any(map(_holds_array, (*types, gives))):
        raise ValueError("an operation on arrays has Effect.READS at least, since items change")
    if expand is not None and native is not None:
        raise TypeError("give an operation expand= or native=, not both")
    if native is not None:
        expand = native_call(native, types, gives, pure=effect is Effect.NONE)
    if not (expand is None or callable(expand)):
        raise TypeError(f"expand must be a function of a machine and the operands, not {expand!r}")
    checks = _checks(raises) if expand else (*_checks(raises), ANY_ERROR)

    def declare(meaning: Callable[..., Any]) -> DeclaredOperation:
        if not callable(meaning):
            raise TypeError(f"the meaning of an operation is a function, not {meaning!r}")
        others = meaning._cases if isinstance(meaning, DeclaredOperation) else ()
        function = others[0].function if others else meaning
        case = _Case(function, types, gives, expand, checks, effect)
        case.require_arity()
        return DeclaredOperation((case, *others))

    return declare


@frozen(eq=False)
class _Case:
    """One signature of an operation."""

    function: Callable[..., Any]
    operands: tuple[Type, ...]
    result: Type
    expansion: Callable[..., Any] | None
    checks: tuple[Check, ...]
    effect: Effect

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def require_arity(self) -> None:
        count = len(self.operands)
        for part, function, more in ("meaning", self.function, 0), ("expansion", self.expansion, 1):
            if inspect.isfunction(function):
                try:
                    inspect.signature(function).bind(*range(count + more))
                except TypeError as error:
                    takes = f"{'a machine and ' * more}{count} operand{'s' * (count != 1)}"
                    message = f"the {part} of {self.name} must take {takes}: {error}"
                    raise TypeError(message) from None

    def takes(self, types: Sequence[Type]) -> bool:
        return len(types) == len(self.operands) and all(map(accepts, self.operands, types))

    def __call__(self, *values: object) -> Any:
        """The meaning, held to its declared type."""
        value = self.function(*values)
        if not accepts(self.result, found := type_of(value)):
            raise TypeError(f"{self.name} gave {found}, but is declared to give {self.result}")
        return self.result.coerce(value)

    def expand(self, m: Machine, *operands: Datum) -> Any:
        if self.expansion is None:
            return m.call_python(self, operands, self.result)
        m._distrust()
        given = self.expansion(m, *map(as_declared, operands, self.operands))
        return as_result(m, given, self.result, self.name)

    def note_reads(self) -> None:
        """Tell the cache what the compiler runs. It runs the meaning only to fold a pure one."""
        depend_on(read(attrgetter("name", "operands", "result", "expansion", "checks"), self))
        if read(getattr, self, "effect") is Effect.NONE:
            depend_on(read(getattr, self, "function"))

    def applied_to(self, types: Sequence[Type]) -> Operation:
        narrows = any(map(_may_overflow, types, self.operands))
        checks = tuple(dict.fromkeys((*self.checks, *[OVERFLOW] * narrows)))
        return Operation(
            self.name,
            self.operands,
            self.result,
            self,
            self.expand,
            checks=checks,
            effect=as_effects(self.effect),
        )

    def __str__(self) -> str:
        return f"({', '.join(map(_described, self.operands))}) -> {self.result}"


class DeclaredOperation(SelfResolving):
    """What `operation` gives. Plain Python can call it, and converts as compiled code does."""

    __name__: str

    def __init__(self, cases: tuple[_Case, ...]) -> None:
        update_wrapper(self, cases[0].function, updated=())
        self.__name__, self._cases = cases[0].name, cases
        self.py_func = cases[0].function
        """The meaning as it was written."""

    def __call__(self, *operands: object) -> Any:
        types = tuple(map(type_of, operands))
        if (case := self._case_for(types)) is None:
            raise TypeError("; ".join(self._refusal(types)))
        return case(*(kind.coerce(x) for kind, x in zip(case.operands, operands, strict=True)))

    def _resolve(self, request: Request) -> Operation:
        if request.keywords:
            message = f"{self.__name__}() takes no keyword arguments"
            raise Unsupported(message, "pass its operands by position")
        for each in read(getattr, self, "_cases"):
            each.note_reads()
        if (case := self._case_for(request.types)) is None:
            raise Unsupported(*self._refusal(request.types))
        return case.applied_to(request.types)

    def _case_for(self, types: tuple[Type, ...]) -> _Case | None:
        """The one for exactly these types, or else the first that they convert to."""
        exact = [case for case in self._cases if case.operands == types]
        return next(iter(exact or (case for case in self._cases if case.takes(types))), None)

    def _refusal(self, types: Sequence[Type]) -> tuple[str, str]:
        declared = " and ".join(map(str, self._cases))
        return (
            f"{self.__name__}({', '.join(map(_described, types))}) is not declared",
            f"{self.__name__} is declared for {declared}",
        )

    def __repr__(self) -> str:
        return f"<operation {self.__name__}>"


def _checks(raises: Any) -> tuple[Check, ...]:
    single = isinstance(raises, Check) or not isinstance(raises, Iterable)
    listed = [raises] if single else list(raises)
    for each in listed:
        is_class = isinstance(each, type) and issubclass(each, Exception)
        if not (is_class or isinstance(each, Check)):
            raise TypeError(f"raises= takes exception classes, not {each!r}")
    return tuple(each if isinstance(each, Check) else Check(each.__name__, each) for each in listed)


def _holds_array(kind: Type) -> bool:
    return isinstance(kind, Array) or any(map(_holds_array, kind.fields))


def _may_overflow(given: Type, declared: Type) -> bool:
    """Whether converting an operand can raise."""
    if isinstance(declared, Scalar):
        return given is INT and declared.is_integer and declared.max != INT.max
    return isinstance(declared, Tuple) and any(map(_may_overflow, given.fields, declared.fields))


def _described(kind: Type) -> str:
    return f"writable {kind}" if isinstance(kind, Array) and kind.writable else str(kind)
