"""Dicts of every kind, and sets."""

import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import ItemsView, Iterator, KeysView, ValuesView

from cfg import Const
from cfg.ir import intrinsics
from hoopl._reads import MAPPINGS
from typeinfer.ir.effects import ALLOCATES
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.items import (
    as_item,
    changes,
    changes_in_place,
    class_of,
    contents_of,
    gives,
    gives_item,
    items_of,
    joined,
    methods,
    owner_of,
    shared_with,
    store,
    tuple_of,
)
from typeinfer.library.python.forwarding import forwarded
from typeinfer.machine import Record
from typeinfer.types import (
    BOOL,
    INT,
    NONE,
    OBJECT,
    PYTHON_SCALARS,
    STR,
    Closure,
    Object,
    Static,
    Tuple,
)
from typeinfer.types.contents import exposing, readable
from typeinfer.types.facts import (
    ANY_OBJECT,
    NOTHING,
    Fact,
    fact_of_constant,
    fact_of_container,
    fact_of_items,
    fact_of_type,
)
from typeinfer.types.structures import BoundMethod

table = Table()

_SETS = set, frozenset
_COUNT, _NONE = fact_of_type(INT), fact_of_type(NONE)
_VIEWS = {"keys": KeysView, "values": ValuesView, "items": ItemsView}


def _key(indices: list[Fact]) -> Fact:
    keys = list(map(as_item, indices))
    return keys[0] if len(keys) == 1 else tuple_of(*keys)


def _entries(request: Request, first: int, *, counts: bool = False) -> tuple[Fact, Fact]:
    """The keys and values that the operands from `first` on add to a dict, as in `dict(...)`."""
    split = len(request.facts) - len(request.keywords)
    pairs = [(fact_of_type(STR), as_item(value)) for value in request.facts[split:]]
    for given in request.facts[first:split]:
        assert given.type
        slot = items_of(given)
        atoms = slot.typed_atoms
        if class_of(given.type) in MAPPINGS:
            pairs.append(contents_of(given))
        elif counts:
            pairs.append((slot, ANY_OBJECT if slot == ANY_OBJECT else _COUNT))
        elif len(atoms) == 1 and len(atoms[0].items) == 2:
            pairs.append((atoms[0].items[0], atoms[0].items[1]))
        elif atoms:
            pairs.append((ANY_OBJECT, ANY_OBJECT))
    return joined(key for key, _ in pairs), joined(value for _, value in pairs)


@table.resolves(dict, OrderedDict, Counter, keywords=True)
def resolve_new(request: Request) -> Operation | None:
    """A new dict. A `Counter` has 0 for whatever it lacks."""
    is_counter = request.function is Counter
    keys, values = _entries(request, 0, counts=is_counter)
    values = joined([values, _COUNT]) if is_counter else values
    return gives(request, fact_of_container(request.function, keys, values))


@table.resolves(intrinsics.unpack_keywords)
def resolve_keywords(request: Request) -> Operation | None:
    """The dict of a parameter `**keywords`. Values of two types are usual here, and no fault."""
    if not isinstance(request.types[0], Tuple):
        return None
    given = request.facts[0].items[1:]
    if not given or readable(values := joined(map(as_item, given))).type in (None, OBJECT):
        return gives(
            request, fact_of_container(dict, fact_of_type(STR), ANY_OBJECT), *exposing(given)
        )
    return gives(request, fact_of_container(dict, fact_of_type(STR), values))


@table.resolves(defaultdict, keywords=True)
def resolve_new_with_default(request: Request) -> Operation | None:
    """A `defaultdict`, whose values start as what its factory makes."""
    keys, values = _entries(request, 1)
    has_factory = len(request.facts) > len(request.keywords)
    made = _made_by(request, request.facts[0]) if has_factory else NOTHING
    return gives(request, fact_of_container(defaultdict, keys, joined([values, made])))


def _made_by(request: Request, factory: Fact) -> Fact:
    if isinstance(factory.type, Closure):
        return as_item(request.part(operator.call, factory).result_fact(lambda: [factory]))
    made = factory.type.value if isinstance(factory.type, Static) else object
    if any(made is each for each in (list, set, deque, dict, Counter)):
        return request.part(made).result_fact(list)
    if any(made is each for each in (*PYTHON_SCALARS, str)):
        return fact_of_type(PYTHON_SCALARS.get(made, STR))
    return NOTHING if made is None else ANY_OBJECT


@table.resolves(dict.fromkeys)
def resolve_from_keys(request: Request) -> Operation | None:
    """`dict.fromkeys(keys, value)`."""
    if len(request.facts) not in (1, 2):
        return None
    value = as_item(request.facts[1]) if len(request.facts) == 2 else _NONE
    return gives(request, fact_of_container(dict, items_of(request.facts[0]), value))


@table.resolves(intrinsics.get_item)
def resolve_item(request: Request) -> Operation | None:
    """`table[key]`, which adds the key to a `defaultdict`."""
    if (owner := owner_of(request)) not in MAPPINGS:
        return None
    whole, *indices = request.facts
    slot = contents_of(whole)[1]
    if owner is not defaultdict:
        slot = joined([slot, _COUNT]) if owner is Counter else slot
        return gives_item(request, slot, shortcut="get_item")
    return gives_item(request, slot, store(request, _key(indices)), shortcut="get_item")


@table.resolves(intrinsics.set_item)
def resolve_store(request: Request) -> Operation | None:
    """`table[key] = value`."""
    if owner_of(request) not in MAPPINGS:
        return None
    _, value, *indices = request.facts
    return changes(request, _key(indices), as_item(value), shortcut="set_item")


@table.resolves(*methods("get pop setdefault"))
def resolve_with_default(request: Request) -> Operation | None:
    """The methods that give a value, or else their last argument."""
    if owner_of(request) not in MAPPINGS or len(request.facts) not in (2, 3):
        return None
    (whole, key, *given), name = request.facts, request.function.name
    slot, default = contents_of(whole)[1], given[0] if given else None if name == "pop" else _NONE
    if name != "setdefault" or default is None:
        return gives_item(request, slot, default=default, shortcut="get" if name == "get" else "")
    new = as_item(default)
    return gives_item(request, joined([slot, new]), store(request, as_item(key), new))


@table.resolves(*map(intrinsics.attribute, ["get", "__getitem__", "count", "index"]))
def resolve_bound_method(request: Request) -> Operation | None:
    """A method that only reads a container, as a value: `max(counts, key=counts.get)`."""
    owner, name = request.types[0], Const(request.function.name)
    if type(owner) is not Object or owner.python_class not in (dict, list, Counter):
        return None
    if not hasattr(owner.python_class, name.value):
        return None
    kind = BoundMethod((owner, Static(name)))
    return request.operation(
        kind,
        lambda m, container: Record(kind, [container, m.literal(name.value)]),
        effect=ALLOCATES,
        refine=lambda container: fact_of_items(kind, [container, fact_of_constant(name)]),
    )


@table.resolves(operator.call)
def resolve_call_of_method(request: Request) -> Operation | None:
    """A call of what `resolve_bound_method` made."""
    if type(kind := request.types[0]) is not BoundMethod or type(kind.items[1]) is not Static:
        return None
    is_subscript = kind.name == "__getitem__" and len(request.types) == 2
    function = intrinsics.get_item if is_subscript else intrinsics.method(kind.name)
    return forwarded(request, function, [(0, 0), *range(1, len(request.types))])


@table.resolves(*methods("keys values items popitem copy most_common elements"), keywords=True)
def resolve_of_entries(request: Request) -> Operation | None:
    """The methods that give keys or values in bulk."""
    if (owner := owner_of(request)) not in MAPPINGS:
        return None
    keys, values = contents_of(request.facts[0])
    match name := request.function.name:
        case "popitem":
            return gives_item(request, tuple_of(keys, values))
        case "copy":
            return gives(request, fact_of_container(owner, keys, values))
        case "most_common":
            return gives(request, fact_of_container(list, tuple_of(keys, values)))
    return gives(request, shared_with(request.facts[0], _VIEWS.get(name, Iterator)))


@table.resolves(*methods("update subtract"), intrinsics.update_dict, keywords=True)
def resolve_update(request: Request) -> Operation | None:
    """Adding several entries or items."""
    if (owner := owner_of(request)) is set:
        return changes(request, joined(map(items_of, request.facts[1:])))
    if owner not in MAPPINGS:
        return None
    return changes(request, *_entries(request, 1, counts=owner is Counter))


@table.resolves(*methods("add"))
def resolve_add(request: Request) -> Operation | None:
    """`items.add(x)`."""
    if owner_of(request) is not set or len(request.facts) != 2:
        return None
    return changes(request, as_item(request.facts[1]), shortcut="add")


@table.resolves(*methods("issubset issuperset isdisjoint"))
def resolve_inclusion(request: Request) -> Operation | None:
    """The methods that compare sets."""
    return gives(request, BOOL) if owner_of(request) in _SETS else None


_IN_PLACE = operator.ior, operator.iand, operator.isub, operator.ixor


@table.resolves(operator.or_, operator.and_, operator.sub, operator.xor, *_IN_PLACE)
@table.resolves(*methods("union intersection difference symmetric_difference"))
def resolve_algebra(request: Request) -> Operation | None:
    """A set that is made of others. Of equal items it may take either, so it has both types."""
    is_method = type(request.function) is intrinsics.Member
    if (owner := owner_of(request)) not in _SETS:
        return None
    if not is_method and class_of(request.types[1]) not in _SETS:
        return None
    only_removes = request.name in ("sub", "isub", ".difference")
    slot = joined(map(items_of, request.facts[:1] if only_removes else request.facts))
    if request.function in _IN_PLACE and owner is set:
        return changes_in_place(request, slot)
    return gives(request, fact_of_container(owner, slot))
