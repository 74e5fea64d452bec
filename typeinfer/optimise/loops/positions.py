"""Check an index once, for a load and for the accesses that only it leads to.

    counts[k] += 1          p = the position of k in counts; counts[p] += 1, with no checks

An index that may count from the end has two ways through its check. LLVM merges neither those, nor
the load and the store that they part.
"""

from contextlib import suppress
from typing import cast

from cfg import Assign, Instruction, Var
from hoopl._frozen import evolve
from typeinfer.analysis.definitions import Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Apply, Operation, applied
from typeinfer.legality import Declined, legal
from typeinfer.library.numpy.indexing import index_at, position_in
from typeinfer.machine import ArrayValue, Machine, Word
from typeinfer.machine.checks import Index
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula
from typeinfer.types import INT, UINT64


def share_positions(editor: Editor) -> None:
    """Rewrite each load in a loop that has followers."""
    info, added = editor.info, dict[Site, list[Assign]]()
    labels = (at for loop in info.outermost for at in loop.labels if at in info.hot)
    for load in (site for at in labels for site in info.definitions.sites[at]):
        if load.opcode is op.LOAD and (followers := _followers(editor, load)):
            with suppress(Declined):
                added[load] = _share(editor, load, followers)
    for load, nodes in reversed(added.items()):
        editor.blocks[load.label][load.position : load.position] = nodes


def _checked(editor: Editor, site: Site) -> list[Index]:
    """The indices of an access that still have a check."""
    value = applied(editor.blocks[site.label][site.position])
    if not value or site.opcode not in (op.LOAD, op.STORE):
        return []
    checks = value.operation.checks
    return [at for at in value.operation.indices if at.bounds in checks or at.negative in checks]


def _followers(editor: Editor, load: Site) -> list[tuple[Site, Index]]:
    """The accesses of its extended basic block that check one of its indices again."""
    definitions, operation = editor.info.definitions, cast(Operation, load.operation)

    def key(site: Site, index: Index) -> object:
        operands, sources = site.node.operands, definitions.inputs(site)
        return index.axis, [(operands[at], sources[at]) for at in (0, index.position)]

    keys = [key(load, at) for at in _checked(editor, load) if at.negative in operation.checks]
    # Converting an index of that type may raise before any axis is checked.
    if not keys or not legal(UINT64 not in operation.operands):
        return []
    labels = [load.label]
    for label in labels:
        labels += (
            to for to in editor.successors(label) if legal(len(definitions.sources[to]) == 1)
        )
    sites = [site for label in labels for site in definitions.sites[label]][load.position + 1 :]
    return [(site, at) for site in sites for at in _checked(editor, site) if key(site, at) in keys]


def _share(editor: Editor, load: Site, followers: list[tuple[Site, Index]]) -> list[Assign]:
    """Gives the nodes that go before the load. They check all its indices, in their order."""
    indices = _checked(editor, load)
    names = {index.axis: editor.fresh("position") for index in indices}
    nodes = [
        Assign(names[at.axis].name, _position(load, at), span=load.node.span) for at in indices
    ]
    editor.draw("share_position", load.node, nodes, "a later access has the same index")
    for site, index in (*((load, each) for each in indices), *followers):
        block = editor.blocks[site.label]
        block[site.position] = _at_position(block[site.position], index, names[index.axis])
    return nodes


def _position(load: Site, index: Index) -> Apply:
    operation, own = cast(Operation, load.operation), index_at(1, index.axis)

    def expand(m: Machine, array: ArrayValue, offset: Word) -> Word:
        return position_in(m, array, own, offset.cast(INT))

    inputs = ((load.node.operands[at], operation.operands[at]) for at in (0, index.position))
    value = formula("position", inputs, INT, expand)
    checks = {index.bounds: own.bounds, index.negative: own.negative}
    gone = (new for old, new in checks.items() if old not in operation.checks)
    checked = evolve(value.operation, checks=tuple(checks.values()))
    return Apply(checked.without(*gone), value.arguments)


def _at_position(node: Instruction, index: Index, position: Var) -> Instruction:
    value = cast(Apply, applied(node))
    operands, kinds = list(value.arguments), list(value.operation.operands)
    operands[index.position], kinds[index.position] = position, INT
    operation = evolve(value.operation.without(index.bounds, index.negative), operands=tuple(kinds))
    return cast(Assign, node).with_value(Apply(operation, tuple(operands)))
