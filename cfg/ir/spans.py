"""Places in the user's source."""

from hoopl._tuples import NamedTuple


class Span(NamedTuple):
    """A stretch of source. Lines count from 1, and columns are `ast`'s UTF-8 offsets."""

    filename: str
    function: str
    lineno: int
    column: int
    end_lineno: int
    end_column: int
    caller: "Span | None" = None
    """The call that this code was inlined into."""

    def inlined_at(self, call: "Span") -> "Span":
        return self._replace(caller=self.caller.inlined_at(call) if self.caller else call)

    def frames(self) -> "list[Span]":
        """The chain of calls that leads here, outermost first."""
        return [*self.caller.frames(), self] if self.caller else [self]


NOWHERE = Span("<unknown>", "<unknown>", 0, 0, 0, 0)
