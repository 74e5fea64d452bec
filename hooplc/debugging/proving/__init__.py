"""Proof of each rewrite that a compilation makes, by Z3, from the primitives' own meanings."""

from collections.abc import Callable, Sequence
from typing import Any

from hooplc.compiling.arguments import declared_types
from hooplc.debugging.bisecting.report import finding_of
from hooplc.debugging.bisecting.search import checked_timeout
from hooplc.debugging.proving.report import Proof, Verdict
from hooplc.debugging.subjects import as_jit_compiles, subject_of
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
    subject = subject_of("prove", function, types, options)
    declared = declared_types(subject.function, subject.arguments)
    verdicts: dict[str, list[Verdict]] = {name: [] for name in Proof._fields}

    def prove_each() -> None:
        compiled = as_jit_compiles(subject.function, declared, subject.options)
        for rewrite, setting in rewrites_of(subject.function, compiled, subject.options):
            try:
                status, *grounds = decide(setting.obligation(rewrite), timeout)
            except Unmodelled as missing:
                status, *grounds = Decision("undecided", f"not modelled: {missing}")
            verdicts[status].append(Verdict._make([*finding_of(rewrite), *grounds]))

    exclusively(prove_each)
    return Proof(**verdicts)
