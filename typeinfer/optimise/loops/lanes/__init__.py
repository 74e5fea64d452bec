"""The vectoriser: it runs a group of iterations side by side, one in each lane of a vector.

A group has no effect and cannot raise. Whatever would is *suspect*, and if anything is, the group
is thrown away and the loop as it was runs those iterations.

words        a number in each lane, and which lanes are running or suspect
machine      runs the expansion of any operation in all lanes at once
arithmetic   the primitives that could trap, or have no vector instruction
memory       loads that check their own indices, and stores that are held back
masking      a loop's body with masks in place of its branches
nests        inner loops, which go on for as long as any lane does
grouping     the rules that hand the lanes' results to scalar code, in order
totals       sums that each lane keeps a part of
congruences  random number generators and hashes, likewise
skipping     the rules that pass over iterations in which nothing unusual happens
"""
