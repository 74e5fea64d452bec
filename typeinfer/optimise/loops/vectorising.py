"""Which loops to give to the vectoriser in `lanes`: those that LLVM's own would leave as they are.

The vectoriser loads only when a loop passes these tests.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from hoopl import Loop
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Access, Description, Reduction
from typeinfer.analysis.loops.terms import ONE
from typeinfer.ir import opcodes as op
from typeinfer.ir.hints import Remainder
from typeinfer.ir.operation import effects_of
from typeinfer.legality import prefer
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import Scalar

if TYPE_CHECKING:
    from typeinfer.optimise.loops.lanes.grouping import Grouping
    from typeinfer.optimise.loops.lanes.skipping import Skipping

_Rules: TypeAlias = dict[str, Callable[[Editor, Loop], None]]
MOST_NODES = 120
FEWEST_TRIPS = 16
MOST_UNROLLED_TRIPS = 8
"""LLVM makes straight-line code of a loop that is known to be no longer."""
_DIVISIONS = op.FLOORDIV, op.MOD, op.DIVMOD
_UNVECTORISED = op.POW, op.EXP, op.LOG, op.SIN, op.COS
_CHOICES = op.MIN, op.MAX, op.MINIMUM, op.MAXIMUM
_MANY_NODES = 20


def vectorise_nests(editor: Editor) -> None:
    """Run in lanes the innermost loop of each nest that holds others, and can be."""
    _innermost_first(editor, lambda loop: _OF_NESTS if loop.children else {})


def vectorise_leaves(editor: Editor) -> None:
    """Vectorise each loop with no long inner loop, by the first rule that applies."""
    _innermost_first(editor, lambda loop: _OF_UNROLLED if loop.children else _OF_LEAVES)


def _innermost_first(editor: Editor, rules_for: Callable[[Loop], _Rules]) -> None:
    def vectorises(loop: Loop) -> bool:
        if type(editor.blocks[loop.head][0]) is Remainder:
            return True
        inner = [vectorises(child) for child in loop.children]  # each, whatever the first gives
        if any(inner) or loop.head not in editor.info.hot:
            return True
        for rule, rewrite in rules_for(loop).items():
            with editor.trying(rule, loop):
                rewrite(editor, loop)
                return True
        return False

    for outermost in editor.info.outermost:
        vectorises(outermost)


def _candidate(editor: Editor, loop: Loop) -> Description:
    prefer(len(editor.nodes(loop.labels)) <= MOST_NODES, "it is small")
    described = editor.hot_loop(loop)
    prefer((described.most_trips or FEWEST_TRIPS) >= FEWEST_TRIPS, "it may fill the lanes")
    return described


def _is_unrolled(editor: Editor, loop: Loop) -> bool:
    inner = editor.info.describe(loop)
    most = inner and not inner.has_other_exits and inner.most_trips
    return bool(most and most <= MOST_UNROLLED_TRIPS)


def _has_slow_step(editor: Editor, loop: Loop) -> bool:
    """Whether it has an operation for which LLVM has no vector instructions."""
    sites = [site for at in loop.labels for site in editor.info.definitions.sites[at]]
    loaded = (site.operation.result for site in sites if site.operation and site.opcode is op.LOAD)
    is_narrow = any(type(kind) is Scalar and kind.bits < 64 for kind in loaded)

    def is_slow(site: Site) -> bool:
        if site.opcode in _DIVISIONS:
            divisor = getattr(site.node.operands[-1], "value", None)
            return type(divisor) is not int or not (is_narrow or divisor.bit_count() == 1)
        stands_for = getattr(site.operation, "detail", None)
        return stands_for is op.POW or (site.gives_float and site.opcode in _UNVECTORISED)

    return any(map(is_slow, sites))


def _has_checks(editor: Editor, loop: Loop) -> bool:
    return any(effects_of(node).may_raise for node in editor.nodes(loop.labels))


def _recurrent(editor: Editor, loop: Description) -> list[str]:
    """The variables that depend on their last values, other than by a step."""
    carried = editor.info.carried(loop.loop)
    return [name for name in carried if not loop.induction(name) and loop.is_recurrent(name)]


def _is_serial(editor: Editor, loop: Loop) -> bool:
    """Whether LLVM would run a loop one iteration at a time."""
    if not (described := editor.info.describe(loop)) or not described.exits:
        return True

    def is_regrouped(total: Reduction | None) -> bool:
        if not total or total.is_read:
            return False
        floats = (site for site, _ in total.updates if site.gives_float)
        return all(editor.fastmath and site.opcode not in _CHOICES for site in floats)

    totals = map(described.reduction, _recurrent(editor, described))
    is_plain = not described.has_other_exits and not _has_slow_step(editor, loop)
    return not (is_plain and all(map(is_regrouped, totals)))


# Lanes, and then scalar code for each


def _grouping(editor: Editor, loop: Loop) -> "Grouping":
    described = _candidate(editor, loop)
    from typeinfer.optimise.loops.lanes.grouping import Grouping

    return Grouping(editor, described)


def _is_search(editor: Editor, loop: Loop) -> bool:
    """Whether a counted loop may end early, and could have lanes of its own."""
    leaf = editor.info.describe(loop)
    return bool(leaf and leaf.exits and leaf.has_other_exits and not _recurrent(editor, leaf))


def _mask_lanes(editor: Editor, loop: Loop) -> None:
    prefer(
        not any(editor.has(each, op.STORE) for each in loop.children), "its inner loops only read"
    )
    leaves = [each for each in loops_within([loop]) if not each.children]
    is_slow = any(_is_serial(editor, each) and not _is_unrolled(editor, each) for each in leaves)
    prefer(is_slow, "an inner loop would run one iteration at a time")
    prefer(not any(_is_search(editor, each) for each in leaves), "no inner loop is a search")
    outer = _candidate(editor, loop)
    counters = filter(outer.induction, editor.info.carried(loop))
    labels = {each.label for name in counters for each in outer.dependents(name)}
    prefer(not labels.isdisjoint(leaves[0].labels), "its iterations differ")
    (grouping := _grouping(editor, loop)).check_inner_loops_gain()
    reason = f"its inner loops need nothing from earlier iterations, and {grouping.guard}"
    editor.draw("mask_lanes", editor.blocks[loop.head][-1], nodes := grouping.nodes(), reason)
    grouping.apply(nodes)


def _vectorise_addends(editor: Editor, loop: Loop) -> None:
    is_slow = editor.has(loop, op.TRUEDIV, op.SQRT) or _has_slow_step(editor, loop)
    is_long = is_slow or len(editor.nodes(loop.labels)) >= _MANY_NODES
    prefer(is_long, "it has slow arithmetic, or much of it")
    prefer(all(_is_unrolled(editor, each) for each in loop.children), "it has no long inner loop")
    is_serial = _is_serial(editor, loop) or (is_slow and _has_checks(editor, loop))
    prefer(is_serial, "it would run one iteration at a time")
    prefer(not loop.children or _recurrent(editor, _candidate(editor, loop)), "it keeps a total")
    (grouping := _grouping(editor, loop)).check_addends_gain()
    reason = f"its arithmetic needs nothing from earlier iterations, and {grouping.guard}"
    editor.draw(
        "vectorise_addends", editor.blocks[loop.head][-1], nodes := grouping.nodes(), reason
    )
    grouping.apply(nodes)


# Lanes alone, for the usual iterations


def _skipping(editor: Editor, loop: Description, *, is_search: bool = False) -> "Skipping":
    if not is_search:
        prefer(not _recurrent(editor, loop), "it carries only induction variables")
    from typeinfer.optimise.loops.lanes.skipping import Skipping

    return Skipping(editor, loop, is_search=is_search)


def _updated(loop: Description) -> list[tuple[Access, Access]]:
    """Each store, with each load from its array."""
    accesses = loop.accesses or ()
    pairs = ((store, load) for store in accesses if store.is_store for load in accesses)
    return [
        (store, load) for store, load in pairs if load.array == store.array and not load.is_store
    ]


def _is_record(loop: Description, name: str) -> bool:
    """Whether a variable is a least or greatest so far, which changes less and less often."""
    sites = [each for each in loop.dependents(name) if isinstance(each, Site)]
    is_tested = any(site.opcode in (op.LT, op.LE, op.GT, op.GE, *_CHOICES) for site in sites)
    total = loop.reduction(name)
    if total and all(site.opcode in _CHOICES for site, _ in total.updates):
        return is_tested
    return is_tested and loop.is_kept_or_replaced(name)


def _vectorise_search(editor: Editor, loop: Loop) -> None:
    condition = "it may end early, or keeps a least or greatest value"
    prefer(len(loop.labels) > 2 or editor.has(loop, *_CHOICES), condition)
    described = _candidate(editor, loop)
    records = {name for name in editor.info.carried(loop) if _is_record(described, name)}
    others = set(_recurrent(editor, described)) - records
    writers = [site for site in described.sites if others.intersection(site.node.writes())]
    are_rare = all(
        (records and not site.opcode)
        or (site.label not in described.spine and (records or site.is_copy))
        for site in writers
    )
    prefer(are_rare, "most iterations leave its variables as they are")
    keeps_item = any(_is_kept_record(described, *pair) for pair in _updated(described))
    keeps_record = keeps_item or (records and _is_serial(editor, loop))
    prefer(described.has_other_exits or keeps_record, condition)
    skipping = _skipping(editor, described, is_search=True)
    reason = "most iterations neither end it nor change a variable"
    editor.draw("vectorise_search", editor.blocks[loop.head][-1], nodes := skipping.nodes(), reason)
    skipping.apply(nodes)


def _is_kept_record(loop: Description, store: Access, load: Access) -> bool:
    """Whether a fixed item is stored only after a test, for which it is loaded."""
    is_fixed = store.indices == load.indices and not any(each.varies for each in store.indices)
    is_tested = loop.order[load.site.label] < loop.order[store.site.label]
    return is_fixed and is_tested and store.site.label not in loop.spine


def _vectorise_in_place(editor: Editor, loop: Loop) -> None:
    condition = "it runs down an array that it loads from and stores in"
    prefer(editor.has(loop, op.STORE) and editor.has(loop, op.LOAD), condition)
    described = _candidate(editor, loop)
    pairs = (pair for pair in _updated(described) if pair[0].indices != pair[1].indices)
    prefer(any(-ONE in map(described.stride, store.indices) for store, _ in pairs), condition)
    skipping = _skipping(editor, described)
    reason = "each group can test that it loads nothing that it has stored"
    editor.draw(
        "vectorise_in_place", editor.blocks[loop.head][-1], nodes := skipping.nodes(), reason
    )
    skipping.apply(nodes)


def _store_unconditionally(editor: Editor, loop: Loop) -> None:
    condition = "it chooses between an item and a new value for it"
    chooses = len(loop.labels) > 2 or editor.has(loop, *_CHOICES)
    prefer(chooses and editor.has(loop, op.STORE) and editor.has(loop, op.LOAD), condition)
    described = _candidate(editor, loop)

    def is_choice(store: Access, load: Access) -> bool:
        value = editor.info.definitions.inputs(store.site)[1]
        is_chosen = not isinstance(value, Site) or value.opcode in _CHOICES or value.is_copy
        is_each = store.indices == load.indices and load.site.label in described.spine
        return is_each and (is_chosen or store.site.label not in described.spine)

    prefer(any(is_choice(*pair) for pair in _updated(described)), condition)
    skipping = _skipping(editor, described)
    reason = "every iteration reads the item, so the old value may be put back"
    editor.draw(
        "store_unconditionally", editor.blocks[loop.head][-1], nodes := skipping.nodes(), reason
    )
    skipping.apply(nodes)


def _vectorise_map(editor: Editor, loop: Loop) -> None:
    is_slow = _has_slow_step(editor, loop) or _has_checks(editor, loop)
    prefer(is_slow and editor.has(loop, op.STORE), "it stores what LLVM cannot compute in vectors")
    described = _candidate(editor, loop)
    stores = [access for access in described.accesses or () if access.is_store]
    for store in stores:
        storing = {each.site.label for each in stores if each[1:] == store[1:]}
        prefer(loop.head not in described.reached(loop.head, storing), "every iteration stores")
        is_row = any(described.stride(index) in (ONE, -ONE) for index in store.indices)
        prefer(is_row, "its stores fill a row")
    skipping = _skipping(editor, described)
    reason = "its iterations are independent, unless a group finds otherwise"
    editor.draw("vectorise_map", editor.blocks[loop.head][-1], nodes := skipping.nodes(), reason)
    skipping.apply(nodes)


_OF_NESTS: _Rules = {"mask_lanes": _mask_lanes}
_OF_UNROLLED: _Rules = {"vectorise_addends": _vectorise_addends}
_OF_LEAVES: _Rules = {
    "vectorise_search": _vectorise_search,
    "vectorise_in_place": _vectorise_in_place,
    "store_unconditionally": _store_unconditionally,
    "vectorise_map": _vectorise_map,
    "vectorise_addends": _vectorise_addends,
}
