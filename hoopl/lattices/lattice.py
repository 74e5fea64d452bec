"""The interface of a lattice, with its laws. `hoopl.testing` checks them."""

from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from hoopl.graphs.nodes import Label

F = TypeVar("F")


class Lattice(Generic[F]):
    """The facts of an analysis, which are immutable, in order from most to least informative.

    A subclass gives `bottom` and `join`. If facts can rise for ever it also gives `widen`,
    and perhaps `narrow`.
    """

    __slots__ = ()

    if TYPE_CHECKING:  # At run time a property would get in the way of a plain attribute.

        @cached_property  # the one form that mypy lets a subclass assign or override at will
        def bottom(self) -> F:
            """The least fact: `join(bottom, a)` is `a`."""

    def join(self, old: F, new: F) -> F:
        """The least fact above both: idempotent, commutative and associative."""
        raise NotImplementedError(f"{type(self).__name__} needs join(old, new)")

    def widen(self, old: F, new: F) -> F:
        """A fact above both, such that widening again and again soon changes nothing.

        The engine calls it at loop heads only, with `new` strictly above `old`.
        """
        return self.join(old, new)

    def narrow(self, old: F, new: F) -> F:
        """For `new` below `old`, a fact between them; again and again, it soon changes nothing."""
        return old

    def equal(self, one: F, other: F) -> bool:
        """Whether two facts say the same."""
        return one == other

    def below(self, one: F, other: F) -> bool:
        """Whether `one` is at or below `other`."""
        return self.equal(self.join(other, one), other)

    def extend(self, old: F, new: F, label: Label) -> tuple[F, bool]:
        """The join where paths meet at `label`, and whether it differs from `old`.

        This is what the engine calls. Override it to note the label in the fact.
        """
        joined = self.join(old, new)
        return joined, joined is not old and not self.equal(joined, old)

    def admits(self, value: object) -> bool:
        """Whether `value` has the form of a fact: a quick guard against a transfer's slips.

        By default it refuses None and a dict of labels, unless `bottom` is of their type.
        """
        if type(value) is type(self.bottom):
            return True
        if isinstance(value, dict):
            return not any(isinstance(key, Label) for key in value)
        return value is not None

    @property
    def widens(self) -> bool:
        """Whether `widen` is more than `join`."""
        return type(self).widen is not Lattice.widen

    @property
    def narrows(self) -> bool:
        """Whether `narrow` is defined."""
        return type(self).narrow is not Lattice.narrow


def check_is_lattice(value: object, user: str) -> None:
    """Raise a TypeError that names `user`, unless `value` is a lattice with a bottom."""
    if not isinstance(value, Lattice):
        raise TypeError(f"{user} needs an instance of a Lattice, not {value!r}")
    if not hasattr(value, "bottom"):
        raise TypeError(f"{type(value).__name__} needs a `bottom` attribute or property")
