"""The attributes that Numba's dispatchers have, for a jitted function to answer with."""

from typing import Any, NamedTuple

from hooplc.dispatch.function import JitFunction
from hooplc.signatures import types
from hooplc.signatures.casts import compiler_type, declared_type
from hooplc.signatures.types import Signature, Type, as_signature
from typeinfer.types import OBJECT


class Overload(NamedTuple):
    """One signature of a function, and what to call for it."""

    signature: Signature
    entry_point: JitFunction


class Dispatcher:
    """A view of a jitted function. Its public attributes are that function's too."""

    def __init__(self, function: JitFunction) -> None:
        self._function, self._options = function, function._options

    @property
    def overloads(self) -> dict[tuple[Type, ...], Overload]:
        """By the types of their arguments: those that are declared, or else those compiled."""
        known = getattr(self._options.declared, "signatures", ()) or [
            (declared_type(each.result_type or OBJECT), tuple(map(declared_type, kinds)))
            for kinds, each in self._function._compilations.items()
        ]
        return {args: Overload(Signature(result, args), self._function) for result, args in known}

    @property
    def signatures(self) -> list[tuple[Type, ...]]:
        """The types of the arguments of each overload."""
        return list(self.overloads)

    @property
    def nopython_signatures(self) -> list[Signature]:
        """The signature of each overload."""
        return [each.signature for each in self.overloads.values()]

    @property
    def targetoptions(self) -> dict[str, Any]:
        """The options that it has in common with Numba's."""
        names = "fastmath", "nogil", "parallel"
        return {"nopython": True, **{name: getattr(self._options, name) for name in names}}

    def compile(self, signature: Any) -> JitFunction:
        """Compile for these types now."""
        self._function.compile_for(*map(_as_passed, as_signature(signature).args))
        return self._function

    def inspect_llvm(self) -> dict[tuple[Type, ...], str]:
        """The optimised LLVM IR of each compilation."""
        return self._texts("optimised_llvm_ir")

    def inspect_asm(self) -> dict[tuple[Type, ...], str]:
        """The machine code of each compilation."""
        return self._texts("assembly")

    def inspect_types(self, file: Any = None) -> None:
        """Print the typed graph of each compilation."""
        print(*self._texts("graph").values(), sep="\n\n", file=file)

    def _texts(self, form: str) -> dict[tuple[Type, ...], str]:
        compiled = self._function._compilations.items()
        return {(*map(declared_type, kinds),): str(getattr(each, form)) for kinds, each in compiled}


def _as_passed(kind: Type) -> Any:
    """A sample of the type, or the compiler's type, as a call from Python most likely has it."""
    if isinstance(kind, types.Array) and hasattr(found := compiler_type(kind), "item"):
        return type(found)(found.item, kind.ndim, kind.layout, writable=kind.mutable)  # type: ignore[call-arg]
    samples = {types.boolean: bool, types.int64: int, types.float64: float, types.none: None}
    return samples[kind] if kind in samples else compiler_type(kind)
