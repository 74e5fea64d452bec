"""What only the text of a function can tell: a graph has no node for `break` or `while True`."""

import ast
import re
from collections.abc import Iterator

from cfg import Span
from cfg.diagnostics import source_line
from hoopl._frames import WRITTEN

_BARE = ast.Break, ast.Continue, ast.Pass
_UPDATE = re.compile(r"\w+ *(?:[-+*/%@&|^]|//|\*\*|<<|>>)=[^#;]*")


def excerpt(span: Span) -> str:
    """The text of a span, as far as the end of its first line."""
    rest = source_line(span).encode()[span.column :]
    if span.end_lineno != span.lineno:
        return f"{rest.decode(errors='ignore').strip()} ..."
    text = rest[: span.end_column - span.column].decode(errors="ignore")
    # The span of `n += 1` is that of its target.
    update = text.isidentifier() and _UPDATE.match(rest.decode(errors="ignore"))
    return (update[0] if update else text).strip()


def is_generated(span: Span) -> bool:
    """Whether the compiler wrote this code, as it does a class's constructor."""
    return span.filename.startswith(WRITTEN)


def lines_of(function: Span) -> list[str]:
    """The lines of a function, as they are written."""
    numbers = range(function.lineno, function.end_lineno + 1)
    return [source_line(function._replace(lineno=number)) for number in numbers]


def statements_of(function: Span) -> list[ast.stmt]:
    """A function's statements, outer ones first. A lambda within other text has none."""
    text = "\n".join(lines_of(function))
    opening = "if 1:\n" if text[:1].isspace() else "\n"
    try:
        tree = ast.increment_lineno(ast.parse(opening + text), function.lineno - 2)
    except (SyntaxError, ValueError):
        return []
    found = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    return [node for node in found if node.lineno >= function.lineno]


def deciding_lines(function: Span) -> Iterator[tuple[int, range]]:
    """Each line that only directs control, with the lines of the test that leads there."""
    lines = lines_of(function)
    for parent in statements_of(function):
        if not isinstance(parent, ast.If | ast.While | ast.For):
            continue
        test = range(parent.lineno, max(parent.body[0].lineno, parent.lineno + 1))
        for child in (*parent.body, *parent.orelse):
            if isinstance(child, _BARE):
                yield child.lineno, test
        if parent.orelse:
            for number in range(_last_line(parent.body[-1]) + 1, parent.orelse[0].lineno):
                if lines[number - function.lineno].lstrip().startswith("else"):
                    yield number, test


def extents(function: Span) -> Iterator[tuple[int, range]]:
    """Each line that may have no code of its own, with all the lines of its statement."""
    for node in statements_of(function):
        whole = range(node.lineno, _last_line(node) + 1)
        if isinstance(node, ast.While | ast.Try | ast.FunctionDef):
            yield node.lineno, whole
        elif not hasattr(node, "body") and len(whole) > 1:
            yield from ((number, whole) for number in whole)


def line_of_while(function: Span, first: int, last: int, taken: set[int]) -> int | None:
    """The line of the innermost `while` around these lines, of those that are not `taken`."""
    loops = (node for node in statements_of(function) if isinstance(node, ast.While))
    around = {node.lineno for node in loops if node.lineno <= first and last <= _last_line(node)}
    return max(around - taken, default=None)


def _last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno
