import attrs
import numpy as np
import pytest

import hooplc
from cfg import Assign, BinOp, Branch, Const, Enter, Goto, Instruction, Raise, Return, Var
from hoopl import Graph, Label, Last, Middle
from hooplc.extend import PIPELINE, Stage, Statement, Terminator
from tests.lower.mlir.marks import BACKENDS


@attrs.frozen
class Average(Statement):
    target: str
    terms: tuple

    def result_type(self, *types):
        return float

    def execute(self, *terms):
        return sum(terms) / len(terms)

    def expand(self, m, first, *rest):
        return sum(rest, first) / len(self.terms)


def with_matmul_as(make):
    def matmul(node, facts):
        match node:
            case Assign(target, BinOp("@", left, right)):
                return make(target, (left, right))

    return [matmul]


def midpoint(x, y):
    return x @ y


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_statement_is_typed_inlined_and_run(backend):
    def approach(x, goal, n):
        for _ in range(n):
            x = midpoint(x, goal) @ 0.0
        return x + 1

    compiled = hooplc.jit(approach, rules=with_matmul_as(Average), backend=backend, verify=True)
    assert compiled(16.0, 8.0, 2) == 4.5
    assert "Average" in str(compiled.compile_for(float, float, int).graph)


@attrs.frozen
class Switch(Terminator):
    selector: Var | Const
    cases: tuple
    default: Label

    def execute(self, selector):
        return self.cases[selector] if 0 <= selector < len(self.cases) else self.default

    def expand(self, m, selector):
        choice = self.default
        for number, label in enumerate(self.cases):
            choice = selector.equals(number), label, choice
        return choice


def only_two_is_true(node, facts):
    if isinstance(node, Branch) and str(facts.type_of(node.condition)) == "int":
        return Switch(node.condition, (node.if_false, node.if_false, node.if_true), node.if_false)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_terminator_with_many_edges_to_one_join(backend):
    def count_twos(n, weight):
        total = 0.0
        for i in range(n):
            if i % 4:
                total += weight
        return total

    compiled = hooplc.jit(count_twos, rules=[only_two_is_true], backend=backend, verify=True)
    assert repr(compiled(11, np.float32(0.5))) == "np.float32(1.5)"


@attrs.frozen
class Always(Terminator):
    taken: Label
    spurned: Label

    def execute(self):
        return self.taken

    def expand(self, m):
        return self.taken


def replacing(kind, make):
    return [lambda node, facts: make(node) if isinstance(node, kind) else None]


def absolute(x):
    if x < 0:
        return -x
    return x


def test_a_successor_that_the_expansion_never_goes_to():
    rules = replacing(Branch, lambda node: Always(node.if_true, node.if_false))
    assert hooplc.jit(absolute, rules=rules)(5) == -5


@attrs.frozen
class Abort(Terminator):
    def execute(self):
        raise InterruptedError("aborted")

    def expand(self, m):
        m.fail_if(m.literal(True), InterruptedError, "aborted")


@pytest.mark.parametrize("backend", ["interpreter", "llvm"])
def test_a_terminator_with_no_successor(backend):
    def positive(x):
        assert x > 0
        return x

    compiled = hooplc.jit(positive, rules=replacing(Raise, lambda _: Abort()), backend=backend)
    assert compiled(1) == 1
    with pytest.raises(InterruptedError, match="aborted"):
        compiled(0)


@attrs.frozen
class InterpretedOnly(Terminator):
    target: Label

    def execute(self):
        return self.target


@attrs.frozen
class Bare(Instruction, Last):
    target: Label

    def successors(self):
        return [self.target]

    def execute(self):
        return self.target


@pytest.mark.parametrize("kind", [InterpretedOnly, Bare])
def test_a_last_node_with_no_lowering_gets_a_located_error(kind):
    rules = replacing(Branch, lambda node: kind(node.if_true))
    assert hooplc.jit(absolute, rules=rules, backend="interpreter")(5) == -5
    with pytest.raises(hooplc.CompileError, match=f"{kind.__name__} has no lowering") as raised:
        hooplc.jit(absolute, rules=rules)(5)
    assert raised.value.lineno == absolute.__code__.co_firstlineno + 1


@attrs.frozen
class Untyped(Instruction, Middle):
    target: str
    terms: tuple

    def writes(self):
        return (self.target,)

    def execute(self):
        return 42


def test_a_middle_node_with_no_type_gets_a_located_error():
    rules = with_matmul_as(Untyped)
    assert hooplc.jit(midpoint, rules=rules, backend="interpreter")(1, 2) == 42
    for function in midpoint, lambda x, y: midpoint(x, y) + 1:
        with pytest.raises(hooplc.CompileError, match="Untyped has no lowering") as raised:
            hooplc.jit(function, rules=rules)(1, 2)
        assert raised.value.lineno == midpoint.__code__.co_firstlineno + 1


def test_an_expansion_must_choose_among_its_own_labels():
    @attrs.frozen
    class Astray(InterpretedOnly):
        def expand(self, m):
            return Label()

    with pytest.raises(TypeError, match=r"Astray.expand\(\) must give one of the node's labels"):
        hooplc.jit(absolute, rules=replacing(Branch, lambda node: Astray(node.if_true)))(5)


def test_a_loop_with_two_ways_in():
    """No Python has one, but a language with `goto` does."""

    def with_gotos(function, job):
        head, body, side, done = (Label() for _ in range(4))
        n, total, step = Var("n"), Var("total"), Var("step")
        start = Assign("total", Const(0)), Assign("step", Const(1))
        blocks = [
            (Enter(function.entry), *start, Branch(Var("skips"), side, head)),
            (Enter(side), Assign("step", BinOp("*", n, Const(10))), Goto(body)),
            (Enter(head), Assign("go", BinOp("<", Const(0), n)), Branch(Var("go"), body, done)),
            (
                Enter(body),
                Assign("total", BinOp("+", total, step)),
                Assign("n", BinOp("-", n, Const(1))),
                Goto(head),
            ),
            (Enter(done), Return(total)),
        ]
        return function.with_graph(Graph.of_blocks(blocks))

    pipeline = PIPELINE.insert_before("specialise", Stage("gotos", with_gotos))
    compiled = hooplc.jit(lambda n, skips: 0, pipeline=pipeline, verify=True)
    assert [compiled(3, False), compiled(3, True), compiled(0, False)] == [3, 90, 0]


def test_a_target_must_be_a_name():
    @attrs.frozen
    class Clear(Statement):
        target: Var

    with pytest.raises(TypeError, match="the target of Clear must be a variable's name"):
        Clear(Var("x")).writes()
