"""What lies behind some of a region's unknowns: remainders, and items that are loaded."""

from functools import cached_property
from typing import NamedTuple

from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Region
from typeinfer.analysis.loops.terms import Atom, Term, Unknown, exact, floor_divide
from typeinfer.analysis.loops.values import fits_int
from typeinfer.ir import opcodes as op


class Division(NamedTuple):
    """One of the two results of dividing a term by another, which must be positive."""

    dividend: Term
    divisor: Term
    is_remainder: bool

    @property
    def term(self) -> Term:
        quotient = floor_divide(self.dividend, self.divisor)
        return self.dividend - self.divisor * quotient if self.is_remainder else quotient


class Unknowns:
    """The nodes that compute the unknowns of one region."""

    def __init__(self, region: Region) -> None:
        self._region, self._definitions = region, region.values.definitions

    @cached_property
    def makers(self) -> dict[Atom | None, Site]:
        """For each unknown that is the integer result of an operation, that operation."""
        values, found = self._region.values, dict[Atom | None, Site]()
        for site in values.sites:
            if site.operation and site.node.writes() and fits_int(site.operation.result):
                atom = values.of(site, site.node.writes()[0]).atom
                if type(atom) is Unknown and atom.order == (
                    values.order[site.label],
                    site.position,
                ):
                    found[atom] = site
        return found

    def division(self, atom: Atom | None) -> Division | None:
        """For the result of `%`, or an item of that of `divmod`."""
        if not (site := self.makers.get(atom)) or not site.operation:
            return None
        item, source = site.operation.detail, site
        while type(item) is int and (
            source is site or source.is_copy or source.opcode is op.UNPACK
        ):
            earlier = self._definitions.inputs(source)[0]
            if not isinstance(earlier, Site) or earlier.label not in self._region.values.order:
                return None
            source = earlier
        if source.opcode is not (op.MOD if source is site else op.DIVMOD):
            return None
        if not (source.operation and all(map(fits_int, source.operation.operands))):
            return None
        dividend, divisor = (exact(self._region.operand(source, at)) for at in (0, 1))
        return Division(dividend, divisor, source is site or item in (1, -1))

    def spelt_out(self, term: Term) -> tuple[Term, tuple[Term, ...]]:
        """The term with its divisions in place of their unknowns, and what must not be negative."""
        presumed: list[Term] = []
        while found := {u: each for u in term.varies if (each := self.division(u))}:
            term = term.substituted({unknown: each.term for unknown, each in found.items()})
            presumed += (each.divisor - 1 for each in found.values())
        return term, tuple(presumed)
