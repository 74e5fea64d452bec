"""Each built-in rule is corrupted in turn, and bisecting must name it and nothing else."""

import ast
import copy
import inspect
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from attrs import evolve

import hooplc
from cfg import Assign, Branch, Const, Goto, RequireBound
from hoopl import Backward, Forward, Graph
from hoopl.fuel.rewrite import rule_name
from hoopl.passes.rules import compile_rules, map_rules
from hooplc.extend import Library
from lower.boundary import capi
from lower.containers.values import Items
from lower.memory import borrowing, owners, pinning, stacking
from typeinfer.analysis.ranges.bounds import Range
from typeinfer.analysis.ranges.lattice import Ranges
from typeinfer.ir.effects import PURE
from typeinfer.ir.opcodes import ADD
from typeinfer.library.numpy.traversal import sharing, walking
from typeinfer.library.numpy.ufuncs import on_scalars
from typeinfer.library.python import powers
from typeinfer.machine import Word, routine
from typeinfer.machine.primitives import Primitive
from typeinfer.optimise import calls, fusion, late_inlining, tags
from typeinfer.optimise.loops import (
    absorbing,
    arithmetic,
    binary_search,
    bit_counting,
    carrying,
    counting,
    cutting,
    hoisting,
    invariants,
    jamming,
    peeling,
    positions,
    speculation,
    splitting,
)
from typeinfer.optimise.loops.batching import distribution
from typeinfer.optimise.loops.edges import splitting as interiors
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard
from typeinfer.optimise.loops.lanes import congruences, memory, totals
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.optimising import PASSES
from typeinfer.optimise.loops.value_tests import ValueTest
from typeinfer.optimise.threads import carried
from typeinfer.types import ADDRESS, FLOAT, INT, OWNER

ROOT = Path(hooplc.__file__).parents[1]
CASES = {}


def case(rule, corrupt, *arguments, **options):
    """The function has a comment `# here` on the line that must be blamed."""

    def add(function):
        CASES[rule] = function, arguments, options, corrupt
        return function

    return add


def wrap_rules(monkeypatch, wrap):
    """Every pass that runs has `wrap(rule)` for each of its rules."""
    for kind in (Forward, Backward):

        def run(self, *arguments, original=kind.run, **keywords):
            if self.rewrite is not None:
                self = copy.copy(self)
                self._choices = compile_rules(map_rules(self.rewrite, wrap))
            return original(self, *arguments, **keywords)

        monkeypatch.setattr(kind, "run", run)


def replaced_by(faulty):
    """`faulty(rule, node, facts)` stands in for the rule."""

    def corrupt(monkeypatch, name):
        def wrap(rule):
            def corrupted(node, facts):
                return faulty(rule, node, facts)

            corrupted.__name__ = name
            return corrupted if rule_name(rule) == name else rule

        wrap_rules(monkeypatch, wrap)

    return corrupt


def spoiling(spoil):
    """The rule fires when it should, and `spoil(node, replacement)` is what it gives."""
    return replaced_by(lambda rule, node, facts: (new := rule(node, facts)) and spoil(node, new))


def patching(module, attribute, value):
    return lambda monkeypatch, _name: monkeypatch.setattr(module, attribute, value)


@replaced_by
def credulous(rule, node, facts):
    """It believes that every variable is 1, and inside any array."""
    names = node.reads()
    one = Range(1, 1, {}, {(name, 0): -1 for name in names})
    return rule(node, (facts[0], Ranges(dict.fromkeys(names, one))))


def off_by_one(node):
    def more(x):
        return Const(x.value + 1) if type(x) is Const and type(x.value) is int else x

    return node.with_operands([*map(more, node.operands)])


def swapping_operands(_node, new):
    is_subtraction = type(new) is Assign and new.value.operation.name.startswith("sub")
    return new.with_operands(new.operands[::-1]) if is_subtraction else new


never_failing = patching(Guard, "add", lambda self, conditions: None)


@case("specialise", spoiling(swapping_operands), 9, 4)
def difference(a, b):
    c = a * 2
    d = c - b  # here
    return d + 1


@case("propagate_constants", spoiling(lambda _, new: off_by_one(new) if new.writes() else new), 3)
def scaled(a):
    k = 5
    return a * k  # here


@case("fold", spoiling(lambda _, new: new.with_value(Const(new.value.value + 1))), 3)
def folded(a):
    k = 2 * 3  # here
    return a * k


def other_way(branch: Branch, goto: Goto):
    taken = branch.if_false if goto.target is branch.if_true else branch.if_true
    return evolve(goto, target=taken)


@case("prune_branch", spoiling(other_way), 3)
def pruned(a):
    k = 2
    if k > 1:  # here
        a += 1
    return a


@case(
    "settle_bound_check",
    replaced_by(lambda _rule, node, _: Graph.of() if type(node) is RequireBound else None),
    0,
)
def maybe_bound(a):
    if a:
        b = a
    return b  # here


@case("split_tags", patching(tags, "_tag_by_cases", lambda value, result: Const(0)), np.ones(0))
def doubled_sum(a):
    total = 0.0
    for x in a:  # here
        total += x
    return total * 2.0


@case("peel_for_tags", patching(peeling, "_settling", lambda _: {"$last.tag"}), np.array([1.0, -1]))
def last_positive(a):
    last = a[0]
    for x in a:  # here
        if x < 0:
            last = 0.0
    return last


def minus(a, b):
    return a - b


@case(
    "inline",
    replaced_by(
        lambda rule, node, facts: (
            rule(node, facts) and rule(node.with_operands(node.operands[::-1]), facts)
        )
    ),
    7,
    2,
)
def calling(a, b):
    c = minus(a, b)  # here
    return c * 3


def passing_zeros(body, arguments, *others, real=late_inlining.copy_of):
    return real(body, [Const(0)] * len(arguments), *others)


def digits(n):
    count = 0
    while n:
        n //= 10
        count += 1
    return count


@case("inline_loop", patching(late_inlining, "copy_of", passing_zeros), 3)
def all_digits(n):
    total = 0
    for i in range(n):
        total += digits(i)  # here
    return total


@case("inline_recursion", patching(late_inlining, "copy_of", passing_zeros), 3)
def triangle(n):
    return n + triangle(n - 1) if n else 0  # here


mistaken = Library()
mistaken.implements(np.ptp)(lambda a: a.max())


@case("inline_library", lambda *_: None, np.arange(1, 5), tables=[mistaken])
def spread(a):
    b = np.ptp(a)  # here
    return b + np.dot(a, a)


@replaced_by
def forgetful(rule, node, live):
    return rule(node, live - {"b"} if type(node) is Assign else live)


@case("remove_dead_code", forgetful, 4)
def overwritten(a, b=1):
    b = a  # here
    return b * a


@case("remove_negative_index_check", credulous, np.arange(4), -1)
@case("remove_bounds_check", credulous, np.arange(4), 2**44)  # native code crashes
def item(a, i):
    return a[i]  # here


@case("remove_overflow_check", credulous, 2**40, 2**40)
def product(a, b):
    return a * b  # here


@case("remove_saturation", credulous, 2**63 - 2, 2**63 - 1, 5)
@case("settle_direction", credulous, 5, 0, -1)
def first_steps(start, stop, step):
    count = 0
    for _ in range(start, stop, step):  # here
        count += 1
        if count > 9:
            break
    return count


@case("remove_zero_check", credulous, 1, 0)
@case("divide_as_floats", credulous, 2**53 + 1, 3)
def ratio(a, b):
    return a / b  # here


@case("divide_unsigned", credulous, -7, 2)
def quotient(a, b):
    return a // b  # here


@case("remove_division", credulous, 9, 2)
def remainder(a, b):
    return a % b  # here


@case("remove_sign_check", credulous, 8, -1)
def shifted(a, b):
    return a >> b  # here


@case("version_loop", never_failing, np.arange(8.0), 8)
def total_of(a, n):
    total = 0.0
    for i in range(n):  # here
        total += a[i] * a[i + 1]
    return total


@case("version_branch", never_failing, 2**62 + 1)
def collatz(n):
    steps = 0
    while n != 1 and steps < 3:
        n = n // 2 if n % 2 == 0 else 3 * n + 1  # here
        steps += 1
    return steps


@case("hoist_loop_bound", patching(hoisting, "effects_of", lambda node: PURE), np.array([5]))
def shrinking_bound(a):
    i = 0
    while i < a[0]:  # here
        a[0] -= 1
        i += 1
    return i


@case(
    "reassociate",
    patching(arithmetic, "_PRIMITIVES", {ADD: Primitive.SUBTRACT}),
    np.arange(8.0),
    fastmath=True,
)
def loose_total(a):
    total = 0.0
    for x in a:
        total += x  # here
    return total


@case("count_bits", patching(bit_counting, "_ones", lambda n: n), 6)
def ones(n):
    count = 0
    while n > 0:  # here
        n &= n - 1
        count += 1
    return count


@case("absorb_power", patching(absorbing, "enclose", lambda x, _n: (x, x, x)), np.arange(4.0))
def sum_of_squares(a):
    total = 0.0
    for x in a:
        total += x**2  # here
    return total


@case("hoist_calls", patching(invariants, "_might_raise", lambda m, x: x < -9), 3, -1.0)
def sum_of_roots(n, x):
    total = 0.0
    for _ in range(n):  # here
        total += math.sqrt(x)
    return total


never_checking_loads = patching(distribution._Distribution, "_check_load", lambda *_: None)


@case("batch_calls", never_checking_loads, np.ones(20, np.float32))
def repeated_tanh(a):
    for i in range(1, len(a)):  # here
        a[i] = np.tanh(a[i - 1])


def never_reducing(operation):
    return evolve(operation, name="unreduced", expand=lambda m, a, b: a)


@case("reduce_by_subtraction", patching(arithmetic, "_near", never_reducing), 3, 2)
def round_robin(n, size):
    at = 0
    for _ in range(n):
        at = (at + 1) % size  # here
    return at


def trusting(_operation):
    return ValueTest((), 0, FLOAT, lambda x: x < -9)


@case("speculate_loop", patching(speculation, "value_test", trusting), np.array([4.0] * 39 + [-1]))
def roots(a):
    for i in range(len(a)):  # here
        a[i] = math.sqrt(a[i])


never_running = patching(cutting, "trip_count", lambda loop: Const(0))


@case("strip_mine", never_running, 3)
def sum_of_halves(n):
    total = 0.0
    for i in range(n):  # here
        total += i / 2
    return total


def skipping_short_loops(self, first_block, *others, real=Editor.add):
    first, *middles, last = first_block
    if getattr(first, "iterations", 0):
        last = Goto(last.if_false, span=last.span)
    real(self, [first, *middles, last], *others)


@case("omit_poll", patching(Editor, "add", skipping_short_loops), 1.5)
def thrice(x):
    for _ in range(3):  # here
        x += x
    return x


def skipping_one(_m, done, total, pivot):
    return (done < pivot).select(total + 1, total)


@case("split_loop", patching(splitting, "_piece_end", skipping_one), np.arange(1, 41), 3)
def less_one_item(a, k):
    for i in range(len(a)):  # here
        a[i] -= a[k]


@case("jam_loop", patching(jamming.Jam, "_check_memory", lambda self: None), np.arange(8.0))
def spread_total(a):
    for i in range(len(a)):  # here
        total = 0.0
        for j in range(len(a)):
            total += a[j]
        a[i] = total


never_suspecting = patching(LaneMachine, "suspect", lambda self, condition: None)
ROOTS = np.array([4.0] * 20 + [-1.0] + [4.0] * 43)


@case("mask_lanes", never_suspecting, ROOTS)
def roots_taken(a):
    most = 0
    for x in a:  # here
        steps = 0
        while math.sqrt(x) > 1.1:
            x, steps = x / 2, steps + 1
        most = max(most, steps)
    return most


@case("vectorise_addends", never_suspecting, ROOTS)
def total_of_roots(a):
    total = 0.0
    for x in a:  # here
        total += math.sqrt(x)
    return total


@case("vectorise_sum", patching(totals.Spread, "keep", lambda self: None), np.arange(900) / 7)
def total_of_items(a):
    total = 0.0
    for x in a:  # here
        total += x
    return total


@case("jump_ahead", patching(congruences.Generator, "leave", lambda *_: None), 200)
def last_draw(n):
    state = 1
    for _ in range(n):  # here
        state = (state * 69069 + 1) % 2**32
    return state


@case("vectorise_search", never_suspecting, ROOTS)
def first_negative(a):
    for i in range(len(a)):  # here
        if a[i] < 0:
            return i
    return -1


never_reaching = patching(memory, "reaches", lambda store, *_: store.lowest.equals(0))


@case("vectorise_in_place", never_reaching, np.arange(70), 1)
def add_neighbours(a, k):
    for i in range(60, -1, -1):  # here
        a[i] += a[i + k]


@case("store_unconditionally", never_reaching, np.arange(70), 1)
def spread_least(a, k):
    for i in range(1, len(a)):  # here
        a[i] = min(a[i], a[i - k])


@case("vectorise_map", never_reaching, np.arange(70), 1)
def running_residues(a, k):
    for i in range(1, len(a)):  # here
        a[i] = (a[i] + a[i - k]) % 7


@case("jam_rows", patching(jamming.Jam, "_check_memory", lambda self: None), np.arange(20))
def add_each_item(a):
    for k in range(len(a)):  # here
        for j in range(len(a)):
            a[j] += a[k]


@case("split_edges", patching(interiors, "maximum", lambda first, _other: first), np.arange(40))
def earlier_items(a):
    total = 0
    for i in range(len(a)):  # here
        total += int(a[max(i - 1, 0)])
    return total


@case(
    "share_position",
    patching(positions, "position_in", lambda _m, _array, _index, offset: abs(offset)),
    np.array([1, -1]),
    np.zeros(4),
)
def tally(keys, counts):
    for key in keys:
        counts[key] += 1  # here


@case("count_to_constant", patching(counting, "Const", lambda n: Const(n and n - 1)), np.arange(9))
def sums_of_three(a):
    total = 0
    for i in range(1, len(a) - 1):
        for j in range(i - 1, i + 2):  # here
            total += int(a[j])
    return total


@case("skip_empty_loop", never_failing, np.zeros(30, bool))
def cross_out(crossed):
    for p in range(2, len(crossed)):  # here
        for multiple in range(p * p, len(crossed), p):
            crossed[multiple] = True


@case("carry_in_register", patching(carrying, "_conditions", lambda *_: []), np.arange(9), 1)
def running_total(a, k):
    for i in range(1, len(a)):  # here
        a[i] += a[i - 1]
        a[k] = 100


def swapping_ways(condition, if_true, if_false, span):
    return Branch(condition, if_false, if_true, span=span)


@case(
    "select_with_prefetch", patching(binary_search, "Unpredictable", swapping_ways), np.arange(9), 2
)
def place_of(a, key):
    low, high = 0, len(a)
    while low < high:  # here
        middle = (low + high) // 2
        if a[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@case("fuse", patching(fusion, "_keeps_items", lambda *_: True), np.arange(1, 5))
def read_before_store(a):
    doubled = a * 2  # here
    a[0] = 100
    return doubled.sum()


def skipping_call(node, _change):
    return node.with_value(Const(None))


def clear(a):
    for i in range(len(a)):
        a[i] = 0


@case("summarise_call", patching(calls, "with_operation", skipping_call), np.arange(4))
def call_for_its_stores(a):
    clear(a)  # here


def every_store(nodes, _uses):
    return [i for i, node in enumerate(nodes) if str(node).startswith("set_item")]


@case("drop_write_back", patching(fusion, "_write_backs", every_store), np.arange(4), np.arange(2))
def store_slice(a, b):
    a[:2] = b * 3  # here


def always_local(_uses, _owner):
    return True


@case("place_on_stack", patching(stacking._Uses, "are_local", always_local), 3)
def previous_count(n):
    last, total = np.zeros(n), 0.0
    for i in range(n):
        counts = np.zeros(2)  # here
        total += last[0]
        counts[0], last = i + 1, counts
    return total


@routine(ADDRESS, INT, INT, result=OWNER)
def without_zeroing(m, slot, size, _zeroed, real=owners.reallocate):
    return m.call(real, slot, size, 0)


@case("reuse_buffer", patching(owners, "reallocate", without_zeroing), 3)
def fresh_counts(n):
    total = 0.0
    for _ in range(n):
        counts = np.zeros(n)  # here
        counts[0] += 1
        total += counts[0]
    return total


@case("unbox_container", patching(Items, "append", lambda self, item: None), 3)
def squares(n):
    found = []  # here
    for i in range(n):
        found.append(i * i)
    return len(found)


@case("borrow_item", patching(borrowing, "_live_across_a_loss", lambda *_: set()), 3)
def replaced_row(n):
    rows = [[n]]
    first = rows[0]  # here
    rows.clear()
    other = [n + 1]
    return first[0], other[0]


class Holder:
    def __init__(self):
        self.cells = np.ones(4)


@routine(ADDRESS, result=OWNER)
def hold_and_spoil(m, array):
    m.store(m.constant(FLOAT, 9.0), m.load(ADDRESS, m.offset(array, capi.ARRAY_DATA)))
    return owners.borrow(m, array)


SPOILING = SimpleNamespace(**vars(owners) | {"hold_object": hold_and_spoil})


@case("skip_pin", patching(pinning, "owners", SPOILING), Holder())
def first_cell(holder):
    return holder.cells[0]  # here


def merging_anyhow(_m, lengths, _strides):
    lengths[:] = [lengths[0] * lengths[1], lengths[1].like(1)]


@case("merge_axes", patching(walking, "_merge_axes", merging_anyhow), np.arange(8).reshape(2, 4))
def left_half(a):
    return a[:, :2] + 1  # here


def always(m, _conditions):
    return m.literal(True)


@case("vectorise_run", patching(walking, "all_of", always), np.arange(12))
def every_other(a):
    return a[::2] + 1  # here


def skipping_last(self, visit, real=walking.Run.each):
    if walking.is_unrolled(self.m, self.length):
        self.length = self.length.like(self.length.constant - 1)
    real(self, visit)


@case("unroll_run", patching(walking.Run, "each", skipping_last), 7.25)
def triple(x):
    return np.full(3, x)  # here


def squaring(base, _n):
    return base * base, base.equals(base)


@case("expand_power", patching(powers, "by_formula", squaring), 1.5)
def cube(x):
    return x**3  # here


@case("divide_by_shifting", patching(Word, "__rshift__", lambda a, _count: a), 9)
def quarter(a):
    return a // 4  # here


def negating(_ufunc, _kind):
    return lambda m, x: -x


@case("call_libm", patching(on_scalars, "libm_kernel", negating), 0.0, fastmath=True)
def growth(x):
    return np.exp(x)  # here


@case("thread_loop", patching(carried.Total, "merge", lambda self, m, first, _: first), 9)
def halvings(n):
    count = 0
    for i in hooplc.prange(n):  # here
        while i:
            i //= 3
            count += 1
    return count


def from_the_start(shape, starts, lengths):
    return walking.Slab(shape, [start.like(0) for start in starts], lengths)


@case("thread_array", patching(sharing, "Slab", from_the_start), np.arange(2**19), parallel=True)
def shared_sum(a):
    return a.sum()  # here


def names_drawn():
    """The first argument of each `fuel.draw`, and the rules that the passes over loops list."""
    yield from (rule for each in PASSES.values() for rule in each.rules.split())
    for package in ("cfg", "typeinfer", "lower", "hooplc"):
        for path in (ROOT / package).rglob("*.py"):
            text = path.read_text("utf-8")
            for node in ast.walk(ast.parse(text)) if "draw(" in text else ():
                match node:
                    case ast.Call(ast.Attribute(attr="draw" | "_draw"), [rule, *_]) if (
                        ast.unparse(rule) != "rule"
                    ):
                        yield ast.unparse(rule).strip("'")


def test_there_is_a_case_for_every_rule(monkeypatch):
    names = set(names_drawn())
    wrap_rules(monkeypatch, lambda rule: names.add(rule_name(rule)) or rule)
    for function, arguments, options, _corrupt in CASES.values():
        hooplc.jit(function, backend="interpreter", **options).compile_for(*arguments)
    assert names == CASES.keys()


@pytest.mark.parametrize("rule", CASES)
def test_a_corrupted_rule_is_named(rule, monkeypatch):
    function, arguments, options, corrupt = CASES[rule]
    lines, first = inspect.getsourcelines(function)
    lineno = first + next(index for index, line in enumerate(lines) if "# here" in line)
    corrupt(monkeypatch, rule)
    report = hooplc.bisect(function, arguments, **options)
    assert [(each.rule, each.lineno) for each in report.culprits] == [(rule, lineno)], str(report)
    assert report.culprits[0].change and report.before != report.after
    assert not report.false_fact
