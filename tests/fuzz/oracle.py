"""Run a random program under CPython, the interpreter and native code, and compare."""

import ast
import random
from functools import partial

import hooplc
from cfg import Const, interpret
from tests.fuzz.values import random_arguments, seed_sources
from tests.support import difference, outcome
from tests.typeinfer.snippets import define
from typeinfer import type_of

MOST_STEPS = 30_000


class TooLong(BaseException):
    """The program has taken more than `MOST_STEPS`."""


class LeftInt64(OverflowError):
    """An int has more bits than the run allows."""


class _Watching(ast.NodeTransformer):
    """Pass every arithmetic result through `watch`."""

    def _watched(self, node):
        return ast.Call(ast.Name("watch", ast.Load()), [self.generic_visit(node)], [])

    visit_BinOp = visit_UnaryOp = visit_Call = visit_Compare = _watched

    def visit_AugAssign(self, node):
        read = ast.parse(f"watch({ast.unparse(node.target)})").body
        return [self.generic_visit(node), *(read if isinstance(node.target, ast.Name) else [])]

    def visit_For(self, node):
        self.generic_visit(node).body.insert(0, ast.parse("watch(0)").body[0])
        return node

    visit_While = visit_For


class Reference:
    """The program under CPython, stopped if it runs long or an int leaves `bits` bits."""

    def __init__(self, source):
        namespace = {"watch": self._watch, "reversed": self._reversed}
        tree = ast.fix_missing_locations(_Watching().visit(ast.parse(source)))
        exec(compile(ast.unparse(tree), "<reference>", "exec"), namespace)
        self._main = namespace["main"]

    def run(self, arguments, bits):
        self._steps, self._limit = 0, 2 ** (bits - 1)
        return outcome(self._main, arguments)

    def _reversed(self, items):
        """Compiled code computes where a reversed range starts and stops."""
        if isinstance(items, range):
            self._watch(items.start - items.step), self._watch(items.stop - items.step)
        return reversed(items)

    def _watch(self, value):
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise TooLong
        if type(value) is int and not -self._limit <= value < self._limit:
            raise LeftInt64
        return value


def check(program, seed, cases=8):
    """Raises `AssertionError` at a difference. Gives the calls compared, and the rules used."""
    main, reference = define(program.source), Reference(program.source)
    native = hooplc.jit(main, verify=True)
    ways = {"interpreted": partial(_interpret, native), "native": native}
    starved = hooplc.jit(main, backend="interpreter", fuel=seed // 4 % 60, verify=True)
    if seed % 4 == 0:
        ways["short of fuel"] = starved
    compared, signature, rules = 0, None, set()
    for case in range(cases):

        def arguments(case=case):
            seed_sources(case)
            return random_arguments(random.Random(seed * cases + case), program.specs)

        # An empty array has another layout, and compiling again would only cost time.
        signature = signature or _types(arguments())
        if _types(arguments()) != signature:
            continue
        try:
            want = reference.run(arguments(), bits=64)
            beyond = reference.run(arguments(), bits=999) if type(want[0]) is LeftInt64 else None
        except TooLong:
            continue
        is_endless = beyond and type(beyond[0]) is LeftInt64
        for way, function in ways.items():
            compiled = starved if function is starved else native
            is_unlimited = beyond and _may_pass_64_bits(compiled, arguments())
            if is_unlimited and is_endless:
                continue
            got = outcome(function, arguments())
            fault = difference(got, want, exact_arrays=program.is_exact)
            if fault and is_unlimited:
                fault = None if isinstance(got[0], OverflowError) else difference(got, beyond)
            assert not fault, f"{way}: {fault}\non {arguments()!r}\n{program.source}"
        compared += 1
        rules = rules or {rewrite.rule for rewrite in native.compile_for(*arguments()).rewrites}
    return compared, rules


def _interpret(compiled, *arguments):
    """The very graph that the native code was made from."""
    compilation = compiled.compile_for(*arguments)
    return compilation.result_type.admit(interpret(compilation.graph, arguments))


def _types(arguments):
    return [type_of(argument) for argument in arguments]


def _may_pass_64_bits(compiled, arguments):
    """Generic operations have no limit, and nor does the folding of constants."""
    compilation = compiled.compile_for(*arguments)
    values = (
        getattr(n, "value", None) for r in compilation.rewrites for n in r.replacement.nodes()
    )
    large = (
        v for v in values if type(v) is Const and type(v.value) is int and abs(v.value) >= 2**63
    )
    return compilation.result_type is None or any(large)
