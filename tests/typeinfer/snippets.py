"""Functions written as strings, so that a table of one-liners can be a test."""

import ast
import cmath
import linecache
import math
import textwrap
from itertools import count

import numpy as np
import pytest

import hooplc
from tests.support import difference, fresh, outcome

_numbers = count()


def define(source, **names):
    """Run the source as a module of its own, and give its last function."""
    source, filename = textwrap.dedent(source), f"<snippet {next(_numbers)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    namespace = {"__name__": "snippet", "cmath": cmath, "math": math, "np": np, **names}
    exec(compile(source, filename, "exec"), namespace)
    last = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)][-1]
    return namespace[last.name]


def one_liner(text, parameters, **names):
    """A function that returns the last of the `;`-separated parts, if that is an expression."""
    *statements, last = (part.strip() for part in text.split(";"))
    is_expression = isinstance(ast.parse(last).body[0], ast.Expr)
    body = "; ".join([*statements, f"return {last}" if is_expression else last])
    return define(f"def snippet({', '.join(parameters)}):\n    {body}\n", **names)


def over(text, values, **names):
    """The one-liner, taking those of the values that it mentions, and its arguments."""
    used = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    parameters = [name for name in values if name in used]
    return one_liner(text, parameters, **names), tuple(values[name] for name in parameters)


def assert_agrees(function, *cases, backends=("llvm", "interpreter"), tolerance=0.0, **options):
    """Like `assert_same_as_cpython`, with a choice of back ends."""
    for backend in backends:
        compiled = hooplc.jit(function, backend=backend, **options)
        for case in cases:
            fault = difference(*(outcome(f, fresh(case)) for f in (compiled, function)), tolerance)
            assert not fault, f"on {fresh(case)!r} with {backend}: {fault}"


def refusal(function, *arguments, **options):
    with pytest.raises(hooplc.CompileError) as caught:
        hooplc.jit(function, **options).compile_for(*arguments)
    return str(caught.value)
