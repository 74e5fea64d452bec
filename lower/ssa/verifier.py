"""Find a word of the wrong type, or one used where it was not made: an expansion's mistake."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import chain
from operator import and_

from cfg import Span
from cfg.diagnostics import CompileError, Diagnostic
from lower.ssa.ir import Block, Fork, Function, Instruction
from typeinfer.machine import Word
from typeinfer.machine.primitives import INTRINSICS, Primitive
from typeinfer.types import ADDRESS, BOOL, INT, Scalar

P = Primitive
_KINDS = {
    **dict.fromkeys([P.ADD, P.SUBTRACT, P.MULTIPLY, P.DIVIDE, P.REMAINDER], "biuf"),
    **dict.fromkeys([P.AND, P.OR, P.XOR, P.SHIFT_LEFT, P.SHIFT_RIGHT], "biu"),
    **dict.fromkeys([P.ADD_OVERFLOWS, P.SUBTRACT_OVERFLOWS, P.MULTIPLY_OVERFLOWS], "iu"),
    **dict.fromkeys([P.EQUAL, P.NOT_EQUAL, P.LESS, P.LESS_EQUAL], "biufp"),
    P.NEGATE: "f",
}
"""For each primitive whose operands have one type, the kinds that this may be of."""
_ON_INTEGERS = frozenset({"bswap", "ctpop", "ctlz", "cttz"})
_HELP = "words never convert by themselves: use `.cast(type)` in the expansion"


def verify_words(functions: Iterable[Function]) -> None:
    """Raises `CompileError` at the source of the first such instruction."""
    for function in functions:
        _verify_types(function)
        _verify_scopes(function)


def _verify_scopes(function: Function) -> None:
    """Each word is made on every path to its uses. Sets of blocks are the bits of an int."""
    home = dict.fromkeys(function.parameters, 1)
    dominators: dict[Block, int] = {}

    def require(words: Iterable[Word], passed: int, span: Span) -> None:
        if not all(word.constant is not None or home.get(word, 0) & passed for word in words):
            message = "an expansion uses a word outside the branch or loop that made it"
            raise CompileError([Diagnostic(message, span, help="carry it out in an `m.cell`")])

    for position, (block, incoming) in enumerate(function.incoming().items()):
        before = (dominators[source] for source, _edge in incoming if source in dominators)
        passed = dominators[block] = reduce(and_, before, -1 if position else 0) | 1 << position
        home.update(dict.fromkeys(block.parameters, 1 << position))
        for each in block.instructions:
            require(each.operands, passed, each.span)
            home.update(dict.fromkeys(each.results, 1 << position))
        last = block.terminator
        tested = [last.condition] if isinstance(last, Fork) else getattr(last, "results", ())
        require(chain(tested, *(edge.arguments for edge in block.edges)), passed, last.span)


def _verify_types(function: Function) -> None:
    for block in function.blocks:
        for each in block.instructions:
            if not _is_well_typed(each):
                name = each.detail if each.primitive is P.INTRINSIC else each.primitive.name.lower()
                operands = ", ".join(_described(word) for word in each.operands)
                message = f"an expansion made `{name}({operands})`, which is no primitive"
                raise CompileError([Diagnostic(message, each.span, help=_HELP)])
        for edge in block.edges:
            if not _are(edge.arguments, [word.type for word in edge.target.parameters]):
                message = "an expansion gave one value different types on two paths"
                raise CompileError([Diagnostic(message, block.terminator.span, help=_HELP)])
        condition = getattr(block.terminator, "condition", None)
        if condition is not None and condition.type.kind != "b":
            message = f"an expansion tests {condition.type}, and only a bool can be tested"
            help = "compare it, as in `word.differs(0)`"
            raise CompileError([Diagnostic(message, block.terminator.span, help=help)])


def _is_well_typed(instruction: Instruction) -> bool:
    primitive, results, operands, detail = instruction[:4]
    types = [word.type for word in operands]
    if primitive is P.INTRINSIC:
        count = {"fma": 3, "copysign": 2}.get(detail, 1)
        is_known = detail in INTRINSICS and (types[0].kind in "iu") == (detail in _ON_INTEGERS)
        return is_known and _are(operands, types[:1] * count)
    if primitive in _KINDS:
        return types[0].kind in _KINDS[primitive] and _are(operands, types[:1] * len(types))
    if primitive is P.SELECT:
        return _are(operands, [BOOL, types[1], types[1]])
    if primitive is P.REINTERPRET:
        return types[0].bits == results[0].type.bits
    if primitive in (P.OFFSET, P.LOAD, P.STORE):
        place = operands[primitive is P.STORE :]
        return _are(place, [ADDRESS, *[INT] * (len(place) - 1)])
    if primitive is P.CALL:
        count = len(detail.parameters) if detail.variadic else len(operands)
        return _are(operands[:count], detail.parameters)
    return True


def _are(words: Sequence[Word], types: Sequence[Scalar]) -> bool:
    """Whether each word is held as its type is. A sign makes no difference to that."""
    return len(words) == len(types) and all(map(_is, words, types))


def _is(word: Word, kind: Scalar) -> bool:
    if type(word.constant) is float and kind.kind != "f":
        return False
    alike = word.type.kind == kind.kind or (word.type.is_integer and kind.is_integer)
    return alike and word.type.bits == kind.bits


def _described(word: Word) -> str:
    return str(word.type if word.constant is None else word.constant)
