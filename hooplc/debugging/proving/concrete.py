"""The walk whose values are Python's, which confirms a counterexample by running it."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from typing import Any

from cfg import Const, Var
from hoopl._classes import is_numpy
from hoopl.graphs.graph import AnyGraph
from hooplc.debugging.proving.paths import Ending, Held, Observed, Outcomes, Path, Walk, raising
from hooplc.debugging.proving.symbolic import places, recorded
from typeinfer.inference.environment import Environment
from typeinfer.ir.operation import Apply, RemovedCheckFailed
from typeinfer.ir.table import Context
from typeinfer.machine.evaluator import Evaluator, Unmodelled
from typeinfer.machine.meanings import UndefinedBehaviour
from typeinfer.machine.records import WRITABLE, word_types
from typeinfer.types import Array, Compound, Scalar, Static, Type, Union
from typeinfer.types.model import Encoded

LONGEST = 64
"""The greatest length of an array's axis in a counterexample."""


def value_of(kind: Type, words: Iterator[Any], items: Iterator[int]) -> Any:
    """The Python value that the next words make up. An array is filled with the next `items`."""
    if isinstance(kind, Compound):
        return kind.put_together([value_of(item, words, items) for item in kind.items])
    own = [next(words) for _ in word_types(kind)]
    if isinstance(kind, Union):
        member, place = kind.members[own[0]], places(kind)[own[0]]
        held = value_of(kind.shared or member, iter(own[place]), items)
        if not kind.shared:
            return held
        with suppress(OverflowError, ValueError):
            if repr(kind.shared.coerce(value := member.coerce(held))) == repr(held):
                return value
        raise Unmodelled(f"which values of {kind.shared} are of {member}")
    if isinstance(kind, Static):
        return kind.value
    if type(kind) is Scalar:
        return kind.coerce(complex(*own) if kind.kind == "c" else own[0])
    if not isinstance(kind, Array | Encoded):
        raise Unmodelled(f"a value of {kind}")
    import numpy

    if isinstance(kind, Encoded):
        return word_types(kind)[0].coerce(own[0]).view(kind.dtype)
    shape = own[3 : 3 + kind.ndim]
    filled = numpy.fromiter(items, int, math.prod(shape)).reshape(shape)
    array = filled.astype(kind.dtype, order="F" if kind.layout == "F" else "C")
    array.flags.writeable = kind.writable or bool(own[2] & WRITABLE)
    return array


class Concrete(Walk):
    """Runs nodes on copies of some values, as the interpreter does.

    Only an expansion can tell whether `rule` applies within it, so with one, expansions run.
    """

    def __init__(
        self, facts: Environment, context: Context, values: Mapping[str, Any], rule: str = ""
    ) -> None:
        super().__init__(facts, context)
        self._rule = rule
        self._values = {name: _copy(value) for name, value in values.items()}

    def account(self, graph: AnyGraph, observed: Observed) -> str:
        """What the graph does, in words that differ if the behaviour does."""
        numpy = sys.modules.get("numpy")
        with numpy.errstate(all="ignore") if numpy else nullcontext():
            [path] = self.paths(graph)
        assert path.ending
        if isinstance(path.ending.target, BaseException):
            return path.ending.verb
        held = {name: self.read(Var(name), path) for name in observed.after(path.ending)}
        shown = {
            name: _text(each.value) if each.is_bound else "unbound" for name, each in held.items()
        }
        arrays = (pair for pair in self._values.items() if is_numpy(pair[1], "ndarray"))
        shown |= {name: _text(array) for name, array in arrays if name not in shown}
        results = ", ".join(f"{name} = {text}" for name, text in shown.items())
        return f"{path.ending.verb} with {results}" if results else path.ending.verb

    def initial(self, name: str) -> Held:
        return Held(self.facts.get(name), self._values.get(name), name in self._values)

    def literal(self, constant: Const) -> Any:
        return _copy(constant.value)

    def truth(self, value: Any) -> bool:
        return bool(value)

    def apply(self, value: Apply, operands: Sequence[Held], path: Path) -> Outcomes:
        facts = [each.fact for each in operands]
        try:
            if self._rule:
                evaluator, _ = recorded(Evaluator, value.operation, facts, self._rule)
                result = evaluator(*(each.value for each in operands if not each.fact.constant))
            else:
                result = value.compute(*(each.value for each in operands))
        except Unmodelled:
            raise
        except (RemovedCheckFailed, UndefinedBehaviour) as fault:
            verb = f"goes wrong: {str(fault) or 'a result is undefined'}"
            yield path._replace(ending=Ending(verb, fault)), None
        except Exception as error:
            yield path._replace(ending=raising(type(error))), None
        else:
            yield path, Held(value.operation.result_fact(lambda: facts), result)


def _copy(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_copy, value))
    if not is_numpy(value, "ndarray"):
        return value
    copied = deepcopy(value)
    copied.flags.writeable = value.flags.writeable
    return copied


def _text(value: Any) -> str:
    return str(value.tolist()) if is_numpy(value, "ndarray") else repr(value)
