"""Bases for a user's own nodes, which work out from a node's fields all that passes ask of it.

Declare a node with `attrs.frozen`. A field that holds a `Var` or a `Const` is an operand, and
one that holds a `Label` is a successor. So is each item of a tuple of them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from attrs import evolve, fields

from cfg import Const, Instruction, Var
from cfg.ir.values import Operand
from hoopl import Label, Last, Middle
from hooplc.extend.types import as_result, declared_type
from typeinfer.machine import Datum, Machine, Word
from typeinfer.types import Type

_Kinds = type | tuple[type, ...]


class _Declared(Instruction):
    __slots__ = ()

    @property
    def operands(self) -> tuple[Operand, ...]:
        return tuple(self._each((Var, Const)))

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        replacements = iter(operands)
        return self._mapped((Var, Const), lambda _old: next(replacements))

    def execute(self, *arguments: object) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs execute() to be interpreted")

    def _fields(self) -> dict[str, Any]:
        return {each.alias: getattr(self, each.name) for each in fields(type(self))}

    def _each(self, kinds: _Kinds) -> Iterator[Any]:
        for value in self._fields().values():
            items = value if type(value) is tuple else (value,)
            yield from (item for item in items if isinstance(item, kinds))

    def _mapped(self, kinds: _Kinds, change: Callable[[Any], Any]) -> Self:
        def changed(item: object) -> Any:
            return change(item) if isinstance(item, kinds) else item

        changes: dict[str, Any] = {
            name: tuple(map(changed, value)) if type(value) is tuple else changed(value)
            for name, value in self._fields().items()
        }
        return evolve(self, **changes)


class Statement(_Declared, Middle):
    """A node inside a block. It is never removed, nor moved past another.

    A field named `target` is the name of the variable that it writes. A subclass defines:

    execute(*operands):      what the interpreter does, giving the value to write.
    expand(m, *operands):    the same in primitives, for native code.
    result_type(*types):     the type of what it writes, if it has a target.
    """

    __slots__ = ()

    def writes(self) -> tuple[str, ...]:
        target = getattr(self, "target", None)
        if not isinstance(target, str | None):
            name = type(self).__name__
            raise TypeError(f"the target of {name} must be a variable's name, not {target!r}")
        return () if target is None else (target,)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        node: Any = super().renamed(rename)
        renamed: Self = evolve(node, target=rename(node.target)) if self.writes() else node
        return renamed

    def _written_type(self, types: Sequence[Type]) -> Type | None:
        return declared_type(self.result_type(*types)) if hasattr(self, "result_type") else None

    def _expanded(self: Any, m: Machine, operands: Sequence[Datum]) -> Any:
        given = self.expand(m, *operands)
        if not self.writes():
            return None
        declared = declared_type(self.result_type(*(operand.type for operand in operands)))
        return as_result(m, given, declared, type(self).__name__)


class Terminator(_Declared, Last):
    """A node that ends a block. A subclass defines:

    execute(*operands):      for the interpreter, the label to go to.
    expand(m, *operands):    for native code, a choice: a label, or `(word, choice, choice)`.
    """

    __slots__ = ()

    def successors(self) -> tuple[Label, ...]:
        return tuple(self._each(Label))

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return self._mapped(Label, rename)

    def _expanded(self: Any, m: Machine, operands: Sequence[Datum]) -> Any:
        choice = self.expand(m, *operands)
        if not (self._is_choice(choice) if self.successors() else choice is None):
            raise TypeError(
                f"{type(self).__name__}.expand() must give one of the node's labels, or "
                f"(word, if_true, if_false), and gave {choice!r}"
            )
        return choice

    def _is_choice(self, choice: Any) -> bool:
        match choice:
            case (Word(), if_true, if_false):
                return self._is_choice(if_true) and self._is_choice(if_false)
        return choice in self.successors()
