"""The operation that runs the chunks of a loop, and merges their shares."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

from cfg import interpret
from typeinfer.ir.calls import Invocation, Signature
from typeinfer.ir.effects import Effects, Memory
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Callees
from typeinfer.machine import Datum, Machine, Record, Word
from typeinfer.machine.checks import OVERFLOW, POLL
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.optimise.calls import CALLEE_ERROR
from typeinfer.optimise.threads.arrays import Private
from typeinfer.optimise.threads.carried import Carried
from typeinfer.types import INT, Tuple

_EFFECTS = Effects(Memory.ITEMS, Memory.ITEMS, None, None, polls=True, may_diverge=True)


class Launch:
    """A call of `chunk(first, stop, *inputs)` for each run of iterations.

    The operands are the trip count, the iterations in a chunk, the patience, and the inputs.
    """

    def __init__(
        self,
        chunk: Signature,
        inputs: Sequence[str],
        carried: Sequence[Carried],
        private: Sequence[Private],
        callees: Callees,
    ) -> None:
        self._chunk, self._carried, self._callees = chunk, carried, callees
        self._private = {inputs.index(each.name): each for each in private}
        self.result = Tuple(tuple(each.kind for each in carried))

    def operation(self) -> Operation:
        """The operation, whose result has the merged share of each of the carried."""
        return Operation(
            f"on_threads {self._chunk.function.name}",
            (INT, *self._chunk.types),
            self.result,
            self._meaning,
            self._expand,
            checks=(CALLEE_ERROR, OVERFLOW, POLL),
            effect=_EFFECTS,
            detail=Invocation(self._chunk, (), can_be_inlined=False),
        )

    def _merge(self, m: Machine, earlier: Any, later: Any) -> Record:
        triples = zip(self._carried, earlier.fields, later.fields, strict=True)
        return Record(self.result, [each.merge(m, a, b) for each, a, b in triples])

    def _expand(self, m: Machine, trips: Word, size: Word, patience: Word, *given: Any) -> Datum:
        count = (trips - 1) / size + 1
        inputs: list[Any] = [m.lend(each) for each in given]
        copies = {at: _copies(m, each, inputs[at], count) for at, each in self._private.items()}
        kinds = word_types(self.result)
        shares = m.allocate(count * (8 * len(kinds)))[1] if kinds else count

        def places(chunk: Word) -> list[Word]:
            return [m.offset(shares, chunk * len(kinds) + at, 8) for at in range(len(kinds))]

        def run(chunk: Word) -> None:
            own = [
                copies[at].for_chunk(chunk) if at in copies else x for at, x in enumerate(inputs)
            ]
            first = chunk * size
            bounds = first, first + size.at_most(trips - first)
            share = m.call_compiled(self._chunk, [*bounds, *own], self.result)
            for word, place in zip(words_of(share), places(chunk), strict=True):
                m.store(word, place)

        def gather(last: Word) -> None:
            for each in copies.values():
                each.gather(last)

        def share_of(chunk: Word) -> Datum:
            return assemble(self.result, map(m.load, kinds, places(chunk)))

        m.in_chunks(count, patience, run, finish=gather, is_call=True)
        merged = m.cell(share_of(count.like(0)))
        if kinds:
            with m.count(count, 1, small=True) as chunk:
                merged.set(self._merge(m, merged.get(), share_of(chunk)))
        return merged.get()

    @cached_property
    def _merge_values(self) -> Callable[..., Any]:
        from typeinfer.machine.evaluator import Evaluator  # native code never needs it

        return Evaluator(self._merge, [self.result] * 2)

    def _meaning(self, trips: int, size: int, _patience: int, *inputs: Any) -> Any:
        """The same chunks, one after another, and so the same bits."""
        function, shares = self._callees.final_graph(self._chunk), []
        for first in range(0, trips, size):
            own = list(inputs)
            private = self._private.items() if first else ()
            for at, each in private:
                own[at] = _copy_for_interpreter(each, inputs[at])
            try:
                shares.append(interpret(function, [first, min(first + size, trips), *own]))
            finally:
                for at, each in private:
                    _gather_for_interpreter(each, inputs[at], own[at])
        return reduce(self._merge_values, shares)


def _copies(m: Machine, private: Private, array: Any, count: Word) -> Any:
    from typeinfer.optimise.threads.copies import Copies  # which loads NumPy

    return Copies(m, private, array, count)


def _copy_for_interpreter(private: Private, array: Any) -> Any:
    """What `Copies.for_chunk` gives a later chunk."""
    copy = array.copy("F" if private.kind.layout == "F" else "C")
    if private.monoid:
        copy[...] = private.monoid.identity
    return copy


def _gather_for_interpreter(private: Private, array: Any, copy: Any) -> None:
    """What `Copies.gather` does with one copy."""
    import numpy

    for index in numpy.ndindex(array.shape) if private.monoid else [...]:
        pair = array[index], copy[index]
        array[index] = private.monoid.operation.evaluate(pair) if private.monoid else copy
