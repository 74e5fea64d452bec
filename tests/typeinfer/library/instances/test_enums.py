import enum

import pytest

from tests.typeinfer.snippets import assert_agrees, one_liner

Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")


@pytest.mark.parametrize(
    "text",
    [
        "c = RED if n else GREEN; c, c is Colour.RED, c != Colour.RED, c.name, c.value",
        "c = RED if n else GREEN; c == 1, c is None, c == Level.LOW, c in (Colour.RED,)",
        "Level.HIGH * n, Level.LOW == n, np.arange(3)[Level.HIGH], Level.LOW < Level.HIGH",
        "k = Level.LOW if n else Level.HIGH; k == Level.LOW, k == 2, k > n, int(k)",
        "f'{Level.LOW!r} {Colour.RED}', Colour.RED == Colour.GREEN, np.uint8(n) == Level.LOW",
    ],
)
def test_members(text):
    assert_agrees(
        one_liner(text, "n", Colour=Colour, Level=Level, **Colour.__members__), (0,), (1,)
    )


def test_an_int_enums_own_operator_is_not_taken_for_ints():
    class Odd(enum.IntEnum):
        ONE = 1

        def __radd__(self, other):
            return 0

    assert_agrees(one_liner("x * Odd.ONE", "x", Odd=Odd), (2,))
    assert_agrees(one_liner("x + Odd.ONE", "x", Odd=Odd), (2,))
