import operator
from itertools import combinations_with_replacement, product

import pytest

from cfg.ir.values import BINARY
from typeinfer.analysis.ranges.arithmetic import ARITHMETIC
from typeinfer.analysis.ranges.bounds import Range

MEANINGS = {
    **{op: BINARY[op] for op in ["+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>", "**"]},
    "min": min,
    "max": max,
    "abs": abs,
    "negate": operator.neg,
}
INTERVALS = list(combinations_with_replacement([-4, -1, 0, 1, 2, 5], 2))
SYMBOL, ITS_VALUE = ("n", None), 3


@pytest.mark.parametrize("spelling", MEANINGS)
def test_every_result_is_in_its_range(spelling):
    for ends in product(INTERVALS, repeat=1 if spelling in ("abs", "negate") else 2):
        operands = [
            Range(low, high, {SYMBOL: low - ITS_VALUE}, {SYMBOL: high - ITS_VALUE})
            for low, high in ends
        ]
        if (found := ARITHMETIC[spelling](*operands)) is None:
            continue
        low = max([found.low, *(ITS_VALUE + offset for offset in found.floors.values())])
        high = min([found.high, *(ITS_VALUE + offset for offset in found.ceilings.values())])
        for values in product(*(range(least, most + 1) for least, most in ends)):
            try:
                result = MEANINGS[spelling](*values)
            except ZeroDivisionError:
                result = 0  # as NumPy has it
            except ValueError:
                result = -(values[0] < 0)
            assert low <= result <= high, (values, found)
