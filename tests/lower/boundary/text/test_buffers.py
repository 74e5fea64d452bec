"""Buffers are read and stored in place, with CPython's conversions and errors."""

import itertools
from array import array

import pytest

import hooplc
from lower.boundary.text import buffers
from tests.support import assert_same_as_cpython, difference, outcome

EDGES = [0, -1, 127, 128, -129, 255, 256, 2**15, 2**31, -(2**31) - 1, 2**32, 2**63 - 1, -(2**63)]


def exchange(items, index, value):
    old = items[index]
    items[index] = value
    return old, items[index], len(items), [each + 0 for each in items]


def assert_alike(compiled, make, *operands):
    for given in itertools.product(*operands):
        got, want = (outcome(each, (make(), *given)) for each in (compiled, exchange))
        assert not difference(got, want), (make(), given)


def test_integers_of_every_size():
    compiled = hooplc.jit(exchange, verify=True)
    for code in "bBhHiIlLqQ":
        assert_alike(compiled, lambda code=code: array(code, [1, 2, 3]), [-4, -1, 0, 3], EDGES)
        strided = lambda code=code: memoryview(array(code, range(6)))[::-2]  # noqa: E731
        assert_alike(compiled, strided, [-1, 0, 3], EDGES)
    assert_alike(compiled, lambda: bytearray(b"abc"), [-4, -1, 2, 3], EDGES)
    assert_alike(compiled, lambda: memoryview(b"abc"), [0], [1])


def test_floats_of_both_sizes():
    compiled = hooplc.jit(exchange, verify=True)
    for code in "fd":
        values = [0.1, -0.0, 1e39, float("inf")]
        assert_alike(compiled, lambda code=code: array(code, [1.5, 2]), [-1, 2], values)
        assert_alike(compiled, lambda code=code: memoryview(array(code, [1.5])), [0], values)


def test_an_item_that_no_int_holds_raises():
    with pytest.raises(OverflowError):
        hooplc.jit(lambda items: items[0])(array("Q", [2**63]))


def test_a_buffer_that_changes_size():
    def grow_and_trim(items, count, is_viewed):
        view = memoryview(items) if is_viewed else None
        for item in items:
            if len(items) < count:
                items.append(item + 1)
            if len(items) == 9:
                del items[:3]
                count -= 20
        return None if view is None else view[0]

    cases = [lambda n=n, v=v: (bytearray(b"\0\xf0"), n, v) for n in (2, 8, 90) for v in (0, 1)]
    assert_same_as_cpython(grow_and_trim, *cases)


def test_a_released_view_raises():
    def read_late(data):
        with memoryview(data) as view:
            first = view[0]
        late = memoryview(data)
        late.release()
        return first, late[0]

    assert_same_as_cpython(read_late, (b"abc",))


def test_another_layout_is_left_to_the_interpreter(monkeypatch):
    assert all(map(buffers._is_laid_out, (bytearray, array, memoryview)))
    monkeypatch.setattr(buffers, "_is_laid_out", lambda owner: False)
    monkeypatch.setattr(buffers, "_ITEMS", 0)
    assert_alike(hooplc.jit(exchange), lambda: array("h", [1, 2]), [1], [7])
