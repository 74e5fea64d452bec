"""How MLIR spells our types. Its integers have no sign, so the operation says which is meant."""

from collections.abc import Iterable, Sequence

from typeinfer.types import Scalar

POINTER = "!llvm.ptr"


def mlir_type(kind: Scalar) -> str:
    if kind.kind == "f":
        return f"f{kind.bits}"
    return {"b": "i1", "p": POINTER}.get(kind.kind) or f"i{kind.bits}"


def signature(
    parameters: Iterable[Scalar], results: Sequence[Scalar], *, variadic: bool = False
) -> str:
    taken = ", ".join([*map(mlir_type, parameters), *["..."] * variadic])
    return f"({taken}) -> ({', '.join(map(mlir_type, results))})"
