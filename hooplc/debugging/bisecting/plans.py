"""What the search asks of one trial, and what it learns. All of it crosses between processes."""

from collections.abc import Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from hoopl import Identity, Trial
from hooplc.debugging.bisecting.report import FalseFact
from hooplc.debugging.rewrites import DescribedRewrite


class Mode(Enum):
    """How a trial runs the function.

    A graph with one generic operation left has no native code. A search that let each trial
    run as it could would judge two back ends at once, so each mode keeps to one.
    """

    NATIVE = auto()
    """As the user's options say."""
    TYPED = auto()
    """Native too. Inferring types is free, and the plan limits only the stages after it."""
    INTERPRETED = auto()
    """The graph is also verified after each stage."""
    LIMITED = auto()
    """Generic operations overflow as typed ones do, so specialising one is not what fails."""
    LENIENT = auto()
    """A graph runs although it has type errors."""
    CONTRACT = auto()
    """No rewrites: the source, with the departures from CPython that the manual lists."""

    @property
    def is_native(self) -> bool:
        """Whether trials in this mode run machine code."""
        return self in (Mode.NATIVE, Mode.TYPED)


class Plan(NamedTuple):
    """One trial: its mode, and the amount of fuel or the set of rewrites that it is allowed."""

    mode: Mode
    amount: int | None = None
    only: frozenset[Identity] | None = None
    describe: frozenset[Identity] = frozenset()
    """If there are any, these rewrites and the graphs are wanted as text, and no judgement."""
    watch: str = ""
    """The stage at which to stop, and whose facts the run then tests."""


class Compiling(NamedTuple):
    """A compilation has begun. If no `Compiled` follows, the compiler died or hung."""


class Compiled(NamedTuple):
    """What one compilation of a trial did."""

    trial: Trial
    users_rules: frozenset[str]
    errors: tuple[str, ...]
    """The compile errors, even those that lack of fuel excuses."""
    described: Mapping[Identity, DescribedRewrite]
    graphs: Mapping[tuple[Hashable, ...], str]
    """By the scope of the function and the name of the stage that they came out of."""


class Departure(NamedTuple):
    """Something happened for which the manual allows a difference from CPython."""

    text: str
    only_rounds: bool = False


Note = Compiling | Compiled | Departure | FalseFact
N = TypeVar("N", bound=Note)


class Observation(NamedTuple):
    """Whether a trial failed, how, and what it did on the way."""

    failed: bool
    detail: str = ""
    outcome: Hashable = None
    """Equal for two runs that did the same."""
    is_slight: bool = False
    """Whether only the last digits of some floats are wrong."""
    is_refused: bool = False
    raises_alike: bool = False
    """Whether the call raised just what it does in CPython."""
    notes: Sequence[Note] = ()
    """What it sent while it lived."""

    def sent(self, kind: type[N]) -> list[N]:
        """Its notes of one kind."""
        return [note for note in self.notes if isinstance(note, kind)]

    @property
    def users_rules(self) -> set[str]:
        """The names of the rules that the user gave."""
        return {rule for each in self.sent(Compiled) for rule in each.users_rules}

    @property
    def errors(self) -> set[str]:
        """The compile errors of all its compilations."""
        return {error for each in self.sent(Compiled) for error in each.errors}

    @property
    def described(self) -> dict[Identity, DescribedRewrite]:
        """The rewrites that the plan wanted described."""
        return {key: text for each in self.sent(Compiled) for key, text in each.described.items()}

    def as_trial(self, failed: bool) -> Trial:
        """All its compilations as one trial of the engine's search."""
        if failed and len(self.sent(Compiled)) < len(self.sent(Compiling)):
            return Trial(True, self.detail)
        trials = [each.trial for each in self.sent(Compiled)]
        made = dict.fromkeys(identity for trial in trials for identity in trial.made or ())
        refused = dict.fromkeys(identity for trial in trials for identity in trial.refused)
        amount = sum(trial.amount for trial in trials)
        kept = frozenset(identity for trial in trials for identity in trial.kept)
        detail = self.detail if failed else ""
        return Trial(failed, detail, tuple(made), tuple(refused), amount, kept)
