import textwrap

import cfg


def assert_finds_the_marked_lines(analysis, text, filename="example.py"):
    """Exactly the lines that end in `#!` have a finding."""
    text = textwrap.dedent(text)
    graphs = cfg.graphs_in(text, filename, every_scope=True)
    found = {span.lineno for graph in graphs for span, _ in analysis(graph)}
    lines = text.splitlines()
    assert [lines[number - 1] for number in sorted(found)] == [x for x in lines if x.endswith("#!")]


def function(body):
    return f"def f(a, b):\n{textwrap.indent(body, '    ')}"
