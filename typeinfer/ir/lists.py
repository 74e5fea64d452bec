"""The checks of a list's index, which range analysis removes as it does an array's."""

from typing import Any

from typeinfer.machine.checks import Check, Index


def _index_at(position: int) -> Index:
    def is_in_bounds(*operands: Any) -> bool:
        return bool(-len(operands[0]) <= int(operands[position]) < len(operands[0]))

    negative = Check("negative index", None, lambda *operands: bool(operands[position] >= 0))
    return Index(position, 0, Check("bounds", IndexError, is_in_bounds), negative)


LIST_LOAD, LIST_STORE = _index_at(1), _index_at(2)
