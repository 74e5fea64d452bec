"""What an operation does besides giving its result: the memory that it touches, and how it ends."""

from collections.abc import Iterable, Sequence
from enum import Flag, IntEnum, auto
from typing import Any, TypeAlias

from hoopl._tuples import NamedTuple


class Memory(Flag):
    """The classes of memory. A write to one class never changes what is read from another."""

    NOTHING = 0
    ITEMS = auto()
    """The items of arrays."""
    LENGTHS = auto()
    """The lengths of containers that can grow. An array's shape is part of its value."""
    INTERPRETER = auto()
    """Python's objects. Whatever writes these runs other code, and so writes every class."""
    STREAMS = auto()
    """The states of random number generators."""
    ALL = ITEMS | LENGTHS | INTERPRETER | STREAMS


Positions: TypeAlias = frozenset[int] | None
"""The operands through which memory is reached, or None if it may be any."""
NO_OPERANDS: Positions = frozenset()


def union(each: Iterable[Positions]) -> Positions:
    """The operands of any of these."""
    found = list(each)
    return None if None in found else frozenset().union(*filter(None, found))


class Effects(NamedTuple):
    """An upper bound on what running something may do. `|` gives the bound on running both."""

    reads: Memory = Memory.NOTHING
    writes: Memory = Memory.NOTHING
    read_operands: Positions = NO_OPERANDS
    written_operands: Positions = NO_OPERANDS
    allocates: bool = False
    """Whether the result may be a new object, so that two results are not interchangeable."""
    polls: bool = False
    """Whether signal handlers and other threads get a chance to run. The chance may be dropped
    with the operation, but nothing that is known of memory survives it."""
    may_raise: bool = False
    may_diverge: bool = False
    """Whether it may run for ever."""
    may_be_view: bool = False
    """Whether a result that may be a new array may instead be a view of an operand."""

    @property
    def removable(self) -> bool:
        """Whether it may be left out when nothing uses its result."""
        return not (self.writes or self.may_raise or self.may_diverge)

    def __str__(self) -> str:
        def touched(verb: str, memory: Memory, positions: Positions) -> str:
            where = (
                "anything" if positions is None else f"the items of operands {sorted(positions)}"
            )
            return f"{verb} {where}" if memory else ""

        flags = "allocates", "polls", "may_raise", "may_diverge"
        parts = [
            touched("reads", self.reads, self.read_operands),
            touched("writes", self.writes, self.written_operands),
            *(flag.replace("_", " ") for flag in flags if getattr(self, flag)),
        ]
        return ", ".join(filter(None, parts)) or "pure"

    def __or__(self, other: "Effects") -> "Effects":
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return Effects._make(None if a is None or b is None else a | b for a, b in pairs)

    def through(self, origins: Sequence[Positions]) -> "Effects":
        """The same effects for other operands, given which of those each of these comes from."""

        def moved(memory: Memory, positions: Positions) -> tuple[Memory, Positions]:
            found = None if positions is None else union(origins[at] for at in positions)
            return Memory.NOTHING if found == NO_OPERANDS else memory, found

        reads, read = moved(self.reads, self.read_operands)
        writes, written = moved(self.writes, self.written_operands)
        return self._replace(
            reads=reads, writes=writes, read_operands=read, written_operands=written
        )


PURE = Effects()
ALLOCATES = Effects(allocates=True)
DRAWS = Effects(Memory.STREAMS, Memory.STREAMS, None, None)
READS_ANYTHING = Effects(Memory.ALL, read_operands=None, allocates=True, polls=True)
ANYTHING = Effects(Memory.ALL, Memory.ALL, None, None, allocates=True, polls=True, may_diverge=True)


def on_items(reads: Iterable[int] = (), writes: Iterable[int] = ()) -> Effects:
    """The effects of reading and writing the items of the operands at these positions."""
    read, written = frozenset(reads), frozenset(writes)
    classes = (Memory.ITEMS if positions else Memory.NOTHING for positions in (read, written))
    return Effects(next(classes), next(classes), read, written)


def in_bulk(reads: Iterable[int] = (), writes: Iterable[int] = (), *, new: bool = False) -> Effects:
    """The effects of a loop over whole operands, which ends with a poll. `new` makes an array."""
    return on_items(reads, writes)._replace(polls=True, allocates=new)


class Effect(IntEnum):
    """The three coarse bounds that a user's operation chooses from."""

    NONE = 0
    """The result depends on the operands alone, so it can be folded."""
    READS = 1
    """It reads the items of an array, or makes a new one."""
    WRITES = 2
    """It may change an array, or anything else."""


def as_effects(effect: Effect | Effects) -> Effects:
    """An operation's effects as it declares them. Whether it may raise follows from its checks."""
    if not isinstance(effect, Effects):
        return (PURE, READS_ANYTHING, ANYTHING)[effect]
    return effect._replace(may_raise=False) if effect.may_raise else effect
