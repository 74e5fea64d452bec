"""C's pointers and functions in compiled code, as ctypes and cffi give them.

`prototypes` describes those without the compiler. `pointers` and `calls` have the operations, and
are loaded only for a program that has such values.
"""
