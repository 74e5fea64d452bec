import re

import hooplc
from lower.llvm import effort
from tests.typeinfer.snippets import define

BRANCHES = "".join(
    f"    if x > {i}:\n        t += x\n    else:\n        t -= x\n" for i in range(20)
)


def unoptimised(source):
    function = define(f"def f(x):\n    t = 0\n{source}    return t")
    compiled = hooplc.jit(function)
    assert compiled(7) == function(7)
    return re.findall(r"@(\S+)\(.* optnone", compiled.compile_for(7).llvm_ir)


def test_a_huge_function_is_optimised_only_for_the_sake_of_a_loop(monkeypatch):
    assert unoptimised(BRANCHES) == []
    monkeypatch.setattr(effort, "MOST_BLOCKS", 50)
    assert unoptimised(BRANCHES) == ["py.f"]
    assert unoptimised(f"{BRANCHES}    for i in range(x):\n        t ^= i\n") == ["entry"]
