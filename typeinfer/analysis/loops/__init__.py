"""One description of a loop, which every transformation of loops asks.

terms         integers as polynomials, so that equal values are equal however they are spelt
values        a term for each value of a region, from the function's definitions
description   induction variables, trip counts, reductions and accesses
bounds        the least and greatest value of a term over all iterations
dependences   in which iterations two accesses touch the same item
"""
