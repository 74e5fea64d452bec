"""Which containers are unboxed. Each that must not be would give another answer if it were."""

import gc
import weakref

import pytest

import hooplc
from cfg.ir import intrinsics
from tests.support import outcome
from tests.typeinfer.snippets import define

PRELUDE = """
import heapq
from collections import Counter, UserList, defaultdict
SHARED = [0]
class Box:
    def update(self, items):
        self.items = items
def push(items, n):
    while n > 9:
        n -= 9
    items.append(n)
def first(*items):
    return items[0]
def case(given, n):
"""


def compiled(text, **options):
    function = define(PRELUDE + "".join(f"    {line}\n" for line in text.split("; ")))
    jitted = hooplc.jit(function, verify=True, **options)
    got, want = (repr(outcome(each, ([5], 2))) for each in (jitted, function))
    assert got == want
    rewrites = jitted.compile_for([5], 2).rewrites
    return sum(each.rule == "unbox_container" for each in rewrites)


@pytest.mark.parametrize(
    ("text", "unboxed"),
    [
        ("xs = [n]; push(xs, n); get = lambda: xs[1]; return get(), first(xs, n)", 1),
        ("row = [n]; rows = [row, row]; return rows, row, str(rows), np.array(rows)", 2),
        ("xs = [n]; given.extend(xs); return list(enumerate(reversed(xs))), xs or None", 1),
        # The caller's, and whatever may be taken for it
        ("xs = [n]; push(xs, n); push(given, n); return xs", 0),
        ("xs = SHARED if n > 2 else [n]; return xs[0], (given, [n])[n - 1][0]", 0),
        ("row = [n]; rows = [row]; given.append(len(rows)); rows.append(given); return rows", 1),
        # What the interpreter keeps
        ("xs = [n]; box = Box.__new__(Box); box.update(xs); xs.append(1); return box.items", 0),
        ("xs = [n]; max(xs, [0]).append(1); return xs", 0),
        ("rows = [[n]]; heapq.nlargest(1, rows)[0].append(1); return rows", 1),
        ("rows = [{n: 1}]; np.array(rows)[0].clear(); return rows", 1),
        ("rows = [[n], []]; np.array(rows, 'O')[0].clear(); return rows", 1),
        ("xs = [n]; pairs = zip(xs, range(9)); xs.append(1); return list(pairs)", 0),
        ("xs = [n]; return sorted(zip(xs, range(9)), reverse=not xs.append(1))", 0),
        ("table = {n: 1}; return str(table.keys())", 0),
        ("xs = [n]; UserList(given).extend(xs); return xs", 0),
        ("xs = [n]; return list(pairs := zip(xs, xs)), list(pairs)", 0),
        # What has no native form
        ("xs = [n]; xs.append(0.5); return np.array(xs)", 1),
        ("xs, table = [n], {1: 2}; table.update(xs)", 1),
        ("xs = [1j, 2j]; return sum(xs)", 1),
        ("xs = [1j, 2j]; xs.sort()", 0),
        ("xs = [str(n)]; return any(xs), [1, 2][n]", 0),
        ("counts = Counter(); counts[1] = 0.5; counts.update(range(n)); return counts", 0),
        ("table = {n: 1j}; return table == table", 0),
        # What has no layout
        ("calls = [lambda: n]; return calls[0] is calls[0]", 0),
        ("rows = [np.ones(2)]; row = rows[0]; rows.append(row[::-1]); return row", 0),
        ("xs = []; xs.append(xs); return xs", 0),
        ("xs = [(n,), (n, n)]; return xs", 0),
        ("table = {0.0: n}; return 0 in table", 0),
        ("table = {}; table[[n]] = 1", 0),
        ("a = defaultdict(list) if n > 2 else defaultdict(set); return a", 0),
    ],
)
def test_what_is_unboxed(text, unboxed):
    assert compiled(text) == unboxed


def test_a_returned_closure_shares_its_container():
    function = define("def make(n):\n xs = [n]\n return lambda: xs, xs")
    get, items = hooplc.jit(function)(1)
    assert get() is items


def test_returned_aliases_are_one_object():
    rows, row = hooplc.jit(define("def make(n):\n row = [n]\n return [row] * 2, row"))(1)
    assert rows[0] is rows[1] is row


@pytest.mark.parametrize("fuel", range(3))
def test_any_share_of_the_containers_can_be_unboxed(fuel):
    text = "rows = [[n], [1]]; table = {n: rows}; rows[0].append(3); return table, rows[0][:]"
    function = define(PRELUDE + "".join(f"    {line}\n" for line in text.split("; ")))
    rules = [each.rule for each in hooplc.jit(function).compile_for([5], 2).rewrites]
    assert compiled(text, fuel=rules.index("unbox_container") + fuel) == fuel


def test_a_sum_is_left_to_a_python_that_compensates_it(monkeypatch):
    monkeypatch.setattr(intrinsics, "sum_compensates", lambda total, item: True)
    function = define("def total(x):\n items = [x, x]\n return sum(items)")
    native = hooplc.jit(function).compile_for(0.5)._module.unboxing.native
    assert [call.function for call in native] == [intrinsics.new_list]


class Holder:
    def __init__(self):
        self.walk = None


def walk(holder):
    waiting = [holder]
    while waiting:
        yield len(waiting)


def test_a_cycle_through_a_generators_list_is_collected():
    holder = Holder()
    holder.walk = hooplc.jit(walk)(holder)
    next(holder.walk)
    reference = weakref.ref(holder)
    del holder
    gc.collect()
    assert reference() is None
