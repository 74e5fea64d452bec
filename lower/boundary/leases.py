"""How code that runs without the GIL draws random numbers: it holds the bit generator's lock.

Taking the lock needs the GIL, which costs more than many draws. So the entry's context keeps it, as
a *lease*, until other code may run, another bit generator is wanted, or the call ends. Only one
is held at a time and none is waited for, so leases cannot deadlock.
"""

from lower.boundary import capi
from lower.boundary.capi import field, set_field
from lower.boundary.context import LEASE, LEASED, end_lease
from lower.runtime.calls import lease_bit_generator
from typeinfer.machine import Machine, Word, routine
from typeinfer.types import ADDRESS, INT32


@routine(ADDRESS, ADDRESS, result=INT32)
def take_lease(m: Machine, context: Word, source: Word) -> Word:
    """Exchange the lease for one on a source's bit generator. Zero if an exception is set."""
    with capi.holding_gil(m):
        end_lease(m, context)
        lease = m.call(capi.PyObject_CallOneArg, m.address_of(lease_bit_generator), source)
        with m.when(lease.differs(0)):
            set_field(m, context, LEASE, lease)
            set_field(m, context, LEASED, field(m, ADDRESS, lease, capi.TUPLE_ITEMS))
    is_taken: Word = lease.differs(0)
    return is_taken.cast(INT32)
