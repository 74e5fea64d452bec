"""Part of an expansion as a function of its own, which a team of threads calls for each chunk.

It is built where it stands, with the words of the function around it. Those that it turns out to
use are then passed in an *environment* on the stack, as a closure's variables are.
"""

from collections.abc import Callable
from typing import cast

from lower.boundary.capi import field, set_field
from lower.runtime.loading import Linked
from lower.ssa.bodies import BodyBuilder
from lower.ssa.simplifying import substitute
from lower.threads.teams import CHUNK, run_chunks
from typeinfer.machine import Word
from typeinfer.types import ADDRESS, INT


def in_chunks(
    m: BodyBuilder,
    count: Word,
    patience: Word,
    run: Callable[[Word], None],
    *,
    finish: Callable[[Word], None] | None = None,
    is_call: bool = False,
) -> None:
    """`Machine.in_chunks`, on the pool's threads."""
    symbol, captured = _outline(m, run)
    environment, last = m.scratch(8 * len(captured) + 8), m.scratch(8)
    for position, word in enumerate(captured):
        set_field(m, environment, 8 * position, word)
    function = CHUNK._replace(symbol=symbol, parameters=CHUNK.parameters[1:])
    hidden = m.budget.get().at_least(0), m.hidden_parameters[1]

    def alone() -> Word:
        m.store(count.like(0), last)
        return cast(Word, m.call(function, environment, 0, *hidden))

    def as_team() -> Word:
        given = m.address_of(Linked.POOL), m.address_of(function), environment
        return cast(Word, m.call(run_chunks, *given, count, patience, last, *hidden))

    left = m.choose(count.equals(1), alone, as_team)
    if finish:
        with m.without_polls():
            finish(m.load(INT, last))
    is_shown, m.is_in_tracebacks = m.is_in_tracebacks, m.is_in_tracebacks and not is_call
    m.propagate_if(left < 0)
    m.is_in_tracebacks = is_shown
    m.budget.set(left)
    m.spend(count)


def _outline(m: BodyBuilder, run: Callable[[Word], None]) -> tuple[str, list[Word]]:
    """Add the function to the module. Gives its symbol, and the words of its environment."""
    with m.outlining():
        entry, environment = m.block, m.new_word(ADDRESS, "environment")
        run(index := m.new_word(INT, "chunk"))
        m.budget.set(m.budget.get().at_least(0))  # less would mean failure
        m.return_(m.literal(None))
        symbol = f"chunk.{len(m.unit.outlined)}"
        function = m.finish_body(symbol, [environment, index], inlinable=False)

        captured = function.free_words()
        m.block, rest, entry.instructions = entry, entry.instructions, []
        own = {word: field(m, word.type, environment, 8 * at) for at, word in enumerate(captured)}
        entry.instructions += rest
        for block in function.blocks:
            substitute(block, own)
        m.unit.outlined.append(function)
    return symbol, captured
