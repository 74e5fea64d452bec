"""The description of the first loop of a function."""

import hooplc
from hooplc.extend import PIPELINE
from tests.typeinfer.snippets import define
from typeinfer.analysis.loops.info import LoopInfo

TYPED = PIPELINE.stop_after("specialise")


def described(body, **arguments):
    """The body is a function's, with its parameters' sample values."""
    lines = "".join(f"\n    {line}" for line in body.split("\n"))
    function = define(f"def loop({', '.join(arguments)}):{lines}")
    compiled = hooplc.jit(function, backend="interpreter", pipeline=TYPED)
    info = LoopInfo(compiled.compile_for(*arguments.values()).graph)
    return info.describe(info.loops[0])
