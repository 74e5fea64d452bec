"""Compare the graph of a function with the function itself."""

import copy
import itertools
import linecache
import textwrap

import numpy as np
import pytest

from cfg import CompileError, build_graph, interpret, verify

_cells = itertools.count()


def define(text, name="f", optimize=-1, **namespace):
    """Run source as a notebook would, and give one of its functions."""
    text, filename = textwrap.dedent(text).lstrip("\n"), f"<cell {next(_cells)}>"
    linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    exec(compile(text, filename, "exec", optimize=optimize), namespace)
    return namespace[name]


def run(function, *arguments):
    graph = build_graph(function)
    verify(graph)
    return interpret(graph, arguments)


def outcome(function, arguments):
    """The result or the error, and the arguments afterwards, in a form that tells 1 from 1.0."""
    arguments = copy.deepcopy(arguments)
    try:
        with np.errstate(all="ignore"):
            result = function(*arguments)
    except Exception as error:
        result = error
    return repr(result), repr(arguments)


def assert_same(function, *cases):
    graph = build_graph(function)
    verify(graph)
    for arguments in cases:
        got = outcome(lambda *given: interpret(graph, given), arguments)
        assert got == outcome(function, arguments), f"on {arguments}:\n{graph}"


def refusal(function):
    with pytest.raises(CompileError) as caught:
        build_graph(function)
    return caught.value


def underlined(span):
    return linecache.getline(span.filename, span.lineno).encode()[span.column : span.end_column]
