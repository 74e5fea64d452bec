"""The language that operations expand into: primitives on machine words.

An expansion is a Python function that is run when compiling. It is given a `Machine` and its
operands, and each thing that it does to them is recorded as a primitive.
"""

from typeinfer.machine.checks import Check
from typeinfer.machine.conversions import convert
from typeinfer.machine.machine import Cell, Machine
from typeinfer.machine.primitives import NativeFunction, routine
from typeinfer.machine.records import ArrayValue, Datum, Record
from typeinfer.machine.words import Word

__all__ = [
    "ArrayValue",
    "Cell",
    "Check",
    "Datum",
    "Machine",
    "NativeFunction",
    "Record",
    "Word",
    "convert",
    "routine",
]
