"""NumPy's ufuncs, and the operators that stand for them."""
