"""Proof of each rewrite that a compilation makes, by Z3, from the primitives' own meanings."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve

from hooplc.compiling.arguments import declared_types
from hooplc.debugging.proving.report import Proof, Verdict
from hooplc.debugging.subjects import as_jit_compiles, checked_timeout, subject_of
from hooplc.dispatch.threads import exclusively
from typeinfer.machine.evaluator import Unmodelled

__all__ = ["prove"]


def prove(
    function: Callable[..., Any], types: Sequence[Any], *, timeout: float = 20.0, **options: Any
) -> Proof:
    """Check each rewrite that compiling `function` makes, for all inputs that its facts allow.

    types:    for each parameter, a type or a sample value.
    timeout:  the seconds that the solver has for each rewrite.
    options:  those of `jit`, over the function's own if it is decorated.
    """
    try:
        import z3  # noqa: F401
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "proving needs Z3: pip install 'hoopl[prove]'", name="z3"
        ) from None
    from hooplc.debugging.proving.deciding import Decision, decide
    from hooplc.debugging.proving.obligations import rewrites_of

    checked_timeout(timeout)
    python, arguments, checked = subject_of("prove", function, types, options)
    declared = declared_types(python, arguments)
    verdicts: dict[str, list[Verdict]] = {name: [] for name in Proof._fields}

    def prove_each() -> None:
        compiled = as_jit_compiles(python, declared, checked)
        for rewrite, setting in rewrites_of(python, compiled, checked):
            try:
                status, detail, values = decide(setting.obligation(rewrite), timeout)
            except Unmodelled as missing:
                status, detail, values = Decision("undecided", f"not modelled: {missing}")
            described = Verdict.of(rewrite)
            verdicts[status].append(evolve(described, detail=detail, counterexample=values))

    exclusively(prove_each)
    return Proof(**verdicts)
