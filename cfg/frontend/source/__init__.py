"""From a function object to its syntax tree, with proof that the tree is the right one."""

from cfg.frontend.source.search import find_source
from cfg.frontend.source.tree import Definition, Source, first_line, inner_code

__all__ = ["Definition", "Source", "find_source", "first_line", "inner_code"]
