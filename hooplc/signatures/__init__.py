"""Declared types, such as `float64(int32[:])`, which ufuncs and `hooplc.numba` take.

`types` spells them, `declarations` picks one for a call, and `casts` converts values. Only the
last loads the compiler.
"""
