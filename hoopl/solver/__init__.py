"""The fixpoint, with analysis and rewriting interleaved. Nothing here is public.

This is the algorithm of Lerner, Grove and Chambers (POPL 2002). Going forward:

    solve(region, facts at its entries):
        while some block's input has changed, taking the first in the region's order:
            fact = the join of the latest facts on the edges into the block
            if the block is a loop head: fact = its old fact, joined or widened with that
            withdraw the block's previous visit, and refund its fuel
            for each node of the ORIGINAL block:
                if a rule offers a replacement for (node, fact), and there is fuel:
                    fact = solve(replacement, fact), under the rules that may follow that one
                else:
                    fact = transfer(node, fact), and the node goes on the visit's tape
            put the facts on the block's edges in place of those of its previous visit
        assemble the output from each block's latest tape

Going backward the order and the nodes are reversed, and a block reads its successors' facts.

It keeps these invariants:

Original blocks. A visit starts from the input's block, never from what an earlier visit made of
    it. So a rewrite on a fact that proves too hopeful is just not made again.
Latest visit. Only a block's latest visit has any effect: on edges, on the output and on the fuel.
    So speculation is free, and a block that loses its last edge takes back all that it said.
Heads accumulate. Every cycle passes through a `Head`, whose fact only rises, except for a bounded
    amount of narrowing. So solving ends, even though rewriting is not monotone.
Loops first. A loop is contiguous in a `Region`'s order, and settles before anything after it is
    visited. So a chain of loops takes linear time.
Facts of the output. The transfer runs on the nodes that go on the tape, and on no others. So at
    any amount of fuel the facts are a fixpoint of the graph that comes out.
Shared facts. A fact is never changed, since many blocks hold it. `mutation` guards this.
"""
