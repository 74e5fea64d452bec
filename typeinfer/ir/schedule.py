"""How work is cut into chunks for threads. The number of threads plays no part in it."""

from typeinfer.machine import Word
from typeinfer.machine.words import Number

PATIENCE = 2**20
"""The work that one thread does alone: some microseconds, which is what getting help can take."""
LEAST_CHUNK = 2**18
MOST_CHUNKS = 256
"""Enough for a few to each thread, so that those which finish early can take some more."""


def chunks_for(work: Word) -> Word:
    """How many chunks so much work is worth."""
    return (work / LEAST_CHUNK).at_least(1).at_most(MOST_CHUNKS)


def chunk_size(items: Word, chunks: Number, multiple: Number = 1) -> Word:
    """How many of some items, of which there is at least one, go in each chunk but the last."""
    return (items - 1) / (items.like(chunks) * multiple) * multiple + multiple
