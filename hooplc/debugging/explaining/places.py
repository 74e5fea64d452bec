"""The keys by which every part of an explanation refers to a line of source."""

from cfg import Span


class Places:
    def __init__(self) -> None:
        self._files: dict[str, int] = {}

    def key(self, filename: str, lineno: int) -> str:
        return f"{self._files.setdefault(filename, len(self._files))}:{lineno}"

    def keys(self, span: Span | None) -> str:
        """Its own line, and then those of the calls that it was inlined at, between spaces."""
        frames = reversed(span.frames()) if span else ()
        return " ".join(self.key(each.filename, each.lineno) for each in frames if each.lineno)
