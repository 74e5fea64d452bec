from itertools import combinations_with_replacement, product

import pytest

from typeinfer.analysis.ranges.arithmetic import ARITHMETIC
from typeinfer.analysis.ranges.bounds import Range
from typeinfer.ir.opcodes import ABS, NEG

OPCODES = [each for each in ARITHMETIC if each.functions and not each.converts]
INTERVALS = list(combinations_with_replacement([-4, -1, 0, 1, 2, 5], 2))
SYMBOL, ITS_VALUE = ("n", None), 3


@pytest.mark.parametrize("opcode", OPCODES, ids=str)
def test_every_result_is_in_its_range(opcode):
    for ends in product(INTERVALS, repeat=1 if opcode in (ABS, NEG) else 2):
        operands = [
            Range(low, high, {SYMBOL: low - ITS_VALUE}, {SYMBOL: high - ITS_VALUE})
            for low, high in ends
        ]
        if (found := ARITHMETIC[opcode](*operands)) is None:
            continue
        low = max([found.low, *(ITS_VALUE + offset for offset in found.floors.values())])
        high = min([found.high, *(ITS_VALUE + offset for offset in found.ceilings.values())])
        for values in product(*(range(least, most + 1) for least, most in ends)):
            try:
                result = opcode.functions[0](*values)
            except ZeroDivisionError:
                result = 0  # as NumPy has it
            except ValueError:
                result = -(values[0] < 0)
            assert low <= result <= high, (values, found)
