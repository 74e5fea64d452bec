"""Finding the typed operation for a Python function and what is known of its operands."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

from cfg import Const, FunctionGraph
from cfg.diagnostics import Diagnostic
from cfg.ir.intrinsics import call_with_keywords
from hoopl._tuples import NamedTuple
from typeinfer.ir.bodies import Body
from typeinfer.ir.calls import Signature
from typeinfer.ir.effects import (
    ANYTHING,
    PURE,
    READS_ANYTHING,
    Effect,
    Effects,
    as_effects,
    on_items,
)
from typeinfer.ir.operation import Operation
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Check, Datum, Machine
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import (
    INT,
    STR,
    Array,
    Closure,
    Object,
    Records,
    Scalar,
    Static,
    Type,
    erased,
    leaves,
    type_of,
)
from typeinfer.types.facts import Atom, Fact, fact_of_constant, fact_of_type
from typeinfer.types.joins import StrictTypes


class Unsupported(Exception):
    """A resolver knows the operation, and why it cannot be compiled."""

    def __init__(self, message: str, help: str = "", causes: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.message, self.help = message, help
        self.causes = causes
        """The errors of a callee, which are reported in place of this one."""


class MixedItems(Unsupported):
    """An item is read from a container that has been given items of two types."""

    def __init__(self, items: Fact) -> None:
        super().__init__("a container has items of two types")
        self.items = items


class AlwaysRaises(Exception):
    """The operation raises for every value of these types, so it compiles to that raise."""

    def __init__(self, error: BaseException) -> None:
        # NumPy's private exception classes cannot be built from a message alone.
        self.error_class = next(c for c in type(error).__mro__ if c.__module__ == "builtins")
        self.message = str(error)


class Fields(Protocol):
    """The types of the attributes of instances. `library.instances.fields` has the details."""

    def read(self, owner: type, name: str) -> Fact:
        """All that may have been stored in an attribute."""

    def write(self, owner: type, name: str, item: Fact) -> tuple[Atom, ...]:
        """Note a store, and give those that follow for the containers in the item."""

    def note_store(self, store: Atom) -> None:
        """Note a store into a container, which may be in an attribute."""

    def note_outside(self, kind: Type) -> None:
        """Note the instances that an argument or a constant of this type holds."""

    def note_interpreted(self, request: Request) -> None:
        """Note a call that is left to the interpreter."""

    def note_captured(self, facts: Sequence[Fact]) -> None:
        """Note what a nested function captures."""

    def expose(self, facts: Sequence[Fact]) -> None:
        """Note that code which is not compiled may assign the attributes of these values."""


class Callees(Protocol):
    """The rest of the program, as a call sees it."""

    gathering: Fields | None
    """Set if the program is being inferred only to find what its instances' attributes hold."""

    def fields(self) -> Fields:
        """What the attributes of instances hold, throughout the program."""

    def own_types(self, function: Any) -> tuple[Type, ...]:
        """The types of the caller's own parameters, if the caller is this function. Else none."""

    def result_type(self, callee: Signature) -> Type:
        """Raises `Unsupported` if the callee does not compile."""

    def arguments_after(self, callee: Signature) -> tuple[Type, ...]:
        """The types of its arguments once it has stored into them."""

    def effects(self, callee: Signature) -> Effects:
        """What it may do, in terms of its parameters. Only to be asked once types are settled."""

    def generic_graph(self, callee: Signature) -> FunctionGraph:
        """A function's graph before any stage."""

    def typed_graph(self, callee: Signature) -> FunctionGraph | None:
        """A callee's graph once typed, unless a user's stage or rule may yet change it."""

    def final_graph(self, callee: Signature) -> FunctionGraph:
        """A callee's graph after every stage. Only to be asked when the program runs."""

    def is_recursive(self, callee: Signature) -> bool:
        """Whether a callee can reach a call of itself."""

    def signature(self, called: Any, function: Any, types: tuple[Type, ...]) -> Signature:
        """What to compile for a call of `called`, which is `function` or decorates it."""

    def may_presume_shapes(self) -> bool:
        """Whether a type that the shapes of arrays decide is best taken to be its usual one."""

    def may_inline(self, callee: Signature) -> bool:
        """Whether a copy of the generic graph means what the callee does."""

    def body(self, function: Any, types: tuple[Type, ...], *, is_built_in: bool) -> Body | None:
        """An implementation of a library function, compiled. None if it cannot serve."""


class Context(NamedTuple):
    """What resolving needs besides the call: the resolvers, the rule for joins, and the callees."""

    table: Table
    lattice: StrictTypes
    callees: Callees


class Request:
    """A call of `function` that wants a typed operation. Every operand has a type."""

    __slots__ = ("context", "facts", "function", "keywords", "types")

    def __init__(
        self, context: Context, function: Any, facts: Sequence[Fact], keywords: Sequence[str] = ()
    ) -> None:
        self.context, self.function, self.facts = context, function, facts
        self.keywords = tuple(keywords)
        """The names of the last operands."""
        self.types: tuple[Any, ...] = tuple([fact.type for fact in facts])

    @property
    def name(self) -> str:
        """The function's name, for operations and messages."""
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    @property
    def meaning(self) -> Any:
        """The function, taking all of the operands by position."""
        return by_position(self.function, self.keywords)

    def are_scalars(self, kinds: str, count: int | None = None, *, numpy: bool = True) -> bool:
        """Whether there are `count` operands, each a scalar of one of these kinds."""
        return count in (None, len(self.types)) and all(
            type(each) is Scalar and each.kind in kinds and (numpy or not each.is_numpy)
            for each in self.types
        )

    def constant(self, position: int) -> Any:
        """The value of an operand, or None if it is not known."""
        known = self.facts[position].constant
        return known.value if known else None

    def operation(
        self,
        result: Type,
        expand: Callable[..., Any],
        *checks: Check,
        operands: Sequence[Type] | None = None,
        meaning: Callable[..., Any] | None = None,
        **more: Any,
    ) -> Operation:
        """An operation that means what the function does."""
        types = self.types if operands is None else tuple(operands)
        name = self.name.strip("._")
        name = f"{name}.{types[0]}" if types and type(types[0]) is Scalar else name
        return Operation(
            name, types, result, meaning or self.meaning, expand, checks=checks, **more
        )

    def known(self, value: Any) -> Operation:
        """An operation whose result the types decide."""
        return self.operation(type_of(value), lambda m, *_: m.literal(value), known=Const(value))

    def evaluated(self, *constants: Any) -> Operation:
        """The known result of a pure function of constants that cannot change."""
        try:
            return self.known(self.meaning(*constants))
        except Exception as error:
            raise AlwaysRaises(error) from None

    def in_python(
        self,
        result: Type,
        effect: Effect | Effects = PURE,
        *,
        numpy_name: str = "",
        is_item: bool = False,
        shortcut: str = "",
    ) -> Operation:
        """An operation that native code leaves to the interpreter, and whose result it checks.

        A call of NumPy's gives the name to use for it in messages.
        """
        parts = list(leaves(self.types))
        fact, result = fact_of_type(result), erased(result)
        effects = as_effects(effect)
        if any(map(_may_run_users_code, parts)):  # NumPy is only ever given plain data
            effects |= READS_ANYTHING if numpy_name else ANYTHING
        elif any(isinstance(part, Array) for part in parts):
            effects |= on_items(reads=range(len(self.types)))
        name, is_numpy = numpy_name or self.name, bool(numpy_name)
        call = PythonCall(
            name,
            self.function,
            self.types,
            self.keywords,
            result,
            is_numpy=is_numpy,
            is_item=is_item,
            shortcut=shortcut,
        )

        def expand(m: Machine, *operands: Datum) -> Any:
            return m.call_python(call, operands, result)

        return self.operation(
            result, expand, ANY_ERROR, effect=effects, meaning=call, refine=lambda *_: fact
        )

    def part(self, function: Any, *operands: Fact | Type | Const) -> Operation:
        """Another operation, for this one to expand into."""
        facts = [_as_fact(operand) for operand in operands]
        return self.context.table.resolve(Request(self.context, function, facts))

    def common_type(self, facts: Sequence[Fact], what: str) -> Type:
        """The one type that some operands join to. `what` names them in the refusal."""
        if kind := self.context.lattice.common_type(facts):
            return kind
        names = " and ".join(dict.fromkeys(str(fact.type) for fact in facts))
        way_out = "convert them to one type"
        literals = [fact.constant for fact in facts if fact.type is INT and fact.constant]
        if literals and any(getattr(fact.type, "kind", None) == "f" for fact in facts):
            way_out = f"write `{literals[0]}.0`"
        raise Unsupported(f"{what} mixes {names}", f"{way_out}, or pass promote=True")


def _may_run_users_code(kind: Type) -> bool:
    """Whether an operand of this type may have special methods of the user's, or hold such."""
    if isinstance(kind, Static):
        return kind.value is not None and type(kind.value) is not str
    return isinstance(kind, (Object, Closure, Records)) and kind != STR


def is_among(function: object, functions: Iterable[object]) -> bool:
    """`function in functions`, by identity, so that no `__eq__` or `__hash__` of a user's runs."""
    return any(function is each for each in functions)


def by_position(function: Any, keywords: Sequence[str]) -> Any:
    """The function, with its last arguments passed on under these names."""
    return partial(_call, function, keywords) if keywords else function


def _call(function: Any, keywords: Sequence[str], *arguments: Any) -> Any:
    return call_with_keywords(function, arguments, keywords)


def _as_fact(operand: Fact | Type | Const) -> Fact:
    if isinstance(operand, Const):
        return fact_of_constant(operand)
    return fact_of_type(operand) if isinstance(operand, Type) else operand


Resolver: TypeAlias = Callable[[Request], Operation | None]
"""Gives None to leave the request to the next resolver."""


class Table:
    """Resolvers by the function that they know. Earlier ones are asked first."""

    def __init__(self, *parts: Table) -> None:
        self._resolvers: dict[Hashable, list[tuple[Resolver, bool]]] = {}
        self._fallbacks: list[Resolver] = []
        self._guards: list[Resolver] = []
        for part in parts:
            for function, resolvers in part._resolvers.items():
                self._resolvers.setdefault(function, []).extend(resolvers)
            self._fallbacks += part._fallbacks
            self._guards += part._guards

    def resolves(
        self, *functions: Hashable, keywords: bool = False
    ) -> Callable[[Resolver], Resolver]:
        """Add a resolver. It sees calls with keyword arguments only if it asks to."""

        def add(resolver: Resolver) -> Resolver:
            for function in functions:
                self._resolvers.setdefault(function, []).append((resolver, keywords))
            return resolver

        return add

    def fallback(self, resolver: Resolver) -> Resolver:
        """Add a resolver that sees whatever those for one function have left."""
        self._fallbacks.append(resolver)
        return resolver

    def _guard(self, resolver: Resolver) -> Resolver:
        """Add a resolver that sees every request first, and takes those that no other expects."""
        self._guards.append(resolver)
        return resolver

    def resolve(self, request: Request) -> Operation:
        """The first resolver's operation. Raises `Unsupported` if none has one."""
        if operation := self._find(request):
            return operation
        raise Unsupported("")

    def _resolvers_of(self, function: Any) -> list[tuple[Resolver, bool]]:
        try:
            return self._resolvers.get(function, [])
        except TypeError:  # an unhashable object is being called
            return []

    def _find(self, request: Request) -> Operation | None:
        for resolver in self._guards:
            if operation := resolver(request):
                return operation
        for resolver, takes_keywords in self._resolvers_of(request.function):
            if (takes_keywords or not request.keywords) and (operation := resolver(request)):
                return operation
        for resolver in self._fallbacks:
            if operation := resolver(request):
                return operation
        return None
