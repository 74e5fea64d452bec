"""The fixpoint, with analysis and rewriting interleaved. Nothing here is public.

A solver visits the blocks of a `Region` until their facts settle. A visit starts from the
original block and writes what it makes of it on a tape, which replaces the tape of the visit
before and refunds its fuel. A replacement of several blocks is a region with a solver of its
own. At the end `assembly` turns the tapes into the output graph.
"""
