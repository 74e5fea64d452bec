"""The forms that a function takes on its way to machine code, each tied back to the source.

`copies` finds the loops of any form and names the source loop that each is a copy of. `native`
does that for SSA, and `optimised` reads what LLVM made of it. `listings` sets them out as rows.
"""
