"""The threads that run one loop's chunks, and which of their exceptions is raised.

    the leader runs chunks in order, alone, until its patience is spent
    if the pool is free: deal the rest out in equal shares, and invite a helper for each but one
    each member: run the chunks of its own share, and then take any that are left in the others'
    the leader: wait for the helpers, and raise what the earliest chunk that failed did

A share keeps the same rows in the same core's cache from one loop to the next. A chunk that comes
after a failed one is skipped, or is cancelled at its next poll.

A leader that has the GIL keeps it, as any compiled loop does, and gives it up to poll or to sleep.
A helper needs it only to raise, or for a step that the interpreter takes.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_int64, c_void_p

from lower.boundary import capi
from lower.boundary.context import MEMBER, new_context, pin
from lower.boundary.routines import fetch_exception, let_python_run
from lower.runtime.threads import STACK_SIZE, Pool, Seat, start_threads
from lower.threads import pool
from lower.threads.records import Fields
from typeinfer.ir.work import FULL_BUDGET
from typeinfer.machine import Machine, NativeFunction, Word, routine
from typeinfer.machine.primitives import Primitive
from typeinfer.types import ADDRESS, INT, INT32

CHUNK = NativeFunction("", (ADDRESS, ADDRESS, INT, INT, ADDRESS), INT)
"""A call of a chunk's function with its environment, its index, the budget and the context."""
_INTERRUPTED = -1
"""What a signal handler raises counts as raised by this chunk, and so comes first."""
_RESERVED_STACK = 6 * 2**20
"""What recursion leaves of a helper's stack, for the libraries that it calls."""


class _Team(ctypes.Structure):
    _fields_ = (
        ("pool", c_void_p),
        ("function", c_void_p),
        ("environment", c_void_p),
        ("count", c_int64),
        ("size", c_int64),  # 0 while the leader has not taken the pool
        ("next", c_int64),  # the chunk that the leader would run next, alone
        ("failed", c_int64),  # the earliest chunk that has failed, or else `count`
        ("error", c_void_p),  # its exception
    )


class _Member(ctypes.Structure):
    _fields_ = (
        ("poll", c_void_p),
        ("team", c_void_p),
        ("context", c_void_p),
        ("chunk", c_int64),  # the one that it is running
        ("withheld", c_int64),  # the leader's budget beyond its patience, until it polls
    )


@routine(ADDRESS, ADDRESS, ADDRESS, INT, INT, ADDRESS, INT, ADDRESS, result=INT)
def run_chunks(
    m: Machine,
    threads: Word,
    function: Word,
    environment: Word,
    count: Word,
    patience: Word,
    last: Word,
    budget: Word,
    context: Word,
) -> Word:
    """Run every chunk, and store at `last` the last that counts. Gives the budget, or -1.

    Within another team's chunk, it runs them all itself.
    """
    given = {"pool": threads, "function": function, "environment": environment}
    team = Fields.on_stack(m, _Team, **given, count=count, failed=count)
    leader = _new_member(m, _leader_polls, team.address, context)
    outer, left = capi.field(m, ADDRESS, context, MEMBER), m.cell(budget)
    with m.when(outer.equals(0)):
        capi.set_field(m, context, MEMBER, leader.address)
        with m.when(patience > 0):
            leader["withheld"] = (left.get() - patience).at_least(0)
            left.set(left.get().at_most(patience))
        with m.when(patience <= 0), m.when(m.call(_gather, leader.address).differs(0)):
            m.call(_note_failure, leader.address)

    with m.while_(lambda: team["next"] < team.watch("failed"), small=True):
        chunk = team["next"]
        team["next"] = chunk + 1
        left.set(m.call(_run_one, leader.address, chunk, left.get()))
    with m.when(team["size"] > 0):
        left.set(m.call(_run_shares, leader.address, 0, left.get()))
        m.call(_disband, leader.address)
    capi.set_field(m, context, MEMBER, outer)

    m.store(team["failed"].at_most(count - 1), last)
    with m.when((error := team["error"]).differs(0), rarely=True), capi.holding_gil(m):
        m.call(capi.PyErr_SetObject, capi.field(m, ADDRESS, error, capi.TYPE), error)
        m.call(capi.Py_DecRef, error)
    return error.equals(0).select(left.get() + leader["withheld"], -1)


def _new_member(m: Machine, poll: NativeFunction, team: Word, context: Word) -> Fields:
    given = {"poll": m.address_of(poll), "team": team, "context": context}
    return Fields.on_stack(m, _Member, **given, chunk=_INTERRUPTED)


def _member_and_team(m: Machine, member: Word) -> tuple[Fields, Fields]:
    fields = Fields(m, _Member, member)
    return fields, Fields(m, _Team, fields["team"])


# Running chunks


@routine(ADDRESS, INT, INT, result=INT)
def _run_one(m: Machine, address: Word, chunk: Word, budget: Word) -> Word:
    member, team = _member_and_team(m, address)
    member["chunk"] = chunk
    left: Word = m.call(
        CHUNK, team["function"], team["environment"], chunk, budget, member["context"]
    )
    with m.when(left < 0, rarely=True):
        m.call(_note_failure, address)
    return (left < 0).select(FULL_BUDGET, left)


@routine(ADDRESS, INT, INT, result=INT)
def _run_shares(m: Machine, address: Word, own: Word, budget: Word) -> Word:
    """Run chunks until none is left to take, starting with the share of one seat."""
    _, team = _member_and_team(m, address)
    left, size, chunk = m.cell(budget), team["size"], m.cell(budget.like(0))
    with m.count(size, small=True) as offset:
        seat = pool.seat_at(m, team["pool"], (own + offset).remainder(size))

        def takes_one() -> Word:
            end = seat["end"].at_most(team.watch("failed"))
            chunk.set(seat.watch("next"))
            with m.when(chunk.get() < end):
                chunk.set(seat.update("next", lambda old: old + 1))
            return chunk.get() < end

        with m.while_(takes_one, small=True):
            left.set(m.call(_run_one, address, chunk.get(), left.get()))
    return left.get()


@routine(ADDRESS)
def _note_failure(m: Machine, address: Word) -> None:
    """Clear the exception, and keep it if no earlier chunk has failed. The GIL keeps the order."""
    member, team = _member_and_team(m, address)
    with capi.holding_gil(m):
        kind, error, traceback = fetch_exception(m)
        chunk, dropped = member["chunk"], m.cell(error)
        with m.when(chunk < team.update("failed", chunk.at_most)):
            dropped.set(team["error"])
            team["error"] = error
        for reference in (kind, traceback, dropped.get()):
            m.call(capi.Py_DecRef, reference)


# Polling


@routine(ADDRESS, result=INT32)
def _helper_polls(m: Machine, address: Word) -> Word:
    """Cancel the chunk if an earlier one has failed, with an exception that nobody will see."""
    member, team = _member_and_team(m, address)
    with m.when(is_cancelled := team.watch("failed") < member["chunk"]), capi.holding_gil(m):
        m.call(capi.PyErr_SetObject, m.address_of(GeneratorExit), m.address_of(None))
    return is_cancelled.cast(INT32)


@routine(ADDRESS, result=INT32)
def _leader_polls(m: Machine, address: Word) -> Word:
    """Its patience is spent, so try for help. Then poll as any loop does, and as a helper does."""
    leader, team = _member_and_team(m, address)
    leader["withheld"] = 0
    status = m.cell(let_python_run(m, leader["context"]))
    with m.when(status.get().equals(0) & team["size"].equals(0) & (team["next"] < team["failed"])):
        status.set(m.call(_gather, address))
    with m.when(status.get().differs(0)):
        leader["chunk"] = _INTERRUPTED
    return m.choose(status.get().equals(0), lambda: m.call(_helper_polls, address), status.get)


# Forming a team


@routine(ADDRESS, result=INT32)
def _gather(m: Machine, address: Word) -> Word:
    """Share out the chunks that are left, if the pool is free. Not zero if an exception is set."""
    leader, team = _member_and_team(m, address)
    threads, status = Fields(m, Pool, team["pool"]), m.cell(m.constant(INT32, 0))
    with m.when(threads.watch("size").differs(1)), m.when(pool.reserve(m, threads.address)):
        m.call(pin, leader["context"])
        with m.when(threads.watch("size").equals(0), rarely=True):
            with capi.holding_gil(m):
                given = m.address_of(start_threads), capi.c_string(m, "L"), m.address_of(_serve)
                m.call(capi.Py_DecRef, result := m.call(capi.PyObject_CallFunction, *given))
            status.set(result.equals(0).cast(INT32))
        first, remaining = team["next"], team["count"] - team["next"]
        # A leader that has begun is in the middle of a chunk, and can do with an empty share.
        size = threads.watch("size").at_most(remaining + (first > 0).cast(INT))
        size = status.get().equals(0).select(size.at_least(1), 1)
        team["size"], team["next"] = size, team["count"]
        with m.count(size, small=True) as number:
            seat = pool.seat_at(m, threads.address, number)
            seat["next"] = first + remaining * number / size
            seat["end"] = first + remaining * (number + 1) / size
        with m.count(size, 1, small=True) as number:
            pool.invite(m, pool.seat_at(m, threads.address, number), team.address)
    return status.get()


@routine(ADDRESS)
def _disband(m: Machine, address: Word) -> None:
    """Wait for every helper, even after Ctrl-C, since they use the caller's memory."""
    leader, team = _member_and_team(m, address)
    leader["chunk"] = _INTERRUPTED

    def wait(sleep: Callable[[], None]) -> None:
        with m.when(let_python_run(m, leader["context"], sleep).differs(0)):
            m.call(_note_failure, address)

    with m.count(team["size"], 1, small=True) as number:
        pool.dismiss(m, pool.seat_at(m, team["pool"], number), wait)
    pool.give_back(m, team["pool"])


@routine(ADDRESS, result=ADDRESS)
def _serve(m: Machine, address: Word) -> Word:
    """The function that a helper's thread starts in."""
    seat = Fields(m, Seat, address)
    limit = m.offset(m.compute(Primitive.STACK_POINTER, ADDRESS), _RESERVED_STACK - STACK_SIZE)

    def join(team: Word) -> None:
        context = new_context(m, limit, [])
        member = _new_member(m, _helper_polls, team, context)
        capi.set_field(m, context, MEMBER, member.address)
        m.call(_run_shares, member.address, seat["number"], FULL_BUDGET)

    pool.serve(m, seat, join)
    return m.constant(ADDRESS, 0)
