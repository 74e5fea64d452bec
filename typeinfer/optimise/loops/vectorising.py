"""Which loops to give to the vectoriser in `lanes`: those that LLVM's own would leave as they are.

The vectoriser loads only when a loop passes these tests.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias, cast

from hoopl import Loop
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.recurrences import Congruence, Reduction
from typeinfer.analysis.loops.terms import ONE, ZERO, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir.hints import Remainder
from typeinfer.ir.operation import effects_of
from typeinfer.legality import prefer
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.roles import CHOICES, as_congruence, as_sum, check_steady, recurrent
from typeinfer.types import Scalar

if TYPE_CHECKING:
    from typeinfer.optimise.loops.lanes.grouping import Grouping

_Rules: TypeAlias = dict[str, Callable[[Editor, Loop], None]]
MOST_NODES = 120
FEWEST_TRIPS = 16
MOST_UNROLLED_TRIPS = 8
"""LLVM makes straight-line code of a loop that is known to be no longer."""
_DIVISIONS = op.FLOORDIV, op.MOD, op.DIVMOD
_POWERS = op.POW, op.REAL_POW
_MANY_NODES = 20
_FIRST_OF_SEARCH, _FIRST_OF_CONGRUENCE, _FIRST_OF_SUM = 8, 64, 256
"""The iterations that run as written. A search may end soon, a jump ahead takes time to work out,
and a young total grows fast."""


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
                editor.check_hot(loop)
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
        is_of_floats = site.gives_float or not site.opcode
        return site.calls_libm or (is_of_floats and site.stands_for in _POWERS)

    return any(map(is_slow, sites))


def _has_slow_arithmetic(editor: Editor, loop: Loop) -> bool:
    return editor.has(loop, op.TRUEDIV, op.SQRT) or _has_slow_step(editor, loop)


def _has_checks(editor: Editor, loop: Loop) -> bool:
    return any(effects_of(node).may_raise for node in editor.nodes(loop.labels))


def _is_serial(editor: Editor, loop: Loop) -> bool:
    """Whether LLVM would run a loop one iteration at a time."""
    if not (described := editor.info.describe(loop)) or not described.exits:
        return True

    def is_regrouped(total: Reduction | None) -> bool:
        if not total or total.is_read:
            return False
        floats = (site for site, _ in total.updates if site.gives_float)
        return all(editor.fastmath and site.opcode not in CHOICES for site in floats)

    totals = map(described.reduction, recurrent(editor, described))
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
    return bool(leaf and leaf.exits and leaf.has_other_exits and not recurrent(editor, leaf))


def _slides(outer: Description, inner: Description) -> bool:
    """Whether the lanes would load adjacent items, as in matching a pattern at each place."""

    def steps(load: Access) -> list[Term | None]:
        return [outer.stride(inner.first(index)) for index in load.indices]

    moving = [each for each in map(steps, inner.accesses or ()) if set(each) != {ZERO}]
    is_even = inner.trips and not inner.trips.varies
    return bool(
        is_even and moving and all(each[-1] == ONE and set(each[:-1]) <= {ZERO} for each in moving)
    )


def _mask_lanes(editor: Editor, loop: Loop) -> None:
    prefer(
        not any(editor.has(each, op.STORE) for each in loop.children), "its inner loops only read"
    )
    leaves = [each for each in loops_within([loop]) if not each.children]
    is_slow = any(_is_serial(editor, each) and not _is_unrolled(editor, each) for each in leaves)
    prefer(is_slow, "an inner loop would run one iteration at a time")
    outer = _candidate(editor, loop)
    searches = (outer.region.loops[each.head] for each in leaves if _is_search(editor, each))
    prefer(
        all(_slides(outer, each) for each in searches), "no inner loop is a search of its own items"
    )
    counters = filter(outer.induction, editor.info.carried(loop))
    labels = {each.label for name in counters for each in outer.dependents(name)}
    prefer(not labels.isdisjoint(leaves[0].labels), "its iterations differ")
    (grouping := _grouping(editor, loop)).check_inner_loops_gain()
    reason = f"its inner loops need nothing from earlier iterations, and {grouping.guard}"
    editor.draw("mask_lanes", editor.blocks[loop.head][-1], nodes := grouping.nodes(), reason)
    grouping.apply(nodes)


def _vectorise_addends(editor: Editor, loop: Loop) -> None:
    is_slow = _has_slow_arithmetic(editor, loop)
    is_long = is_slow or len(editor.nodes(loop.labels)) >= _MANY_NODES
    prefer(is_long, "it has slow arithmetic, or much of it")
    prefer(all(_is_unrolled(editor, each) for each in loop.children), "it has no long inner loop")
    is_serial = _is_serial(editor, loop) or (is_slow and _has_checks(editor, loop))
    prefer(is_serial, "it would run one iteration at a time")
    prefer(not loop.children or recurrent(editor, _candidate(editor, loop)), "it keeps a total")
    (grouping := _grouping(editor, loop)).check_addends_gain()
    reason = f"its arithmetic needs nothing from earlier iterations, and {grouping.guard}"
    editor.draw(
        "vectorise_addends", editor.blocks[loop.head][-1], nodes := grouping.nodes(), reason
    )
    grouping.apply(nodes)


# Lanes alone, for the usual iterations


def _skip(
    editor: Editor,
    loop: Description,
    rule: str,
    reason: str,
    first_scalars: int = 0,
    spread: Sequence[Reduction | Congruence] = (),
) -> None:
    from typeinfer.optimise.loops.lanes.skipping import Skipping

    skipping = Skipping(editor, loop, first_scalars, spread)
    editor.draw(rule, editor.blocks[loop.head][-1], nodes := skipping.nodes(), reason)
    skipping.apply(nodes)


def _map(editor: Editor, loop: Description, rule: str, reason: str) -> None:
    prefer(not recurrent(editor, loop), "it carries only induction variables")
    _skip(editor, loop, rule, reason)


def _updated(loop: Description) -> list[tuple[Access, Access]]:
    """Each store, with each load from its array."""
    accesses = loop.accesses or ()
    pairs = ((store, load) for store in accesses if store.is_store for load in accesses)
    return [
        (store, load) for store, load in pairs if load.array == store.array and not load.is_store
    ]


def _vectorise_search(editor: Editor, loop: Loop) -> None:
    condition = "it may end early, or keeps a least or greatest value"
    prefer(len(loop.labels) > 2 or editor.has(loop, *CHOICES), condition)
    described = _candidate(editor, loop)
    records = check_steady(editor, described)
    keeps_item = any(_is_kept_record(described, *pair) for pair in _updated(described))
    keeps_record = keeps_item or (records and _is_serial(editor, loop))
    prefer(described.has_other_exits or keeps_record, condition)
    reason = "most iterations neither end it nor change a variable"
    _skip(editor, described, "vectorise_search", reason, _FIRST_OF_SEARCH)


def _jump_ahead(editor: Editor, loop: Loop) -> None:
    prefer(editor.has(loop, op.MOD, op.AND), condition := "it carries a linear congruence")
    described = _candidate(editor, loop)
    names = recurrent(editor, described)
    found = [each for name in names if (each := as_congruence(editor, described, name))]
    prefer(found, condition)
    sums = (total for name in names if (total := as_sum(editor, described, name)))
    spread: list[Reduction | Congruence] = [*found, *sums]
    check_steady(editor, described, [each.name for each in spread])
    reason = "a group's rounds compose into one"
    _skip(editor, described, "jump_ahead", reason, _FIRST_OF_CONGRUENCE, spread)


def _vectorise_sum(editor: Editor, loop: Loop) -> None:
    described = _candidate(editor, loop)
    found = (as_sum(editor, described, name) for name in recurrent(editor, described))
    sums = {each.name: each for each in found if each}
    prefer(sums, "it adds to a total that it does not read")
    check_steady(editor, described, sums)
    stores = (site for site in described.sites if site.opcode is op.STORE)
    prefer(all(site.label in described.spine for site in stores), "every iteration stores")
    is_serial = _is_serial(editor, loop) or _has_checks(editor, loop)
    prefer(is_serial, "it would run one iteration at a time")
    first_scalars = _FIRST_OF_SEARCH if described.has_other_exits else 0
    floats = [name for name in sums if cast(Scalar, editor.types[loop.head][name]).kind == "f"]
    if floats:
        # `vectorise_addends` hides the additions behind slow arithmetic, whatever their signs.
        is_slow = _has_slow_arithmetic(editor, loop)
        prefer(editor.has(loop, *_POWERS) or not is_slow, "its additions are what takes its time")
        if parent := next((each for each in editor.info.loops if loop in each.children), None):
            outer, carried = editor.info.describe(parent), editor.info.carried(parent)
            goes_on = outer and all(name in carried and outer.is_recurrent(name) for name in floats)
            prefer(goes_on, "its total goes on from one run to the next")
        else:
            first_scalars = _FIRST_OF_SUM
    reason = "the order of the additions seldom shows, and each group tests that it does not"
    _skip(editor, described, "vectorise_sum", reason, first_scalars, [*sums.values()])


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
    reason = "each group can test that it loads nothing that it has stored"
    _map(editor, described, "vectorise_in_place", reason)


def _store_unconditionally(editor: Editor, loop: Loop) -> None:
    condition = "it chooses between an item and a new value for it"
    chooses = len(loop.labels) > 2 or editor.has(loop, *CHOICES)
    prefer(chooses and editor.has(loop, op.STORE) and editor.has(loop, op.LOAD), condition)
    described = _candidate(editor, loop)

    def is_choice(store: Access, load: Access) -> bool:
        value = editor.info.definitions.inputs(store.site)[1]
        is_chosen = not isinstance(value, Site) or value.opcode in CHOICES or value.is_copy
        is_each = store.indices == load.indices and load.site.label in described.spine
        return is_each and (is_chosen or store.site.label not in described.spine)

    prefer(any(is_choice(*pair) for pair in _updated(described)), condition)
    reason = "every iteration reads the item, so the old value may be put back"
    _map(editor, described, "store_unconditionally", reason)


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
    reason = "its iterations are independent, unless a group finds otherwise"
    _map(editor, described, "vectorise_map", reason)


_OF_NESTS: _Rules = {"mask_lanes": _mask_lanes}
_OF_UNROLLED: _Rules = {"vectorise_addends": _vectorise_addends}
_OF_LEAVES: _Rules = {
    "jump_ahead": _jump_ahead,
    "vectorise_sum": _vectorise_sum,
    "vectorise_search": _vectorise_search,
    "vectorise_in_place": _vectorise_in_place,
    "store_unconditionally": _store_unconditionally,
    "vectorise_map": _vectorise_map,
    "vectorise_addends": _vectorise_addends,
}
