"""What loads first gives the operations that the whole table does."""

PROGRAM = """
    import itertools, operator, sys
    from cfg.ir import intrinsics
    from typeinfer.ir.table import Context, Request
    from typeinfer.library.python import operators
    from typeinfer.types import BOOL, FLOAT, INT
    from typeinfer.types.facts import fact_of_type
    from typeinfer.types.joins import StrictTypes

    def requests(table):
        for function, count in itertools.product(operators.table._resolvers, (1, 2, 3)):
            for types in itertools.product([BOOL, INT, FLOAT], repeat=count):
                facts = list(map(fact_of_type, types))
                yield Request(Context(table, StrictTypes(), None), function, facts)

    def outline(resolve, request):
        try:
            found = resolve(request)
        except Exception:  # it is given operands that the front end never gives it
            return None
        if found:
            expand = getattr(found.expand, "func", found.expand).__code__
            return found.name, found.operands, found.result, found.checks, expand

    early = [outline(operators.resolve_operator, each) for each in requests(operators.table)]
    assert "typeinfer.library.python.maths" not in sys.modules
    import numpy
    from typeinfer.library.standard import standard_table

    whole = standard_table()
    pairs = [(mine, each) for mine, each in zip(early, requests(whole)) if mine]
    print(len(pairs) > 200, [r.function for mine, r in pairs if mine != outline(whole.resolve, r)])
"""


def test_the_operators_are_those_of_the_whole_table(folder):
    assert folder.output_of(PROGRAM).strip() == "True []"
