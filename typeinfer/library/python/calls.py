"""Calls to Python functions, which are compiled for the types that they are given."""

import enum
import inspect
import operator
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import DynamicClassAttribute, FunctionType, MethodType, WrapperDescriptorType
from typing import Any, TypeAlias, cast

from cfg import Const
from cfg.binding.decorated import undecorated
from cfg.interpreter import Activation
from cfg.ir.intrinsics import Member, call_spread
from hoopl._frozen import evolve
from hoopl._reads import class_member, default_of, has_own, read
from typeinfer.ir.calls import Invocation, Source
from typeinfer.ir.effects import ALLOCATES, ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table, Unsupported
from typeinfer.library.python.forwarding import forwarded, forwarded_call
from typeinfer.library.python.tuples import rearrangement
from typeinfer.machine import Datum, Machine, Record, convert
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import (
    OBJECT,
    Closure,
    Container,
    Partial,
    Static,
    Tuple,
    Type,
    erased,
    is_dynamic,
)
from typeinfer.types.contents import (
    after_call,
    after_store,
    containers_in,
    described,
    exposing,
    readable,
)
from typeinfer.types.facts import (
    Atom,
    Fact,
    fact_of_atom,
    fact_of_closure,
    fact_of_constant,
    fact_of_items,
    fact_of_type,
)

table = Table()

_Argument: TypeAlias = int | Const | tuple[int | Const, ...]

_LONGEST_GROWN = 2
_PARTS_OF_PARTIAL = operator.attrgetter("func", "args", "keywords")
_CALL_THEIR_GETTER = property.__get__, DynamicClassAttribute.__get__, enum.property.__get__


def python_function(callee: object) -> FunctionType | None:
    """The function to compile for a call of `callee`, which may be decorated with `jit`."""
    if (function := undecorated(callee)) is None:
        return None
    # A library's own Python is no numeric code, and would only give errors about its insides.
    package = function.__globals__.get("__name__", "").partition(".")[0]
    is_standard = function.__code__.co_filename.startswith((_STANDARD_LIBRARY, "<frozen"))
    is_standard &= package in sys.stdlib_module_names  # a user's module can have such a name
    return None if is_standard or package in _LIBRARIES else function


_LIBRARIES = frozenset({"cffi", "cfg", "numpy", "scipy"})
_STANDARD_LIBRARY = os.path.dirname(inspect.__file__)


@table.fallback
def resolve_function(request: Request) -> Operation | None:
    """A call of a Python function, jitted or not."""
    if not (function := python_function(request.function)):
        return None

    def call(facts: Sequence[Fact]) -> Operation:
        sources = bind(function, len(facts), request.keywords)
        return _call(request, function, sources, facts, is_closure=False)

    if read(getattr, function, "__code__").co_flags & inspect.CO_GENERATOR:
        return _generator(request, call, request.facts)
    return call(request.facts)


def _generator(
    request: Request, call: Callable[[Sequence[Fact]], Operation], facts: Sequence[Fact]
) -> Operation:
    """A new generator. The interpreter runs one that does not compile, unless it has a decorator.

    Its code runs later, when a container that is empty now may hold anything.
    """
    from typeinfer.library.objects.dynamic import dynamic

    def is_empty(atom: Atom) -> bool:
        return not all(slot.atoms for slot in atom.contents)

    empty = (atom for fact in facts for atom in containers_in(fact) if is_empty(atom))
    stores = exposing(map(fact_of_atom, empty))
    for store in stores:
        facts = [after_store(fact, store, request.context.lattice.join) for fact in facts]
    try:
        operation = call(facts)
    except Unsupported:
        if type(request.function) is not FunctionType and request.function is not operator.call:
            raise
        return dynamic(request)
    return evolve(operation, stores=(*operation.stores, *stores))


@table.resolves(operator.call, keywords=True)
def resolve_closure(request: Request) -> Operation | None:
    """The callee is the first operand, and what it captured follows the arguments."""
    if not request.types or not isinstance(closure := request.types[0], Closure):
        return None
    definition, arguments = closure.definition, request.types[1:]
    try:
        sources = definition.bind(len(arguments) - len(request.keywords), request.keywords)
    except TypeError as error:
        raise Unsupported(str(error)) from None
    available = *request.facts[1:], *request.facts[0].typed_atoms[0].contents
    call = partial(_call, request, definition, sources, is_closure=True)
    if definition.code.co_flags & inspect.CO_GENERATOR:
        return _generator(request, call, available)
    return call(available)


@table.resolves(partial, keywords=True)
def resolve_partial(request: Request) -> Operation | None:
    """`functools.partial(f, ...)`, which only gathers its operands."""
    if len(request.types) == len(request.keywords):
        return None
    if not isinstance(function := request.types[0], (Closure, Partial)) and not callable(
        getattr(function, "value", None)
    ):
        return request.in_python(OBJECT, ANYTHING)
    if isinstance(function, Partial) or type(getattr(function, "value", None)) is partial:
        return request.in_python(OBJECT, ANYTHING)  # Python merges the two
    gathered = rearrangement(request, Partial((), request.keywords), lambda *parts, items: parts)
    return evolve(gathered, effect=ALLOCATES)


@table.resolves(operator.call, keywords=True)
def resolve_call_of_partial(request: Request) -> Operation | None:
    """A call of what `resolve_partial` made. The call's own keywords win."""
    if not request.types or not isinstance(kind := request.types[0], Partial):
        return None
    split = len(kind.items) - len(kind.keywords)
    preset = {
        name: (0, at)
        for at, name in enumerate(kind.keywords, split)
        if name not in request.keywords
    }
    sources: list[Source] = [(0, at) for at in range(1, split)]
    sources += [*range(1, len(request.types)), *preset.values()]
    names = (*request.keywords, *preset)
    if isinstance(function := kind.items[0], Static):
        return forwarded(request, function.value, sources, names)
    return forwarded(request, operator.call, [(0, 0), *sources], names)


@table.fallback
def resolve_bound(request: Request) -> Operation | None:
    """Bound methods, callable objects and `functools.partial`, which all supply some arguments."""
    callee, given = request.function, range(len(request.types))
    if type(callee) is MethodType and python_function(callee.__func__):
        return forwarded(request, callee.__func__, [Const(callee.__self__), *given])
    if type(callee) is partial:
        function, arguments, keywords = read(_PARTS_OF_PARTIAL, callee)
        names = [name for name in read(tuple, keywords) if name not in request.keywords]
        preset = [Const(read(operator.getitem, keywords, name)) for name in names]
        sources = [*map(Const, arguments), *given, *preset]
        return forwarded(request, function, sources, (*request.keywords, *names))
    if isinstance(callee, (type, Member)):
        return None
    own = read(class_member, type(callee), "__call__")
    return forwarded(request, own, [Const(callee), *given]) if python_function(own) else None


@table.fallback
def resolve_method(request: Request) -> Operation | None:
    """The methods and properties of named tuples, and of objects from outside the function."""
    if type(member := request.function) is not Member:
        return None
    if is_dynamic(kind := request.types[0]):
        return None
    given: Sequence[Source] = range(len(request.types))
    owner = kind.value if isinstance(kind, Static) else None
    if isinstance(owner, type) or read(has_own, owner, member.name):
        return None
    owner_class = type(owner) if isinstance(kind, Static) else getattr(kind, "python_class", object)
    if type(owner_class.__getattribute__) is not WrapperDescriptorType:
        return None
    found = read(class_member, owner_class, member.name)
    binding = class_member(type(found), "__get__")  # a subclass may have its own
    if not member.is_method:
        found = read(getattr, found, "fget") if binding in _CALL_THEIR_GETTER else None
    elif binding is staticmethod.__get__:
        found, given = read(getattr, found, "__func__"), given[1:]
    elif binding is classmethod.__get__:
        found, given = read(getattr, found, "__func__"), [Const(owner_class), *given[1:]]
    return forwarded(request, found, given) if python_function(found) else None


@table.resolves(call_spread, keywords=True)
def resolve_spread(request: Request) -> Operation | None:
    """`f(*arguments, **keywords)`, where the arguments are a tuple and the names are known."""
    callee, arguments = request.types[:2]
    if not isinstance(arguments, Tuple):
        return None
    names, last = request.keywords, len(request.types) - 1
    sources: list[Source] = [(1, at) for at in range(len(arguments.items))]
    sources += range(2, last + 1)
    if "**" in names:
        packed = request.facts[last].items if isinstance(request.types[last], Tuple) else None
        if not packed or not (more := packed[0].constant):
            return None
        if twice := sorted(set(names) & set(more.value)):
            raise AlwaysRaises(TypeError(f"got multiple values for keyword argument {twice[0]!r}"))
        names = *names[:-1], *more.value
        sources[-1:] = [(last, at) for at in range(1, len(packed))]
    return forwarded_call(request, callee, 0, sources, names)


def bind(function: FunctionType, count: int, keywords: Sequence[str]) -> list[Any]:
    """For each parameter, the position of its argument among `count`, or else its default.

    `*args` and `**keywords` come last, each with a tuple. The latter starts with their names.
    """
    split = count - len(keywords)
    # A bare copy, since `__signature__` may say anything, and a call takes no notice of it.
    bare = FunctionType(read(getattr, function, "__code__"), {}, closure=function.__closure__)
    bare.__defaults__, bare.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    signature = inspect.signature(bare)
    try:
        bound = signature.bind(*range(split), **{k: split + i for i, k in enumerate(keywords)})
    except TypeError as error:
        raise Unsupported(f"this call of {function.__name__}() is wrong: {error}") from None
    given = bound.arguments
    named: list[Any] = []
    rest: list[Any] = []
    for name, each in signature.parameters.items():
        if each.kind is each.VAR_POSITIONAL:
            rest.append(given.get(name, ()))
        elif each.kind is each.VAR_KEYWORD:
            rest.append((Const(tuple(more := given.get(name, {}))), *more.values()))
        else:
            named.append(given[name] if name in given else Const(read(default_of, function, name)))
    return named + rest


def passed(
    sources: Sequence[_Argument],
    given: Sequence[Any],
    constant: Callable[[Const], Any],
    pack: Callable[[list[Any]], Any],
) -> list[Any]:
    """The fact, value or datum of each parameter, from those that the call is given."""

    def of(source: _Argument) -> Any:
        if isinstance(source, Const):
            return constant(source)
        return given[source] if isinstance(source, int) else pack(list(map(of, source)))

    return list(map(of, sources))


def _tuple_datum(items: list[Datum]) -> Datum:
    return Record(Tuple(tuple(item.type for item in items)), items)


def _widened(argument: Fact, parameter: Type) -> Fact:
    """A tuple that a recursion makes ever longer, as `path + (node,)`, as one of any length."""
    kind = argument.type
    if type(kind) is not Tuple or type(parameter) is not Tuple:
        return argument
    items = {readable(item).type or OBJECT for item in argument.items}
    is_growing = len(kind.items) > max(len(parameter.items), _LONGEST_GROWN)
    if not is_growing or len(items) > 1 or any(containers_in(argument)):
        return argument
    return fact_of_type(Container(tuple, (*items,)))


def _call(
    request: Request,
    function: Callable[..., object],
    sources: Sequence[_Argument],
    available: Sequence[Fact],
    *,
    is_closure: bool,
) -> Operation:
    facts = passed(sources, available, fact_of_constant, partial(fact_of_items, Tuple(())))
    plain = tuple(source for source in sources if isinstance(source, int | Const))
    callees = request.context.callees
    facts = [
        _widened(*pair) for pair in zip(facts, callees.own_types(function), strict=False)
    ] or facts
    callee = callees.signature(request.function, function, tuple(map(described, facts)))
    promised = callees.result_type(callee)
    fact, stores = after_call(facts, callees.arguments_after(callee), promised)
    result = erased(promised)

    def meaning(*values: Any) -> Activation:
        values = (*values[1:], *values[0].captured) if is_closure else values
        arguments = passed(sources, values, lambda constant: constant.value, tuple)
        return Activation(callees.final_graph(callee), arguments, result.admit)

    def expand(m: Machine, *data: Any) -> Datum:
        data = (*data[1:], *data[0].fields) if is_closure else data
        arguments = passed(sources, data, lambda constant: m.literal(constant.value), _tuple_datum)
        converted = map(partial(convert, m), arguments, (fact.type for fact in facts))
        return m.call_compiled(callee, list(converted), result)

    return Operation(
        f"call {str(callee).partition('(')[0]}",
        request.types,
        result,
        meaning,
        expand,
        checks=(ANY_ERROR,),
        effect=ANYTHING,
        refine=lambda *_: fact,
        stores=stores,
        detail=Invocation(callee, plain, not is_closure and len(plain) == len(sources)),
    )


def make_closure(
    definition: Any, captured: Sequence[Fact], meaning: Callable[..., object]
) -> Operation:
    """The operation that gathers what a nested function captures."""
    plain = (f if any(containers_in(f)) else fact_of_type(described(f)) for f in captured)
    kind = cast(Closure, (fact := fact_of_closure(definition, plain)).type)
    return Operation(
        f"closure {definition.name}",
        kind.captured,
        kind,
        meaning,
        lambda m, *data: Record(kind, data),
        effect=ALLOCATES,  # folding it would make a function with no source
        refine=lambda *_: fact,
    )
