"""Conversions to declared types. They go into the source graph, so any fuel keeps them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from cfg import Assign, CompileError, Const, FunctionGraph, Instruction, Var
from cfg.diagnostics import Diagnostic
from cfg.frontend.builder import call_to
from cfg.ir.nodes import RETURN
from hoopl import Graph
from hooplc.dispatch.options import SelfResolving
from hooplc.signatures import types as declared
from hooplc.signatures.declarations import Declarations
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import Request, Unsupported
from typeinfer.machine import Record
from typeinfer.types import (
    NONE,
    OBJECT,
    STR,
    Array,
    Container,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
    scalar_for,
    untagged,
)
from typeinfer.types.pointers import Pointer
from typeinfer.types.structures import Records

_PYTHON_CLASSES = {declared.typeof(kind()): kind for kind in (bool, int, float, complex)}
"""The classes of Python's numbers, by the declared type that holds the same values."""


class NoMatchingSignature(CompileError, TypeError):
    """A call's arguments fit none of the signatures that were declared."""


class Cast(SelfResolving):
    """Converts a value to a declared type, as C does. Get one with `cast_to`."""

    def __init__(self, kind: declared.Type, keeps_python_class: bool) -> None:
        self.kind, self.__name__ = kind, f"as {kind}"
        self._python_class = _PYTHON_CLASSES.get(kind) if keeps_python_class else None
        """The class that a Python number is given, in place of NumPy's."""

    def __call__(self, value: Any) -> Any:
        match kind := self.kind:
            case declared.Optional() if value is not None:
                return cast_to(kind.type)(value)
            case declared.BaseTuple() if type(value) is tuple and len(value) == len(kind):
                return tuple(cast_to(each)(item) for each, item in zip(kind, value, strict=True))
        if self._python_class and type(value) in _PYTHON_CLASSES.values():
            return self._python_class(value)
        return kind.cast(value)

    def _resolve(self, request: Request) -> Operation:
        [given], kind = request.types, self.kind
        if given == OBJECT:
            return request.in_python(compiler_type(kind), ANYTHING, is_item=True)
        if isinstance(kind, declared.Scalar):
            return self._of_number(request, kind)
        if isinstance(kind, declared.Optional) and declared_type(given) is not declared.none:
            return request.part(cast_to(kind.type), *request.facts)
        if isinstance(kind, declared.BaseTuple) and type(given) is Tuple:
            return self._of_tuple(request, kind)
        return request.operation(given, lambda m, x: x, refine=lambda fact: fact)

    def _of_number(self, request: Request, kind: declared.Scalar) -> Operation:
        [given], [fact] = request.types, request.facts
        if isinstance(given, Pointer):
            return request.context.table.resolve(Request(request.context, int, [fact]))
        if not isinstance(given, Scalar | Array):
            raise Unsupported(f"{given} cannot be converted to {kind}", "declare another type")
        if isinstance(given, Array):
            return request.in_python(Array(scalar_for(kind.dtype) or given.item, given.ndim))
        if fact.constant:
            return request.evaluated(fact.constant.value)
        if self._python_class and not given.is_numpy:
            return request.part(self._python_class, fact)
        if kind.dtype.kind in "Mm":
            return request.in_python(compiler_type(kind))
        return request.part(kind.dtype.type, given.twin or fact)  # NumPy's own numbers wrap

    def _of_tuple(self, request: Request, kind: declared.BaseTuple) -> Operation:
        [fact] = request.facts
        if len(kind) != len(fact.items):
            raise Unsupported(f"{fact.type} cannot be converted to {kind}", "declare another type")
        parts = list(map(request.part, map(cast_to, kind), fact.items))
        result = Tuple(tuple(part.result for part in parts))
        if result == fact.type:
            return request.operation(result, lambda m, x: x, refine=lambda fact: fact)

        def expand(m: Any, whole: Record) -> Record:
            pairs = zip(parts, whole.fields, strict=True)
            return Record(result, [part.apply(m, item) for part, item in pairs])

        return request.operation(result, expand, *checks_of(parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return cast_to, (self.kind, self._python_class is not None)


@cache
def cast_to(kind: declared.Type, keeps_python_class: bool = True) -> Cast:
    """The cast to a type. A Python `int` that is declared `int64` stays one, and so is checked."""
    return Cast(kind, keeps_python_class)


def declared_type(kind: Type) -> declared.Type:
    """One of the compiler's types, as a signature would spell it."""
    match kind:
        case Scalar():
            return declared.from_dtype(kind.dtype)
        case Array(item, ndim, layout):
            return declared.Array(declared_type(item), ndim, layout)
        case Union(members) if NONE in members:
            others = [each for each in members if each != NONE]
            rest = others[0] if len(others) == 1 else Union(tuple(others))
            return declared.Optional(declared_type(rest))
        case Union(members) if OBJECT in members:
            return declared.pyobject
        case Union() if untagged(kind) != kind:
            return declared_type(untagged(kind))
        case Records(dtype, ndim, is_item):
            record = declared.Record(dtype)
            return record if is_item else declared.Array(record, ndim, "A")
        case Pointer(item):
            return declared.CPointer(declared_type(item)) if item else declared.voidptr
        case Tuple(items):
            return declared.Tuple([declared_type(item) for item in items])
        case Container(python_class, items) if python_class in (list, set, dict):
            holder = {list: declared.ListType, set: declared.Set, dict: declared.DictType}
            return holder[python_class](*map(declared_type, items))  # type: ignore[no-any-return]
        case Static() if type(kind.value) is str:
            return declared.StringLiteral(kind.value)
        case Static():
            return declared.typeof(kind.value)
    known = {STR: declared.unicode_type, OBJECT: declared.pyobject}
    return known.get(kind) or declared.Opaque(str(kind))  # type: ignore[call-overload]


def compiler_type(kind: declared.Type) -> Type:
    """The type of the values that a cast gives. It is `object` for those with no native form."""
    match kind:
        case declared.Scalar():
            return scalar_for(kind.dtype) or OBJECT
        case declared.Array() if isinstance(item := compiler_type(kind.dtype), Scalar):
            return Array(item, kind.ndim)
        case declared.BaseTuple():
            return Tuple(tuple(map(compiler_type, kind.types)))
        case declared.ListType():
            return Container(list, (compiler_type(kind.dtype),))
    return STR if isinstance(kind, declared.UnicodeType) else OBJECT


def with_casts(
    function: FunctionGraph, declarations: Declarations, given: Sequence[Type]
) -> FunctionGraph:
    """The graph, in which each declared parameter, variable and result is converted."""
    variables = dict(declarations.variables)
    parameters: dict[str, declared.Type] = dict.fromkeys(function.parameters, declared.pyobject)
    if declarations.signatures:
        signature = _signature_for(function, declarations, given)
        parameters.update(zip(function.parameters, signature.args, strict=True))
        if signature.return_type:
            variables[RETURN] = signature.return_type
    entering = [
        Assign(name, call_to(cast_to(kind), Var(name)), span=function.span)
        for (name, own), actual in zip(parameters.items(), given, strict=True)
        if _changes(kind := variables.get(name, own), actual)
    ]

    def converted(node: Instruction) -> Iterator[Instruction]:
        if isinstance(node, Assign) and _changes(kind := variables.get(node.target), None):
            if not isinstance(value := node.value, Var | Const):
                yield Assign("%uncast", value, span=node.span)
                value = Var("%uncast")
            node = node.with_value(call_to(cast_to(kind), value))
        yield node

    blocks = {
        label: [each for node in block for each in converted(node)]
        for label, block in function.graph.blocks.items()
    }
    blocks[function.entry][1:1] = entering
    return function.with_graph(Graph.of_blocks(blocks.values()))


def _changes(kind: declared.Type | None, given: Type | None) -> bool:
    """Whether a cast may change a value of the given type, or of any if that is None."""
    if kind is None or (isinstance(given, Scalar) and declared_type(given) is kind):
        return False
    if isinstance(kind, declared.BaseTuple):
        items = given.items if isinstance(given, Tuple) else [None] * len(kind)
        return any(map(_changes, kind.types, items))
    if isinstance(kind, declared.Optional):
        return given != NONE and _changes(kind.type, given)
    if isinstance(kind, declared.Array):  # which is only checked, if it is any object
        return given is None or declared_type(given) is declared.pyobject
    return isinstance(kind, declared.Scalar)


def _signature_for(
    function: FunctionGraph, declarations: Declarations, given: Sequence[Type]
) -> declared.Signature:
    arguments = [declared_type(kind) for kind in given]
    if signature := declarations.chosen_for(arguments):
        return signature
    message = f"No matching definition for argument type(s) {', '.join(map(str, arguments))}"
    listed = " and ".join(str(declared.Signature(*each)) for each in declarations.signatures)
    way_out = f"{function.name} is declared as {listed}"
    raise NoMatchingSignature([Diagnostic(message, function.span, help=way_out)])
