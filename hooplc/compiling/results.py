"""The type that each callee returns, as a summary that is found when a call first asks for it."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

from cfg import CompileError
from hoopl import Lattice, Summaries
from hoopl._tuples import NamedTuple
from typeinfer.ir.calls import Signature
from typeinfer.ir.table import Unsupported
from typeinfer.types import NEVER, Type

MOST_CALL_DEPTH = 1000
MOST_NESTED_SPECIALISATIONS = 40
"""That one function may ask for of itself. A recursion whose types keep changing ends here."""
_MOST_REVISIONS = 8


class Outcome(NamedTuple):
    """What a call does to the types in its caller."""

    result: Type
    arguments: tuple[Type, ...] = ()
    """With what it has stored in them. Empty for as long as nothing is known of the callee."""


Result: TypeAlias = Outcome | Unsupported


class _Results(Lattice[Result]):
    """A recursive call is first taken never to return, and a refusal is final.

    Between the two, a later type is above an earlier one: it was inferred from that one, and from
    all the returns that gave it.
    """

    bottom = Outcome(NEVER)

    def join(self, old: Result, new: Result) -> Result:
        if isinstance(old, Unsupported) or new == self.bottom:
            return old
        is_lower = isinstance(new, Outcome) and new.result is NEVER and old.result is not NEVER
        return old if is_lower else new


class _Chain(NamedTuple):
    """The calls by which a signature was first reached, itself included."""

    order: int
    """How many signatures had been reached before."""
    length: int
    functions: frozenset[object]


class _TooDeep(BaseException):
    """Abandons every caller at once, where a refusal would have each of them solved again."""


class ResultTypes:
    """The result types of a program's functions. `infer` gives one, and asks this for others."""

    def __init__(self, infer: Callable[[Signature], Outcome]) -> None:
        self._infer = infer
        self._summaries = Summaries(_Results(), self._summarise)
        self._inferring: list[Signature] = []
        self._chains: dict[Signature, _Chain] = {}
        self._callees: dict[Signature, set[Signature]] = defaultdict(set)
        self._nested: dict[object, set[Signature]] = defaultdict(set)
        """For each function, the specialisations that were asked for from within it."""
        self._found: dict[Signature, list[Outcome]] = defaultdict(list)
        self._may_have_cycle = False
        self._too_deep: set[Signature] = set()

    def of(self, callee: Signature) -> Outcome:
        """A callee's result type. Raises `Unsupported` if it does not compile."""
        if self._inferring:
            self._note_call(self._inferring[-1], callee)
            result = self._summaries[callee]
        else:
            result = self._of_outermost(callee)
        if isinstance(result, Unsupported):
            raise Unsupported(result.message, result.help, result.causes)
        return result

    def promised(self, function: Signature) -> Type | Unsupported | None:
        """What the function's callers were told, if it has any."""
        found = self._summaries[function] if function in self._summaries else None  # noqa: SIM401
        return found.result if isinstance(found, Outcome) else found

    def is_recursive(self, function: Signature) -> bool:
        """Whether the calls that have been seen lead from the function back to it."""
        reached = set(self._callees[function]) if self._may_have_cycle else set()
        pending = list(reached)
        while pending and function not in reached:
            pending += (new := self._callees[pending.pop()] - reached)
            reached |= new
        return function in reached

    def _of_outermost(self, callee: Signature) -> Result:
        self._chains.setdefault(callee, _Chain(len(self._chains), 1, frozenset({callee.function})))
        try:
            if callee not in self._too_deep:
                return self._summaries[callee]
        except _TooDeep:
            self._too_deep.add(callee)
        message = f"calls nest more than {MOST_CALL_DEPTH} functions deep"
        return Unsupported(message, "merge some of the functions")

    def _note_call(self, caller: Signature, callee: Signature) -> None:
        order, length, functions = self._chains[caller]
        if callee.function in functions:
            nested = self._nested[callee.function]
            if callee not in nested and len(nested) == MOST_NESTED_SPECIALISATIONS:
                raise Unsupported(
                    f"a recursion needs more than {MOST_NESTED_SPECIALISATIONS} specialisations",
                    "make a recursive function call itself with the same types",
                )
            nested.add(callee)
        if callee not in self._chains:
            if length == MOST_CALL_DEPTH:
                raise _TooDeep
            self._chains[callee] = _Chain(
                len(self._chains), length + 1, functions | {callee.function}
            )
        self._callees[caller].add(callee)
        self._may_have_cycle |= self._chains[callee].order <= order

    def _summarise(self, callee: Signature, _summary_of: object) -> Result:
        self._inferring.append(callee)
        try:
            result = self._infer(callee)
        except CompileError as error:
            return Unsupported("", causes=error.diagnostics)
        finally:
            self._inferring.pop()
        if (found := self._found[callee])[-1:] != [result]:
            found.append(result)
        if len(found) > _MOST_REVISIONS:
            return Unsupported(f"the return type of {callee} does not settle", "give it one type")
        return result
