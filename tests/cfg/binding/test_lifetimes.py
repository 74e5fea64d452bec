"""A generator is dropped when CPython drops it, and not after its last use."""

from tests.support import assert_same_as_cpython


def started(log):
    try:
        yield 1
    finally:
        log.append("closed")


def test_a_variable_keeps_its_generator_until_it_is_assigned_deleted_or_left():
    def abandon(log, n):
        for _ in started(log):
            break
        for _ in range(n):
            log.append("round")
            items = started(log)
            next(items)
            log.append("started")
        items = started(log)
        next(alias := items)
        items = None
        log.append("aliased")
        del alias
        last = started(log)
        return next(last) + len(log)

    assert_same_as_cpython(abandon, lambda: (["begin"], 2), lambda: (["begin"], 0))
