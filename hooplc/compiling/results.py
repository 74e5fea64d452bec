"""The type that each callee returns. It is found when a call first asks for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from cfg import CompileError
from typeinfer.ir.table import Signature, Unsupported
from typeinfer.types import NEVER, Type

MOST_CALL_DEPTH = 1000
MOST_NESTED_SPECIALISATIONS = 40
"""That one function may ask for of itself. A recursion whose types keep changing ends here."""
_MOST_AT_ONCE = 8
"""How many callees may be half solved on Python's stack, where each takes dozens of frames."""
_MOST_GUESSES = 8


class _TooDeep(BaseException):
    """Abandons the solving of some callers, so that the last of the path can be solved first."""

    def __init__(self, path: tuple[Signature, ...]) -> None:
        self.path = path


class ResultTypes:
    """`infer` gives a function's result type, and asks this object for those of its callees."""

    def __init__(self, infer: Callable[[Signature], Type]) -> None:
        self._infer = infer
        self.found: dict[Signature, Type | Unsupported] = {}
        self.recursive: set[Signature] = set()
        self._guesses: dict[Signature, Type] = {}
        """What each function that is being solved is taken to return, outermost first."""
        self._rests_on: dict[Signature, set[Signature]] = defaultdict(set)
        """The guesses that went into a function's result."""
        self._abandoned: tuple[Signature, ...] = ()
        """The calls that lead to the outermost guess."""
        self._put_first: set[Signature] = set()
        self._nested: dict[object, set[Signature]] = defaultdict(set)
        """For each function, the specialisations that were asked for from within it."""

    def of(self, callee: Signature) -> Type:
        """Raises `Unsupported` if the callee does not compile."""
        if callee in self._guesses:
            self._note_use_of([callee])
            return self._guesses[callee]
        if callee in self.found:
            self._note_use_of(self._rests_on[callee])
        elif self._guesses:
            self._descend(callee)
        else:
            self._solve_deepest_first(callee)
        if isinstance(result := self.found[callee], Unsupported):
            raise Unsupported(result.message, result.help, result.causes)
        return result

    def _solve_deepest_first(self, callee: Signature) -> None:
        paths: list[tuple[Signature, ...]] = [(callee,)]
        while paths:
            self._abandoned, last = paths[-1][:-1], paths[-1][-1]
            try:
                if last not in self.found:
                    self._solve(last)
                paths.pop()
            except _TooDeep as deeper:
                paths.append(deeper.path)

    def _descend(self, callee: Signature) -> None:
        path = (*self._abandoned, *self._guesses, callee)
        if any(each.function is callee.function for each in path[:-1]):
            nested = self._nested[callee.function]
            if callee not in nested and len(nested) == MOST_NESTED_SPECIALISATIONS:
                raise Unsupported(
                    f"a recursion needs more than {MOST_NESTED_SPECIALISATIONS} specialisations",
                    "make a recursive function call itself with the same types",
                )
            nested.add(callee)
        if len(path) > MOST_CALL_DEPTH:
            message = f"calls nest more than {MOST_CALL_DEPTH} functions deep"
            raise Unsupported(message, "merge some of the functions")
        # Only once for each, since the functions of a cycle have to be solved together.
        if len(self._guesses) >= _MOST_AT_ONCE and callee not in self._put_first:
            self._put_first.add(callee)
            raise _TooDeep(path)
        self._solve(callee)

    def _solve(self, callee: Signature) -> None:
        """A recursive call is first taken never to return, and then to give what was found."""
        self._guesses[callee] = NEVER
        try:
            self.found[callee] = self._settled(callee)
        except CompileError as error:
            self.found[callee] = Unsupported("", causes=error.diagnostics)
        except BaseException:
            self._withdraw_guess(callee)
            raise
        finally:
            del self._guesses[callee]
        # What rested on this guess now rests on whatever it did.
        for dependent in self._resting_on(callee):
            self._rests_on[dependent] |= self._rests_on[callee]

    def _settled(self, callee: Signature) -> Type | Unsupported:
        for _ in range(_MOST_GUESSES):
            result = self._infer(callee)
            if result == self._guesses[callee] or callee not in self._rests_on[callee]:
                return result
            self._withdraw_guess(callee)
            self._guesses[callee] = result
        return Unsupported(f"the return type of {callee} does not settle", "give it one type")

    def _note_use_of(self, guessed: Iterable[Signature]) -> None:
        """All that has been called since a guess was made is in a cycle with it."""
        callers = list(self._guesses)
        for head in self._guesses.keys() & guessed:
            for caller in callers[callers.index(head) :]:
                self._rests_on[caller].add(head)
                self.recursive.add(caller)

    def _resting_on(self, head: Signature) -> list[Signature]:
        if head not in self.recursive:
            return []
        return [each for each in self.found if head in self._rests_on[each]]

    def _withdraw_guess(self, head: Signature) -> None:
        for stale in self._resting_on(head):
            del self.found[stale]
