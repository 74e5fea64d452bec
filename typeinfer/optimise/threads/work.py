"""An estimate of a loop's work, from which it is cut into chunks or left on one thread."""

from contextlib import suppress
from typing import NamedTuple

from cfg import Const
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import HIGH, Bounds, Unbounded
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.terms import ZERO, Term, maximum
from typeinfer.ir.calls import invocation_of
from typeinfer.ir.operation import effects_of
from typeinfer.ir.work import work_of

_CALL_OF_LIBM = 200
"""Plain arithmetic vectorises, so a call takes as long as this many units of it."""


class Work(NamedTuple):
    """The work of a whole loop, in the units of `typeinfer.ir.work`."""

    known: Term
    is_open: bool
    """Whether there may be far more: in a call, an operation on whole arrays, or a `while` loop."""


def work_of_loop(loop: Description) -> Work:
    """That of a counted loop, in the iteration of those around it in which it runs longest."""
    inner = [loop.region.loops[child.head] for child in loop.loop.children]
    nested = {label for each in inner for label in each.order}
    sites = [site for site in loop.sites if site.label not in nested]
    calls = sum(map(_calls_libm, sites))
    each = Term.of(work_of(site.node for site in sites) + _CALL_OF_LIBM * calls)
    is_open = any(effects_of(site.node).polls or invocation_of(site.node) for site in sites)
    for work in map(work_of_loop, inner):
        each, is_open = each + work.known, is_open or work.is_open
    with suppress(Unbounded):
        trips = loop.trips and Bounds(loop.region, loop.head).of(loop.trips, HIGH)
        if trips and trips.is_tight:
            return Work(each * maximum(trips.term, ZERO), is_open)
    return Work(each, True)


def _calls_libm(site: Site) -> bool:
    is_square = site.node.operands[1:] == (Const(2),)
    return bool(site.opcode and site.opcode.libm and not (site.opcode.exact or is_square))
