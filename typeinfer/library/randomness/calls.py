"""From a call of anything in a module of random numbers to its operation."""

import operator
import sys
from importlib import import_module
from random import Random
from typing import Any

from cfg import Const
from cfg.ir.intrinsics import Member
from hoopl._frozen import evolve
from hoopl._reads import global_named, read
from typeinfer.ir.calls import Source
from typeinfer.ir.effects import ALLOCATES, ANYTHING, DRAWS, Effects, on_items
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported
from typeinfer.library.implementations import library_call
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.objects.items import as_item, class_of, gives, gives_item, is_empty, items_of
from typeinfer.library.python.calls import bind
from typeinfer.library.randomness.results import result_type
from typeinfer.library.randomness.steps import Implementation, Step
from typeinfer.machine import Datum, Machine, Record, Word
from typeinfer.machine.words import is_too_large
from typeinfer.types import INT, NONE, Array, Compound, List, Object, Scalar, Static, Type
from typeinfer.types.contents import readable
from typeinfer.types.facts import fact_of_container
from typeinfer.types.of_values import is_random_class
from typeinfer.types.structures import BoundMethod

_SOURCES = "Generator", "RandomState", "Random"
_GIVE_NONE = "seed", "shuffle", "setstate", "set_state", "set_bit_generator"


def resolve(request: Request) -> Operation | None:
    """The operation, or None if this is no draw."""
    function, first = request.function, next(iter(request.types), None)
    if type(function) is Step:
        return function.operation(request)
    if type(function) is Member and type(first) is Object:
        owner_class, name = first.python_class, function.name
        if not is_random_class(owner_class) or owner_class.__name__ not in _SOURCES:
            return None
        if not function.is_method:
            return _attribute(request, owner_class, name)
        return _method(request, 0, owner_class, name)
    if type(function) is Member:  # of a subclass, such as `SystemRandom`
        is_draw = function.is_method and hasattr(Random, function.name)
        return dynamic(request) if is_draw and isinstance(request.constant(0), Random) else None
    if function is operator.call and type(first) is BoundMethod:
        return _method(request, (0, 0), first.items[0].python_class, first.name)  # type: ignore[attr-defined]
    owner, name = getattr(function, "__self__", None), request.name
    if is_random_class(type(owner)) and type(owner).__name__ in _SOURCES:
        is_own = getattr(owner, name, None) == function
        return _method(request, Const(owner), type(owner), name) if is_own else dynamic(request)
    if isinstance(function, type) and is_random_class(function):
        return _in_python(request, Object(function))
    is_ours = str(getattr(function, "__module__", "")).startswith(__package__)
    return None if is_ours else _function(request)


def _function(request: Request) -> Operation:
    """One of the few functions of `np.random` that are not methods, or anything else."""
    function, name, module = request.function, request.name, sys.modules.get("numpy.random")
    if module and vars(module).get(name) is function:
        if name in ("ranf", "sample"):
            source = read(global_named, read(getattr, function, "__globals__"), "_rand")
            return _method(request, Const(source), type(source), "random_sample")
        if name == "default_rng":
            return _in_python(request, Object(module.Generator))
        if name in _GIVE_NONE:
            return _in_python(request, NONE)
    return dynamic(request)


def _attribute(request: Request, owner_class: type, name: str) -> Operation | None:
    """A method as a value, as in `draw = rng.random`."""
    if name.startswith("_") or not callable(getattr(owner_class, name, None)):
        return None
    kind = BoundMethod((request.types[0], Static(Const(name))))
    return request.operation(
        kind, lambda m, source: Record(kind, [source, m.literal(name)]), effect=ALLOCATES
    )


def _method(request: Request, source: Source, owner_class: type, name: str) -> Operation:
    """A call of a source's method. The source is in the first operand, or else is a constant."""
    if name.startswith("_") or not callable(getattr(owner_class, name, None)):
        return dynamic(request)
    first = 0 if isinstance(source, Const) else 1
    has_sequence = owner_class is Random and len(request.types) - len(request.keywords) > first
    if has_sequence and name in ("sample", "choices"):
        return gives(request, fact_of_container(list, items_of(request.facts[first])))
    if has_sequence and name == "choice" and _is_container(request.types[first]):
        return _choice_from_container(request, source, first)
    if operation := _implemented(request, source, owner_class, name, first):
        return operation
    if name == "shuffle" and List in map(type, request.types):  # it would be a copy
        raise Unsupported("this list cannot be changed", "assign it to a variable first")
    if name in _GIVE_NONE:
        return _in_python(request, NONE)
    gives_an_operand = name == "choice" or (name == "triangular" and INT in request.types)
    if owner_class is Random and gives_an_operand:
        return dynamic(request)
    result = result_type(owner_class, name, request.facts[first:], request.keywords)
    return _in_python(request, result) if result else dynamic(request)


def _is_container(kind: Type) -> bool:
    return class_of(kind) in (list, tuple, str) and not isinstance(kind, Compound)


def _choice_from_container(request: Request, source: Source, first: int) -> Operation:
    """`random.choice`. An item that is itself a container has aliases, which a body would lose."""
    item = items_of(request.facts[first])
    if is_empty(item) or type(readable(item).type) not in (Scalar, Array):
        return gives_item(request, item)
    facts = [*request.facts[:first], *map(as_item, request.facts[first:])]
    with_items = Request(request.context, request.function, facts, request.keywords)
    return _implemented(with_items, source, Random, "choice", first) or gives_item(request, item)


def _implemented(
    request: Request, source: Source, owner_class: type, name: str, first: int
) -> Operation | None:
    if owner_class is Random:
        found = import_module(f"{__package__}.random_module").methods.get(name)
    elif not import_module(f"{__package__}.bit_generators").is_usable(owner_class):
        return None
    elif plan := import_module(f"{__package__}.distributions").plan_draw(
        request, owner_class, name, first
    ):
        return _with_body(request, Implementation(plan[0]), [source, *plan[1]])
    else:
        found = import_module(f"{__package__}.sampling").methods.get(name)
    if not found:
        return None
    operands = [source, *range(first, len(request.types))]
    try:
        bound = bind(found.function, len(operands), request.keywords)
        return _with_body(
            request, found, [s if isinstance(s, Const) else operands[s] for s in bound]
        )
    except Unsupported:
        return None


def _with_body(
    request: Request, implementation: Implementation, sources: list[Source]
) -> Operation | None:
    constants = (fact.constant.value for fact in request.facts if fact.constant)
    if any(type(value) is int and not INT.min <= value <= INT.max for value in constants):
        return None
    operation = library_call(implementation.function, sources, request, implementation.is_built_in)
    return operation and evolve(operation, effect=_effects(request))


def _effects(request: Request) -> Effects:
    """Beyond the state of a source, a call touches only the operands that are arrays."""
    arrays = [at for at, kind in enumerate(request.types) if type(kind) is Array]
    if not all(map(_is_plain, request.types)):
        return ANYTHING
    return DRAWS | ALLOCATES | on_items(arrays, arrays)


def _is_plain(kind: Type) -> bool:
    """Whether a call can change nothing in such an operand but an array's items or a state."""
    if isinstance(kind, Compound):
        return all(map(_is_plain, kind.items))
    if type(kind) is Static:
        return kind.value is None or isinstance(kind.value, (str, type))
    if type(kind) is Object:
        return is_random_class(kind.python_class)
    return isinstance(kind, (Array, Scalar))


def _in_python(request: Request, result: Type) -> Operation:
    """A call of the real function. A constant seed or bound may be too large for a register."""
    numpy_name = request.name if "numpy" in sys.modules else ""
    operation = request.in_python(result, _effects(request), numpy_name=numpy_name)

    def as_object(datum: Datum) -> Datum:
        is_large = isinstance(datum, Word) and is_too_large(datum)
        return Record(Static(Const(datum.constant))) if is_large else datum  # type: ignore[union-attr]

    def expand(m: Machine, *operands: Datum) -> Any:
        return operation.expand(m, *map(as_object, operands))

    return evolve(operation, expand=expand, effect=_effects(request))
