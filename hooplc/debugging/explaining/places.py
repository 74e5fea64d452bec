"""The keys that tie a row of code to the lines of source that light it up."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cfg import Span
from hooplc.debugging.explaining.syntax import deciding_lines, extents

_BRANCH = re.compile(r"\s*(if|br|switch) ")


class Places:
    """The keys by which every part of an explanation refers to a line of source."""

    def __init__(self, functions: Iterable[Span]) -> None:
        self._files: dict[str, int] = {}
        self._stand_ins: list[tuple[str, list[str], bool]] = []
        for function in functions:
            for find in (deciding_lines, extents):
                for lineno, lines in find(function):
                    own, *others = (self.key(function.filename, n) for n in (lineno, *lines))
                    self._stand_ins.append((own, others, find is deciding_lines))

    def key(self, filename: str, lineno: int) -> str:
        """The key of one line."""
        return f"{self._files.setdefault(filename, len(self._files))}:{lineno}"

    def keys(self, span: Span | None) -> str:
        """The key of the span's line, then those of the calls that it was inlined at."""
        frames = reversed(span.frames()) if span else ()
        return " ".join(self.key(each.filename, each.lineno) for each in frames if each.lineno)

    def keys_with_fused(self, fused_into: Mapping[Span, Span]) -> dict[Span, str]:
        """The keys for each operation that computes the items of others, with those of theirs."""
        keys: dict[Span, str] = {}
        for fused, loop in fused_into.items():
            both = f"{keys.get(loop) or self.keys(loop)} {self.keys(fused)}"
            keys[loop] = " ".join(dict.fromkeys(both.split()))
        return keys

    def completed(self, rows: Sequence[tuple[str, str]]) -> list[str]:
        """The keys of rows of text and keys. A line that has no row gets those that stand for it:
        a `break` the branch that takes it, and part of a statement the rest."""
        keys = [each for _text, each in rows]
        rows_of: dict[str, list[int]] = {}
        for index, each in enumerate(keys):
            for key in each.split():
                rows_of.setdefault(key, []).append(index)
        for key, others, is_jump in self._stand_ins:
            if key not in rows_of:
                found = {index for other in others for index in rows_of.get(other, ())}
                branches = {index for index in found if is_jump and _BRANCH.match(rows[index][0])}
                for index in branches or found:
                    keys[index] += f" {key}"
        return keys
