"""The differences from CPython that the manual allows, modelled on the graph of the source.

No rewrite takes part. So if a compiled function differs from CPython just as this model does,
the difference is a stated one, and there is nothing to search for.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from attrs import evolve, frozen

from cfg import (
    Assign,
    BinOp,
    Call,
    CompileError,
    Const,
    FunctionGraph,
    Perform,
    RequireBound,
    Span,
    Subscript,
    UnaryOp,
    Value,
    Var,
)
from cfg.interpreter import Activation
from cfg.ir.nodes import RETURN, is_hidden
from cfg.ir.values import Generic, Operand
from hoopl import Fuel, Graph, Label
from hooplc.compiling.pipeline import SOURCE, Job, Pipeline, Stage
from hooplc.compiling.program import Program
from hooplc.debugging.bisecting.plans import Departure
from hooplc.dispatch.binding import forwarder
from hooplc.dispatch.options import Options
from typeinfer.ir.calls import Signature
from typeinfer.ir.conversions import is_conversion
from typeinfer.ir.operation import Apply
from typeinfer.library.python.calls import passed, python_function
from typeinfer.types import INT, Type, UnsupportedValue, argument_type, type_of
from typeinfer.types.model import COMPLEX_POWER, INT_OVERFLOW, NEGATIVE_POWER

LIMIT_MESSAGES = (INT_OVERFLOW, NEGATIVE_POWER, COMPLEX_POWER)
CHANGED_TYPE = "but was compiled to give"
"""Part of the message when a call into NumPy gives another type than it did on samples."""
_NAN = "a NaN has no identity, so in a tuple it is not equal to itself"
_ROUNDING = "whole-array float operations may round differently from NumPy's"
_REGROUPING = "a `prange` loop may regroup a sum or product of floats"
_FASTMATH = "fastmath=True allows float operations to be reordered"


@frozen
class _Observed(Generic):
    """A value that is computed by `through(value, arguments)`."""

    value: Value
    through: Callable[[Any, Sequence[Any]], Any]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.value.operands

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, value=self.value.with_operands(operands))

    def compute(self, *arguments: Any) -> Any:
        return self.through(self.value, arguments)

    def __str__(self) -> str:
        return str(self.value)


def _is_generic(node: Any) -> bool:
    return isinstance(node, (Assign, Perform)) and isinstance(node.value, Generic)


def _within_limits(value: Value, arguments: Sequence[Any]) -> Any:
    """Python's result, unless the type that it is compiled as cannot hold it."""
    result = value.compute(*arguments)
    if type(result) is int and not INT.min <= result <= INT.max:
        raise OverflowError(INT_OVERFLOW)
    is_power = value.op == "**" if type(value) is BinOp else _calls(value, arguments, pow)
    if is_power:
        kinds = set(map(type, arguments[-2:]))
        is_known = type(value.operands[-1]) is not Var
        if type(result) is float and kinds <= {int, bool} and not is_known:
            raise ValueError(NEGATIVE_POWER)
        if type(result) is complex and complex not in kinds:
            raise ValueError(COMPLEX_POWER)
    return result


def _calls(value: Value, arguments: Sequence[Any], function: Any) -> bool:
    return type(value) is Call and arguments[0] is function


def with_limits(function: FunctionGraph) -> FunctionGraph:
    """The graph with each generic operation raising where its typed form would overflow."""

    def limited(node: Any) -> Any:
        return node.with_value(_Observed(node.value, _within_limits)) if _is_generic(node) else node

    return function.with_graph(function.graph.map_nodes(limited))


class Contract:
    """Builds models of functions, which tell `send` of each departure when it happens."""

    def __init__(self, send: Callable[[Departure], object]) -> None:
        self._send = send
        self._sent: set[Departure] = set()
        self._models: dict[tuple[Any, ...], FunctionGraph | None] = {}

    def options_for(self, options: Options) -> Options:
        """The options with which a function compiles to its model."""

        def model(function: FunctionGraph, job: Job) -> FunctionGraph:
            return self._model(job.signature, options) or function

        if options.fastmath:
            self._depart(Departure(_FASTMATH, only_rounds=True))
        return Options(backend="interpreter", pipeline=Pipeline([Stage("contract", model)]))

    def _depart(self, departure: Departure) -> None:
        if departure not in self._sent:
            self._sent.add(departure)
            self._send(departure)

    def _model(self, signature: Signature, options: Options) -> FunctionGraph | None:
        """None if the function is not one that compiles."""
        options = Options(promote=options.promote, tables=options.tables)
        key = signature, options.promote
        if key not in self._models:
            program = Program(signature, options, Fuel())
            try:
                program.build()
            except CompileError:
                self._models[key] = None
            else:
                if any(each.rule == "thread_loop" for each in program.fuel.rewrites):
                    self._depart(Departure(_REGROUPING, only_rounds=True))
                source, typed = program.graphs[signature][SOURCE], program.typed_graphs()[-1]
                self._models[key] = self._with_departures(source, typed, options)
        return self._models[key]

    def _with_departures(
        self, source: FunctionGraph, typed: FunctionGraph, options: Options
    ) -> FunctionGraph:
        blocks, results = [], _result_types(typed)
        converted = _converted_at(typed)
        for label, block in source.graph.blocks.items():
            conversions = self._conversions(converted.get(label, {}), block.first.span)
            middles = [self._modelled(node, options, results) for node in block.middles]
            blocks.append((block.first, *conversions, *middles, block.last))
        return source.with_graph(Graph.of_blocks(blocks))

    def _conversions(self, types: Mapping[str, Type], span: Span) -> Iterator[Assign]:
        """Native code gives a variable one type where paths meet."""
        for name, kind in types.items():
            yield Assign(name, _Observed(Var(name), self._converter(name, kind, span)), span=span)

    def _converter(self, name: str, kind: Type, span: Span) -> Callable[..., Any]:
        subject = "the result" if name == RETURN else "a value" if is_hidden(name) else f"'{name}'"

        def convert(_value: Value, arguments: Sequence[Any]) -> Any:
            before, after = arguments[0], kind.coerce(arguments[0])
            if (was := argument_type(before)) != argument_type(after):
                where = f"{span.filename}:{span.lineno}"
                self._depart(Departure(f"{where}: {subject} goes from {was} to {kind} at a join"))
            return after

        return convert

    def _modelled(self, node: Any, options: Options, results: Mapping[Any, Type]) -> Any:
        def compute(value: Any, arguments: Sequence[Any]) -> Any:
            if type(value) is Call and (call := self._activation(value, arguments, options)):
                return call
            try:
                result = _within_limits(value, arguments)
            except (OverflowError, ValueError) as error:
                if str(error) in LIMIT_MESSAGES:
                    self._depart(Departure(f"{node.span.filename}:{node.span.lineno}: {error}"))
                raise
            if _is_whole_array_float(value, arguments, result):
                self._depart(Departure(_ROUNDING, only_rounds=True))
            if _compares_tuples(value, arguments) and type(result) is bool:
                if (apart := value.compute(*map(_without_identity, arguments))) != result:
                    self._depart(Departure(f"{node.span.filename}:{node.span.lineno}: {_NAN}"))
                return apart
            if _joins(value, arguments) and (kind := results.get((node.span, node.writes()))):
                return self._converter("%", kind, node.span)(value, [result])
            return result

        return node.with_value(_Observed(node.value, compute)) if _is_generic(node) else node

    def _activation(
        self, call: Call, operands: Sequence[Any], options: Options
    ) -> Activation | None:
        """The model of a callee that would be compiled too."""
        callee, *arguments = operands
        if not (function := python_function(callee)):
            return None
        split = len(arguments) - len(call.keywords)
        try:
            if definition := vars(function).get("definition"):
                available = (*arguments, *vars(function)["captured"])
                sources = definition.bind(split, call.keywords)
                values = passed(sources, available, lambda constant: constant.value, tuple)
            else:
                keywords = dict(zip(call.keywords, arguments[split:], strict=True))
                values = forwarder(function, lambda *values: values)(*arguments[:split], **keywords)
            types = tuple(map(argument_type, values))
        except (TypeError, UnsupportedValue):
            return None
        if own := getattr(callee, "_options", Options()).dialect:
            options = options._replace(**own._asdict())
        model = self._model(Signature(definition or function, types), options)
        return model and Activation(model, values, lambda result: result)


def _converted_at(typed: FunctionGraph) -> dict[Label, dict[str, Type]]:
    """For each join, the new types of the variables that are sure to be bound."""
    unsure = {node.name for node in typed.graph.nodes() if type(node) is RequireBound}
    converted: dict[Label, dict[str, Type]] = {}
    for block in typed.graph.blocks.values():
        for node in filter(is_conversion, block.middles):
            if node.target not in unsure:
                [join] = block.successors()
                converted.setdefault(join, {})[node.target] = node.value.operation.result
    return converted


def _result_types(typed: FunctionGraph) -> dict[Any, Type]:
    """By each node's span and targets, which rewrites keep."""
    results = {}
    for node in typed.graph.nodes():
        if type(node) is Assign and type(node.value) is Apply and not is_conversion(node):
            results[node.span, node.writes()] = node.value.operation.result
        elif type(node) is Assign and type(node.value) is Const:
            results[node.span, node.writes()] = type_of(node.value.value)
    return results


def _joins(value: Generic, arguments: Sequence[Any]) -> bool:
    """Whether it picks one of several values, which must then have one type."""
    if type(value) is Subscript:
        return isinstance(arguments[0], tuple)
    return any(_calls(value, arguments, each) for each in (min, max, sum, math.prod))


def _compares_tuples(value: Generic, arguments: Sequence[Any]) -> bool:
    is_comparison = type(value) is BinOp and not value.op.startswith("is")
    return is_comparison and tuple in map(type, arguments)


def _without_identity(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_without_identity, value))
    return value * 1 if isinstance(value, (float, complex)) and value != value else value


def _is_whole_array_float(value: Generic, arguments: Sequence[Any], result: Any) -> bool:
    if type(value) not in (BinOp, UnaryOp, Call):
        return False
    is_float = getattr(getattr(result, "dtype", None), "kind", "") in ("f", "c")
    return is_float and any(type(getattr(x, "ndim", None)) is int and x.ndim for x in arguments)
