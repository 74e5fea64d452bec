"""Instances of the user's classes, and enums. The standard table loads this on meeting one.

An instance is the real Python object, so identity, aliases and the collector need no help. Its
type is its class. What its attributes hold is a fact about the whole program (`fields`), and is
checked as each is read. Methods and operators are calls of compiled functions.
"""

from typeinfer.ir.table import Table
from typeinfer.library.instances import attributes, construction, enums, iteration, operators

table = Table(enums.table, construction.table, iteration.table, operators.table, attributes.table)
