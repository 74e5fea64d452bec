"""Remove the blocks that only pass control on.

Building SSA makes a block wherever one might be needed: for the conversions on an edge, before
a loop, and after each check. Most stay empty, and each would cost a reader and LLVM some time.
"""

from collections import Counter

from lower.ssa.ir import Block, Edge, Fork, Function, Jump


def straighten(function: Function) -> Function:
    return _without_detours(_with_chains_joined(function))


def _with_chains_joined(function: Function) -> Function:
    """A block that only one jump leads to becomes the rest of the block that jumps."""
    edge_counts = Counter(edge.target for block in function.blocks for edge in block.edges)
    absorbed: set[Block] = set()
    for block in function.blocks:
        while block not in absorbed and isinstance(last := block.terminator, Jump):
            following = last.edge.target
            if edge_counts[following] > 1 or following.parameters:
                break
            block.instructions += following.instructions
            block.terminator = following.terminator
            absorbed.add(following)
    return function._replace(blocks=[each for each in function.blocks if each not in absorbed])


def _without_detours(function: Function) -> Function:
    """An edge into an empty block goes straight to where that block leads."""
    for block in reversed(function.blocks):
        if isinstance(last := block.terminator, Fork):
            # A phi node tells edges apart by their blocks, so the two must not meet at once.
            if_true = _shortened(last.if_true, last.if_false.target)
            if_false = _shortened(last.if_false, if_true.target)
            block.terminator = last._replace(if_true=if_true, if_false=if_false)
        elif isinstance(last, Jump) and not last.has_hint:
            block.terminator = last._replace(edge=_shortened(last.edge, None))
    reached = {function.blocks[0], *(e.target for block in function.blocks for e in block.edges)}
    return function._replace(blocks=[each for each in function.blocks if each in reached])


def _shortened(edge: Edge, avoided: Block | None) -> Edge:
    block, last = edge.target, edge.target.terminator
    if block.instructions or block.parameters or not isinstance(last, Jump):
        return edge
    if last.has_hint or last.edge.target is avoided:
        return edge
    return Edge(last.edge.target, list(last.edge.arguments))
