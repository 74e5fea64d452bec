"""What a stage of the compiler is."""

from collections.abc import Callable
from typing import NamedTuple

from cfg import FunctionGraph
from cfg.diagnostics import Diagnostic
from hoopl import Fuel
from hooplc.options import Options
from typeinfer.operations.table import Context, Signature
from typeinfer.types import Type


class Job:
    """One function on its way through the stages."""

    def __init__(
        self, signature: Signature, context: Context, options: Options, fuel: Fuel
    ) -> None:
        self.signature, self.context, self.options, self.fuel = signature, context, options, fuel
        self.result: Type | None = None
        self.errors: list[Diagnostic] = []


class Stage(NamedTuple):
    name: str
    run: Callable[[FunctionGraph, Job], FunctionGraph]
