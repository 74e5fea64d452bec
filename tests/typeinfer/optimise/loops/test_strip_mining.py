from tests.typeinfer.snippets import assert_agrees


def test_a_bound_that_the_loop_changes():
    def closing_in(n):
        i = 0
        while i < n:
            n -= 1
            i += 1
        return i, n

    assert_agrees(closing_in, (0,), (9,), (1000,))
