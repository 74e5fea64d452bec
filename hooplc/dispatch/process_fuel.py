"""`HOOPLC_FUEL=N`: all the compilations of a process share N rewrites, in the order they run."""

import os
from functools import lru_cache
from types import FunctionType
from typing import Any

from hooplc.compiling.compilation import Compilation
from hooplc.debugging.bisecting.commands import TRIAL_VARIABLE, experiment_in
from hooplc.debugging.bisecting.experiment import Experiment
from hooplc.debugging.bisecting.plans import Mode, Plan
from hooplc.dispatch.options import Options
from typeinfer.types import Type


def compile_with_process_fuel(
    function: FunctionType, types: tuple[Type, ...], options: Options, **convention: Any
) -> Compilation:
    """Compile on the process's fuel. The caller holds the compiler's lock."""
    names = "HOOPLC_FUEL", "HOOPLC_FUEL_INTERPRET", TRIAL_VARIABLE
    supply = _supply(*(os.environ.get(name, "").strip() for name in names))
    return supply.compile(function, types, options, **convention)


@lru_cache(maxsize=1)
def _supply(amount: str, interpret: str, trial: str) -> Experiment:
    """It lasts for as long as the variables keep their values."""
    if trial:
        return experiment_in(trial)
    if amount and not amount.isdecimal():
        raise ValueError(f"HOOPLC_FUEL must be a whole number of rewrites, not {amount!r}")
    mode = Mode.NATIVE if interpret in ("", "0") else Mode.INTERPRETED
    return Experiment(Plan(mode, int(amount) if amount else None))
