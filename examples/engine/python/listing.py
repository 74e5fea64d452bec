"""A function's source with what an analysis knows beside each line."""

import inspect
from textwrap import dedent

from cfg.ir.nodes import is_hidden


def listing(function, notes):
    """`notes` gives `(node, text)`. Each line shows the distinct texts of its nodes."""
    lines, first = inspect.getsourcelines(function)
    lines = dedent("".join(lines)).splitlines()
    texts = [{} for _ in lines]
    for node, text in notes:
        texts[node.span.lineno - first][text] = None
    width = max(map(len, lines))
    return "\n".join(
        f"{first + number:3} {line:{width}}  # {'; '.join(said)}"
        if said
        else f"{first + number:3} {line}"
        for number, (line, said) in enumerate(zip(lines, texts, strict=True))
    )


def assigned_values(result, show=str):
    """A note for each assignment to one of the user's variables, with its fact afterward."""
    for node, _, after in result.walk_all():
        for name in node.writes():
            if not is_hidden(name):
                yield node, f"{name}: {show(after[name])}"
