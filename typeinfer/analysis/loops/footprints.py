"""The parts of arrays that each node of a region may read or write, through views and calls.

    row = out[i]                row is the part (i, anywhere) of the array out
    row[2:n] = 0                a write of the part (i, from 2 to n - 1)
    smooth(a[i], row)           what the callee touches of its parameters, within those parts

An array that the region makes is part of no array from outside, so touching it leaves no footprint.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from types import EllipsisType
from typing import NamedTuple, Protocol, TypeAlias, cast

from cfg import Branch, Const, FunctionGraph, Goto, Raise, RequireBound, Return, Var
from cfg.ir.intrinsics import get_item, set_item
from cfg.ir.nodes import Unbind
from cfg.ir.values import Operand
from hoopl import First, Label, reverse_postorder
from typeinfer.analysis.definitions import Definition, Phi, Site
from typeinfer.analysis.loops.bounds import HIGH, LOW, Bounds, Unbounded
from typeinfer.analysis.loops.containers import holds_object, is_of_containers
from typeinfer.analysis.loops.description import Region
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.analysis.loops.parts import (
    Extent,
    Part,
    Root,
    Touch,
    arrays_in,
    blurred,
    item_of,
    narrowed,
    whole_of,
)
from typeinfer.analysis.loops.terms import ZERO, Atom, Entry, Length, Term, exact
from typeinfer.analysis.loops.unknowns import Unknowns
from typeinfer.analysis.loops.values import fits_int
from typeinfer.ir import opcodes as op
from typeinfer.ir.bodies import Body
from typeinfer.ir.calls import Invocation, LibraryCall, Signature, origin_of
from typeinfer.ir.effects import ANYTHING, Effects, Memory
from typeinfer.ir.operation import effects_of
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.machine.records import holds_owner
from typeinfer.types import NONE, Array, Records, Scalar, Slice, Static, Type, erased, type_of

_Origin: TypeAlias = Site | Operand
_PLAIN_NODES = First, Goto, Branch, Return, Raise, RequireBound, Unbind
_SUBSCRIPTS = {op.LOAD: 1, op.ROW: 1, op.SLICE: 1, op.STORE: 2, op.ASSIGN: 2}
_NO_OBJECT = "uses no Python object, such as a list or an instance from outside the loop"


class Functions(Protocol):
    """The functions that a region may call."""

    def typed_graph(self, callee: Signature) -> FunctionGraph | None: ...

    def is_recursive(self, callee: Signature) -> bool: ...

    def effects(self, callee: Signature) -> Effects: ...


class _Helpers(NamedTuple):
    """Those of a library function's body."""

    body: Body

    def typed_graph(self, callee: Signature) -> FunctionGraph | None:
        return self.body.functions[callee][0]

    def is_recursive(self, callee: Signature) -> bool:
        return False

    def effects(self, callee: Signature) -> Effects:
        return ANYTHING


class Footprints:
    """What one region touches. It declines a region that has any effect but on items."""

    def __init__(self, region: Region, types: Mapping[str, Type], callees: Functions) -> None:
        self.region, self._types, self._callees = region, types, callees
        self._values, self._definitions = region.values, region.values.definitions
        self._unknowns = Unknowns(region)
        self._open: set[Site] = set()
        self._known: dict[Site, list[Part]] = {}
        self._summaries: dict[Signature, _Summary] = {}
        self._container_lines: list[int] = []

    def touches(self, raising: Iterable[Label]) -> list[Touch]:
        """All of them, in order. The blocks that lead only to a `raise` may call Python."""
        cold = set(raising)
        sites = self._values.sites
        return [touch for site in sites for touch in self._at(site, site.label in cold)]

    def require_own_containers(self) -> None:
        """After `touches`: the containers that it took to be the region's own must be so."""
        everywhere = [self]
        for each in everywhere:
            everywhere += (summary.footprints for summary in each._summaries.values())
        for line in [line for each in everywhere for line in each._container_lines][:1]:
            is_closed = not any(
                each._meets_object(is_outermost=each is self) for each in everywhere
            )
            require(is_closed, f"line {line} uses only containers that its own iteration made")

    def _meets_object(self, *, is_outermost: bool) -> bool:
        """Whether an object comes from outside. A callee's parameters are its caller's values."""
        kinds = (Const, Var) if is_outermost else (Const,)
        return any(
            holds_object(part.root.whole)
            for site in self._values.sites
            for pair in zip(self._definitions.inputs(site), site.node.operands, strict=True)
            for origin in self.origins(*pair)
            if isinstance(origin, kinds)
            for part in self._of(origin)
        )

    # What a node touches

    def _at(self, site: Site, is_cold: bool) -> Iterator[Touch]:
        if isinstance(site.node, _PLAIN_NODES):
            return
        line, effects = site.node.span.lineno, effects_of(site.node)
        detail = site.operation.detail if site.operation else None
        if type(detail) is Invocation and not self._callees.is_recursive(detail.callee):
            for touch in self._summary(detail.callee).touches:
                parts = self._passed(site, detail, touch.part)
                yield from (Touch(site, part, touch.is_write) for part in parts)
            return
        if type(detail) is Invocation:
            assert site.operation
            gives_numbers = not holds_owner(site.operation.result)
            require(gives_numbers, f"the recursive call on line {line} gives only numbers")
            effects = detail.effects(self._callees.effects(detail.callee))
        elif type(detail) is LibraryCall and detail.body.is_built_in:
            effects = detail.body.effects.through(list(map(origin_of, detail.sources)))
        elif site.operation and is_of_containers(site.operation):
            self._container_lines.append(line)
            return
        elif site.operation and not (is_cold or (effects.reads | effects.writes) & ~Memory.ITEMS):
            prefer(ANY_ERROR not in site.operation.checks, f"line {line} makes no call of Python")
        _require_only_items(effects, line)
        for positions, is_write in (effects.read_operands, False), (effects.written_operands, True):
            for position in sorted(positions or ()):
                parts = self.parts(site, position)
                if position == 0 and _first_index(site):
                    parts = [self._subscripted(site, part) for part in parts]
                yield from (Touch(site, part, is_write) for part in arrays_in(parts))

    def _summary(self, callee: Signature) -> "_Summary":
        if callee not in self._summaries:
            if (function := self._callees.typed_graph(callee)) is None:
                raise Declined(f"{callee} is compiled by the standard stages and rules")
            self._summaries[callee] = _Summary(function, callee.types, self._callees)
        return self._summaries[callee]

    def _passed(self, site: Site, call: Invocation, inner: Part) -> list[Part]:
        """What a part of one of the callee's parameters is here."""
        if type(inner.root.operand) is Const:
            return [blurred(whole_of(inner.root))]
        if not call.can_be_inlined:
            return self._anywhere_in_operands(site)
        parameters = self._summary(call.callee).parameters
        sources = dict(zip(parameters, call.sources, strict=True))

        def given(name: str) -> list[Part]:
            source = sources[name]
            return self._of(source) if isinstance(source, Const) else self.parts(site, source)

        def translated(atom: Atom) -> Term:
            if type(atom) is Entry and isinstance(source := sources[atom], int):
                return self._index(site, source)
            if type(atom) is Entry:
                return Term.of(int(cast(Const, source).value))
            if type(atom) is Length and type(atom.array) is Var:
                match given(atom.array.name):
                    case [Part(Root(array, Array() as kind), _, tuple(axes))] if (
                        axis := axes[atom.axis]
                    ) is not None:
                        return Term.of(Length(array, kind, axis))
            raise Unbounded

        parts = given(str(inner.root.operand))
        for position in inner.root.path:
            parts = [item_of(part, position) for part in parts]
        extents: list[Extent | None] = [None] * len(inner.extents)
        for axis, extent in enumerate(inner.extents):
            with suppress(Unbounded):
                if extent:
                    terms = (each.mapped(translated) for each in (*extent[:2], *extent.presumed))
                    low, high, *presumed = terms
                    extents[axis] = Extent(low, high, tuple(presumed), site.label)
        return [blurred(narrowed(part, extents)) for part in arrays_in(parts)]

    # Which part a value is

    def parts(self, site: Site, position: int) -> list[Part]:
        """The parts that an operand may be."""
        operand = site.node.operands[position]
        origins = self.origins(self._definitions.inputs(site)[position], operand)
        found = [part for origin in origins for part in self._of(origin)]
        return found if legal(len(origins) == 1) else list(map(blurred, arrays_in(found)))

    def origins(self, definition: Definition, operand: Operand) -> list[_Origin]:
        """What made a value: a node, or else the operand that holds it on entry."""
        found: dict[_Origin, None] = {}
        pending = [(definition, operand)]
        for each, held in pending:
            earlier: list[tuple[Definition, Operand]] = []
            if each is None or each.label not in self._values.order:
                found[held] = None
            elif isinstance(each, Phi):
                earlier = [(one, held) for one in self._definitions.incoming(each).values()]
            elif each.opcode in (op.UPDATE, op.UNPACK) or _is_assignment(each):
                earlier = [(self._definitions.inputs(each)[0], each.node.operands[0])]
            else:
                found[each] = None
            pending += [pair for pair in dict.fromkeys(earlier) if pair not in pending]
        return list(found)

    def _of(self, origin: _Origin) -> list[Part]:
        if not isinstance(origin, Site):
            kind = type_of(origin.value) if type(origin) is Const else self._types.get(str(origin))
            return [whole_of(Root(origin, kind))] if kind and holds_owner(kind) else []
        if origin in self._known:
            return self._known[origin]
        if origin in self._open:  # a view of itself, round an inner loop, has no more items
            return []
        self._open.add(origin)
        parts = self._made_at(origin)
        self._open.remove(origin)
        if not self._open:
            self._known[origin] = parts
        return parts

    def _made_at(self, site: Site) -> list[Part]:
        if not (operation := site.operation) or not holds_owner(operation.result):
            return []
        detail, effects = operation.detail, operation.effects
        if site.opcode in _SUBSCRIPTS or (_first_index(site) and _is_of_records(site)):
            return [self._subscripted(site, part) for part in self.parts(site, 0)]
        if type(detail) is int:
            return [item_of(part, detail) for part in self.parts(site, 0)]
        if type(detail) is Invocation:
            results = self._summary(detail.callee).results
            return [part for each in results for part in self._passed(site, detail, each)]
        if type(detail) is LibraryCall:
            body = _Summary(detail.body.graph, detail.types, _Helpers(detail.body))
            is_new = legal(detail.body.is_built_in and not body.results)
        else:
            is_array = type(operation.result) is Array and detail is None
            is_new = legal(effects.allocates and is_array and not effects.may_be_view)
        return [] if is_new else self._anywhere_in_operands(site)

    def _anywhere_in_operands(self, site: Site) -> list[Part]:
        parts = (part for at in range(len(site.node.operands)) for part in self.parts(site, at))
        return list(map(blurred, arrays_in(parts)))

    # Subscripts

    def _subscripted(self, site: Site, part: Part) -> Part:
        """The integers and slices that a subscript starts with narrow it, whatever follows."""
        assert site.operation
        first = _first_index(site)
        given = site.operation.operands[first:]
        if part.axes is None:
            return part
        if _is_of_records(site) and given and _is_static(given[0], str):  # the name of a field
            return part._replace(is_exact=False)
        given = given[:-1] if given and _is_static(given[-1], EllipsisType) else given
        kinds = list(takewhile(lambda kind: legal(type(kind) is Slice or _is_integer(kind)), given))
        extents: list[Extent | None] = []
        axes, is_exact = [], part.is_exact
        for position, (kind, axis) in enumerate(zip(kinds, part.axes, strict=False), first):
            extents.append(None)
            if type(kind) is Slice and all(item == NONE for item in kind.items):
                axes.append(axis)
                continue
            axes += [None] if type(kind) is Slice else []
            with suppress(Unbounded):
                extents[-1] = self._extent(site, position, part.root, axis)
            is_dense = type(kind) is not Slice or kind.items[2] == NONE
            is_exact = is_exact and is_dense and extents[-1] is not None
        if not legal(len(kinds) == len(given)):
            return blurred(narrowed(part, extents))
        return narrowed(part, extents)._replace(
            axes=(*axes, *part.axes[len(kinds) :]), is_exact=is_exact
        )

    def _extent(self, site: Site, position: int, root: Root, axis: int | None) -> Extent:
        assert site.operation
        if axis is None:
            raise Unbounded
        if type(kind := site.operation.operands[position]) is not Slice:
            index = self._index(site, position)
            if not root.path and legal(self._is_negative(index, site.label)):
                index += Term.of(Length(root.operand, cast(Array, root.kind), axis))
            spelt, divisors = self._unknowns.spelt_out(index)
            index, divisors = (index, ()) if spelt.varies else (spelt, divisors)
            return Extent(index, index, (index, *divisors), site.label)
        operand = site.node.operands[position]
        match self.origins(self._definitions.inputs(site)[position], operand):
            case [Const(slice() as known)]:
                parts = known.start, known.stop, known.step
                bounds = [None if each is None else Term.of(int(each)) for each in parts]
            case [Site() as maker] if _is_slice(maker):
                items = enumerate(kind.items)
                bounds = [None if item == NONE else self._index(maker, at) for at, item in items]
            case _:
                raise Unbounded
        start, stop, step = bounds
        if stop is None and root.path:
            raise Unbounded
        stop = stop or Term.of(Length(root.operand, cast(Array, root.kind), axis))
        presumed = start or ZERO, stop, step - 1 if step else ZERO
        return Extent(start or ZERO, stop - 1, presumed, site.label)

    def _is_negative(self, index: Term, label: Label) -> bool:
        with suppress(Unbounded):
            highest = Bounds(self.region, label).of(index, HIGH)
            return highest.term.is_negative and all(t.is_natural for t in highest.presumed)
        return False

    def _index(self, site: Site, position: int) -> Term:
        assert site.operation
        if not fits_int(site.operation.operands[position]):
            raise Unbounded
        return exact(self.region.operand(site, position))


class _Summary:
    """What a whole function touches and gives, in terms of its parameters."""

    def __init__(self, function: FunctionGraph, types: Sequence[Type], callees: Functions) -> None:
        self.parameters, self._function = function.parameters, function
        info = LoopInfo(function)
        labels = reverse_postorder(function.graph, [function.entry])
        loops = info.loops if all(map(info.describe, info.outermost)) else []
        if len(loops) < len(info.definitions.assigned):
            raise Declined(f"the loops of {function.name} are plain ones, with no `try`")
        self._region = Region(info.definitions, labels, loops)
        kinds = dict(zip(function.parameters, map(erased, types), strict=True))
        self.footprints = Footprints(self._region, kinds, callees)

    @cached_property
    def touches(self) -> list[Touch]:
        found = self.footprints.touches(raising_blocks(self._function))
        return [touch._replace(part=self._on_entry(touch.part)) for touch in found]

    @cached_property
    def results(self) -> list[Part]:
        ends = (site for site in self._region.values.sites if type(site.node) is Return)
        parts = (part for site in ends for part in self.footprints.parts(site, 0))
        return list(map(self._on_entry, arrays_in(parts)))

    def _on_entry(self, part: Part) -> Part:
        """The part that holds this one in every iteration of the function's loops."""
        extents: list[Extent | None] = [None] * len(part.extents)
        for axis, extent in enumerate(part.extents):
            with suppress(Unbounded):
                if extent:
                    bounds = Bounds(self._region, extent.label)
                    low, high = bounds.of(extent.low, LOW), bounds.of(extent.high, HIGH)
                    presumed = *low.presumed, *high.presumed, *bounds.natural(*extent.presumed)
                    extents[axis] = Extent(low.term, high.term, presumed, extent.label)
        return Part(part.root, tuple(extents), None, is_exact=False)


def raising_blocks(function: FunctionGraph) -> set[Label]:
    """The blocks from which every way leads straight to a `raise`."""
    found: set[Label] = set()
    for label in reversed(reverse_postorder(function.graph, [function.entry])):
        block = function.graph.blocks[label]
        if type(block.last) is not Return and found.issuperset(block.successors()):
            found.add(label)
    return found


def _require_only_items(effects: Effects, line: int) -> None:
    others = (effects.reads | effects.writes) & ~Memory.ITEMS
    condition = _NO_OBJECT if others else "touches only the arrays that it is given"
    condition = "draws no random number" if others is Memory.STREAMS else condition
    is_known = None not in (effects.read_operands, effects.written_operands)
    require(is_known and not others, f"line {line} {condition}")


def _first_index(site: Site) -> int:
    """The position of the first index among the operands, or 0 if the node is no subscript."""
    if site.opcode in _SUBSCRIPTS:
        return _SUBSCRIPTS[site.opcode]
    operation = site.operation
    if not (operation and operation.operands and type(operation.operands[0]) in (Array, Records)):
        return 0
    detail = operation.detail
    function = detail.function if type(detail) is LibraryCall else operation.meaning
    return 1 if function is get_item else 2 if function is set_item else 0


def _is_of_records(site: Site) -> bool:
    return bool(site.operation and type(site.operation.operands[0]) is Records)


def _is_static(kind: Type, python_class: type) -> bool:
    return type(kind) is Static and type(kind.value) is python_class


def _is_assignment(site: Site) -> bool:
    return type(getattr(site.node, "value", None)) in (Var, Const) and bool(site.node.operands)


def _is_slice(site: Site) -> bool:
    return bool(site.operation and site.operation.meaning is slice)


def _is_integer(kind: Type) -> bool:
    return type(kind) is Scalar and kind.is_integer
