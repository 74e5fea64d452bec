"""Programs that a rewrite would get wrong, were one of its conditions missing."""

import ast
import inspect
import textwrap

import numpy as np

import hooplc
from cfg import interpret
from tests.support import difference, fresh, outcome
from tests.typeinfer.snippets import define

MAX = 2**63 - 1


class InSixtyFourBits(ast.NodeTransformer):
    """CPython, but raising where an int outgrows its register."""

    def visit_BinOp(self, node):
        return ast.Call(ast.Name("fit", ast.Load()), [self.generic_visit(node)], [])

    def visit_AugAssign(self, node):
        check = ast.parse(f"fit({getattr(node.target, 'id', 0)})").body[0]
        return [self.generic_visit(node), check]


def fit(value):
    if type(value) is int and not -MAX - 1 <= value <= MAX:
        raise OverflowError
    return value


def in_sixty_four_bits(source):
    return define(ast.unparse(InSixtyFourBits().visit(ast.parse(source))), fit=fit)


def trap(*arguments, natively=False):
    """Make a test of a function. The interpreter reports any removed check that would fail."""

    def make_test(function):
        source = textwrap.dedent(inspect.getsource(function))
        return lambda: assert_avoids(source[source.index("def ") :], *arguments, natively=natively)

    return make_test


def assert_avoids(source, *arguments, natively=False):
    want = outcome(in_sixty_four_bits(source), fresh(arguments))
    for backend in ["interpreter", "llvm"][: 1 + natively]:
        compiled = hooplc.jit(define(source), backend=backend, verify=True)
        assert not difference(outcome(compiled, fresh(arguments)), want, exact_arrays=True)


def spoilt(value, at=45, size=70):
    """1, 2, 3 and so on, with one other value."""
    items = np.arange(1, size + 1).astype(np.asarray(value).dtype)
    items[at] = value
    return items


def fires(rule, *cases):
    """Make a test that a rule fires, and that native code is right for each case.

    The interpreter, which reports whatever is undefined, runs the first.
    """

    def make_test(function):
        source = textwrap.dedent(inspect.getsource(function))
        source = source[source.index("def ") :]

        def test():
            reference = in_sixty_four_bits(source)
            compiled = hooplc.jit(define(source), verify=True)
            compilation = compiled.compile_for(*cases[0])
            assert rule in {rewrite.rule for rewrite in compilation.rewrites}
            ways = [(compiled, case) for case in cases]
            ways.append((lambda *given: interpret(compilation.graph, given), cases[0]))
            for way, case in ways:
                got, want = (outcome(each, fresh(case)) for each in (way, reference))
                fault = difference(got, want, exact_arrays=True)
                assert not fault, f"on {case!r}: {fault}"

        return test

    return make_test
