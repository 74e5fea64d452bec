"""Machine code kept on disk. A hit imports none of the compiler.

A compile is a function of its roots (the installation, the function's code, the argument types and
the options) and of the answers to its reads. An entry holds the reads, a digest of their answers,
and the code. To look one up:

    for each list of reads that is stored under these roots:
        replay it, and take the digest of the answers
        if an entry has that list and that digest: hit

The first entry with a new list goes in the next numbered place under the roots. One whose list is
there already goes under its digest. So a thousand closures of one function cost one replay each.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from hashlib import sha256
from itertools import count
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from hoopl._reads import recording, type_key
from hooplc.caching import store
from hooplc.caching.fingerprints import Uncacheable
from hooplc.caching.libraries import describe_installation
from hooplc.caching.traces import Trace
from hooplc.dispatch.options import Options
from lower.runtime.loading import Image, LoadedCode

T = TypeVar("T")


class _Entry(NamedTuple):
    steps: list[bytes]
    digest: str
    image: bytes


class Slot:
    """Where the code for one call belongs. Whatever goes wrong here only costs a compile."""

    def __init__(
        self, function: FunctionType, arguments: Sequence[object], options: Options
    ) -> None:
        self._function = function
        self._roots = describe_installation(), function, *map(type_key, arguments), options
        self._trace = Trace(self._roots)
        self._digest_of_roots: str | None = None
        with suppress(Uncacheable):  # `save` says why
            self._digest_of_roots = self._trace.digest
        self.key = f"{self._digest_of_roots} {self._trace.addresses}"
        """Equal, within a process, for calls that the same code would take."""

    def load(self) -> LoadedCode | None:
        """The code of an entry whose reads all give now what they gave then."""
        return self._load(LoadedCode)

    def load_value(self) -> Any:
        """Likewise, what `save_value` kept, or None."""
        return self._load(lambda value: value)

    def _load(self, finish: Callable[[Any], T]) -> T | None:
        for first in self._first_entries():
            with suppress(Exception):  # something that it refers to has gone
                trace = Trace(self._roots)
                trace.replay(first.steps)
                is_it = first.digest == trace.digest
                if entry := first if is_it else self._read(first.steps, trace.digest):
                    return finish(trace.loads(entry.image))
        return None

    def recording(self) -> AbstractContextManager[None]:
        """The context in which to make the compile that is to be saved."""
        return recording(self._trace)

    def save(self, image: Image) -> None:
        """Keep the recorded compile, or warn that it cannot be kept."""
        self._save(partial(self._trace.dump_image, image))

    def save_value(self, value: object) -> None:
        """Keep something that the recorded compile found out, in place of its code."""
        self._save(partial(pickle.dumps, value))

    def _save(self, dump: Callable[[], bytes]) -> None:
        try:
            entry = _Entry(self._trace.steps, self._trace.digest, dump())
        except Uncacheable as reason:
            code = self._function.__code__
            message = f"{self._function.__qualname__} is compiled but not cached: {reason}"
            warnings.warn_explicit(message, RuntimeWarning, code.co_filename, code.co_firstlineno)
            return
        number = 0
        for first in self._first_entries():
            if first.steps == entry.steps:
                if first.digest != entry.digest:
                    self._write(entry, entry.steps, entry.digest)
                    return
                break
            number += 1
        self._write(entry, number)

    def _first_entries(self) -> Iterator[_Entry]:
        """One for each list of reads."""
        for number in count():
            if self._digest_of_roots is None or (entry := self._read(number)) is None:
                return
            yield entry

    def _read(self, *place: object) -> _Entry | None:
        payload = store.read(self._function.__name__, self._key_of(place))
        return pickle.loads(payload) if payload else None

    def _write(self, entry: _Entry, *place: object) -> None:
        store.write(self._function.__name__, self._key_of(place), pickle.dumps(entry))

    def _key_of(self, place: tuple[object, ...]) -> str:
        return sha256(repr((self._digest_of_roots, place)).encode()).hexdigest()
