"""From a failing set of rewrites to a minimal one, and from that to the guilty ones."""

from collections.abc import Iterable, Sequence

from hoopl.debugging.trial import Trials
from hoopl.fuel.rewrite import Identity

NEARBY = 16
"""What a culprit needs is most often made just before it, so these few are tried first."""
FEW = 8
"""So few rewrites are quickest to try dropping one at a time."""


def shrink(
    trials: Trials, suspects: Sequence[Identity], likely: Sequence[Identity]
) -> list[Identity] | None:
    """A failing subset of `suspects` from which none can be dropped; None if none is found.

    The set grows from the `likely` ones, layer by layer. A layer is the suspects that rules
    offer given those kept so far. While it is searched, all deeper suspects are allowed, and
    those that never fire fall away. So a chain of enablers costs one binary search, for its
    root, and then one trial a link.
    """
    kept = _with_ancestors(likely)
    while not (trial := trials.allowing(kept)).failed:
        unkept = set(suspects).difference(kept)
        offered = unkept & trial.offered
        layer = [suspect for suspect in suspects if suspect in offered]
        deeper = unkept - offered
        needed = _needed(trials, layer, deeper.union(kept))
        if not needed:
            return None
        kept += needed
        fired = trials.allowing(deeper.union(kept)).made
        remaining = deeper if fired is None else deeper.intersection(fired)
        suspects = [suspect for suspect in suspects if suspect in remaining]
        if len(suspects) <= FEW:
            kept += suspects
    if trial.made is not None:
        kept = list(trial.made)
    return _drop_needless(trials, kept)


def _needed(trials: Trials, candidates: list[Identity], given: set[Identity]) -> list[Identity]:
    """Those of the candidates that a failure needs besides `given`, by one search for each."""
    found: list[Identity] = []
    if len(candidates) > 4 * NEARBY and trials.fail([*given, *candidates[-NEARBY:]]):
        candidates = candidates[-NEARBY:]
    while candidates and not trials.fail([*given, *found]):
        passes, fails = 0, len(candidates)
        while fails - passes > 1:
            middle = (passes + fails) // 2
            if trials.fail([*given, *found, *candidates[:middle]]):
                fails = middle
            else:
                passes = middle
        found.append(candidates[passes])
        candidates = candidates[:passes]
    return found


def _drop_needless(trials: Trials, kept: list[Identity]) -> list[Identity]:
    while True:
        for leaf in reversed(_leaves(kept)):
            if trials.fail(rest := [other for other in kept if other != leaf]):
                fewer = rest if len(rest) <= FEW else _with_ancestors(_needed(trials, rest, set()))
                kept = fewer if len(fewer) < len(rest) and trials.fail(fewer) else rest
                break
        else:
            return kept


def culprits_among(trials: Trials, minimal: Sequence[Identity]) -> list[Identity]:
    """The rewrites that are not enablers. Without an enabler, another is not even offered, or
    is made only as a speculation."""
    leaves, whole = _leaves(minimal), trials.allowing(minimal)
    lost = {}
    for leaf in leaves:
        others = set(minimal) - {leaf}
        without = trials.allowing(others)
        lost[leaf] = (others - without.offered) | (others & whole.kept - without.kept)
    # In a loop two rewrites can enable each other, and then neither is the more innocent.
    guilty = [leaf for leaf in leaves if all(leaf in lost.get(other, ()) for other in lost[leaf])]
    return guilty or leaves


def _with_ancestors(identities: Iterable[Identity]) -> list[Identity]:
    """A rewrite of a replacement cannot happen without the rewrite that made it."""
    closed: dict[Identity, None] = {}
    for identity in identities:
        line = []
        ancestor: Identity | None = identity
        while ancestor is not None and ancestor not in closed:
            line.append(ancestor)
            ancestor = ancestor.parent
        closed.update(dict.fromkeys(reversed(line)))
    return list(closed)


def _leaves(identities: Sequence[Identity]) -> list[Identity]:
    parents = {identity.parent for identity in identities}
    return [identity for identity in identities if identity not in parents]
