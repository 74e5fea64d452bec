"""All that a call can be seen to do, and how two such outcomes differ."""

import hashlib
import pickle
import re
import sys
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from hoopl._classes import attribute_names, is_field, is_numpy, is_plain_class
from typeinfer.types.of_values import is_random_class

_NUMBERS = (bool, int, float, complex)
_MOST_YIELDED = 1000


class _Shown(NamedTuple):
    """Stands for an object that may not survive pickling."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Outcome(NamedTuple):
    """What a call returned or raised, and the state that it left."""

    raised: str
    """The exception's class, or "" if the call returned."""
    message: str
    parts: Mapping[str, Any]
    """The result, the output and each array that the call could reach, by name."""

    @staticmethod
    def of(result: Any, error: BaseException | None, others: Mapping[str, Any]) -> "Outcome":
        """The outcome of a call, with `others` as the rest of the state, by name."""
        parts = dict(leaf for item in others.items() for leaf in _leaves(*item))
        if error is None:
            return Outcome("", "", {**dict(_leaves("the result", result)), **parts})
        # NumPy's private subclasses compile to the built-in class.
        kind = next(c for c in type(error).__mro__ if not c.__module__.startswith("numpy._"))
        return Outcome(kind.__name__, str(error), parts)

    def digest(self) -> bytes:
        """A hash that is equal for equal outcomes."""
        digest = hashlib.sha256(self.raised.encode())
        for name, part in self.parts.items():
            digest.update(name.encode() + _bits(part))
        return digest.digest()

    def summary(self) -> str:
        """What the call did, in a few words."""
        if self.raised:
            return f"raises {self.raised}: {_shortened(self.message, 160)}".removesuffix(": ")
        items = (part for name, part in self.parts.items() if name.startswith("the result"))
        first, *rest = map(_brief, items)
        return (
            f"returns {first}: {_shortened(', '.join(rest), 100)}" if rest else f"returns {first}"
        )


def difference(got: Outcome, want: Outcome) -> tuple[str, bool]:
    """The first difference, or "". And whether there is none but in floats' last digits."""
    if got.raised != want.raised:
        return f"it {got.summary()}, but in CPython it {want.summary()}", False
    pairs = [(name, got.parts.get(name), part) for name, part in want.parts.items()]
    differing = [pair for pair in pairs if _bits(pair[1]) != _bits(pair[2])]
    serious = [pair for pair in differing if not _is_close(*pair[1:])]
    return _describe(*(serious or differing)[0]) if differing else "", not serious


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The parts of a value. Only a tuple is opened twice, and a generator is run for a while."""
    pending = [(name, value)]
    seen: dict[int, tuple[str, Any]] = {}
    while pending:
        name, value = pending.pop()
        if id(value) in seen and not isinstance(value, tuple):
            yield name, _Shown(f"the same as {seen[id(value)][0]}")
        elif opened := _opened(value):
            seen[id(value)], (title, parts) = (name, value), opened
            yield name, _Shown(title)
            pending += ((name + step, part) for step, part in reversed(parts))
        else:
            yield from _whole(name, value)


def _opened(value: Any) -> tuple[str, list[tuple[str, Any]]] | None:
    """What a container or an instance is, and the step to each of its parts."""
    title, step = f"a {type(value).__name__}", "[{}]"
    items: list[Any] = []
    if isinstance(value, tuple | list | deque):
        items += value
    elif isinstance(value, dict):
        items, step = list(value.items()), ".items()[{}]"
    elif isinstance(value, set | frozenset):  # whose order may differ from CPython's
        items = sorted(value, key=_text)
    elif isinstance(value, Generator):
        try:
            items += islice(value, _MOST_YIELDED)
        except Exception as error:
            title += f" that raises {type(error).__name__} at the end"
    elif is_plain_class(type(value)):
        names = dict.fromkeys([*attribute_names(type(value)), *getattr(value, "__dict__", ())])
        fields = (name for name in names if is_field(type(value), name))
        return title, [(f".{name}", getattr(value, name, None)) for name in fields]
    else:
        return None
    return f"{title} of {len(items)}", [(step.format(at), item) for at, item in enumerate(items)]


def _whole(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if _is_numpy(value):
        # Pickling loses an array's byte order, so that is a part of its own.
        yield f"the dtype of {name}", _Shown(str(value.dtype))
        if value.dtype.kind in "biufc":
            yield name, value.astype(value.dtype.newbyteorder("="), subok=False)
        else:  # NumPy would round the fields of records, and leave items out
            yield name, _Shown(_text(value.tolist()))
    elif type(value) in _NUMBERS:
        yield name, value
    elif is_random_class(type(value)):
        yield name, _Shown(f"a {type(value).__name__} in state {_state_of(value)}")
    else:
        yield name, _Shown(_text(value))


def _text(value: object) -> str:
    return re.sub(r" at 0x\w+", "", repr(value))


def _state_of(source: object) -> str:
    """A digest of a source of random numbers, which any draw changes."""
    return hashlib.sha256(pickle.dumps(source)).hexdigest()[:8]


def _is_numpy(value: Any) -> bool:
    return is_numpy(value, "ndarray") or is_numpy(value, "generic")


def _bits(value: Any) -> bytes:
    """The type and the exact value. Only one NaN is like another."""
    if type(value) is int:
        return hex(value).encode()  # there is a limit on decimal digits
    if not _is_numpy(value):
        return f"{type(value).__name__} {value!r}".encode()
    numpy = sys.modules["numpy"]
    header = f"{isinstance(value, numpy.ndarray)} {value.dtype.str} {value.shape}".encode()
    if value.dtype.kind in "fc":
        value = numpy.where(numpy.isnan(value), numpy.nan, value)
    return header + bytes(value.tobytes())


def _is_close(got: Any, want: Any) -> bool:
    if type(got) is not type(want) or not (_is_numpy(want) or type(want) in (float, complex)):
        return False
    import numpy

    got, want = numpy.asarray(got), numpy.asarray(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape) or want.dtype.kind not in "fc":
        return False
    tolerance = float(numpy.finfo(want.dtype).eps) ** 0.6
    scale = numpy.abs(want[numpy.isfinite(want)]).max(initial=0)
    return bool(numpy.allclose(got, want, tolerance, tolerance * scale, equal_nan=True))


def _describe(name: str, got: Any, want: Any) -> str:
    if _is_numpy(got) and _is_numpy(want) and got.ndim and want.ndim:
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            got, want = (_Shown(f"{x.dtype} of shape {x.shape}") for x in (got, want))
        else:
            numpy = sys.modules["numpy"]
            unequal = (got != want) & ((got == got) | (want == want))
            suspects = numpy.argwhere(unequal if unequal.any() else got == 0)
            at = next((i for i in map(tuple, suspects) if _bits(got[i]) != _bits(want[i])), ())
            name, got, want = f"{name}[{', '.join(map(str, at))}]", got[at], want[at]
    return f"{name} is {_brief(got)}, but in CPython it is {_brief(want)}"


def _brief(value: Any) -> str:
    if type(value) is int and value.bit_length() > 256:
        return f"an int of {value.bit_length()} bits"
    return _shortened(repr(value), 100)


def _shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 35]} ... {text[-30:]}"
