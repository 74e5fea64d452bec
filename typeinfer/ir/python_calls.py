"""A call that compiled code leaves to the interpreter."""

from typing import Any

from cfg.ir.intrinsics import call_with_keywords
from typeinfer.types import NEVER, NONE, Static, Type, has_type, type_of


class PythonCall:
    """The meaning of such a call: it takes operands by position, and checks the result's type."""

    __slots__ = (
        "__name__",
        "function",
        "is_item",
        "is_numpy",
        "keywords",
        "result",
        "shortcut",
        "types",
    )

    def __init__(
        self,
        name: str,
        function: object,
        types: tuple[Type, ...],
        keywords: tuple[str, ...],
        result: Type,
        *,
        is_numpy: bool,
        is_item: bool = False,
        shortcut: str = "",
    ) -> None:
        self.__name__, self.function, self.keywords = name, function, keywords
        self.types, self.result = types, result
        self.is_numpy = is_numpy
        """Whether to silence NumPy's warnings, and to put its result in the promised form."""
        self.is_item = is_item
        """Whether the result comes out of a container, where a `float` passes for a `float64`."""
        self.shortcut = shortcut
        """The name of what native code does in place of the call, if it holds the GIL."""

    def __call__(self, *values: object) -> Any:
        value = call_with_keywords(self.function, values, self.keywords)
        if not has_type(value, self.result, or_twin=self.is_numpy or self.is_item):
            raise TypeError(
                f"{self.__name__} gave {type_of(value)} this time, "
                f"but was compiled to give {describe_result(self.result)}"
            )
        return value


def describe_result(kind: Type) -> str:
    """A promised result type, as an error message words it."""
    if kind is NEVER:
        return "an exception"
    return f"one particular {kind}" if type(kind) is Static and kind != NONE else str(kind)
