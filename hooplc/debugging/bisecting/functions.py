"""Trials that are one call of one function, judged by CPython or by a test."""

import inspect
import io
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from itertools import chain, count
from typing import Any

from cfg import CompileError
from hoopl._phrases import error_text
from hoopl.fuel.rewrite import rule_name
from hooplc.compiling.arguments import actual_types
from hooplc.debugging.bisecting.experiment import Experiment
from hooplc.debugging.bisecting.isolation import Parent, in_child
from hooplc.debugging.bisecting.outcomes import Outcome, difference
from hooplc.debugging.bisecting.plans import Compiling, Observation, Plan
from hooplc.debugging.bisecting.report import Report
from hooplc.debugging.bisecting.search import Search
from hooplc.debugging.bisecting.state import (
    jitted_functions,
    private_copies,
    reachable_state,
    run_as_python,
    unoptimised,
)
from hooplc.debugging.subjects import Subject, as_jit_compiles, checked_timeout, subject_of
from hooplc.dispatch.binding import call_by_position, parameters_of
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Options
from hooplc.dispatch.threads import on_large_stack

SECONDS_TO_COMPILE = 30.0
LEAST_SECONDS_TO_RUN = 1.0
_SLOWDOWN = 3000
"""Far more than the interpreter's, against CPython."""
_STALE = (
    "the code that was compiled earlier is wrong, and a new compilation is right: "
    "globals and closure values are read when a function is compiled"
)


class NoReference(ValueError):
    """CPython gave no outcome to compare with."""


def bisect(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    *,
    test: Callable[..., object] | None = None,
    timeout: float | None = None,
    progress: Callable[[str], object] | None = None,
    **options: Any,
) -> Report:
    """Find the rewrites that make `function(*arguments)` go wrong when it is compiled.

    test:     says whether a result is right, as `test(result)` or `test(result, *arguments)`.
              Without one, the call must do just what it does in CPython.
    timeout:  the seconds after which a trial counts as hung; by default, scaled to the call.
    progress: gets a line of text for each trial.
    options:  those of `jit`, over the function's own if it is decorated.
    """
    subject = subject_of("bisect", function, arguments, options)
    jitted = function if isinstance(function, JitFunction) and not options else None
    seconds = None if timeout is None else checked_timeout(timeout)
    # A forked trial has the stack of the thread that forks it.
    return on_large_stack(lambda: _search(Call(subject, test, seconds), jitted, progress))


def _search(
    call: "Call", jitted: JitFunction | None, progress: Callable[[str], object] | None
) -> Report:
    search = Search(call, progress)
    if call.expected.raised == "RecursionError" and call._test is None:
        return search.report("stated difference", "CPython reaches its recursion limit")
    report = search.run()
    if report.verdict == "fails without rewrites" and not call.is_repeatable():
        return search.report("flaky", "CPython itself gives different answers")
    if report.verdict == "nothing fails" and jitted and call.fails_as_is(jitted):
        return search.report("stated difference", _STALE)
    return report


class Call:
    """A call to try. Each trial is a process, so the caller's arrays are never touched."""

    def __init__(
        self, subject: Subject, test: Callable[..., object] | None, timeout: float | None
    ) -> None:
        self._function, self._arguments, self._options = subject
        self._test = None if test is None else _given_arguments(test, len(self._arguments))
        self._timeout = timeout
        self._jitted = jitted_functions()
        self._reachable = reachable_state(self._function)
        self.expected, self._cpython_seconds = self._in_cpython()
        self._slowest_pass: float | None = None

    def observe(self, plan: Plan) -> Observation:
        """Compile as the plan says, call, and judge the outcome."""

        def work(parent: Parent) -> None:
            run_as_python(self._jitted)
            parent.allow(self._timeout + 5 if self._timeout else SECONDS_TO_COMPILE)
            arguments = private_copies(self._arguments)
            try:
                types = actual_types(self._function, arguments)
                types = as_jit_compiles(self._function, types, self._options)
                experiment = Experiment(plan, parent.send)
                compiled = experiment.compile(self._function, types, self._options)
            except CompileError as error:
                parent.send(Observation(True, str(error), is_refused=True))
            except Exception as error:
                parent.send(Observation(True, f"compiling raises {error_text(error)}"))
            else:
                if not plan.describe:
                    self._judge(lambda *values: compiled._run(values), arguments, parent)

        observation, seconds = self._observe(work)
        if not plan.mode.is_native and not plan.describe and not observation.failed:
            self._slowest_pass = max(self._slowest_pass or 0, seconds)
        return observation

    def reproduction(self, amount: int | None) -> str:
        """An expression that shows the failure."""
        options = self._options
        if amount is not None:
            options = options._replace(fuel=amount, backend="interpreter", verify=True)
        words = [self._function.__name__, *_keywords(options)]
        arguments, keywords = self._by_position(lambda *a, **k: (a, k))(*self._arguments)
        names = parameters_of(self._function)[: self._function.__code__.co_argcount]
        passed = [*map(_shown, chain(names, map("args[{}]".format, count())), arguments)]
        passed += (f"{name}={_shown(name, value)}" for name, value in keywords.items())
        return f"hooplc.jit({', '.join(words)})({', '.join(passed)})"

    def is_repeatable(self) -> bool:
        """Whether CPython gives the same outcome a second time."""
        return self._test is not None or self._in_cpython()[0].digest() == self.expected.digest()

    def fails_as_is(self, jitted: JitFunction) -> bool:
        """Whether the function is wrong with whatever code it already has."""

        def work(parent: Parent) -> None:
            self._judge(self._by_position(jitted), private_copies(self._arguments), parent)

        has_code = jitted._compilations or jitted._specialisations.loaded
        return bool(has_code) and self._observe(work)[0].failed

    def _observe(self, work: Callable[[Parent], None]) -> tuple[Observation, float]:
        messages, death = in_child(work)
        for message in messages:
            if isinstance(message, TypeError):
                raise message
        last = messages[-1] if messages else None
        detail = (
            f"compiling {death}{self._suspects()}" if type(last) is Compiling else f"it {death}"
        )
        seen = last if type(last) is Observation else Observation(True, detail, death)
        seconds = sum(message for message in messages if type(message) is float)
        return seen._replace(notes=messages), seconds

    def _suspects(self) -> str:
        names = ", ".join(map(rule_name, self._options.rules))
        return names and f"\na rule is asked even when there is no fuel, so suspect {names}"

    def _in_cpython(self) -> tuple[Outcome, float]:
        def work(parent: Parent) -> None:
            run_as_python(self._jitted)
            parent.allow(self._timeout)
            function = self._by_position(unoptimised(self._function, self._options))
            parent.send(self._call(function, private_copies(self._arguments))[1:])

        messages, death = in_child(work)
        if death or not messages:
            raise NoReference(f"in CPython, {self._function.__name__}() {death or 'exited'}")
        outcome, seconds = messages[0]
        return outcome, seconds

    def _by_position(self, target: Callable[..., Any]) -> Callable[..., Any]:
        return partial(call_by_position, self._function, target)

    # In the child

    def _call(
        self, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> tuple[Any, Outcome, float]:
        result = error = None
        start = time.process_time()
        with redirect_stdout(io.StringIO()) as output:
            try:
                result = function(*arguments)
            except BaseException as raised:
                error = raised
        seconds = time.process_time() - start
        named = dict(zip(parameters_of(self._function), arguments, strict=False))
        others = {**self._reachable, **named, "the output": output.getvalue()}
        return result, Outcome.of(result, error, others), seconds

    def _judge(
        self, function: Callable[..., Any], arguments: Sequence[Any], parent: Parent
    ) -> None:
        parent.allow(self._timeout or self._seconds_to_run())
        result, outcome, seconds = self._call(function, arguments)
        parent.allow(self._timeout or SECONDS_TO_COMPILE)
        parent.send(seconds)
        detail, is_slight = difference(outcome, self.expected)
        if self._test is not None:
            is_slight = is_slight and bool(detail)
            detail = f"it {outcome.summary()}"
            try:
                passed = not outcome.raised and self._test(result, *arguments)
                if passed is None:
                    parent.send(TypeError("the test returned None, not whether it is right"))
                if passed:
                    detail = ""
                elif not outcome.raised:
                    detail += ", which the test rejects"
            except Exception as error:
                detail += f", and the test raises {error_text(error)}"
        seen = Observation(bool(detail), detail, outcome.digest(), is_slight and bool(detail))
        is_alike = bool(outcome.raised) and outcome[:2] == self.expected[:2]
        parent.send(seen._replace(raises_alike=is_alike and self._test is None))

    def _seconds_to_run(self) -> float:
        if self._slowest_pass is None:
            return 2 * LEAST_SECONDS_TO_RUN + _SLOWDOWN * self._cpython_seconds
        return LEAST_SECONDS_TO_RUN + 20 * self._slowest_pass


def _given_arguments(test: Callable[..., object], arity: int) -> Callable[..., object]:
    """The test, as a function of the result and of the arguments as the call left them."""
    if not callable(test):
        raise TypeError(f"test must be a function of the result, not {test!r}")
    try:
        signature = inspect.signature(test)
    except ValueError:  # a built-in function
        return lambda result, *_: test(result)
    for taken in (0, arity):
        try:
            signature.bind(*range(1 + taken))
        except TypeError:
            continue
        return test if taken else lambda result, *_: test(result)
    raise TypeError(f"test must take the result, or the result and all {arity} arguments")


def _keywords(options: Options) -> list[str]:
    spelt = {"rules": f"[{', '.join(map(rule_name, options.rules))}]", "pipeline": "pipeline"}
    return [
        f"{name}={spelt.get(name) or repr(value)}"
        for name, value in options._asdict().items()
        if value != Options._field_defaults[name] and name not in ("cache", "language", "declared")
    ]


def _shown(name: str, value: Any) -> str:
    """A short value as itself, and any other by the name of its parameter."""
    if type(value) is int and value.bit_length() > 100:
        return name
    text = repr(value)
    return text if len(text) <= 30 and "<" not in text and "array" not in text else name
