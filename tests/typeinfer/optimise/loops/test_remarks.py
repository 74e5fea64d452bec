import numpy as np

import hooplc


def remarks_on(function, *arguments, **options):
    compiled = hooplc.jit(function, backend="interpreter", **options).compile_for(*arguments)
    [remarks] = compiled._program.remarks.values()
    first = function.__code__.co_firstlineno
    return {(each.rule, each.span.lineno - first): each.condition for each in remarks}


def running_total(a, y):
    total = 0.0
    for i in range(len(y)):
        for j in range(len(y)):
            total += a[i, j]
        y[i] = total


def test_a_rule_that_declines_names_its_condition():
    remarks = remarks_on(running_total, np.ones((2, 2)), np.ones(2))
    assert remarks["jam_loop", 2] == "it carries nothing into the front"


def test_a_rule_that_fires_leaves_no_remark():
    remarks = remarks_on(running_total, np.ones((2, 2)), np.ones(2))
    assert not {("version_loop", 2), ("vectorise_sum", 3)} & remarks.keys()
