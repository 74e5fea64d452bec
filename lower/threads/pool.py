"""How the thread that has a loop, the *leader*, gets help from the pool and lets it go again.

A helper's seat is in one of five states. Each change is one atomic exchange:

    IDLE -> ASLEEP        the helper has spun for long enough
    ASLEEP -> INVITED     the leader has a loop, and wakes it
    IDLE -> INVITED       the same, in some tens of nanoseconds
    INVITED -> IDLE       the leader finished before the helper came, and so need not wait
    INVITED -> WORKING    the helper came
    WORKING -> AWAITED    the leader has spun for long enough, and sleeps
    WORKING or AWAITED -> IDLE
"""

import ctypes
from collections.abc import Callable

from lower.boundary import capi
from lower.runtime.threads import Pool, Seat
from lower.threads.records import Fields
from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.types import ADDRESS, BOOL, INT, INT32

IDLE, ASLEEP, INVITED, WORKING, AWAITED = range(5)

_SPINS, _ROUNDS = 1024, 256
"""A thread spins for some hundreds of microseconds, and between rounds gives way to any other."""
_SLEEP = 20_000
"""Microseconds for which a leader sleeps before it looks for signals."""

_acquire = NativeFunction("PyThread_acquire_lock_timed", (ADDRESS, INT, INT32), INT32)
_release = NativeFunction("PyThread_release_lock", (ADDRESS,), None)
_yield = NativeFunction("sched_yield", (), INT32)


def seat_at(m: Machine, pool: Word, number: Word) -> Fields:
    """One of the pool's seats."""
    return Fields(m, Seat, m.offset(pool, number, ctypes.sizeof(Seat)))


def _spin(m: Machine, has_come: Callable[[], Word]) -> Word:
    """Wait a little, without sleeping. Gives whether what is waited for has come."""
    spins = m.cell(m.constant(INT, 1))
    with m.while_(lambda: ~has_come() & (spins.get() < _SPINS * _ROUNDS), small=True):
        with m.when((spins.get() & _SPINS - 1).equals(0)):
            m.call(_yield)
        spins.set(spins.get() + 1)
    return has_come()


# The leader's side


def reserve(m: Machine, pool: Word) -> Word:
    """Take the whole pool, unless another loop has it. Gives whether it was free."""
    status: Word = m.call(_acquire, Fields(m, Pool, pool)["lock"], 0, 0)
    return status.equals(1)


def give_back(m: Machine, pool: Word) -> None:
    """Undo `reserve`."""
    m.call(_release, Fields(m, Pool, pool)["lock"])


def invite(m: Machine, seat: Fields, team: Word) -> None:
    """Ask a helper to join a team."""
    seat["team"] = team
    with m.when(seat.update("state", lambda _: INVITED).equals(ASLEEP)):
        m.call(_release, seat["alarm"])


def dismiss(m: Machine, seat: Fields, wait: Callable[[Callable[[], None]], None]) -> None:
    """See that a helper has left its team. `wait` runs what it is given, without the GIL."""

    def has_left() -> Word:
        return seat.watch("state").differs(WORKING)

    def sleep() -> None:
        is_awaited.set(m.call(_acquire, seat["done"], _SLEEP, 0).differs(1))

    is_awaited = m.cell(m.constant(BOOL, False))
    with m.when(~seat.exchange("state", INVITED, IDLE)), m.when(~_spin(m, has_left)):
        is_awaited.set(seat.exchange("state", WORKING, AWAITED))
    with m.while_(is_awaited.get, small=True):
        wait(sleep)


# The helper's side


def serve(m: Machine, seat: Fields, join: Callable[[Word], None]) -> None:
    """A helper's whole life. It has a thread state of its own, to hold what a chunk raises."""
    pool = Fields(m, Pool, seat_at(m, seat.address, -seat["number"]).address)
    with capi.holding_gil(m):
        thread = m.call(capi.PyEval_SaveThread)
        m.call(_release, seat["done"])
        is_open = m.cell(m.constant(BOOL, True))
        with m.while_(is_open.get, small=True):
            is_invited = _spin(m, lambda: seat.watch("state").equals(INVITED))
            with m.when(~is_invited), m.when(seat.exchange("state", IDLE, ASLEEP)):
                m.call(_acquire, seat["alarm"], -1, 0)
                is_open.set(pool.watch("is_closing").equals(0))
            with m.when(seat.exchange("state", INVITED, WORKING)):
                join(seat["team"])
                with m.when(seat.update("state", lambda _: IDLE).equals(AWAITED)):
                    m.call(_release, seat["done"])
        m.call(capi.PyEval_RestoreThread, thread)
