"""The parts that the variables of a loop can play in lanes: sums, congruences and records."""

from collections.abc import Collection

from cfg import Const
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.recurrences import Congruence, Reduction
from typeinfer.ir import opcodes as op
from typeinfer.legality import legal, prefer
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import INT, INT64, Scalar

CHOICES = op.MIN, op.MAX, op.MINIMUM, op.MAXIMUM


def recurrent(editor: Editor, loop: Description) -> list[str]:
    """The variables that depend on their last values, other than by a step."""
    carried = editor.info.carried(loop.loop)
    return [name for name in carried if not loop.induction(name) and loop.is_recurrent(name)]


def check_steady(editor: Editor, loop: Description, sums: Collection[str] = ()) -> set[str]:
    """Decline unless most iterations change only counters and sums. Gives the records."""
    carried = [name for name in editor.info.carried(loop.loop) if not loop.induction(name)]
    records = {name for name in carried if _is_record(loop, name)}
    read = (name for name in carried if any(type(each) is Site for each in loop.dependents(name)))
    others = set(read).difference(records, sums)
    are_rare = all(
        (records and not site.opcode)
        or (site.label not in loop.spine and (records or site.is_copy))
        for site in loop.sites
        if others.intersection(site.node.writes())
        and (site.node.reads() or site.label not in loop.spine)
    )
    prefer(are_rare, "most iterations leave its variables as they are")
    return records


def _is_record(loop: Description, name: str) -> bool:
    """Whether a variable is a least or greatest so far, which changes less and less often."""
    sites = [each for each in loop.dependents(name) if isinstance(each, Site)]
    is_tested = any(site.stands_for in (op.LT, op.LE, op.GT, op.GE, *CHOICES) for site in sites)
    total = loop.reduction(name)
    if total and all(site.opcode in CHOICES for site, _ in total.updates):
        return is_tested
    return is_tested and loop.is_kept_or_replaced(name)


def as_sum(editor: Editor, loop: Description, name: str) -> Reduction | None:
    """How a variable is added to, if lanes can each keep a part of it."""
    kind = editor.types[loop.head].get(name)
    if type(kind) is not Scalar or kind.kind not in "iuf" or not (total := loop.reduction(name)):
        return None
    adds = legal(all(site.stands_for in (op.ADD, op.SUB) for site, _ in total.updates))
    results = (site.operation.result for site, _ in total.updates if site.operation and site.opcode)
    is_alike = all(
        type(e) is Scalar and (e.kind, e.bits) == (kind.kind, kind.bits) for e in results
    )
    return total if adds and is_alike and _is_private(editor, loop, total) else None


def as_congruence(editor: Editor, loop: Description, name: str) -> Congruence | None:
    """The rounds of a variable, if it is a generator or a hash."""
    types = editor.types[loop.head]
    if types.get(name) not in (INT, INT64) or not (found := loop.congruence(name)):
        return None
    constants = (each.value for parts in found.rounds for each in parts if type(each) is Const)
    is_hash = legal(len(found.rounds) == 1) and _is_private(editor, loop, found)
    fits = all(0 <= each < 2**62 for each in constants)
    return found if fits and (is_hash or legal(not found.takes_data)) else None


def _is_private(editor: Editor, loop: Description, of: Reduction | Congruence) -> bool:
    """Whether nothing else in the loop, or after it, sees what a variable was part of the way."""
    sites = (each for each in loop.dependents(of.name) if isinstance(each, Site))
    parts = {part for site in sites for part in site.node.writes()} - {of.name}
    return legal(not of.is_read) and legal(parts.isdisjoint(editor.info.carried(loop.loop)))
