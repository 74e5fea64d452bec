"""What `hooplc.prove` found, and how it prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import frozen

from hooplc.debugging.rewrites import DescribedRewrite


@frozen
class Verdict(DescribedRewrite):
    """What became of one rewrite."""

    detail: str = ""
    """What each side did on the counterexample, or why there is no answer."""
    counterexample: Mapping[str, Any] | None = None
    """The value of each variable that the node or its replacement reads."""


class Proof(NamedTuple):
    """A verdict on each rewrite of one compilation."""

    proved: Sequence[Verdict]
    refuted: Sequence[Verdict]
    undecided: Sequence[Verdict]

    def __str__(self) -> str:
        return "\n\n".join(self._paragraphs())

    def __repr__(self) -> str:
        return f"<Proof: {self._counts()}>"

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _counts(self) -> str:
        return ", ".join(f"{len(group)} {name}" for name, group in self._asdict().items())

    def _paragraphs(self) -> Iterator[str]:
        yield f"Of the rewrites, {self._counts()}."
        for each in self.refuted:
            values = (f"{name} = {value!r}" for name, value in (each.counterexample or {}).items())
            yield each.table(f"refuted: {each.rule}", given=", ".join(values), then=each.detail)
        if self.undecided:
            yield "\n".join(["undecided:", *self._reasons()])
        if self.proved:
            counts = Counter(each.rule for each in self.proved)
            yield "\n".join(["proved:", *(f"  {rule}: {n}" for rule, n in counts.most_common())])

    def _reasons(self) -> Iterator[str]:
        """Each rule and reason once, since a function on containers has hundreds alike."""
        lines: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for each in self.undecided:
            lines[each.rule, each.detail].add(each.lineno)
        for (rule, detail), numbers in lines.items():
            noun = "line" if len(numbers) == 1 else "lines"
            yield f"  {rule}, {noun} {', '.join(map(str, sorted(numbers)))}: {detail}"
