"""From syntax to graphs, for all of Python and from the text alone.

`scopes` finds where each name lives. `context` walks the tree with one rule for each kind of
syntax, and `builder` collects the nodes. `source` finds the tree of a live function.
"""
