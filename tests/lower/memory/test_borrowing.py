"""An item goes uncounted only while its container is sure to keep it."""

import pytest

import hooplc
from tests.typeinfer.snippets import define

SOURCE = """
def empty(rows):
    while rows:
        del rows[0]
def case(n):
    grids = [[[n], [n + 1]]]
    row = grids[0][0]
    {}
    others = [[0], [0], [0], [0]]  # these would take over its memory
    return row[0] + len(others)
"""


@pytest.mark.parametrize(
    ("statement", "is_borrowed"),
    [
        ("grids[0].append([n])", True),
        ("grids[0][0] = [0]", False),
        ("grids.pop()", False),
        ("empty(grids)", False),
        ("if n > 9: row = grids[0][1]", False),
    ],
)
def test_a_row_outlives_what_is_done_to_its_table(statement, is_borrowed):
    compiled = hooplc.jit(define(SOURCE.format(statement)), verify=True)
    assert compiled(5) == 9
    borrowed = [each for each in compiled.compile_for(5).rewrites if each.rule == "borrow_item"]
    assert any(each.node.writes() == ("row",) for each in borrowed) == is_borrowed
