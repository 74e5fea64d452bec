"""Checking the arguments of `jit`, so that a mistake shows at decoration."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from hooplc.dispatch.options import BACKENDS, Options
from lower.runtime.platforms import require_supported_platform

_INTERNAL = "language", "declared"


def checked_options(**given: Any) -> Options:
    """The options with these values. Raises if one is wrong."""
    require_supported_platform()
    if unknown := given.keys() - Options._fields:
        known = ", ".join(name for name in Options._fields if name not in _INTERNAL)
        raise TypeError(f"jit() has no option {min(unknown)!r}; its options are {known}")
    options = Options(**given)
    if isinstance(options.backend, type):
        raise TypeError(f"backend must be an instance, such as {options.backend.__name__}()")
    if options.backend not in BACKENDS and not callable(options.backend):
        raise ValueError(f"backend must be one of {', '.join(BACKENDS)}, not {options.backend!r}")
    if options.fuel is not None:
        if not hasattr(options.fuel, "__index__") or isinstance(options.fuel, bool):
            raise TypeError(f"fuel must be a whole number or None, not {options.fuel!r}")
        if operator.index(options.fuel) < 0:
            raise ValueError(f"fuel cannot be negative, and is {options.fuel}")
    for name, default in Options._field_defaults.items():
        if isinstance(default, bool) and not isinstance(getattr(options, name), bool):
            raise TypeError(f"{name} must be True or False, not {getattr(options, name)!r}")
    if options.pipeline is not None:
        from hooplc.compiling.pipeline import Pipeline

        options = options._replace(pipeline=Pipeline(options.pipeline))
    if options.tables != ():
        options = options._replace(tables=_checked_tables(options.tables))
    return options._replace(rules=_checked_rules(options.rules))


def _checked_rules(rules: object) -> tuple[Callable[..., Any], ...]:
    listed = tuple(rules) if isinstance(rules, Iterable) else None
    if listed is None or not all(map(callable, listed)):
        raise TypeError(f"rules must be a list of functions of a node and facts, not {rules!r}")
    return listed


def _checked_tables(tables: object) -> tuple[Any, ...]:
    from typeinfer.ir.table import Table

    listed = tuple(tables) if isinstance(tables, Iterable) else None
    if listed is None or not all(isinstance(each, Table) for each in listed):
        raise TypeError(f"tables must be a list of `hooplc.extend.Table`, not {tables!r}")
    return listed
