from functools import partial

import numpy as np
import pytest

import hooplc
from cfg import Assign, BinOp, Return, Var
from cfg.verifier import InvalidGraph
from hooplc.extend import PIPELINE, Pipeline, Stage, llvm_backend


def mapping(name, change):
    return Stage(name, lambda function, job: function.with_graph(function.graph.map_nodes(change)))


def plus_to_minus(node, facts=None):
    match node:
        case Assign(_, BinOp("+", left, right)):
            return node.with_value(BinOp("-", left, right))
    return None if facts else node


SUBTRACTING = PIPELINE.insert_before("specialise", mapping("subtract", plus_to_minus))
A, B, C, D = (Stage(name, lambda function, job: function) for name in "abcd")


def add(x, y):
    return x + y


def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total + (a * b + 1).sum()


def test_each_edit_gives_a_new_pipeline():
    pipeline = Pipeline([A, B, C])
    assert pipeline.insert_before("b", D) == (A, D, B, C)
    assert pipeline.insert_after("c", D) == (A, B, C, D)
    assert pipeline.replace("a", D) == (D, B, C)
    assert pipeline.drop("b").names == ("a", "c")
    assert pipeline.stop_after("b") == (A, B)
    assert pipeline == (A, B, C) and pipeline.stage("b") is B
    assert repr(pipeline) == "<Pipeline: source -> a -> b -> c>"


def test_the_name_of_a_group_stands_for_all_its_passes():
    one, two = (Stage(f"b.{n}", lambda trail, job, n=n: trail + n) for n in "12")
    pipeline = Pipeline([A, one, D, two, B, C])
    assert pipeline.drop("b") == (A, D, C)
    assert pipeline.drop("b.1") == (A, D, two, B, C)
    assert pipeline.drop("d").replace("b", D) == (A, D, C)
    assert pipeline.drop("c").insert_before("b", C) == (A, C, one, D, two, B)
    assert pipeline.drop("a").insert_after("b", A) == (one, D, two, B, A, C)
    assert pipeline.stop_after("b") == (A, one, D, two, B)
    assert pipeline.stage("b").run("", None) == "12"


def test_the_four_groups_make_the_whole_compiler():
    groups = [PIPELINE.stage(name) for name in ("specialise", "loops", "clean up", "fuse")]
    a = np.arange(4.0)
    flat, grouped = (hooplc.jit(dot, pipeline=each).compile_for(a, a) for each in (None, groups))
    assert all(str(flat.graphs[name]) == str(graph) for name, graph in grouped.graphs.items())
    assert tuple(flat.graphs) == ("source", *PIPELINE.names)


def test_bad_pipelines_are_refused_at_once():
    with pytest.raises(ValueError, match=r"no stage 'z'; the stages are \['a', 'b'\]"):
        Pipeline([A, B]).drop("z")
    with pytest.raises(ValueError, match="'a' is taken"):
        Pipeline([A, B]).insert_after("b", A)
    for bad in A, [add], "specialise", 3:
        with pytest.raises(TypeError, match="stage"):
            hooplc.jit(pipeline=bad)


@pytest.mark.parametrize("name", PIPELINE.names)
def test_any_stage_can_be_dropped_or_be_the_last(name):
    a = np.arange(4.0)
    for pipeline in PIPELINE.drop(name), PIPELINE.stop_after(name):
        compiled = hooplc.jit(dot, pipeline=pipeline, verify=True)
        assert compiled(a, a) == 32.0
        compilation = compiled.compile_for(a, a)
        assert tuple(compilation.graphs) == ("source", *pipeline.names)
        assert compilation.is_native == ("specialise" in pipeline.names)


def test_with_no_stages_the_source_is_interpreted():
    assert hooplc.jit(add, pipeline=[])(2, 3) == 5


def test_a_decorator_of_ones_own_reaches_small_callees():
    subtracting = partial(hooplc.jit, pipeline=SUBTRACTING)

    @subtracting
    def outer(x):
        return add(x, 1) + 10

    assert outer(100) == 89


@pytest.mark.parametrize("options", [{"pipeline": SUBTRACTING}, {"rules": [plus_to_minus]}])
def test_a_callee_and_its_helpers_keep_its_own_dialect(options):
    def looping(x):
        while x < 0:
            x = -x
        return x + 2

    inner = hooplc.jit(lambda x: add(x, 1) * looping(x), **options)
    assert inner(10) == 9 * 8
    assert hooplc.jit(lambda x: add(inner(x), 1000))(10) == 1072


def test_verifying_names_the_stage_that_broke_the_graph():
    forgetful = mapping("forget", lambda n: Return(Var("lost")) if type(n) is Return else n)
    pipeline = PIPELINE.insert_after("specialise", forgetful)
    with pytest.raises(InvalidGraph, match=r"after stage 'forget'.*reads 'lost'"):
        hooplc.jit(add, pipeline=pipeline, verify=True)(1, 2)


def test_a_stage_that_fails_is_named():
    with pytest.raises(TypeError, match="stage 'oops' must give a FunctionGraph"):
        hooplc.jit(add, pipeline=[Stage("oops", lambda function, job: function.graph)])(1, 2)
    with pytest.raises(ZeroDivisionError) as raised:
        hooplc.jit(add, pipeline=[Stage("oops", lambda function, job: 1 / 0)])(1, 2)
    assert raised.value.__notes__ == ["in stage 'oops', compiling add(int, int)"]


def test_a_late_stage_that_adds_generic_nodes_needs_another_specialise():
    def squared(node):
        if isinstance(node, Assign):
            return node.with_value(BinOp("*", Var("x"), Var("x")))
        return node

    late = PIPELINE.insert_after("specialise", mapping("square", squared))
    with pytest.raises(hooplc.CompileError, match=r"stage 'square' left `.*x \* x` without types"):
        hooplc.jit(add, pipeline=late)(5, 2)
    again = late.insert_after("square", Stage("again", PIPELINE.stage("specialise").run))
    assert hooplc.jit(add, pipeline=again)(5, 2) == 25


def test_a_back_end_is_a_function_from_ssa_to_llvm_ir():
    seen = []

    def watching(module):
        seen.append(str(module))
        return llvm_backend(module).replace("fadd", "fmul")

    assert hooplc.jit(add, backend=watching)(3.0, 4.0) == 12.0
    assert seen[0].startswith("function py.add(")
