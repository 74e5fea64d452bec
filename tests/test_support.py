"""The helpers that other tests rely on can fail."""

import pytest

from tests.support import difference
from tests.typeinfer.marks import assert_marks_hold


def test_a_list_is_not_taken_for_a_tuple():
    assert difference([1, 2], (1, 2)) and difference(((1,), 2), ([1], 2))
    assert not difference((1, [2]), (1, [2]))


def test_a_mark_must_name_a_rule():
    def misspelt(n):
        return n + 1  # -remove_overflow_chek

    with pytest.raises(AssertionError, match="names no rule"):
        assert_marks_hold(misspelt, 1)
